"""What every annotation format is read into."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from biopitch.core.arrays import Floats


@dataclass
class Selection:
    """A stretch of one recording, perhaps with frequency limits or a traced contour.

    Times count from the start of the recording. NaN marks what the file does not say.
    """

    name: str = ""
    begin_s: float = math.nan
    end_s: float = math.nan
    low_hz: float = math.nan
    high_hz: float = math.nan
    channel: int | None = None
    recording: str = ""  # as the table names it
    recording_path: str = ""  # a second clue, perhaps stale
    time_s: Floats = field(default_factory=lambda: np.empty(0))
    f0_hz: Floats = field(default_factory=lambda: np.empty(0))  # NaN where unvoiced
    confidence: Floats | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the user's own
    source: str = ""
    is_box: bool = True  # drawn tightly around a call, not a clip with its context
    problem: str = ""

    def in_true_units(self, time_expansion: float, true_rate: float) -> "Selection":
        """Undo time expansion. Annotation tools show such a file as it plays, slow and low."""
        stated = [self.low_hz, *self.f0_hz]
        already_true = any(value > true_rate / time_expansion / 2 for value in stated)
        factor = 1.0 if already_true else time_expansion
        return replace(
            self,
            begin_s=self.begin_s / factor,
            end_s=self.end_s / factor,
            time_s=self.time_s / factor,
            low_hz=self.low_hz * factor,
            high_hz=self.high_hz * factor,
            f0_hz=self.f0_hz * factor,
        )

    def fault(self, duration_s: float, rate: float) -> str:
        """Why this cannot be a call in such a recording; empty if it can."""
        checks = (
            (math.isnan(self.begin_s + self.end_s), "it has no begin or end time"),
            (self.end_s < self.begin_s, "it ends before it begins"),
            (self.begin_s < -1e-3, "it begins before the recording"),
            (
                self.begin_s >= duration_s or self.end_s > duration_s + max(1e-3, 0.1 * (self.end_s - self.begin_s)),
                f"it runs past the end of the recording ({duration_s:.6g} s)",
            ),
            ((self.end_s - self.begin_s) * rate < 16, "it is shorter than 16 samples"),
            (self.low_hz >= self.high_hz > 0, "its low frequency is not below its high frequency"),
            (self.low_hz >= rate / 2, f"it lies above the recording's Nyquist frequency ({rate / 2:g} Hz)"),
        )
        return self.problem or next((f"impossible selection: {why}" for failed, why in checks if failed), "")
