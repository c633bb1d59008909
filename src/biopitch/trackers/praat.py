"""Praat's autocorrelation method (Boersma 1993), through parselmouth."""

import numpy as np
import parselmouth

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.trackers.slowed import Request, SlowedTracker


class Praat(SlowedTracker):
    def __init__(self, floor_hz: float = 27.5) -> None:
        self.floor_hz = floor_hz
        self.context_s = 3 / floor_hz

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        pitch = parselmouth.Sound(samples.astype("f8"), rate).to_pitch_ac(
            time_step=request.step_s,
            pitch_floor=request.fmin or self.floor_hz,
            pitch_ceiling=min(request.fmax or np.inf, rate / 2),
            voicing_threshold=0.2,
        )
        f0, strength = pitch.selected_array["frequency"], pitch.selected_array["strength"]
        # Praat puts its first sample at half a sampling period, and 0.45 is its usual threshold.
        return Contour(pitch.xs() - 0.5 / rate, np.where(f0 > 0, f0, np.nan), strength, strength >= 0.45)
