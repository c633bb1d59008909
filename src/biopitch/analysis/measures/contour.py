"""The strokes of a contour: its stretches without gap or leap. Nothing is differenced from one to the next."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Bools, Floats, runs
from biopitch.core.contour import Contour

LEAP_OCTAVES = 0.4  # between neighbouring frames: a jump, not a glide
JUMP_OCTAVES = 0.12  # a smaller change is a jump too, down to this, if it is sudden:
_SUDDEN = 16  # this many times any step of the contour on either side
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
    confidence: Floats  # by frame; NaN where a person placed it

    @property
    def is_drawn(self) -> bool:
        return bool(np.isnan(self.confidence).any())

    @property
    def duration_s(self) -> float:
        return self.end_s - self.begin_s


def _is_leap(octaves: Floats) -> Bools:
    """For each step between frames. A tracker spreads a jump over up to three of them, which then all count."""
    steps = np.abs(octaves[1:] - octaves[:-1])
    is_leap = steps > LEAP_OCTAVES
    if len(steps) < 9 or steps.max() < JUMP_OCTAVES / 3:
        return is_leap
    change = np.abs(octaves[6:-3] - octaves[3:-6])
    of_two = np.maximum(steps[1:], steps[:-1])
    beside = np.maximum(of_two[:-7], of_two[7:])  # the two steps on each side, beyond the one next to the change
    for first in 3 + ((change > JUMP_OCTAVES) & (change > _SUDDEN * beside)).nonzero()[0]:
        is_leap[first : first + 3] |= steps[first : first + 3] > JUMP_OCTAVES / 8
    return is_leap


def strokes(f0_hz: Floats, voiced: Bools) -> list[slice]:
    """The stretches of a contour that have neither gap nor leap."""
    found = []
    for start, stop in runs(voiced):
        leaps = (start + 1 + np.flatnonzero(_is_leap(np.log2(f0_hz[start:stop])))).tolist()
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
        confidence = np.asarray(contour.confidence[part], float)
        found.append(Stroke(frames_s, np.log2(f0_hz[part]), hop_s, begin_s, end_s, part.start in leaps, confidence))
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
