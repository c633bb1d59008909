"""The boxes around a call, found quickly among thousands."""

import bisect
from collections.abc import Iterable

from biopitch.core.box import Box

# Both lie beyond the background that a call's measures read.
_REACH_LENGTHS = 3
_SHORTEST_REACH_S = 0.5


def reach_s(box: Box) -> float:
    """How far on each side of a box another can sway its measures."""
    return max(_SHORTEST_REACH_S, _REACH_LENGTHS * box.duration_s)


class Neighbours:
    """The boxes of one recording."""

    def __init__(self, boxes: Iterable[Box] = ()) -> None:
        self._boxes = sorted(boxes, key=_begin)
        self._longest_s = max((box.duration_s for box in self._boxes), default=0.0)

    def add(self, box: Box) -> None:
        bisect.insort(self._boxes, box, key=_begin)
        self._longest_s = max(self._longest_s, box.duration_s)

    def of(self, box: Box) -> list[Box]:
        """The other boxes within reach. If ``box`` is among the recording's, it must be that very object."""
        from_s, to_s = box.begin_s - reach_s(box), box.end_s + reach_s(box)
        first = bisect.bisect_left(self._boxes, from_s - self._longest_s, key=_begin)
        last = bisect.bisect_right(self._boxes, to_s, key=_begin)
        return [other for other in self._boxes[first:last] if other.end_s >= from_s and other is not box]


def _begin(box: Box) -> float:
    return box.begin_s
