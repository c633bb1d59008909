"""How far a group lies from the others in one measure, with the unit and not the call as the observation."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from biopitch.analysis.comparing.design import Design
from biopitch.core.arrays import Floats

_FEWEST_DEGREES_OF_FREEDOM = 2  # one gives a 95% interval of 12.7 standard errors on each side


class Effect(NamedTuple):
    """In the measure's own unit, but for the last."""

    mean: float  # over the group's units, each with the mean of its calls
    mean_of_others: float  # every other group counts the same
    difference: float
    ci_low: float  # 95%; NaN where the units are too few
    ci_high: float
    standardised_difference: float  # Cohen's d: in standard deviations among the units of a group


def group_effects(values: Floats, design: Design) -> list[Effect]:
    """Each group against the others, from a value for each call.

    The standard error is Welch's where units are nested in groups, and the paired one where they are crossed. The
    degrees of freedom are those of the side with fewer units, which errs on the wide side.
    """
    groups = design.group_of_cell
    cell_means = np.bincount(design.cell_of_call, values * design.call_weights)
    n_units = np.bincount(groups)
    means = np.bincount(groups, cell_means) / n_units
    residuals = cell_means - means[groups]
    pooled_sd = np.sqrt(np.sum(residuals**2) / np.sum(n_units - 1))
    error_shares = residuals / np.sqrt(n_units * (n_units - 1))[groups]

    effects = []
    for group, mean in enumerate(means):
        is_own = np.arange(design.n_groups) == group
        contrast = np.where(is_own, 1, -1 / (design.n_groups - 1))
        difference = float(contrast @ means)
        error = np.sqrt(np.sum(np.bincount(design.unit_of_cell, contrast[groups] * error_shares) ** 2))
        freedom = min(n_units[group] - 1, np.sum(n_units[~is_own] - 1))
        varies = not np.isclose(error, 0, atol=1e-9 * np.abs(means).max())  # units that agree exactly show no spread
        reach = stats.t.ppf(0.975, freedom) * error if varies and freedom >= _FEWEST_DEGREES_OF_FREEDOM else np.nan
        standardised = difference / pooled_sd if varies else np.nan
        effects.append(
            Effect(mean, mean - difference, difference, difference - reach, difference + reach, standardised)
        )
    return effects
