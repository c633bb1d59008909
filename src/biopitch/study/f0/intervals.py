"""Intervals and paired tests in which the unit is a group of calls or a taxon, never a call.

A score over several taxa answers one of two questions. *On these taxa*, it is uncertain only because other groups of
them could have been recorded. *On a new taxon*, it is also uncertain because other taxa could have been chosen.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.multitest import multipletests

from biopitch.core.arrays import Floats

DIFFERENCE_COLUMNS = ["tracker", "other", "n_groups", "difference", "ci_low", "ci_high", "p_value", "p_holm"]
ALPHA = 0.05
FEWEST_UNITS = 3  # two give a 95% interval of 12.7 standard errors on each side, which says nothing
_NO_SPREAD = 1e-12  # a standard error below this is rounding
_PRINTED_ROUNDING = 0.005  # reports give two decimals


class Estimate(NamedTuple):
    """A mean over units: groups, taxa or species."""

    n_groups: int
    mean: float
    standard_error: float  # NaN for fewer than two units
    degrees_of_freedom: float

    def interval(self, alpha: float = ALPHA) -> "Interval":
        """The t-interval and test; NaN where the units are too few."""
        if self.n_groups < FEWEST_UNITS or np.isnan(self.standard_error):
            return Interval(self.n_groups, self.mean, np.nan, np.nan, np.nan)
        if self.standard_error < _NO_SPREAD:  # units that agree exactly say nothing of the spread, unless all are 0
            limit, p_value = (np.nan, np.nan) if self.mean else (0.0, 1.0)
            return Interval(self.n_groups, self.mean, limit, limit, p_value)
        reach = stats.t.ppf(1 - alpha / 2, self.degrees_of_freedom) * self.standard_error
        p_value = float(2 * stats.t.sf(abs(self.mean) / self.standard_error, self.degrees_of_freedom))
        return Interval(self.n_groups, self.mean, self.mean - reach, self.mean + reach, p_value)


class Interval(NamedTuple):
    n_groups: int
    mean: float
    low: float
    high: float
    p_value: float  # against a mean of 0

    def as_share(self) -> tuple[float, float]:
        """The limits of a score between 0 and 1; NaN if there are none, or they rule nothing out."""
        return self._within(0.0, 1.0) if self.low < self.high else (np.nan, np.nan)

    def as_difference(self) -> tuple[float, float]:
        """Likewise, for the difference between two such scores."""
        return self._within(-1.0, 1.0)

    def _within(self, least: float, most: float) -> tuple[float, float]:
        if self.low < least + _PRINTED_ROUNDING and self.high > most - _PRINTED_ROUNDING:
            return np.nan, np.nan
        return float(np.maximum(self.low, least)), float(np.minimum(self.high, most))


def jackknife(totals: ArrayLike, counts: ArrayLike) -> Estimate:
    """The sum of ``totals`` over that of ``counts``, with its error from leaving out one group at a time.

    Both hold one value for each group. With equal counts this is the ordinary standard error of the groups' own
    ratios. A group that counts nothing says nothing.
    """
    totals, counts = np.asarray(totals, float), np.asarray(counts, float)
    totals, counts = totals[counts > 0], counts[counts > 0]
    n_groups = len(counts)
    ratio = float(totals.sum() / counts.sum()) if n_groups else np.nan
    if n_groups < 2:
        return Estimate(n_groups, ratio, np.nan, 0)
    without_each = (totals.sum() - totals) / (counts.sum() - counts)
    error = np.sqrt((n_groups - 1) / n_groups * ((without_each - ratio) ** 2).sum())
    return Estimate(n_groups, ratio, float(error), n_groups - 1)


def ratio_interval(totals: ArrayLike, counts: ArrayLike) -> Interval:
    return jackknife(totals, counts).interval()


def group_mean(values: pd.Series, groups: pd.Series) -> Estimate:
    """The mean of the values that are known, with its error over their groups."""
    by_group = values.dropna().astype(float).groupby(groups)
    return jackknife(by_group.sum(), by_group.count())


def group_interval(values: pd.Series, groups: pd.Series) -> Interval:
    return group_mean(values, groups).interval()


def on_these_taxa(taxa: list[Estimate]) -> Estimate:
    """The mean of the taxa's means, with its error from the groups within each: a stratified jackknife.

    A taxon of one group has no error, and then nor has the mean.
    """
    taxa = [taxon for taxon in taxa if not np.isnan(taxon.mean)]
    if not taxa:
        return Estimate(0, np.nan, np.nan, 0)
    n_groups, means, errors, freedoms = np.array(taxa, float).T
    variances = (errors / len(taxa)) ** 2
    if not variances.sum() > 0:
        return Estimate(int(n_groups.sum()), float(means.mean()), float(variances.sum()), 0)
    # Two groups can agree by luck, so the degrees of freedom are no more than if the groups of all taxa varied alike.
    freedom = min(_satterthwaite(variances, freedoms), _satterthwaite(1 / n_groups, freedoms))
    return Estimate(int(n_groups.sum()), float(means.mean()), float(np.sqrt(variances.sum())), freedom)


def _satterthwaite(variances: Floats, freedoms: Floats) -> float:
    """The degrees of freedom of a sum of variances."""
    return float(variances.sum() ** 2 / (variances**2 / freedoms).sum())


def on_a_new_taxon(taxa: list[Estimate]) -> Estimate:
    """What is to be expected of another taxon of this kind: the same mean, with each taxon as one observation."""
    means = np.array([taxon.mean for taxon in taxa])
    return jackknife(means, ~np.isnan(means))


def compare_with(reference: str, differences: Mapping[str, Estimate]) -> pd.DataFrame:
    """A row for ``reference`` minus each other tracker.

    The intervals hold together (Bonferroni), and ``p_holm`` is corrected likewise, for these comparisons alone. That
    is right only for a reference that was chosen before the scores were seen.
    """
    rows = []
    for other, difference in differences.items():
        interval = difference.interval(ALPHA / len(differences))
        rows.append((reference, other, interval.n_groups, interval.mean, *interval.as_difference(), interval.p_value))
    table = pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS[:-1])
    adjusted = multipletests(table["p_value"].fillna(1), method="holm")[1] if rows else []
    return table.assign(p_holm=pd.Series(adjusted, dtype=float).where(table["p_value"].notna()))
