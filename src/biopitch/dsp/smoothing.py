"""Smooth evenly spaced values."""

import numpy as np
from scipy.linalg.lapack import dpbsv
from scipy.ndimage import uniform_filter1d

from biopitch.core.arrays import Floats

_STIFFEST = 1e11  # beyond this, rounding errors would show


def running_mean(values: Floats, width: float) -> Floats:
    """Average along the last axis, under a triangle that is ``width`` values wide at half its height."""
    size = 2 * int(width / 2) + 1
    if size == 1:
        return values
    smoothed = np.empty_like(values)
    uniform_filter1d(values, size, output=smoothed)
    return uniform_filter1d(smoothed, size, output=smoothed)


def over_echo(level: Floats, decay: float, delay: int = 0) -> Floats:
    """How far each level, by (frame, bin), rises over the echo that earlier ones of its bin could have left.

    The echo sets in after ``delay`` frames, and loses ``decay`` in each.
    """
    undecayed = level + np.float32(decay) * np.arange(len(level), dtype="f4")[:, None]
    earlier = np.concatenate([undecayed[:delay], undecayed[:-delay]]) if delay else undecayed
    return undecayed - np.maximum.accumulate(earlier)


def smoothing_spline(values: Floats, cutoff: float) -> Floats:
    """A discrete cubic smoothing spline (Whittaker 1923), which leaves a straight line as it is, up to its ends.

    A sinusoid of ``f`` cycles per value keeps about ``1 / (1 + (f / cutoff) ** 4)`` of its amplitude.
    """
    if len(values) < 3 or cutoff >= 0.5:
        return values
    stiffness = min((2 * np.sin(np.pi * cutoff)) ** -4, _STIFFEST)
    # The three diagonals of D'D, where D takes second differences.
    each_difference = np.full(len(values) - 2, stiffness)
    diagonals = np.zeros((3, len(values)))
    diagonals[0] = 1 + np.convolve(each_difference, [1, 4, 1])
    diagonals[1, :-1] = np.convolve(each_difference, [-2, -2])
    diagonals[2, :-2] = each_difference
    _, smoothed, _ = dpbsv(diagonals, values - values[0], lower=True)  # as solveh_banded, whose checks take longer
    return values[0] + smoothed
