"""Which calls make one bout."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from biopitch.analysis.bouts.rule import BoutRule

_GAP_DECIMALS = 8  # hides the rounding error of a difference


def counts_as_call(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows of calls.csv are calls: not failed, rejected, or standing for a recording that has none."""
    return calls["status"].isin(["ok", "unvoiced"]) & calls["begin_s"].notna()


def gaps_before_s(calls: pd.DataFrame, rule: BoutRule) -> "pd.Series[float]":
    """As ``gaps_and_bouts`` gives them."""
    return _in_series(calls, rule).groupby("row")["gap_s"].min().reindex(calls.index)


def gaps_and_bouts(calls: pd.DataFrame, rule: BoutRule) -> pd.DataFrame:
    """The columns ``gap_before_s`` and ``bout`` for the rows of calls.csv, in whatever order they are.

    The gap runs from the latest end of the same caller's earlier boxes to the beginning of this one, so it is negative
    where calls overlap. A call belongs to each channel that it is ``also_on``, so that a song which two microphones
    hear stays whole.

    A recording's bouts count from 1, in the order in which they begin.
    """
    series = _in_series(calls, rule)
    call, rows = pd.factorize(series["row"], sort=True)
    goes_on = np.flatnonzero(series["gap_s"] <= rule.gap_s)
    links = coo_array((np.ones(len(goes_on), bool), (call[goes_on - 1], call[goes_on])), shape=(len(rows), len(rows)))
    linked = calls.loc[rows, ["file", "begin_s", "end_s"]].assign(bout=connected_components(links, directed=False)[1])

    in_order = linked.sort_values(["begin_s", "end_s"])
    number = (~in_order["bout"].duplicated()).groupby(in_order["file"]).cumsum()
    columns = {
        "gap_before_s": series.groupby("row")["gap_s"].min(),
        "bout": number.groupby(in_order["bout"]).transform("first"),
    }
    return pd.DataFrame(columns, dtype=float).reindex(calls.index)


def _filled_from_the_nearest(calls: pd.DataFrame, column: str) -> "pd.Series[str]":
    """A call without a species, such as one that was added, takes that of its recording's nearest in time."""
    in_order = calls[["file", "begin_s", column]].sort_values("begin_s")
    has_one = in_order[column] != ""
    if has_one.all():
        return calls[column]
    nearest = pd.merge_asof(
        in_order[["file", "begin_s"]], in_order[has_one], on="begin_s", by="file", direction="nearest"
    )
    return in_order[column].where(has_one, nearest[column].fillna("").to_numpy()).reindex(calls.index)


def _in_series(calls: pd.DataFrame, rule: BoutRule) -> pd.DataFrame:
    """Each caller's calls in order of time: their ``row`` in ``calls``, and the ``gap_s`` before each."""
    heard = calls.loc[counts_as_call(calls), rule.needs]
    if rule.above_db is not None:  # a box that someone drew has no such level, and stays
        heard = heard[~(heard["above_background_db"] < rule.above_db)]
    for name in set(rule.apart) - {"channel"}:
        heard = heard.assign(**{name: _filled_from_the_nearest(heard, name)})
    if "channel" in rule.apart:
        channels = heard["also_on"][heard["also_on"] != ""].str.split().explode()
        heard = pd.concat([heard, heard.loc[channels.index].assign(channel=channels.to_numpy(float))])
    caller = heard.groupby(["file", *rule.apart], dropna=False, sort=False).ngroup().to_numpy()
    series = pd.DataFrame(
        {"row": heard.index, "caller": caller, **{name: heard[name].to_numpy() for name in ("begin_s", "end_s")}}
    )
    series = series.sort_values(["caller", "begin_s", "end_s"], ignore_index=True)
    latest_end_s = series.groupby("caller")["end_s"].cummax()
    gap_s = series["begin_s"] - latest_end_s.groupby(series["caller"]).shift()
    return pd.DataFrame({"row": series["row"], "gap_s": gap_s.round(_GAP_DECIMALS)})
