"""``biopitch.track``, for notebooks."""

import os
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biopitch.analysis.fm.analysis import fm_frames
from biopitch.core.hints import Hints
from biopitch.core.sound import as_mono
from biopitch.io.files import StrPath, stamp
from biopitch.io.output import frame_table
from biopitch.trackers import driver, registry
from biopitch.trackers.base import Tracker
from biopitch.trackers.pitchnet.contour import long_enough
from biopitch.trackers.runner import track_span

__all__ = ["fm_frames", "track"]


@lru_cache(maxsize=2)
def _tracker(name: str, _version: str, options: tuple[tuple[str, str], ...]) -> Tracker:
    return registry.load(name, **dict(options))


def track(
    samples: ArrayLike,
    sample_rate: float,
    *,
    tracker: StrPath = "biopitch",
    slowdown: float | None = None,
    step_s: float | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
    **options: str,
) -> pd.DataFrame:
    """Track the fundamental frequency of a sound.

    Parameters
    ----------
    samples, sample_rate
        Audio at any rate. Of several channels, the loudest is used.
    tracker
        ``biopitch``, ``praat``, ``pyin``, ``crepe-music``, ``pesto-music``, ``basic-pitch``,
        ``swift-f0``, or the path of a model that a study trained.
    slowdown
        The factor by which the audio is slowed for the tracker. By default it is chosen
        to bring the call into the tracker's range. For ``biopitch`` it is only a hint.
    step_s
        Time between frames. By default it follows the call's time scale.
    fmin, fmax
        Limits on F0, in Hz.
    **options
        For CREPE, ``capacity`` (``full``, ``tiny``) and ``decoder`` (``weighted``, ``argmax``,
        ``viterbi``); for PESTO, ``checkpoint`` (``mir-1k_g7``, ``mir-1k``).

    Returns
    -------
    pandas.DataFrame
        Evenly spaced frames in true seconds and hertz: ``time_s``, ``f0_hz`` (NaN where
        unvoiced), ``candidate_hz`` (the best guess regardless) and ``confidence``.
        ``attrs["reliability"]`` is the expected pitch accuracy.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 40_000 * np.arange(25_000) / 250_000)
    >>> round(track(tone, 250_000)["f0_hz"].median() / 1000)
    40
    """
    hints, name = Hints(fmin, fmax, slowdown, step_s), os.fspath(tracker)
    audio = long_enough(as_mono(samples, sample_rate))
    loaded = _tracker(name, stamp(name), tuple(sorted(options.items())))
    tracked = track_span(loaded, lambda start, stop: audio[start:stop], len(audio), sample_rate, (0, len(audio)), hints)
    estimate, steps = tracked.estimate, np.diff(tracked.estimate.time_s)
    if len(steps) and np.ptp(steps) > 1e-6 * steps.max():
        step = max(steps.min(), 4 / sample_rate)
        estimate = driver.on_grid(estimate, np.arange(0, len(audio) / sample_rate, step))
    table = frame_table(estimate)
    table.attrs["reliability"] = tracked.reliability
    return table
