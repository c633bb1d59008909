"""A row of calls.csv."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from biopitch.analysis.learning.patch import PATCH
from biopitch.analysis.measures.call import COLUMNS as MEASURE_COLUMNS
from biopitch.analysis.measures.call import Measures
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.dsp.regrid import unvoiced_contour

Status = Literal["ok", "unvoiced", "failed"]
Cells = dict[str, str | float]

# Readers know the user's own columns as those that follow ``table``.
COLUMNS = (
    *("file", "selection", "status", "reason", "begin_s", "end_s", "low_hz", "high_hz", "channel", "reliability"),
    *MEASURE_COLUMNS,
    *("second_voice_share", "second_f0_hz", "score"),
    *("above_background_db", "also_on", "begin_time", "gap_before_s", "bout"),
    *("review", "reviewed_from", "slowdown", "time_expansion", "table"),
)
# These are in calls.csv only where a model or ``biopitch types`` gave them, before ``review``.
PREDICTED_COLUMNS, CALL_TYPE = ("predicted", "predicted_probability"), "call_type"


@dataclass(frozen=True)
class MeasuredCall:
    """A box, its contour and their measures. A number that is undefined is NaN."""

    box: Box
    status: Status
    reason: str = ""  # why it failed or has no pitch, or why an ``ok`` call is in doubt
    reliability: float = math.nan
    measures: Measures = field(default_factory=Measures)
    contour: Contour = field(default_factory=lambda: unvoiced_contour(np.empty(0)))
    slowdown: float = math.nan  # at which a named tracker heard it
    second_voice_share: float = math.nan  # of its voiced time
    second_f0_hz: float = math.nan
    score: float = math.nan  # these two are the finder's
    above_background_db: float = math.nan
    also_on: tuple[int, ...] = ()  # the other channels on which it is about as clear
    patch: str = ""

    def cells(self) -> Cells:
        """The columns that depend on this call alone."""
        return {
            "selection": self.box.name,
            "status": self.status,
            "reason": self.reason,
            "begin_s": self.box.begin_s,
            "end_s": self.box.end_s,
            "low_hz": self.box.low_hz,
            "high_hz": self.box.high_hz,
            "channel": self.box.channel or math.nan,
            "reliability": self.reliability,
            **vars(self.measures),
            "second_voice_share": self.second_voice_share,
            "second_f0_hz": self.second_f0_hz,
            "score": self.score,
            "above_background_db": self.above_background_db,
            "also_on": " ".join(map(str, self.also_on)),
            "slowdown": self.slowdown,
            PATCH: self.patch,
        }
