"""Keep one box of a sound that several scales or several microphones heard."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from biopitch.analysis.finding.found import FoundCall

_SHARED_TIME = 0.5  # of the shorter box
_TRAVEL_S = 0.004  # sound crosses a stereo pair or a cage in this time
_LARGEST_GROUP = 400  # calls without a pause between them; bounds the work in an unbroken chorus
_SURE = 0.8  # a slower scale's doubtful box around a call is mostly its echo
_SUITED = 0.15  # in probability
_NEAR_THE_TOP = 0.9  # of a scale's range; a sweep that is strong up to here goes on above it
_SAME_OCTAVES = 0.4  # between the centres of one call on two microphones, which colour it differently


def _shared_s(one: FoundCall, other: FoundCall) -> float:
    """Negative for the gap between two that do not meet."""
    return min(one.box.end_s, other.box.end_s) - max(one.box.begin_s, other.box.begin_s)


def _at_once(one: FoundCall, other: FoundCall, slack_s: float) -> bool:
    return _shared_s(one, other) + slack_s > _SHARED_TIME * min(one.box.duration_s, other.box.duration_s)


def _holds_centre(one: FoundCall, other: FoundCall) -> bool:
    return one.core.low_hz < other.centre_hz < one.core.high_hz


def _same_at_two_scales(one: FoundCall, other: FoundCall) -> bool:
    shared = one.box.band.within(other.box.band)
    return _at_once(one, other, 0) and shared.low_hz < shared.high_hz


def _same_on_two_channels(one: FoundCall, other: FoundCall) -> bool:
    is_near = abs(math.log2(one.centre_hz / other.centre_hz)) < _SAME_OCTAVES
    return _at_once(one, other, _TRAVEL_S) and (is_near or (_holds_centre(one, other) and _holds_centre(other, one)))


def _slow_remainder(call: FoundCall, same: list[FoundCall]) -> FoundCall | None:
    """Most of a call, if a faster scale has a box for only its start or end, as for the roar before a rumble."""
    box, other = call.box, same[0]
    if same[1:] or call.scale.rate > other.scale.rate or call.score < _SURE:
        return None
    before, after = replace(box, end_s=other.box.begin_s), replace(box, begin_s=other.box.end_s)
    rest = max(before, after, key=lambda part: part.duration_s)
    return replace(call, box=rest) if rest.duration_s > box.duration_s / 2 else None


def _one_of_each(
    sources: Sequence[Iterator[FoundCall]],
    are_same: Callable[[FoundCall, FoundCall], bool],
    priority: Callable[[FoundCall], float],
    remainder: Callable[[FoundCall, list[FoundCall]], FoundCall | None] = lambda call, same: None,
) -> Iterator[FoundCall]:
    """Merge calls that come in order of time. Those of one source are never the same as each other."""
    if len(sources) == 1:
        yield from sources[0]
        return

    def numbered(number: int, source: Iterator[FoundCall]) -> Iterator[tuple[int, FoundCall]]:
        return ((number, call) for call in source)

    def best_of(group: list[tuple[int, FoundCall]]) -> list[FoundCall]:
        kept: list[tuple[int, FoundCall]] = []
        for source, call in sorted(group, key=lambda pair: (-priority(pair[1]), pair[0])):
            same = [other for other_source, other in kept if source != other_source and are_same(call, other)]
            if rest := call if not same else remainder(call, same):
                kept.append((source, rest))
        return sorted((call for _, call in kept), key=lambda call: call.box.begin_s)

    group: list[tuple[int, FoundCall]] = []
    group_end_s = 0.0
    for source, call in heapq.merge(
        *(numbered(*pair) for pair in enumerate(sources)), key=lambda pair: pair[1].box.begin_s
    ):
        if call.box.begin_s > group_end_s + _TRAVEL_S or len(group) >= _LARGEST_GROUP:
            yield from best_of(group)
            group = []
        group.append((source, call))
        group_end_s = max(group_end_s, call.box.end_s)
    yield from best_of(group)


def across_scales(scales: Sequence[Iterator[FoundCall]]) -> Iterator[FoundCall]:
    """The surest box stands, with a start for the scale that suits the call's frequency and shows all of it."""

    def priority(call: FoundCall) -> float:
        is_suited = call.scale.low_hz <= call.centre_hz < call.scale.high_hz
        is_cut_off = call.core.high_hz > _NEAR_THE_TOP * call.scale.rate / 2
        return call.score + _SUITED * is_suited - is_cut_off

    return _one_of_each(scales, _same_at_two_scales, priority, _slow_remainder)


def across_channels(channels: Sequence[Iterator[FoundCall]]) -> Iterator[FoundCall]:
    """The box stands on the channel where the call is clearest."""
    return _one_of_each(channels, _same_on_two_channels, lambda call: round(call.above_background_db, 1))
