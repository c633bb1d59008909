"""The order of call types: in each bout, and summed over each recording.

Each function takes calls as from ``in_bouts``, with a column ``type`` that is empty where none is known.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biopitch.analysis.bouts.summary import BOUT

_UNKNOWN = "?"
_DIGITS = 4  # decimals of a share


def sequences(calls: pd.DataFrame) -> pd.DataFrame:
    """By ``file`` and ``bout``: ``n_types``, and the ``sequence`` with spaces between. Empty if no call has a type."""
    words = calls["type"].str.replace(r"\s+", "_", regex=True).replace("", _UNKNOWN).tolist()
    starts = np.flatnonzero(~calls.duplicated(BOUT)).tolist()
    n_types = calls["type"].where(calls["type"] != "").groupby([calls[name] for name in BOUT], sort=False).nunique()
    sequence = [" ".join(words[start:stop]) for start, stop in zip(starts, [*starts[1:], None], strict=False)]
    return pd.DataFrame(
        {
            "n_types": n_types.where(n_types > 0),
            "sequence": pd.Series(sequence, n_types.index, str).where(n_types > 0, ""),
        }
    )


def repertoire(calls: pd.DataFrame, caller: Sequence[str]) -> pd.DataFrame:
    """A row for each type of each caller, which the columns ``caller`` name: its calls, their share, and its bouts."""
    by_type = calls[calls["type"] != ""].groupby([*caller, "type"], dropna=False)["bout"]
    table = pd.DataFrame({"n_calls": by_type.size()})
    table["share"] = _shares(table["n_calls"], caller)
    table["n_bouts"] = by_type.nunique()
    return table.reset_index()


def transitions(calls: pd.DataFrame, caller: Sequence[str]) -> pd.DataFrame:
    """How often a type follows another at once within a bout, and that as a share of all that follow the first."""
    pairs = calls[list(caller)].assign(
        from_type=calls["type"], to_type=calls.groupby(BOUT)["type"].shift(-1, fill_value="")
    )
    known = pairs[(pairs["from_type"] != "") & (pairs["to_type"] != "")]
    table = pd.DataFrame({"n": known.groupby(list(known.columns), dropna=False).size()})
    table["probability"] = _shares(table["n"], [*caller, "from_type"])
    return table.reset_index()


def _shares(counts: "pd.Series[int]", within: Sequence[str]) -> "pd.Series[float]":
    return (counts / counts.groupby(level=list(within), dropna=False).transform("sum")).round(_DIGITS)
