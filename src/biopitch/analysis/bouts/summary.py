"""A row for each bout, from the rows of its calls."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

BOUT = ["file", "bout"]  # the columns that name one
SUMMARY_NEEDS = (*BOUT, "begin_s", "end_s", "channel", "gap_before_s", "f0_min_hz", "f0_median_hz", "f0_max_hz")
_DIGITS = 4  # decimals of rates and trends


def in_bouts(calls: pd.DataFrame) -> pd.DataFrame:
    """The calls that have a bout: in the order of their recordings, then of their bouts, then of time."""
    calls = calls[calls["bout"].notna()]
    return calls.iloc[np.lexsort([calls["end_s"], calls["begin_s"], calls["bout"], pd.factorize(calls["file"])[0]])]


def summarise_bouts(calls: pd.DataFrame, shared: Sequence[str] = ()) -> pd.DataFrame:
    """Measure each bout.

    Parameters
    ----------
    calls
        As from ``in_bouts``, with the columns ``SUMMARY_NEEDS``.
    shared
        Columns that are the same throughout a bout or else empty, such as its species, to be kept.

    Returns
    -------
    pandas.DataFrame
        Indexed by ``file`` and ``bout``. docs/seasons.md defines the columns. A lone call has no rate or trend.
    """
    by_bout = calls.groupby(BOUT, sort=False)
    first = calls.drop_duplicates(BOUT).set_index(BOUT)
    end_s, n_calls = by_bout["end_s"].max(), by_bout.size()
    duration_s = end_s - first["begin_s"]
    columns = {
        "channel": _commonest(calls, "channel").reindex(first.index),
        "begin_s": first["begin_s"],
        "end_s": end_s,
        "duration_s": duration_s.round(8),  # hides the rounding error of a difference
        "gap_before_s": first["gap_before_s"],
        "n_calls": n_calls,
        "calls_per_s": (n_calls / duration_s).where(n_calls > 1).round(_DIGITS),
        "interval_s": ((by_bout["begin_s"].max() - first["begin_s"]) / (n_calls - 1)).round(6),
        "f0_min_hz": by_bout["f0_min_hz"].min(),
        "f0_median_hz": by_bout["f0_median_hz"].median(),
        "f0_max_hz": by_bout["f0_max_hz"].max(),
        "f0_trend_oct_per_s": _trend_oct_per_s(calls).reindex(first.index).round(_DIGITS) + 0.0,  # no negative zero
    }
    return pd.DataFrame(columns | {name: by_bout[name].max() for name in shared}, first.index)


def _commonest(calls: pd.DataFrame, column: str) -> "pd.Series[float]":
    counts = calls.groupby([*BOUT, column]).size().sort_values(ascending=False, kind="stable").reset_index(name="n")
    return counts.drop_duplicates(BOUT).set_index(BOUT)[column]


def _trend_oct_per_s(calls: pd.DataFrame) -> "pd.Series[float]":
    """The slope of a least-squares line through the calls' median F0, each at its call's middle."""
    pitched = calls[calls["f0_median_hz"] > 0]
    bout = [pitched[name] for name in BOUT]
    time_s = (pitched["begin_s"] + pitched["end_s"]) / 2
    from_mean_s = time_s - time_s.groupby(bout).transform("mean")
    spread = (from_mean_s**2).groupby(bout).sum()
    return (from_mean_s * np.log2(pitched["f0_median_hz"])).groupby(bout).sum() / spread.where(spread > 0)
