"""Contours of any length as the same number of points, and the distances between them."""

import numpy as np
from dtaidistance import dtw
from scipy.integrate import cumulative_trapezoid

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour

FEWEST_FRAMES = 3  # voiced ones; fewer have no shape
WARP_SHARE = 0.2  # of a call's duration: without a limit, DTW matches a short flourish with a whole call
_CENTS_PER_OCTAVE = 1200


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
    n_points = shapes_hz.shape[1]
    cents = np.ascontiguousarray(_CENTS_PER_OCTAVE * np.log2(shapes_hz), dtype=float)
    # The window counts the diagonal. Pruning is off, as it can return infinity for the pairs that need no warping.
    pairs = dtw.distance_matrix(
        cents, window=warp_points(n_points) + 1, compact=True, use_c=True, use_pruning=False, parallel=False
    )
    distances = np.asarray(pairs)
    distances /= np.sqrt(n_points)
    return distances
