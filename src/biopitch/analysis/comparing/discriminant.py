"""Linear discriminant analysis from sums, which is quick enough to be fitted ten thousand times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from biopitch.core.arrays import Floats, Ints

_LEAST_SHRINKAGE = 0.05  # neighbouring points of a contour are nearly collinear, however many calls there are
_LEAST_VARIANCE_SHARE = 1e-6  # of a feature's total variance, for one that never varies within a group
_ROUNDING = 1e-10  # a variance below this share of the mean square is no variance


class Sums(NamedTuple):
    """All that a fit needs to know of some weighted calls."""

    weights: Floats  # by group
    features: Floats  # by (group, feature)
    products: Floats  # by (feature, feature)

    @classmethod
    def of(cls, features: Floats, groups: Ints, weights: Floats, n_groups: int) -> "Sums":
        membership = csc_array((weights, groups, np.arange(len(groups) + 1)), shape=(n_groups, len(groups)))
        products = (features.T * weights) @ features
        return cls(np.bincount(groups, weights, n_groups).astype(float), membership @ features, products)

    @classmethod
    def pooled(cls, parts: Sequence["Sums"]) -> "Sums":
        return cls(*(np.sum(field, axis=0) for field in zip(*parts, strict=True)))


class Discriminant(NamedTuple):
    slopes: Floats  # by (feature, group)
    intercepts: Floats  # by group; minus infinity for one that had no training calls

    def predict(self, features: Floats) -> Ints:
        return np.argmax(features @ self.slopes + self.intercepts, axis=1)


def fit_discriminant(training: Sums) -> Discriminant:
    """Fit with equal priors, and the pooled correlations within groups shrunk toward none.

    Shrinkage keeps the fit stable with more features than calls. Its strength is the oracle approximation of Chen et
    al. (2010), a formula of the training calls alone, so there is nothing to tune.
    """
    total_weight = float(training.weights.sum())
    present = training.weights > 0
    means = training.features / np.where(present, training.weights, 1)[:, None]
    grand_mean = training.features.sum(axis=0) / total_weight
    within = (training.products - means.T @ training.features) / total_weight

    mean_square = np.diag(training.products) / total_weight
    total_variance = mean_square - grand_mean**2
    varies = total_variance > _ROUNDING * mean_square
    variance = np.maximum(np.diag(within), _LEAST_VARIANCE_SHARE * total_variance)
    scale = varies / np.sqrt(np.where(varies, variance, 1))

    correlation = within * scale * scale[:, None]
    np.fill_diagonal(correlation, 1)
    shrinkage = _oracle_shrinkage(correlation, n_observations=total_weight)
    shrunk = (1 - shrinkage) * correlation + shrinkage * np.eye(len(correlation))

    slopes = scale[:, None] * np.linalg.solve(shrunk, ((means - grand_mean) * scale).T)
    intercepts = -0.5 * np.sum((means + grand_mean).T * slopes, axis=0)
    return Discriminant(slopes, np.where(present, intercepts, -np.inf))


def _oracle_shrinkage(correlation: Floats, n_observations: float) -> float:
    size, squares = len(correlation), float(np.sum(correlation**2))
    if squares <= size:  # nothing is correlated
        return 1.0
    oracle = (squares + size**2) / ((n_observations + 1) * (squares - size))
    return min(max(oracle, _LEAST_SHRINKAGE), 1.0)
