"""``biopitch types``: sort the calls of a folder, and draw examples of each type."""

import statistics
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.drawing.sheet import SHEET_COLUMNS, SHEET_ROWS, Panel, contact_sheet
from biopitch.analysis.drawing.style import journal_style
from biopitch.analysis.row import CALL_TYPE
from biopitch.core.arrays import evenly_spread
from biopitch.core.errors import InputError
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.records import Edit, TypeEdit
from biopitch.lab.figure_files import figure_kind, save_figure
from biopitch.lab.learning.typing_calls import sort_calls
from biopitch.lab.plot import Choices, panels_of, views_of
from biopitch.lab.publish import open_up_to_date, rewrite_outputs
from biopitch.results.folder import Results
from biopitch.results.sections import BOX_COLUMNS

CATALOGUE = "types.pdf"
_NO_TYPE = "no type"


class Sorted(NamedTuple):
    results: Results
    notices: list[str]


def write_types(folder: Path, recordings: Path | None, fewest: int | None, *, may_replace: bool) -> Sorted:
    """Types that the user has named or corrected are kept, unless ``may_replace``."""
    results = open_up_to_date(folder, recordings)
    catalogue = results.folder / CATALOGUE
    figure_kind(catalogue)
    log, notices = CorrectionLog(results.folder), []
    if log.types.is_edited and not may_replace:
        kept = "You have named or corrected types here; --replace sorts the calls anew, and drops that work"
        if fewest or not log.types.sorting:
            raise InputError(f"{kept}. Nothing was changed.")
        notices.append(f"{kept}. They are kept as they are.")
    elif (sorting := sort_calls(results, fewest)) != log.types.sorting or log.types.is_edited:
        log.append(Edit(action="sort into types", types=TypeEdit(sorting=sorting)))
        notices = rewrite_outputs(folder, recordings)
        results = Results.open(folder, recordings)
    with journal_style():
        save_figure(
            catalogue, _pages(replace(results, columns=["file", "selection", "status", *BOX_COLUMNS, CALL_TYPE]))
        )
    return Sorted(results, notices)


def type_counts(results: Results) -> "pd.Series[int]":
    """Commonest first, and those without a type last."""
    calls = results.source.table(["status", "begin_s", CALL_TYPE]).loc[counts_as_call]
    counts = calls[CALL_TYPE].value_counts(sort=False).sort_index().sort_values(ascending=False, kind="stable")
    return counts.sort_index(key=lambda names: names == "", kind="stable")


def _pages(results: Results) -> Iterator[Figure]:
    """A row for each type. Its examples are spread evenly over its calls, so they are no better than the rest."""
    calls, counts = results.calls.loc[counts_as_call], type_counts(results)
    for start in range(0, len(counts), SHEET_ROWS):
        panels: list[Panel | None] = []
        for name, count in counts.iloc[start : start + SHEET_ROWS].items():
            rows = evenly_spread(calls.index[calls[CALL_TYPE] == name].tolist(), SHEET_COLUMNS)
            views = views_of(results, rows, Choices())
            top_hz = statistics.median_high(view.high_hz for view in views)  # so that one type looks like one
            own = panels_of(results, rows, [replace(view, high_hz=top_hz) for view in views], Choices())
            titled = [panel._replace(title=[f"{name or _NO_TYPE} ({count:,} calls)", *panel.title]) for panel in own]
            panels += [*titled, *[None] * (SHEET_COLUMNS - len(rows))]
        yield contact_sheet(panels)
