"""Intervals and paired tests in which the unit is a group of calls, never a call."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

PAIR_COLUMNS = ["tracker", "other", "n_groups", "difference", "ci_low", "ci_high", "p_value", "p_holm"]


class Interval(NamedTuple):
    n_groups: int
    mean: float
    low: float
    high: float
    p_value: float  # against a mean of 0


def group_interval(values: pd.Series, groups: pd.Series, alpha: float = 0.05) -> Interval:
    """The mean over calls, with a t-interval from leaving out one group at a time.

    With groups of equal size this is the ordinary t-interval of the group means. One group gives none.
    """
    known = values.dropna().astype(float)
    sums = known.groupby(groups).agg(["sum", "count"])
    n, mean = len(sums), float(known.mean())
    if n < 2:
        return Interval(n, mean, np.nan, np.nan, np.nan)
    without = (sums["sum"].sum() - sums["sum"]) / (sums["count"].sum() - sums["count"])
    error = np.sqrt((n - 1) / n * ((without - mean) ** 2).sum())
    if error < 1e-12:  # groups that agree exactly say nothing of the spread
        return Interval(n, mean, 0.0, 0.0, 1.0) if not known.any() else Interval(n, mean, np.nan, np.nan, np.nan)
    half = stats.t.ppf(1 - alpha / 2, n - 1) * error
    return Interval(n, mean, mean - half, mean + half, float(2 * stats.t.sf(abs(mean) / error, n - 1)))


def paired_differences(scores: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Compare every two columns of ``scores``, with intervals that hold together (Bonferroni) and Holm's p."""
    pairs = list(combinations(scores.columns, 2))
    rows = [(a, b, *group_interval(scores[a] - scores[b], groups, 0.05 / len(pairs))) for a, b in pairs]
    table = pd.DataFrame(rows, columns=PAIR_COLUMNS[:-1])
    adjusted = multipletests(table["p_value"].fillna(1), method="holm")[1] if pairs else []
    table["p_holm"] = pd.Series(adjusted, dtype=float).where(table["p_value"].notna())
    return table.assign(ci_low=table["ci_low"].clip(lower=-1), ci_high=table["ci_high"].clip(upper=1))
