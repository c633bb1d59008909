"""Which calls make one bout."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_GAP_DECIMALS = 8  # hides the rounding error of a difference


def counts_as_call(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows of calls.csv are calls: not failed, rejected, or standing for a recording that has none."""
    return calls["status"].isin(["ok", "unvoiced"]) & calls["begin_s"].notna()


def grouping_needs(apart: Sequence[str]) -> list[str]:
    """The columns of calls.csv that gaps and bouts follow from."""
    return ["file", "status", "begin_s", "end_s", *apart, *(["also_on"] if "channel" in apart else [])]


def gaps_before_s(calls: pd.DataFrame, apart: Sequence[str] = ()) -> "pd.Series[float]":
    """As ``gaps_and_bouts`` gives them."""
    return _in_series(calls, apart).groupby("row")["gap_s"].min().reindex(calls.index)


def gaps_and_bouts(calls: pd.DataFrame, bout_gap_s: float, apart: Sequence[str] = ()) -> pd.DataFrame:
    """The columns ``gap_before_s`` and ``bout`` for the rows of calls.csv, in whatever order they are.

    Parameters
    ----------
    bout_gap_s
        A longer gap begins a new bout. The gap runs from the latest end of an earlier box to the beginning of this
        one, so it is negative where calls overlap.
    apart
        Calls that differ in any of these columns, such as ``channel`` or a species, never share a gap or a bout.
        But a call belongs to each channel that it is ``also_on``, so a song that two microphones hear stays whole.

    A recording's bouts count from 1, in the order in which they begin.
    """
    series = _in_series(calls, apart)
    call, rows = pd.factorize(series["row"], sort=True)
    goes_on = np.flatnonzero(series["gap_s"] <= bout_gap_s)
    links = coo_array((np.ones(len(goes_on), bool), (call[goes_on - 1], call[goes_on])), shape=(len(rows), len(rows)))
    linked = calls.loc[rows, ["file", "begin_s", "end_s"]].assign(bout=connected_components(links, directed=False)[1])

    in_order = linked.sort_values(["begin_s", "end_s"])
    number = (~in_order["bout"].duplicated()).groupby(in_order["file"]).cumsum()
    columns = {
        "gap_before_s": series.groupby("row")["gap_s"].min(),
        "bout": number.groupby(in_order["bout"]).transform("first"),
    }
    return pd.DataFrame(columns, dtype=float).reindex(calls.index)


def _in_series(calls: pd.DataFrame, apart: Sequence[str]) -> pd.DataFrame:
    """Each caller's calls in order of time: their ``row`` in ``calls``, and the ``gap_s`` before each."""
    heard = calls.loc[counts_as_call(calls), grouping_needs(apart)]
    if "channel" in apart:
        channels = heard["also_on"][heard["also_on"] != ""].str.split().explode()
        heard = pd.concat([heard, heard.loc[channels.index].assign(channel=channels.to_numpy(float))])
    caller = heard.groupby(["file", *apart], dropna=False, sort=False).ngroup().to_numpy()
    series = pd.DataFrame(
        {"row": heard.index, "caller": caller, **{name: heard[name].to_numpy() for name in ("begin_s", "end_s")}}
    )
    series = series.sort_values(["caller", "begin_s", "end_s"], ignore_index=True)
    latest_end_s = series.groupby("caller")["end_s"].cummax()
    gap_s = series["begin_s"] - latest_end_s.groupby(series["caller"]).shift()
    return pd.DataFrame({"row": series["row"], "gap_s": gap_s.round(_GAP_DECIMALS)})
