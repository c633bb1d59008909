"""Do groups differ? A permuted discriminant function analysis, after Mundry & Sommer (2007)."""

from dataclasses import dataclass

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from biopitch.analysis.comparing.design import Design, without_names
from biopitch.analysis.comparing.discriminant import Sums, fit_discriminant
from biopitch.core.arrays import Floats, Ints

_TIE = 1e-9  # accuracies that differ by rounding alone are equal


@dataclass(frozen=True)
class Discrimination:
    design: Design
    predicted: Ints  # each call's group, as assigned while its unit was held out
    confusion: Floats  # by (true group, assigned group); each row sums to 1
    permuted: Floats  # the accuracy under each permutation
    exact: bool  # whether every arrangement was tried

    @property
    def accuracy(self) -> float:
        """Balanced: every group counts the same, and within a group every unit."""
        return float(np.diag(self.confusion).mean())

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, with each unit as one trial however many calls it has.

        That errs on the wide side, which makes up for the folds sharing their training calls. Groups count equally,
        so small ones lower the effective number of trials.
        """
        units_by_group = np.bincount(self.design.group_of_cell)
        n_trials = min(self.design.n_units, len(units_by_group) ** 2 / np.sum(1 / units_by_group))
        low, high = proportion_confint(self.accuracy * n_trials, n_trials, method="wilson")
        return float(low), float(high)

    @property
    def chance(self) -> float:
        """The mean accuracy under permutation, but no less than guessing gives.

        With few units, cross-validation does worse than guessing on permuted groups, which would flatter the result.
        """
        return max(float(self.permuted.mean()), 1 / len(self.confusion))

    @property
    def p_value(self) -> float:
        """The share of arrangements, the real one included, that are told apart at least as well."""
        return (1 + int(np.sum(self.permuted >= self.accuracy - _TIE))) / (1 + len(self.permuted))

    @property
    def smallest_p(self) -> float:
        return 1 / (1 + len(self.permuted))


def discriminate(
    features: Floats, groups: Ints, units: Ints | None = None, *, n_permutations: int = 999, seed: int = 0
) -> Discrimination:
    """Test whether calls can be assigned to their groups better than under permutations.

    Parameters
    ----------
    features
        By (call, feature), none missing.
    groups
        Each call's group, numbered from 0 without gaps. There are at least two, each with at least two units.
    units
        Each call's individual, or whatever else makes calls dependent, numbered likewise. A unit may lie in one
        group or in several. By default every call is independent.
    n_permutations
        Where fewer arrangements exist, each is tried once and the test is exact.
    seed
        Fixes the folds and the permutations.
    """
    rng = np.random.default_rng(seed)
    design = Design.of(groups, np.arange(len(groups)) if units is None else units, rng)

    # The real arrangement goes through the very steps that a permutation does, names dropped.
    arrangement = without_names(design.group_of_cell)
    names = np.empty(design.n_groups, dtype=int)
    names[arrangement] = design.group_of_cell
    predicted = names[_cross_validate(features, design, arrangement)]

    permuted = [
        np.diag(_confusion(design, shuffled, _cross_validate(features, design, shuffled))).mean()
        for shuffled in design.permutations(n_permutations, rng)
    ]
    confusion = _confusion(design, design.group_of_cell, predicted)
    return Discrimination(design, predicted, confusion, np.array(permuted), exact=len(permuted) < n_permutations)


def _cross_validate(features: Floats, design: Design, group_of_cell: Ints) -> Ints:
    """Each call's group, according to a discriminant that saw nothing of the call's unit."""
    groups = group_of_cell[design.cell_of_call]
    folds = design.folds(group_of_cell)[design.cell_of_call]
    members = [np.flatnonzero(folds == fold) for fold in range(design.n_folds)]
    sums = [Sums.of(features[calls], groups[calls], design.call_weights[calls], design.n_groups) for calls in members]
    predicted = np.empty(len(groups), dtype=int)
    for fold, held_out in enumerate(members):
        training = Sums.pooled(sums[:fold] + sums[fold + 1 :])
        predicted[held_out] = fit_discriminant(training).predict(features[held_out])
    return predicted


def _confusion(design: Design, group_of_cell: Ints, predicted: Ints) -> Floats:
    weights = np.zeros((design.n_groups, design.n_groups))
    np.add.at(weights, (group_of_cell[design.cell_of_call], predicted), design.call_weights)
    return weights / weights.sum(axis=1, keepdims=True)
