"""pYIN (Mauch & Dixon 2014), through librosa, as Best et al. ran it."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from biopitch.core.arrays import Bools, Floats
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.trackers.slowed import Request, SlowedTracker

_config: Any = numba.config  # its settings appear only when it is imported

_FLOOR_HZ = 27.5  # as in Best et al.
_FEWEST_WINDOW_SAMPLES = 16
_VOICED_ABOVE = 0.1  # probability; the path alone also voices stretches of noise
_OCTAVES_PER_S = 35.92  # the fastest glide, at librosa's default
_SPARE_OCTAVES = 0.1  # librosa demands that the band of possible steps be narrower than the range of pitches


def _compile_pyin() -> Callable[..., tuple[Floats, Bools, Floats]]:
    """``librosa.pyin``, with all that it needs compiled, which takes half a minute the first time.

    numba keeps compiled code on disk, and processes that write it together corrupt it for good. So it goes in a
    folder that no other program writes to, and one process at a time fills or reads that.
    """
    usual_folder = _config.CACHE_DIR
    folder = Path(usual_folder or user_cache_path()) / "biopitch-numba"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        _config.CACHE_DIR = os.fspath(folder)
        try:
            from librosa import pyin

            pyin(np.sin(np.arange(256.0)), sr=8000, fmin=1000, fmax=2000, frame_length=64, center=False)
        finally:
            _config.CACHE_DIR = usual_folder
    return pyin


_pyin = _compile_pyin()


class Pyin(SlowedTracker):
    context_s = 0.05

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        window_s = request.window_s or 3 / (request.fmin or 1.5 * _FLOOR_HZ)
        window = max(_FEWEST_WINDOW_SAMPLES, round(window_s * rate))
        hop = max(1, round(request.step_s * rate))
        fmin = max(request.fmin or _FLOOR_HZ, 2 * rate / (window - 4))  # two periods must fit
        fmax = min(request.fmax or math.inf, rate / 2)
        if fmin >= fmax:
            raise InputError("pYIN's window is too short for any F0 within the limits")

        # Decoding is costly, so only the padding that the frames reach is kept.
        start = max(0, round(request.time_s[0] * rate) - window // 2)
        stop = round(request.time_s[-1] * rate) + window + hop
        widest_step_octaves = max(0.0, math.log2(fmax / fmin) - _SPARE_OCTAVES)
        f0_hz, _, probability = _pyin(
            samples[start:stop].astype("f8"),
            sr=rate,
            fmin=fmin,
            fmax=fmax,
            frame_length=window,
            hop_length=hop,
            max_transition_rate=min(_OCTAVES_PER_S, widest_step_octaves * rate / hop),
            center=False,
        )
        time_s = (start + window // 2 + np.arange(len(f0_hz)) * hop) / rate
        return Contour(time_s, f0_hz, probability, np.isfinite(f0_hz) & (probability > _VOICED_ABOVE))
