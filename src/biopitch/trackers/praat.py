"""Praat's autocorrelation method (Boersma 1993), through parselmouth."""

import numpy as np
import parselmouth

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.trackers.slowed import Request, SlowedTracker

_WINDOW_PERIODS = 3  # of the floor
_GUESSES_FROM = 0.2  # strength; as in Best et al., so that weak frames still get an F0
_VOICED_FROM = 0.45  # Praat's usual threshold


class Praat(SlowedTracker):
    def __init__(self, floor_hz: float) -> None:
        self.floor_hz = floor_hz
        self.context_s = _WINDOW_PERIODS / floor_hz

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        pitch = parselmouth.Sound(samples.astype("f8"), rate).to_pitch_ac(
            time_step=request.step_s,
            pitch_floor=request.fmin or self.floor_hz,
            pitch_ceiling=min(request.fmax or np.inf, rate / 2),
            voicing_threshold=_GUESSES_FROM,
        )
        time_s = pitch.xs() - 0.5 / rate  # Praat puts its first sample at half a sampling period
        f0_hz, strength = pitch.selected_array["frequency"], pitch.selected_array["strength"]
        return Contour(time_s, np.where(f0_hz > 0, f0_hz, np.nan), strength, strength >= _VOICED_FROM)
