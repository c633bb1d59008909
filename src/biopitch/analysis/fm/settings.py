"""Settings of the FM analysis. The defaults are the paper's."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

METHOD_NAMES = ("ss", "rm", "mp", "dd")  # each is a module here, listed in ``analysis.METHODS``
FEATURES = ("freq_05pc", "freq_med", "freq_95pc", "freq_bw", "fm_med", "fm_75pc", "fm_95pc")


class Analysis(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    sample_rate: int = Field(48_000, gt=0, description="Audio is resampled to this rate, in Hz.")
    max_seconds: float = Field(300, gt=0, description="Only this much of each recording is analysed.")
    frame: int = Field(512, ge=32, le=8192, multiple_of=2, description="Frame length in samples.")
    hop: int = Field(256, gt=0, description="Samples between frames.")
    low_hz: float = Field(2000, gt=0, description="Lower edge of the band.")
    high_hz: float = Field(10_000, gt=0, description="Upper edge of the band.")
    fraction: float = Field(0.1, gt=0, le=1, description="Share of frames kept, the most energetic first.")

    @model_validator(mode="after")
    def _band_fits(self) -> Self:
        if self.high_hz > self.sample_rate / 2 or self.bins.stop - self.bins.start < 3:
            raise ValueError("low_hz to high_hz must span three bins or more, below half of sample_rate")
        return self

    @property
    def bin_hz(self) -> float:
        return self.sample_rate / self.frame

    @property
    def bins(self) -> slice:
        """The FFT bins inside the band."""
        last = min(int(self.high_hz / self.bin_hz), self.frame // 2 - 1)
        return slice(int(np.ceil(self.low_hz / self.bin_hz)), last + 1)
