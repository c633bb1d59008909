"""From samples to FM frames, and from frames to the paper's seven features."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biopitch.analysis.fm import dd, mp, rm, ss
from biopitch.analysis.fm.frames import Chirps, Framed
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.core.sound import as_mono
from biopitch.dsp.resample import resample

METHODS: dict[str, Callable[[Framed], Chirps]] = {
    "ss": ss.analyse,
    "rm": rm.analyse,
    "mp": mp.analyse,
    "dd": dd.analyse,
}


def prepare(samples: Floats, rate: float, settings: Analysis) -> Floats:
    """The part to analyse, at the analysis rate."""
    if rate / 2 <= settings.low_hz:
        raise InputError(f"a sample rate of {rate:g} Hz holds nothing of the band above {settings.low_hz:g} Hz")
    samples = resample(samples[: round(settings.max_seconds * rate)], rate, settings.sample_rate)
    if len(samples) < settings.frame + settings.hop:
        raise InputError(f"too short: {1000 * len(samples) / settings.sample_rate:.1f} ms is less than two frames")
    return samples


def summarise(chirps: Chirps) -> dict[str, float]:
    """Percentiles of frequency, in Hz, and of FM speed in either direction, in Hz/s."""
    speed = np.abs(chirps.slope_hz_per_s[np.isfinite(chirps.slope_hz_per_s)])
    if not len(speed):
        raise InputError("no frame holds measurable sound in the band")
    low, middle, high = np.percentile(chirps.freq_hz, [5, 50, 95])
    return dict(zip(FEATURES, (low, middle, high, high - low, *np.percentile(speed, [50, 75, 95])), strict=True))


def chirp_table(chirps: Chirps, settings: Analysis) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "time_s": (chirps.frame * settings.hop + settings.frame / 2) / settings.sample_rate,
            "freq_hz": chirps.freq_hz,
            "fm_hz_per_s": np.abs(chirps.slope_hz_per_s),
            "slope_hz_per_s": chirps.slope_hz_per_s,
        }
    )


def fm_frames(samples: ArrayLike, sample_rate: float, *, method: str = "ss", **settings: Any) -> pd.DataFrame:
    """Measure frequency and FM in a recording's most energetic frames (Stowell & Plumbley 2014).

    Parameters
    ----------
    samples, sample_rate
        Audio at any rate. Of several channels, the loudest is used.
    method
        ``ss``, ``rm``, ``mp`` or ``dd``.
    **settings
        Any of ``biopitch.analysis.fm.settings.Analysis``, such as ``low_hz`` or ``fraction``.

    Returns
    -------
    pandas.DataFrame
        A row per frame, or per atom for ``mp``: ``time_s``, ``freq_hz``, ``fm_hz_per_s``
        (the speed, never negative) and ``slope_hz_per_s`` (with its sign). ``ss`` has no
        slope for a frame that follows nothing or silence.

    Examples
    --------
    >>> time = np.arange(4800) / 48_000
    >>> sweep = np.sin(2 * np.pi * (3000 * time + 25_000 * time**2))
    >>> round(fm_frames(sweep, 48_000, method="dd")["fm_hz_per_s"].median())
    50000
    """
    if method not in METHODS:
        raise InputError(f"no FM method is named {method!r}; choose from {', '.join(METHODS)}")
    analysis = Analysis(**settings)
    audio = Framed(prepare(as_mono(samples, sample_rate), sample_rate, analysis), analysis)
    return chirp_table(METHODS[method](audio), analysis)
