"""Where in a recording calls are wanted: in the spans of ``--inside``, or in one part of a long file."""

import math
from collections.abc import Sequence

import numpy as np

from biopitch.core.box import Box
from biopitch.core.span import Span, joined

_NEARLY_DONE = 0.99  # a share of 1 would say that the work has ended


class Region:
    """Some boxes. A call lies in one if its middle does, so a call across the edge between two lies in exactly one."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self.boxes = boxes
        self.spans = joined(Span(box.begin_s, box.end_s) for box in boxes)
        self._begins_s = np.array([box.begin_s for box in boxes])
        self._ends_s = np.array([box.end_s for box in boxes])

    def touches(self, call: Box) -> bool:
        """Whether any of the call's time lies in the region."""
        return bool(np.any((self._begins_s < call.end_s) & (call.begin_s < self._ends_s)))

    def holding(self, call: Box) -> list[int]:
        """The positions of the boxes that a call lies in. It must reach into their band, and be on their channel."""

        def fits(box: Box) -> bool:
            shared = box.band.within(call.band)
            return shared.low_hz < shared.high_hz and box.channel in (None, call.channel)

        middle_s = (call.begin_s + call.end_s) / 2
        at_that_time = np.flatnonzero((self._begins_s <= middle_s) & (middle_s < self._ends_s)).tolist()
        return [position for position in at_that_time if fits(self.boxes[position])]

    def share_before(self, time_s: float, duration_s: float) -> float:
        """How far a moment lies from the region's beginning to its end, in a recording of this length."""
        limits_s = np.clip([self._begins_s.min(initial=duration_s), self._ends_s.max(initial=0)], 0, duration_s)
        return float(np.interp(time_s, limits_s, [0, _NEARLY_DONE]))


EVERYWHERE = Region([Box(0.0, math.inf)])
