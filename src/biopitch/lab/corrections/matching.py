"""Know reviewed calls again among one recording's calls, whose boxes and numbers a rerun may have changed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from biopitch.core.box import Box
from biopitch.lab.corrections.records import Correction, TrackedCall, or_nan

# Two boxes are one call if they share half of the time that either covers. A box that has swallowed
# a second call of the same length shares less, and so cannot take the first one's verdict.
_SAME_CALL_TIME = 0.5
_SAME_CALL_BAND = 0.3  # share of the narrower band; finders differ in how many harmonics they box
_FRAGMENT_TIME = 0.8  # share of a found box that lies within a reviewed one, for it to be a piece of that call
_FRAGMENT_OCTAVES = 1 / 6  # and how far its F0 may lie outside the reviewed contour


class Outline(NamedTuple):
    """What is compared of a call."""

    box: Box
    f0_median_hz: float
    was_found: bool

    @classmethod
    def of(cls, call: TrackedCall, speed_up: float = 1.0) -> "Outline":
        return cls(call.box.load(speed_up, call.selection), or_nan(call.f0_median_hz) * speed_up, call.was_found)


@dataclass
class Matches:
    """Positions are those in the list of tracked calls."""

    position_of: dict[str, int] = field(default_factory=dict)  # by a correction's ``call``
    fragments: set[int] = field(default_factory=set)  # pieces of reviewed calls, which would be counted twice
    overlapped: set[int] = field(default_factory=set)  # new calls that share sound with a reviewed one


def shared_time_s(one: Box, other: Box) -> float:
    return max(0.0, min(one.end_s, other.end_s) - max(one.begin_s, other.begin_s))


def _shared_band(one: Box, other: Box) -> float:
    """The share of the narrower band that lies in the other; 1 if either has no limits."""
    if math.isnan(one.low_hz + one.high_hz + other.low_hz + other.high_hz):
        return 1.0
    shared_hz = min(one.high_hz, other.high_hz) - max(one.low_hz, other.low_hz)
    narrower_hz = min(one.high_hz - one.low_hz, other.high_hz - other.low_hz)
    return max(0.0, shared_hz) / narrower_hz if narrower_hz > 0 else 0.0


def likeness(earlier: Outline, now: Outline) -> float:
    """0 for two different calls. Otherwise, the more alike, the higher."""
    shared_s = shared_time_s(earlier.box, now.box)
    if shared_s == 0:
        return 0.0
    time = shared_s / (earlier.box.duration_s + now.box.duration_s - shared_s)
    band = _shared_band(earlier.box, now.box)
    is_same_channel = earlier.box.channel == now.box.channel
    # The finder may hear one call best on another channel; a table means the channel that it names.
    if time < _SAME_CALL_TIME or band < _SAME_CALL_BAND or not (is_same_channel or now.was_found):
        return 0.0
    octaves_apart = abs(math.log2(earlier.f0_median_hz / now.f0_median_hz))
    pitch = 0.0 if math.isnan(octaves_apart) else max(0.0, 1 - octaves_apart)
    is_same_name = earlier.box.name == now.box.name
    return time + 0.5 * band + 0.5 * pitch + 0.1 * is_same_channel + 0.001 * is_same_name


class Timeline:
    """Looks up boxes by time."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._begins_s = np.array([box.begin_s for box in boxes])
        self._ends_s = np.array([box.end_s for box in boxes])

    def during(self, box: Box) -> list[int]:
        """The positions of those that share time with a box."""
        return np.flatnonzero((self._begins_s < box.end_s) & (self._ends_s > box.begin_s)).tolist()


class _Claim:
    """A correction in search of its call, in today's time expansion."""

    def __init__(self, correction: Correction, time_expansion: float) -> None:
        self.correction = correction
        self._speed_up = time_expansion / correction.recording.time_expansion
        self.box = correction.box.load(self._speed_up)
        self._beside = [Outline.of(call, self._speed_up) for call in correction.beside]
        # A new tracker may repeat the old one's mistake, or come to what the reviewer made of it.
        self._outlines = [Outline(self.box, or_nan(correction.f0_median_hz) * self._speed_up, was_found=False)]
        if correction.original:
            self._outlines.append(Outline.of(correction.original, self._speed_up))

    def _likeness_beside(self, call: Outline) -> float:
        return max((likeness(neighbour, call) for neighbour in self._beside), default=0.0)

    def offers(self, calls: Sequence[Outline], timeline: Timeline) -> Iterator[tuple[float, int]]:
        """The likeness and position of each call that could be this one."""
        for outline in self._outlines:
            for position in timeline.during(outline.box):
                score = likeness(outline, calls[position])
                if score > self._likeness_beside(calls[position]):
                    yield score, position

    def _is_new_in_band(self, call: Outline) -> bool:
        is_in_band = _shared_band(call.box, self.box) >= _SAME_CALL_BAND
        return call.was_found and is_in_band and self._likeness_beside(call) == 0

    def has_fragment(self, call: Outline) -> bool:
        if not self._is_new_in_band(call) or shared_time_s(call.box, self.box) < _FRAGMENT_TIME * call.box.duration_s:
            return False
        if self.correction.review == "rejected" or math.isnan(call.f0_median_hz):
            return True
        # At another pitch it is a second animal, which the earlier tracker missed.
        contour = self.correction.contour.load(self._speed_up)
        during = contour.voiced & (contour.time_s >= call.box.begin_s) & (contour.time_s <= call.box.end_s)
        return bool((np.abs(np.log2(contour.f0_hz[during] / call.f0_median_hz)) < _FRAGMENT_OCTAVES).any())

    def is_swallowed_by(self, call: Outline) -> bool:
        return self._is_new_in_band(call) and shared_time_s(call.box, self.box) > _SAME_CALL_TIME * self.box.duration_s


def match(calls: Sequence[TrackedCall], corrections: Sequence[Correction], time_expansion: float) -> Matches:
    """Give each correction at most one of a recording's tracked calls, and each call at most one correction.

    Calls that have not changed are paired first, and then the most alike. A correction never takes a call
    that is more like one that lay beside it, so that one voice's verdict cannot pass to another in the same box.
    """
    matches = Matches()
    unchanged = {call: position for position, call in enumerate(calls)}
    claims = []
    for correction in corrections:
        if correction.original is not None and correction.original in unchanged:
            matches.position_of[correction.call] = unchanged.pop(correction.original)
        else:
            claims.append(_Claim(correction, time_expansion))
    if not claims:
        return matches

    outlines = [Outline.of(call) for call in calls]
    timeline = Timeline([outline.box for outline in outlines])
    free = set(unchanged.values())
    offers = [
        (score, claim.correction.call, position)
        for claim in claims
        for score, position in claim.offers(outlines, timeline)
    ]
    for _, call, position in sorted(offers, key=lambda offer: -offer[0]):
        if position in free and call not in matches.position_of:
            free.remove(position)
            matches.position_of[call] = position

    for claim in claims:
        for position in free.intersection(timeline.during(claim.box)):
            if claim.has_fragment(outlines[position]):
                matches.fragments.add(position)
            elif claim.is_swallowed_by(outlines[position]):
                matches.overlapped.add(position)
    return matches
