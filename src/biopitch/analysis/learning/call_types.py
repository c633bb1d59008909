"""Sort calls into types without labels: cluster their patches, and then learn the clusters as labels."""

import math
from itertools import combinations, count, product
from string import ascii_uppercase

import numpy as np
import pandas as pd

from biopitch.analysis.learning.appearance import band_of, transposed
from biopitch.analysis.learning.fit_labeller import learn_labeller
from biopitch.analysis.learning.labeller import Encoder, Labeller, in_order
from biopitch.analysis.learning.patch import PATCH
from biopitch.core.arrays import Floats, Ints

MOST_CLUSTERED = 8000  # calls; the rest get their types from these
FEWEST_OF_A_TYPE = 5

_CONTEXT_WEIGHT = 0.35  # enough to part two like notes; with more, one note is parted by what follows it
_N_COMPONENTS = 12
_CORE_NEIGHBOURS = 3  # HDBSCAN's min_samples
_HALVES_APART = 3.5  # standard deviations, between the halves of an even gradation; types must lie further apart,
_BY_CHANCE = 5  # by this many over the root of their number of calls
_LEAST_DISTANCE = 0.35  # between the mean appearances of two types
_UNCLUSTERED = -1


def find_types(calls: pd.DataFrame, fewest: int | None = None) -> Labeller | None:
    """A labeller that gives the types A, B and so on, commonest first; None if the calls do not fall into two or more.

    ``calls`` have the columns ``LABELLER_NEEDS``. A type has at least ``fewest`` of them.
    """
    from sklearn.cluster import HDBSCAN  # slow to import, and every command imports this module
    from sklearn.decomposition import PCA

    calls = in_order(calls)
    fewest = fewest or max(FEWEST_OF_A_TYPE, round(math.sqrt(len(calls)) / 4))
    if len(calls) < 2 * fewest:
        return None
    vectors = Encoder(band=band_of(calls[PATCH].tolist()), context_weight=_CONTEXT_WEIGHT).vectors(calls)
    points = PCA(min(_N_COMPONENTS, *vectors.shape), svd_solver="covariance_eigh").fit_transform(vectors)
    clusters = HDBSCAN(fewest, min_samples=min(fewest, _CORE_NEIGHBOURS), copy=True).fit_predict(points)
    sizes = pd.Series(_with_gradations_joined(vectors, points, clusters), calls.index)
    by_size = sizes[sizes != _UNCLUSTERED].value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    if len(by_size) < 2:
        return None
    letters = ("".join(name) for length in count(1) for name in product(ascii_uppercase, repeat=length))
    types = sizes.map(dict(zip(by_size, letters, strict=False))).fillna("")
    return learn_labeller(calls, types, _CONTEXT_WEIGHT, may_use_song=False)


def _with_gradations_joined(vectors: Floats, points: Floats, clusters: Ints) -> Ints:
    """Join clusters that grade into each other, as the calls of one type do with distance or from day to day.

    Unclustered calls count with the nearest cluster, since they are what lies between two.
    """
    numbers = np.unique(clusters[clusters != _UNCLUSTERED])
    if len(numbers) < 2:
        return clusters
    means = np.array([points[clusters == number].mean(0) for number in numbers])
    nearest = numbers[np.linalg.norm(points[:, None] - means, axis=2).argmin(1)]
    members = [points[np.where(clusters == _UNCLUSTERED, nearest, clusters) == number] for number in numbers]
    appearances = [vectors[clusters == number].mean(0) for number in numbers]
    joined = clusters.copy()
    group_of = dict(zip(numbers.tolist(), numbers.tolist(), strict=True))
    for one, other in combinations(range(len(numbers)), 2):
        if _look_alike(appearances[one], appearances[other]) or not _are_apart(members[one], members[other]):
            old, new = group_of[numbers[other]], group_of[numbers[one]]
            group_of = {number: new if group == old else group for number, group in group_of.items()}
    for number, group in group_of.items():
        joined[clusters == number] = group
    return joined


def _look_alike(one: Floats, other: Floats) -> bool:
    """A pitch that is one bin higher or lower, a semitone, makes no new type."""
    return any(np.linalg.norm(transposed(one, bins) - other) < _LEAST_DISTANCE for bins in (-1, 0, 1))


def _are_apart(some: Floats, others: Floats) -> bool:
    line = some.mean(0) - others.mean(0)
    separation = line @ line / math.sqrt((np.var(some @ line) + np.var(others @ line)) / 2 + 1e-12)
    return bool(separation > _HALVES_APART + _BY_CHANCE / math.sqrt(min(len(some), len(others))))
