"""Shapes, DTW distances, clusters and the map."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from biopitch.analysis.comparing.clusters import cluster_calls, map_calls
from biopitch.analysis.comparing.shapes import contour_shape, dtw_distances, warp_points
from biopitch.core.contour import Contour


def contour(time_s, f0_hz):
    return Contour(time_s, f0_hz, np.ones(len(time_s)), np.isfinite(f0_hz))


def textbook_dtw(first, second, reach):
    cost = np.full((len(first) + 1, len(second) + 1), np.inf)
    cost[0, 0] = 0
    for i, j in itertools.product(range(len(first)), range(len(second))):
        if abs(i - j) <= reach:
            cost[i + 1, j + 1] = (first[i] - second[j]) ** 2 + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    return np.sqrt(cost[-1, -1] / len(first))


@pytest.mark.parametrize("n_frames", [3, 17, 2000])
def test_a_sweep_has_the_same_shape_at_any_hop(n_frames):
    sweep = contour(np.linspace(70, 70.02, n_frames), np.geomspace(80_000, 20_000, n_frames))
    assert contour_shape(sweep, 30) == pytest.approx(np.geomspace(80_000, 20_000, 30))


def test_gaps_are_closed_and_a_fast_trill_gives_its_centre():
    two_notes = np.r_[np.full(5, np.nan), np.full(50, 1000.0), np.full(500, np.nan), np.full(50, 3000.0), np.nan]
    shape = contour_shape(contour(np.arange(len(two_notes)) / 1000, two_notes), 10)
    assert np.delete(shape, [4, 5]) == pytest.approx([1000] * 4 + [3000] * 4)

    time_s = np.linspace(0, 1, 3000)
    trill = contour(time_s, 4000 * 2 ** (0.2 * np.sin(2 * np.pi * 30 * time_s)))
    assert contour_shape(trill, 30) == pytest.approx(np.full(30, 4000), rel=0.01)


@pytest.mark.parametrize("n_points", [3, 12, 30])
def test_distances_are_those_of_a_textbook_dtw(n_points):
    rng = np.random.default_rng(n_points)
    cents = np.vstack([np.cumsum(rng.normal(0, 150, (6, n_points)), axis=1), np.full((2, n_points), [[0], [100]])])
    expected = [textbook_dtw(a, b, warp_points(n_points)) for a, b in itertools.combinations(cents, 2)]
    assert dtw_distances(440 * 2 ** (cents / 1200)) == pytest.approx(expected)
    assert expected[-1] == 100


def test_distances_keep_their_order_over_many_pairs():
    levels = np.random.default_rng(0).normal(0, 300, (100, 1))
    assert dtw_distances(440 * 2 ** (np.tile(levels, 5) / 1200)) == pytest.approx(pdist(levels))


def test_distances_need_no_compiled_dtw_library():
    """dtaidistance's has no build for ARM Linux, and needs libomp on macOS."""
    code = """
import sys, numpy
sys.modules["dtaidistance"] = None
from biopitch.analysis.comparing.shapes import dtw_distances
print(dtw_distances(numpy.array([[440.0] * 5, [880.0] * 5])).round())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[1200.]"


def test_three_call_types_give_three_clusters_numbered_by_size():
    rng, progress = np.random.default_rng(0), np.linspace(0, 1, 30)
    kinds = rng.permutation(np.repeat([0, 1, 2], [20, 12, 6]))
    octaves = np.array([progress, 1 - progress, np.sin(np.pi * progress)])[kinds] + rng.normal(0, 0.04, (38, 1))
    distances = dtw_distances(2000 * 2**octaves)
    clusters = cluster_calls(distances)
    assert clusters.labels.tolist() == (kinds + 1).tolist()
    assert clusters.silhouette > 0.7
    assert kinds[clusters.typical(3)].tolist() == [2] * 6
    assert cluster_calls(distances, 5).count == 5


def test_the_map_recovers_points_on_a_plane():
    distances = pdist(np.random.default_rng(0).normal(size=(40, 2)) * [300, 50])
    assert pdist(map_calls(distances)) == pytest.approx(distances, abs=0.05)


def test_identical_calls_are_one_cluster_at_one_place():
    distances = dtw_distances(np.full((5, 30), 440.0))
    assert cluster_calls(distances).labels.tolist() == [1] * 5
    assert not map_calls(distances).any()
