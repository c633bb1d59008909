"""Know reviewed calls again among one recording's calls, whose boxes and numbers a rerun may have changed."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from biopitch.core.box import Box
from biopitch.core.span import Span
from biopitch.lab.corrections.records import Correction, TrackedCall, or_nan

# Two boxes are one call if they share half of the time that either covers. A box that has swallowed
# a second call of the same length shares less, and so cannot take the first one's verdict.
_SAME_CALL_TIME = 0.5
_SAME_CALL_BAND = 0.3  # share of the narrower band; finders differ in how many harmonics they box
_PIECE_TIME = 0.8  # share of a found call's sound that lies within reviewed boxes, for it to be a piece of those calls
_PIECE_OCTAVES = 1 / 6  # and how far its F0 may lie outside the reviewed contour
_OTHER_NOTES_TIME = 0.15  # of a reviewed call's length; less sound than this beside it is a scrap of its tail or echo
_OVERLAP_TIME = 0.25  # of the shorter of two boxes; neighbours' margins overlap by less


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
    # Calls that hold only what was reviewed, and would count it twice. With each, the corrections that cover it.
    pieces: dict[int, list[str]] = field(default_factory=dict)
    overlapped: set[int] = field(default_factory=set)  # new calls that share sound with a reviewed one


def shared_time_s(one: Box, other: Box) -> float:
    return max(0.0, min(one.end_s, other.end_s) - max(one.begin_s, other.begin_s))


def joint_share(one: Box, other: Box) -> float:
    """The share of the time that either covers which both do."""
    shared_s = shared_time_s(one, other)
    return shared_s / (one.duration_s + other.duration_s - shared_s)


def shared_band(one: Box, other: Box) -> float:
    """The share of the narrower band that lies in the other; 1 if either has no limits."""
    if math.isnan(one.low_hz + one.high_hz + other.low_hz + other.high_hz):
        return 1.0
    shared_hz = min(one.high_hz, other.high_hz) - max(one.low_hz, other.low_hz)
    narrower_hz = min(one.high_hz - one.low_hz, other.high_hz - other.low_hz)
    return max(0.0, shared_hz) / narrower_hz if narrower_hz > 0 else 0.0


def likeness(earlier: Outline, now: Outline) -> float:
    """0 for two different calls. Otherwise, the more alike, the higher."""
    time = joint_share(earlier.box, now.box)
    band = shared_band(earlier.box, now.box)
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
        self.outlines = [Outline(self.box, or_nan(correction.f0_median_hz) * self._speed_up, was_found=False)]
        if correction.original and not correction.split_from:
            self.outlines.append(Outline.of(correction.original, self._speed_up))

    def _likeness_beside(self, call: Outline) -> float:
        return max((likeness(neighbour, call) for neighbour in self._beside), default=0.0)

    def offers(self, calls: Sequence[Outline], timeline: Timeline) -> Iterator[tuple[float, int]]:
        """The likeness and position of each call that could be this one."""
        for outline in self.outlines:
            for position in timeline.during(outline.box):
                score = likeness(outline, calls[position])
                if score > self._likeness_beside(calls[position]):
                    yield score, position

    def overlaps(self, call: Outline) -> bool:
        """Whether a call that the finder did not give at the time of the review shares sound with this one."""
        shorter_s = min(call.box.duration_s, self.box.duration_s)
        return (
            call.was_found
            and shared_time_s(call.box, self.box) > _OVERLAP_TIME * shorter_s
            and shared_band(call.box, self.box) >= _SAME_CALL_BAND
            and self._likeness_beside(call) == 0
        )

    def has_pitch_of(self, call: Outline) -> bool:
        """At another pitch it is a second animal, unless that is the pitch which the reviewer corrected."""
        if math.isnan(call.f0_median_hz):
            return True
        contour = self.correction.contour.load(self._speed_up)
        during_hz = contour.f0_hz[contour.voiced & Span(call.box.begin_s, call.box.end_s).holds(contour.time_s)]
        octaves = np.log2(call.f0_median_hz / during_hz)
        original = self.correction.original
        mistake = math.log2(or_nan(original.f0_median_hz if original else None) / or_nan(self.correction.f0_median_hz))
        return bool(((np.abs(octaves) < _PIECE_OCTAVES) | (np.abs(octaves - mistake) < _PIECE_OCTAVES)).any())


def _covered_s(note: Span, boxes: Sequence[Box]) -> float:
    """How much of a note lies in any of the boxes."""
    covered_s, reached_s = 0.0, note.begin_s
    for box in sorted(boxes, key=lambda box: box.begin_s):
        end_s = min(box.end_s, note.end_s)
        covered_s += max(0.0, end_s - max(box.begin_s, reached_s))
        reached_s = max(reached_s, end_s)
    return covered_s


def _has_other_notes(notes: Sequence[Span], boxes: Sequence[Box]) -> bool:
    """Whether some notes lie outside the boxes, as when the finder has joined a reviewed call to the next."""
    outside_s = sum(note.duration_s for note in notes if _covered_s(note, boxes) < note.duration_s / 2)
    return outside_s > _OTHER_NOTES_TIME * min(box.duration_s for box in boxes)


def _is_piece(call: Outline, notes: Sequence[Span], claims: Sequence[_Claim]) -> bool:
    boxes = [claim.box for claim in claims]
    notes = notes or [Span(call.box.begin_s, call.box.end_s)]
    return (
        sum(_covered_s(note, boxes) for note in notes) >= _PIECE_TIME * sum(note.duration_s for note in notes)
        and not _has_other_notes(notes, boxes)
        and any(claim.has_pitch_of(call) for claim in claims)
    )


def match(
    calls: Sequence[TrackedCall],
    corrections: Sequence[Correction],
    time_expansion: float,
    notes_of: Callable[[int], Sequence[Span]],
) -> Matches:
    """Give each correction at most one of a recording's tracked calls, and each call at most one correction.

    Calls that have not changed are paired first, and then the most alike. A correction never takes a call
    that is more like one that lay beside it, so that one voice's verdict cannot pass to another in the same box.
    Nor does it take a found call that holds other notes too, which would vanish with that call's row.
    ``notes_of`` gives the voiced stretches of the call at a position.
    """
    matches = Matches()
    unchanged = {call: position for position, call in enumerate(calls)}
    for correction in corrections:
        known = correction.replaces if correction.replaces in unchanged else None
        known = known or (None if correction.split_from else correction.original)
        if known is not None and known in unchanged:
            matches.position_of[correction.call] = unchanged.pop(known)
    for correction in corrections:
        for piece in unchanged.keys() & correction.pieces:
            matches.pieces.setdefault(unchanged[piece], []).append(correction.call)
    free = set(unchanged.values()) - matches.pieces.keys()
    # A box that was widened may hold a call which is found only now, even if its own row is unchanged.
    unsettled = [each for each in corrections if each.call not in matches.position_of or each.is_edited]
    if not (free and unsettled):
        return matches

    claims = [_Claim(correction, time_expansion) for correction in unsettled]
    outlines = [Outline.of(call) for call in calls]
    timeline = Timeline([outline.box for outline in outlines])
    unmatched = [claim for claim in claims if claim.correction.call not in matches.position_of]
    offers = [(score, claim, position) for claim in unmatched for score, position in claim.offers(outlines, timeline)]
    for _, claim, position in sorted(offers, key=lambda offer: -offer[0]):
        if position not in free or claim.correction.call in matches.position_of:
            continue
        if calls[position].was_found and _has_other_notes(notes_of(position), [own.box for own in claim.outlines]):
            continue
        free.remove(position)
        matches.position_of[claim.correction.call] = position

    overlapping: dict[int, list[_Claim]] = {}
    for claim in claims:
        own = matches.position_of.get(claim.correction.call)
        for position in free.intersection(timeline.during(claim.box)):
            # The finder gives one sound one row, so a second row on another channel is another sound.
            is_elsewhere = own is not None and outlines[own].box.channel != outlines[position].box.channel
            if claim.overlaps(outlines[position]) and not is_elsewhere:
                overlapping.setdefault(position, []).append(claim)
    for position, its_claims in overlapping.items():
        if _is_piece(outlines[position], notes_of(position), its_claims):
            matches.pieces[position] = [claim.correction.call for claim in its_claims]
        else:
            matches.overlapped.add(position)
    return matches
