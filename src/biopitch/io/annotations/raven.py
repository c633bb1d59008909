"""What is peculiar to Raven's selection tables: a row for each view, and contours without times."""

from dataclasses import replace

import numpy as np

from biopitch.core.errors import InputError
from biopitch.io.calls import Call
from biopitch.io.numbers import proven_mark, to_number
from biopitch.io.tables import Table


def has_views(table: Table) -> bool:
    views = [view.casefold() for view in table.text("view") if view]
    return "view" in table.keys and all(view.startswith(("spectro", "wave", "selection")) for view in views)


def with_contour(call: Call, cell: str, mark: str) -> Call:
    """Raven stores no times with a contour, so its points are spread evenly over the box."""
    parts = [part.strip() for part in cell.strip("; ").split(";")]
    # To a spreadsheet this cell is text, so it keeps Raven's decimal mark when the table's changes.
    mark = next(filter(None, map(proven_mark, parts)), mark)
    try:
        f0_hz = np.array([to_number(part, mark) or np.nan for part in parts])
    except InputError:
        return call
    shares = (np.arange(len(parts)) + 0.5) / len(parts)
    return replace(call, label_s=call.box.begin_s + shares * call.box.duration_s, label_hz=f0_hz)


def merge_views(calls: list[Call], views: list[str]) -> list[Call]:
    """One call per selection, which Raven repeats for every view and every channel that it was drawn across."""
    repeats: dict[tuple[str, str, str], list[tuple[Call, str]]] = {}
    for call, view in zip(calls, views, strict=True):
        repeats.setdefault((call.box.name, call.file, str(call.box.begin_s)), []).append((call, view))
    return [_merge(rows) for rows in repeats.values()]


def _merge(rows: list[tuple[Call, str]]) -> Call:
    if len(rows) == 1:
        return rows[0][0]
    # A spectrogram's row holds the measurements; the others fill its empty cells.
    ranked = sorted(rows, key=lambda row: (not len(row[0].label_s), not row[1].casefold().startswith("spectrogram")))
    calls = [call for call, _ in ranked]
    columns = {name: next(filter(None, (call.columns[name] for call in calls)), "") for name in calls[0].columns}
    merged = replace(calls[0], columns=columns)
    channels = sorted({call.box.channel for call in calls if call.box.channel is not None})
    if len(channels) > 1 and not len(merged.label_s):  # a contour belongs to the channel that it was measured on
        return replace(merged, box=replace(merged.box, channel=None), channels=tuple(channels))
    return merged
