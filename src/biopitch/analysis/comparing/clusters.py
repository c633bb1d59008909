"""Clusters of similar calls, and a map of them, from the distances between all pairs."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score
from sklearn.utils.extmath import randomized_svd

from biopitch.core.arrays import Floats, Ints

MOST_CLUSTERS = 12  # tried when the number is not given
_MAP_CANDIDATES = 10  # axes found, since some of the largest may have negative eigenvalues and be of no use


@dataclass(frozen=True)
class Clusters:
    labels: Ints  # for each call; from 1, the largest cluster first
    silhouette: float  # from -1 to 1; NaN for one cluster
    to_own_cluster: Floats  # each call's mean distance to the calls of its cluster

    @property
    def count(self) -> int:
        return int(self.labels.max())

    def typical(self, label: int) -> Ints:
        """A cluster's calls, from its medoid to the one farthest from the rest."""
        members = np.flatnonzero(self.labels == label)
        return members[np.argsort(self.to_own_cluster[members], kind="stable")]


def cluster_calls(distances: Floats, n_clusters: int | None = None) -> Clusters:
    """Cut Ward's tree of the condensed ``distances``; by default where the mean silhouette width is highest."""
    tree = linkage(distances, "ward")
    square = squareform(distances.astype("f4"))
    counts = [n_clusters] if n_clusters else range(2, max(2, min(MOST_CLUSTERS, len(square) // 2)) + 1)
    cuts = [_largest_first(fcluster(tree, count, "maxclust")) for count in counts]
    widths = [
        float(silhouette_score(square, labels, metric="precomputed")) if 1 < labels.max() < len(labels) else np.nan
        for labels in cuts
    ]
    best = int(np.argmax(np.nan_to_num(widths, nan=-1)))
    labels = cuts[best]
    to_own_cluster = np.array([row[labels == label].mean() for row, label in zip(square, labels, strict=True)])
    return Clusters(labels, widths[best], to_own_cluster)


def _largest_first(labels: Ints) -> Ints:
    _, first_call, inverse, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort((first_call, -sizes))
    return np.argsort(order)[inverse] + 1


def map_calls(distances: Floats) -> Floats:
    """Classical multidimensional scaling (principal coordinates) of the condensed ``distances``: by (call, axis)."""
    products = squareform(distances.astype("f4"))
    products *= products
    products -= products.mean(axis=0, dtype=float)
    products -= products.mean(axis=1, keepdims=True, dtype=float)
    products *= -0.5

    axes, _, _ = randomized_svd(products, min(_MAP_CANDIDATES, len(products)), random_state=0)
    eigenvalues = np.maximum(np.sum(axes * (products @ axes), axis=0), 0)
    largest = np.argsort(-eigenvalues, kind="stable")[:2]
    return axes[:, largest] * np.sqrt(eigenvalues[largest])
