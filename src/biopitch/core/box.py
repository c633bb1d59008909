"""Where one call lies in a recording."""

import math
from dataclasses import dataclass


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
