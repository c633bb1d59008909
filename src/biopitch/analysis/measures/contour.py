"""The strokes of a contour: its stretches without gap or leap. Nothing is differenced from one to the next."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Bools, Floats, runs
from biopitch.core.contour import Contour

LEAP_OCTAVES = 0.4  # between neighbouring frames: a jump, not a glide
DIGITS = 6  # significant digits of times and frequencies
# A frame stands for half a hop on each side. Points drawn by hand may lie far apart and mark the very ends,
# so where no unvoiced frame follows, a stroke grows by no more than this share.
_OPEN_END_SHARE = 0.02


class Stroke(NamedTuple):
    """The frames of one stroke, and the time that they stand for."""

    time_s: Floats
    octaves: Floats  # log2 of F0
    hop_s: float
    begin_s: float
    end_s: float
    follows_leap: bool  # if so, it begins where the stroke before it ends

    @property
    def duration_s(self) -> float:
        return self.end_s - self.begin_s


def strokes(f0_hz: Floats, voiced: Bools) -> list[slice]:
    """The stretches of a contour that have neither gap nor leap."""
    found = []
    for start, stop in runs(voiced):
        steps = np.abs(np.diff(np.log2(f0_hz[start:stop])))
        leaps = (start + 1 + np.flatnonzero(steps > LEAP_OCTAVES)).tolist()
        found += [slice(first, last) for first, last in pairwise([start, *leaps, stop])]
    return found


def split_into_strokes(contour: Contour) -> list[Stroke]:
    """The voiced parts of a contour, in order of time. Its frames need not be evenly spaced."""
    time_s, f0_hz = np.asarray(contour.time_s, float), np.asarray(contour.f0_hz, float)
    parts = strokes(f0_hz, np.asarray(contour.voiced, bool) & (f0_hz > 0) & np.isfinite(f0_hz))
    leaps = {before.stop for before, after in pairwise(parts) if before.stop == after.start}
    steps_s = np.concatenate([[math.inf], time_s[1:] - time_s[:-1], [math.inf]])  # from the frame before each
    found = []
    for part in parts:
        frames_s = time_s[part]
        span_s = float(frames_s[-1] - frames_s[0])
        beside_s = {edge: float(steps_s[edge]) for edge in (part.start, part.stop)}
        hop_s = span_s / (len(frames_s) - 1) if len(frames_s) > 1 else min(beside_s.values())
        before_s, after_s = (_overhang_s(step_s, hop_s, span_s, edge in leaps) for edge, step_s in beside_s.items())
        begin_s, end_s = float(frames_s[0]) - before_s, float(frames_s[-1]) + after_s
        found.append(Stroke(frames_s, np.log2(f0_hz[part]), hop_s, begin_s, end_s, part.start in leaps))
    return found


def _overhang_s(step_s: float, hop_s: float, span_s: float, is_leap: bool) -> float:
    """How far a stroke reaches past its last frame, given the step to the next frame."""
    if is_leap:
        return step_s / 2
    return min(hop_s / 2, step_s / 2 if math.isfinite(step_s) else _OPEN_END_SHARE * span_s)


def percentiles(values: Floats, weights: Floats, levels: tuple[float, ...]) -> list[float]:
    """Weighted percentiles, interpolated between the values."""
    order = values.argsort()
    ordered_weights = weights[order] + 1e-15  # a lone frame stands for no time at all
    summed = ordered_weights.cumsum()
    return np.interp(
        [level / 100 * summed[-1] for level in levels], summed - ordered_weights / 2, values[order]
    ).tolist()


def median_of_strokes_hz(voiced: list[Stroke]) -> float:
    """Each frame counts for the time that it stands for, since the hop can change along a recording."""
    if not voiced:
        return math.nan
    frame_edges_s = [np.concatenate([[s.begin_s], (s.time_s[1:] + s.time_s[:-1]) / 2, [s.end_s]]) for s in voiced]
    frame_s = np.concatenate([np.diff(edges_s) for edges_s in frame_edges_s])
    [median] = percentiles(np.concatenate([stroke.octaves for stroke in voiced]), frame_s, (50,))
    return float(f"{2**median:.{DIGITS}g}")


def median_f0_hz(contour: Contour) -> float:
    """The ``f0_median_hz`` of calls.csv, which needs no audio. NaN without a voiced frame."""
    return median_of_strokes_hz(split_into_strokes(contour))


# Until their last users have moved to ``call.measure``.
_INFLECTION_OCTAVES = 1 / 24
_PERCENTILES = (50, 75, 95)
COLUMNS = [
    *(f"f0_{name}_hz" for name in ("median", "start", "end", "05pc", "95pc", "min", "max")),
    *("duration_s", "voiced_s", "voiced_fraction", "n_gaps", "longest_gap_s", "n_leaps", "n_inflections"),
    *(f"{name}_{unit}_per_s" for unit in ("hz", "oct") for name in ("slope", "fm_med", "fm_75pc", "fm_95pc")),
]


def _percentiles(values: Floats, weights: Floats, levels: tuple[int, ...]) -> Floats:
    return np.percentile(values, levels, weights=weights, method="inverted_cdf")


def measure_contour(estimate: Contour) -> dict[str, float]:
    """The ``COLUMNS`` that are defined for this contour; none if it has no voiced frame."""
    from scipy.ndimage import median_filter
    from scipy.signal import find_peaks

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
