"""Where one call lies in a recording."""

import math
from dataclasses import dataclass
from typing import NamedTuple

_IN_STEP = 0.08  # of a call's length: two animals seldom begin and end this close together


class Band(NamedTuple):
    """A range of true frequencies."""

    low_hz: float
    high_hz: float

    @classmethod
    def between(cls, low_hz: float | None, high_hz: float | None) -> "Band":
        """A limit that is None or NaN is no limit."""
        return cls(low_hz if low_hz and low_hz > 0 else 0.0, high_hz if high_hz and high_hz > 0 else math.inf)

    def within(self, other: "Band") -> "Band":
        """What the two share. If that is nothing, ``low_hz`` is not below ``high_hz``."""
        return Band(max(self.low_hz, other.low_hz), min(self.high_hz, other.high_hz))


EVERY_FREQUENCY = Band(0.0, math.inf)


@dataclass(frozen=True)
class Box:
    """A call's limits, whether from a table, the call finder or a reviewer.

    Units are true seconds from the start of the recording, and true hertz. A limit that is not known is NaN.
    """

    begin_s: float
    end_s: float
    low_hz: float = math.nan
    high_hz: float = math.nan
    channel: int | None = None  # from 1; None for the one with most sound in the box
    name: str = ""  # the ``selection`` column

    @property
    def duration_s(self) -> float:
        return self.end_s - self.begin_s

    @property
    def band(self) -> Band:
        return Band.between(self.low_hz, self.high_hz)

    def is_in_step_with(self, other: "Box") -> bool:
        """Whether the two begin and end together, as one animal's two voices do."""
        return max(abs(other.begin_s - self.begin_s), abs(other.end_s - self.end_s)) <= _IN_STEP * self.duration_s
