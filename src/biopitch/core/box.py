"""Where one call lies in a recording."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from biopitch.core.arrays import Bools, Floats

_STAGGER = 1.03  # frequency limits that differ by less were drawn around the same sound
_LIKE_LENGTH = 3  # times; the finder may box only part of the weaker of two voices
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

    def holds(self, time_s: Floats, hz: Floats) -> Bools:
        low_hz, high_hz = self.band
        return (time_s >= self.begin_s) & (time_s <= self.end_s) & (hz >= low_hz) & (hz <= high_hz)

    def overlaps(self, other: "Box") -> bool:
        """A limit or channel that is not known is taken to overlap."""
        at_once = self.begin_s < other.end_s and other.begin_s < self.end_s
        bands_apart = self.low_hz >= other.high_hz > 0 or other.low_hz >= self.high_hz > 0
        channels_apart = None not in (self.channel, other.channel) and self.channel != other.channel
        return at_once and not bands_apart and not channels_apart

    def is_staggered_with(self, other: "Box") -> bool:
        """Whether they overlap, and one lies higher at both limits, as two animals' boxes do.

        Two boxes around one call do not, nor do a song's and its note's.
        """
        lower, higher = sorted((self, other), key=lambda box: box.low_hz)
        is_higher = higher.low_hz > _STAGGER * lower.low_hz and higher.high_hz > _STAGGER * lower.high_hz
        return is_higher and self.overlaps(other)

    def begins_with(self, other: "Box") -> bool:
        """Whether the two begin together, and are of a like length."""
        shorter_s, longer_s = sorted((self.duration_s, other.duration_s))
        return abs(other.begin_s - self.begin_s) <= _IN_STEP * shorter_s and longer_s < _LIKE_LENGTH * shorter_s

    def is_in_step_with(self, other: "Box") -> bool:
        """Whether the two begin and end together, as one animal's two voices do."""
        return max(abs(other.begin_s - self.begin_s), abs(other.end_s - self.end_s)) <= _IN_STEP * self.duration_s
