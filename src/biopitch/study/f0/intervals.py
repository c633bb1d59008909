"""Intervals and paired tests in which the unit is a group of calls, never a call."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

PAIR_COLUMNS = ["tracker", "other", "n_groups", "difference", "ci_low", "ci_high", "p_value", "p_holm"]
ALPHA = 0.05
_NO_SPREAD = 1e-12  # a standard error below this is rounding


class Interval(NamedTuple):
    n_groups: int
    mean: float
    low: float
    high: float
    p_value: float  # against a mean of 0

    def as_share(self) -> tuple[float, float]:
        """The limits of a score between 0 and 1; NaN if the groups give none."""
        if not self.low < self.high:
            return np.nan, np.nan
        return max(self.low, 0.0), min(self.high, 1.0)


def ratio_interval(totals: pd.Series, counts: pd.Series, alpha: float = ALPHA) -> Interval:
    """The sum of ``totals`` over that of ``counts``, with a t-interval from leaving out one group at a time.

    Both hold one value for each group. With equal counts this is the ordinary t-interval of the groups' own ratios.
    A group that counts nothing says nothing, and one group gives no interval.
    """
    totals, counts = totals[counts > 0], counts[counts > 0]
    n_groups = len(counts)
    ratio = float(totals.sum() / counts.sum()) if n_groups else np.nan
    if n_groups < 2:
        return Interval(n_groups, ratio, np.nan, np.nan, np.nan)
    without_each = (totals.sum() - totals) / (counts.sum() - counts)
    error = np.sqrt((n_groups - 1) / n_groups * ((without_each - ratio) ** 2).sum())
    if error < _NO_SPREAD:  # groups that agree exactly say nothing of the spread, unless nothing differs at all
        limit, p_value = (np.nan, np.nan) if totals.any() else (0.0, 1.0)
        return Interval(n_groups, ratio, limit, limit, p_value)
    reach = stats.t.ppf(1 - alpha / 2, n_groups - 1) * error
    p_value = float(2 * stats.t.sf(abs(ratio) / error, n_groups - 1))
    return Interval(n_groups, ratio, ratio - reach, ratio + reach, p_value)


def group_interval(values: pd.Series, groups: pd.Series, alpha: float = ALPHA) -> Interval:
    """The mean of the values that are known, with an interval over their groups."""
    by_group = values.dropna().astype(float).groupby(groups)
    return ratio_interval(by_group.sum(), by_group.count(), alpha)


def paired_differences(scores: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Compare every two columns of ``scores``, with intervals that hold together (Bonferroni) and Holm's p."""
    pairs = list(combinations(scores.columns, 2))
    rows = [(a, b, *group_interval(scores[a] - scores[b], groups, ALPHA / len(pairs))) for a, b in pairs]
    table = pd.DataFrame(rows, columns=PAIR_COLUMNS[:-1])
    adjusted = multipletests(table["p_value"].fillna(1), method="holm")[1] if pairs else []
    table["p_holm"] = pd.Series(adjusted, dtype=float).where(table["p_value"].notna())
    return table.assign(ci_low=table["ci_low"].clip(lower=-1), ci_high=table["ci_high"].clip(upper=1))
