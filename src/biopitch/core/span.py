"""A stretch of time in a recording."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from biopitch.core.arrays import Bools, Floats


class Span(NamedTuple):
    """In true seconds from the start of the recording."""

    begin_s: float
    end_s: float

    @property
    def duration_s(self) -> float:
        return self.end_s - self.begin_s

    def holds(self, time_s: Floats) -> Bools:
        return (time_s >= self.begin_s) & (time_s <= self.end_s)

    def widened(self, margin_s: float) -> "Span":
        return Span(self.begin_s - margin_s, self.end_s + margin_s)


ALL_TIME = (Span(0.0, math.inf),)


def joined(spans: Iterable[Span]) -> list[Span]:
    """The same time in order, with one span for those that touch or overlap."""
    apart: list[Span] = []
    for span in sorted(spans):
        if apart and span.begin_s <= apart[-1].end_s:
            apart[-1] = Span(apart[-1].begin_s, max(apart[-1].end_s, span.end_s))
        else:
            apart.append(span)
    return apart
