"""The timing of calls within their recordings."""

import pandas as pd

_GAP_DECIMALS = 8  # hides the rounding error of a difference


def counts_as_call(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows of calls.csv are calls: not failed, rejected, or standing for a recording that has none."""
    return calls["status"].isin(["ok", "unvoiced"]) & calls["begin_s"].notna()


def rhythm(calls: pd.DataFrame, bout_gap_s: float) -> pd.DataFrame:
    """The columns ``gap_before_s`` and ``bout`` for the rows of calls.csv, in whatever order they are.

    The gap runs from the latest end of an earlier box to the beginning of this one, so it is negative where calls
    overlap. A recording's bouts count from 1, and a gap of more than ``bout_gap_s`` begins the next.
    """
    in_order = calls.loc[counts_as_call(calls), ["file", "begin_s", "end_s"]].sort_values(["begin_s", "end_s"])
    file = in_order["file"]
    latest_end_s = in_order["end_s"].groupby(file).cummax()
    gap_s = (in_order["begin_s"] - latest_end_s.groupby(file).shift()).round(_GAP_DECIMALS)
    bout = 1 + (gap_s > bout_gap_s).groupby(file).cumsum()
    return pd.DataFrame({"gap_before_s": gap_s, "bout": bout}, dtype=float).reindex(calls.index)
