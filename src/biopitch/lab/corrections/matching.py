"""Know reviewed calls again among one recording's calls, whose boxes and numbers a rerun may have changed."""

import math
from collections import defaultdict
from collections.abc import Sequence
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


class _Finder:
    """Looks up a recording's calls by time."""

    def __init__(self, calls: Sequence[Outline]) -> None:
        self.calls = calls
        self._begins_s = np.array([call.box.begin_s for call in calls])
        self._ends_s = np.array([call.box.end_s for call in calls])

    def during(self, box: Box) -> list[int]:
        return np.flatnonzero((self._begins_s < box.end_s) & (self._ends_s > box.begin_s)).tolist()

    def alike(self, outline: Outline) -> list[tuple[float, int]]:
        scored = ((likeness(outline, self.calls[position]), position) for position in self.during(outline.box))
        return [(score, position) for score, position in scored if score > 0]


def _is_fragment(call: Outline, correction: Correction, speed_up: float) -> bool:
    box = correction.box.load(speed_up)
    if not call.was_found or shared_time_s(call.box, box) < _FRAGMENT_TIME * call.box.duration_s:
        return False
    if correction.review == "rejected" or math.isnan(call.f0_median_hz):
        return True
    # At another pitch it is a second animal, which the earlier tracker missed.
    contour = correction.contour.load(speed_up)
    during = contour.voiced & (contour.time_s >= call.box.begin_s) & (contour.time_s <= call.box.end_s)
    return bool((np.abs(np.log2(contour.f0_hz[during] / call.f0_median_hz)) < _FRAGMENT_OCTAVES).any())


def match(calls: Sequence[TrackedCall], corrections: Sequence[Correction], time_expansion: float) -> Matches:
    """Give each correction at most one of a recording's tracked calls, and each call at most one correction.

    Calls that have not changed are paired first, and then the most alike. Calls that lay beside a
    reviewed one compete too, so that one voice's verdict does not pass to another in the same box.
    """
    matches = Matches()
    free = {call: position for position, call in enumerate(calls)}
    unmatched = []
    for correction in corrections:
        if correction.original in free:
            matches.position_of[correction.call] = free.pop(correction.original)
        else:
            unmatched.append(correction)
    if unmatched:
        _match_changed(calls, set(free.values()), unmatched, corrections, time_expansion, matches)
    return matches


def _match_changed(
    calls: Sequence[TrackedCall],
    free: set[int],
    unmatched: Sequence[Correction],
    corrections: Sequence[Correction],
    time_expansion: float,
    matches: Matches,
) -> None:
    finder = _Finder([Outline.of(call) for call in calls])
    reviewed = {correction.original for correction in corrections}
    claims: dict[str | TrackedCall, list[Outline]] = defaultdict(list)  # a correction's call, or a call beside one
    speed_ups = {correction.call: time_expansion / correction.recording.time_expansion for correction in unmatched}
    for correction in unmatched:
        speed_up = speed_ups[correction.call]
        as_reviewed = Outline(correction.box.load(speed_up), or_nan(correction.f0_median_hz) * speed_up, False)
        claims[correction.call].append(as_reviewed)
        if correction.original:
            claims[correction.call].append(Outline.of(correction.original, speed_up))
        for neighbour in correction.beside:
            if neighbour not in reviewed:
                claims[neighbour] = [Outline.of(neighbour, speed_up)]

    offers = [
        (score, claimant, position)
        for claimant, outlines in claims.items()
        for outline in outlines
        for score, position in finder.alike(outline)
    ]
    served = set()
    for _, claimant, position in sorted(offers, key=lambda offer: -offer[0]):
        if position in free and claimant not in served:
            free.remove(position)
            served.add(claimant)
            if isinstance(claimant, str):
                matches.position_of[claimant] = position

    for correction in unmatched:
        speed_up = speed_ups[correction.call]
        box = correction.box.load(speed_up)
        for position in free.intersection(finder.during(box)):
            call = finder.calls[position]
            if not call.was_found or _shared_band(call.box, box) < _SAME_CALL_BAND:
                continue
            if _is_fragment(call, correction, speed_up):
                matches.fragments.add(position)
            elif shared_time_s(call.box, box) > _SAME_CALL_TIME * box.duration_s:
                matches.overlapped.add(position)
