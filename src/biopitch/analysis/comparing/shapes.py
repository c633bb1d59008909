"""Contours of any length as the same number of points, and the distances between them."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour

FEWEST_FRAMES = 3  # voiced ones; fewer have no shape
WARP_SHARE = 0.2  # of a call's duration: without a limit, DTW matches a short flourish with a whole call
_CENTS_PER_OCTAVE = 1200
_PAIRS_AT_ONCE = 2048  # enough to hide NumPy's overhead, and few enough to stay in the processor's cache


def contour_shape(contour: Contour, n_points: int) -> Floats:
    """F0 in hertz at evenly spaced points from the first voiced frame to the last.

    Gaps are closed up, since a line across them was never sung, and would let one far-off fragment squeeze the call
    into a corner. Each inner point is the mean over the step around it, so a trill that is too fast for the points
    gives its centre line rather than a slower trill.
    """
    voiced_steps_s = np.diff(contour.time_s)[np.flatnonzero(contour.voiced)[:-1]]
    time_s = np.concatenate([[0], np.cumsum(voiced_steps_s)])
    octaves = np.log2(contour.f0_hz[contour.voiced], dtype=float)
    points_s = np.linspace(time_s[0], time_s[-1], n_points)
    edges_s = (points_s[:-1] + points_s[1:]) / 2

    corners_s = np.union1d(time_s, edges_s)
    area = cumulative_trapezoid(np.interp(corners_s, time_s, octaves), corners_s, initial=0)
    inner = np.diff(area[np.searchsorted(corners_s, edges_s)]) / np.diff(edges_s)
    return 2 ** np.concatenate([octaves[:1], inner, octaves[-1:]])


def warp_points(n_points: int) -> int:
    """How many points one shape may run ahead of another."""
    return round(WARP_SHARE * n_points)


def dtw_distances(shapes_hz: Floats) -> Floats:
    """Dynamic time warping distances between all pairs of rows, in cents, in SciPy's condensed order.

    A distance is the root of the least sum of squared differences along a warping path, divided by the number of
    points. So two level calls a semitone apart are 100 cents apart.
    """
    n_calls, n_points = shapes_hz.shape
    cents = np.ascontiguousarray(_CENTS_PER_OCTAVE * np.log2(shapes_hz, dtype=float).T)  # by (point, call)
    n_later = np.arange(n_calls - 1, -1, -1)  # for each call, the calls that it is the first of a pair with
    first_pair = np.cumsum(n_later) - n_later
    distances = np.empty(n_later.sum())
    for start in range(0, len(distances), _PAIRS_AT_ONCE):
        pairs = np.arange(start, min(start + _PAIRS_AT_ONCE, len(distances)))
        first = np.searchsorted(first_pair, pairs, side="right") - 1
        second = first + 1 + pairs - first_pair[first]
        least = _least_warped_cost(cents.take(first, axis=1), cents.take(second, axis=1), warp_points(n_points))
        distances[pairs] = np.sqrt(least / n_points)
    return distances


def _least_warped_cost(first: Floats, second: Floats, reach: int) -> Floats:
    """The recurrence of Sakoe & Chiba (1978), for many pairs at once. Both arrays are by (point, pair)."""
    n_points, n_pairs = first.shape
    # cost[j] is that of the cheapest path to the present point of ``first`` and the j-th of ``second``, from 1.
    cost = np.full((n_points + 1, n_pairs), np.inf)
    cost[0] = 0
    for point in range(n_points):
        start, stop = max(0, point - reach), min(n_points, point + reach + 1)
        squared = second[start:stop] - first[point]
        squared *= squared
        from_last_point = np.minimum(cost[start:stop], cost[start + 1 : stop + 1])
        cost[start] = np.inf  # beyond the reach from now on
        for j, cheapest, own in zip(range(start, stop), from_last_point, squared, strict=True):
            np.minimum(cheapest, cost[j], out=cheapest)
            np.add(cheapest, own, out=cost[j + 1])
    return cost[-1]
