"""The frame grid of a call, and its annotation on that grid. NaN stands for unvoiced."""

import numpy as np

from biopitch.core.arrays import Bools, Floats

_GAP_STEPS = 4  # as in Best et al. 2025: points further apart than this many median steps lie in different notes


def frame_times(duration_s: float, window_s: float, step_s: float) -> Floats:
    """Centres of the windows that fit in a clip; one frame if none does."""
    if duration_s <= window_s:
        return np.array([duration_s / 2])
    return window_s / 2 + step_s * np.arange(int((duration_s - window_s) / step_s + 1e-9) + 1)


def gaps(point_s: Floats) -> Bools:
    """Which steps between two or more points are unvoiced."""
    steps = np.diff(point_s)
    return steps > _GAP_STEPS * np.median(steps) * (1 + 1e-6)


def run_into_gaps(point_s: Floats, point_hz: Floats) -> tuple[Floats, Floats]:
    """An annotation whose notes last one median step into each gap, as in the code of Best et al. 2025."""
    if len(point_s) < 2:
        return point_s, point_hz
    before_gap = np.flatnonzero(gaps(point_s))
    note_ends = point_s[before_gap] + np.median(np.diff(point_s))
    # A point holds until an unvoiced one that follows it.
    return np.insert(point_s, before_gap + 1, note_ends), np.insert(point_hz, before_gap + 1, np.nan)


def joined(point_s: Floats, time_s: Floats) -> Bools:
    """Which times lie on a point, or between two that are at most four median steps apart."""
    if len(point_s) < 2:
        return np.zeros(len(time_s), bool)
    before = np.searchsorted(point_s, time_s + 1e-9) - 1
    close = np.append(~gaps(point_s), False)
    return (before >= 0) & (close[before] | (np.abs(time_s - point_s[before]) <= 1e-9))


def reference_f0(point_s: Floats, point_hz: Floats, time_s: Floats) -> Floats:
    """Interpolate an annotation. As in mir_eval, a point holds until an unvoiced one that follows it."""
    if len(point_s) < 2:
        return np.full(len(time_s), np.nan)
    before = np.clip(np.searchsorted(point_s, time_s + 1e-9) - 1, 0, len(point_s) - 1)
    between = np.interp(time_s, point_s, point_hz)
    return np.where(joined(point_s, time_s), np.where(np.isnan(between), point_hz[before], between), np.nan)
