"""Measurements of one contour. Nothing is differenced across a gap or a leap."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import find_peaks

from biopitch.core.arrays import Bools, Floats, runs
from biopitch.core.contour import Contour

LEAP_OCTAVES = 0.4  # between neighbouring frames: a jump, not a glide
_INFLECTION_OCTAVES = 1 / 24
_PERCENTILES = (50, 75, 95)
COLUMNS = [
    *(f"f0_{name}_hz" for name in ("median", "start", "end", "05pc", "95pc", "min", "max")),
    *("duration_s", "voiced_s", "voiced_fraction", "n_gaps", "longest_gap_s", "n_leaps", "n_inflections"),
    *(f"{name}_{unit}_per_s" for unit in ("hz", "oct") for name in ("slope", "fm_med", "fm_75pc", "fm_95pc")),
]


def strokes(f0_hz: Floats, voiced: Bools) -> list[slice]:
    """The stretches of a contour that have neither gap nor leap."""
    found = []
    for start, stop in runs(voiced):
        cuts = (start + 1 + np.flatnonzero(np.abs(np.diff(np.log2(f0_hz[start:stop]))) > LEAP_OCTAVES)).tolist()
        found += [slice(a, b) for a, b in zip([start, *cuts], [*cuts, stop], strict=True)]
    return found


def _percentiles(values: Floats, weights: Floats, levels: tuple[int, ...]) -> Floats:
    return np.percentile(values, levels, weights=weights, method="inverted_cdf")


def measure_contour(estimate: Contour) -> dict[str, float]:
    """The ``COLUMNS`` that are defined for this contour; none if it has no voiced frame."""
    time, f0, _, voiced = estimate
    parts, notes = strokes(f0, voiced), runs(voiced)
    if not parts:
        return {}
    frame_s = np.gradient(time) if len(time) > 1 else np.zeros(1)
    weight = frame_s[voiced] + 1e-12  # the hop can change along a recording
    # One stray frame must not set a call's extremes.
    steady = np.concatenate([median_filter(f0[part], 3, mode="mirror") for part in parts])
    gaps = [frame_s[before[1] : after[0]].sum() for before, after in pairwise(notes)]
    duration_s = frame_s[notes[0][0] : notes[-1][1]].sum()
    median, low, high = _percentiles(f0[voiced], weight, (50, 5, 95))
    turns = sum(
        len(find_peaks(sign * np.log2(f0[part]), prominence=_INFLECTION_OCTAVES)[0])
        for part in parts
        for sign in (1, -1)
    )
    values = [median, steady[0], steady[-1], low, high, min(steady.min(), low), max(steady.max(), high)]
    values += [duration_s, weight.sum(), min(1.0, weight.sum() / (duration_s + 1e-12))]
    values += [len(gaps), max(gaps, default=0.0), len(parts) - len(notes), turns]
    sloping = [part for part in parts if part.stop - part.start > 1]
    for scale in (f0, np.log2(np.where(voiced, f0, 1))) if sloping else ():
        slope = np.concatenate([np.gradient(scale[part], time[part]) for part in sloping])
        weight = np.concatenate([frame_s[part] for part in sloping])
        values += [np.average(slope, weights=weight), *_percentiles(np.abs(slope), weight, _PERCENTILES)]
    return {name: float(f"{value:.7g}") for name, value in zip(COLUMNS, values, strict=False)}


def window_for(measures: dict[str, float]) -> float:
    """Seconds of spectrum that suit a call: 32 periods, or fewer if it is short or sweeps fast, but at least 6."""
    period = 1 / measures["f0_median_hz"]
    sweep_limit = 1.5 / np.sqrt(measures.get("fm_med_hz_per_s", 0) + 1e-9)
    return float(max(6 * period, min(32 * period, measures["voiced_s"] / 2, sweep_limit)))
