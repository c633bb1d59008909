"""An output folder with a row for each bout in place of each call, so that what draws or compares calls takes bouts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from biopitch.analysis.bouts.summary import BOUT, in_bouts
from biopitch.core.contour import Contour, concatenated
from biopitch.core.errors import InputError
from biopitch.dsp.regrid import unvoiced_contour
from biopitch.results.archive import NO_FRAMES
from biopitch.results.bout_tables import BOUTS, bout_table_needs, bout_tables
from biopitch.results.folder import Results


class _Bouts:
    """The columns of bouts.csv, and those that readers of calls.csv rely on. A bout's ``selection`` is its number."""

    def __init__(self, results: Results, min_calls: int) -> None:
        theirs = [name for name in results.user_columns if name not in results.record.metadata_columns]
        needed = [*bout_table_needs(results.record, results.source.columns), "low_hz", "high_hz", "reliability"]
        calls = in_bouts(results.source.table(list(dict.fromkeys([*needed, *theirs]))))
        by_bout = calls.groupby(BOUT, sort=False)
        bouts = bout_tables(calls, results.record)[BOUTS]
        added = by_bout.agg({"low_hz": "min", "high_hz": "max", "reliability": "mean"})
        for name in theirs:  # such as the individual, which a bout has if all its calls agree
            added[name] = by_bout[name].first().where(by_bout[name].nunique() == 1, "")
        bouts = bouts.join(added.drop(columns=bouts.columns, errors="ignore"), on=BOUT).assign(
            selection=bouts["bout"].astype(int).astype(str),
            status=np.where(bouts["f0_median_hz"].notna(), "ok", "unvoiced"),
            review="",
        )
        self._first_call = (bouts["n_calls"].cumsum() - bouts["n_calls"])[bouts["n_calls"] >= min_calls].to_numpy()
        self._table = bouts[bouts["n_calls"] >= min_calls].reset_index(drop=True)
        self._rows_of_calls = calls.index
        self._results = results

    @property
    def columns(self) -> list[str]:
        return list(self._table.columns)

    def table(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return self._table if columns is None else self._table[list(columns)]

    def contour(self, row: int) -> Contour:
        """Its calls' contours in turn, with an unvoiced frame between two. Of an overlap, the earlier call's stands."""
        parts, last_s = [NO_FRAMES], -np.inf
        for call in self._rows_of_calls[self._first_call[row] :][: self._table["n_calls"].iat[row]]:
            contour = self._results.contour(call)
            later = Contour._make(values[contour.time_s > last_s] for values in contour)
            if len(later.time_s):
                last_s = np.nextafter(later.time_s[-1], np.inf)
                parts += [later, unvoiced_contour(np.array([last_s]))]
        return concatenated(parts)


def calls_or_bouts(results: Results, *, bouts: bool, min_calls: int = 1) -> Results:
    """With ``bouts``, the rows are the bouts of at least ``min_calls`` calls."""
    if not bouts:
        if min_calls != 1:
            raise InputError("--min-calls chooses among bouts, so it needs --bouts")
        return results
    source = _Bouts(results, min_calls)
    present = tuple(name for name in results.user_columns if name in source.columns)
    return replace(results, source=source, record=replace(results.record, user_columns=present), noun="bout")
