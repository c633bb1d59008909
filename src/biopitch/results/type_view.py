"""An output folder with only the calls of one type, for what draws or compares calls."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from biopitch.analysis.row import CALL_TYPE
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.results.folder import CallSource, Results

_LISTED_TYPES = 30


class _SomeRows:
    def __init__(self, source: CallSource, rows: Sequence[int]) -> None:
        self._source = source
        self._rows = list(rows)

    @property
    def columns(self) -> list[str]:
        return self._source.columns

    def table(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return self._source.table(columns).iloc[self._rows].reset_index(drop=True)

    def contour(self, row: int) -> Contour:
        return self._source.contour(self._rows[row])


def of_type(results: Results, call_type: str | None) -> Results:
    """With None, all the calls."""
    if call_type is None:
        return results
    if results.noun != "call":
        raise InputError("--type chooses among calls, so it cannot go with --bouts")
    if CALL_TYPE not in results.source.columns:
        raise InputError(f"--type: {results.folder} has no column {CALL_TYPE}; `biopitch types` gives it one")
    types = results.source.table([CALL_TYPE])[CALL_TYPE]
    if not (types == call_type).any():
        known = ", ".join(sorted(set(types) - {""})[:_LISTED_TYPES]) or "none"
        raise InputError(f"--type: no call of {results.folder} is of the type {call_type!r}; its types are {known}")
    methods = f"{results.methods} Only the calls of the type {call_type!r} were used."
    return replace(results, source=_SomeRows(results.source, types.index[types == call_type].tolist()), methods=methods)
