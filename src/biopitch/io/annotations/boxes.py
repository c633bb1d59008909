"""Tables with one box per row: Raven's selection tables, warbleR's, and plain CSVs."""

from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.io.annotations.selection import Selection
from biopitch.io.tables import Table, decimal_mark, key_of, parse_table, to_number


def _spellings(stems: str, units: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(stem + unit for stem in stems.split() for unit in units)


_SECONDS = ("s", "", "sec", "seconds")
_BEGIN = _spellings("begintime begin starttime start onset tmin", _SECONDS)
_END = _spellings("endtime end stoptime stop offset tmax", _SECONDS)
_LOW = "lowfreq low lowfrequency fmin minfreq freqmin bottomfreq"
_HIGH = "highfreq high highfrequency fmax maxfreq freqmax topfreq"
_FILE = ("beginfile", "soundfiles", "file", "filename", "soundfile", "recording", "audiofile", "wav")
_NAME = ("selection", "selec")
_CONTOUR = ("peakfreqcontourhz", "peakfreqcontour")


def _is_header(keys: Collection[str]) -> bool:
    return any(key in keys for key in _BEGIN) and any(key in keys for key in _END)


def _limit(table: Table, stems: str, problems: dict[int, str]) -> tuple[Floats, int | None]:
    """Frequency limits in hertz, and their column. warbleR's bare names mean kilohertz."""
    # Raven's "Max Freq (Hz)" is the loudest frequency, not a limit.
    is_raven = table.find("view") is not None
    keys = _spellings(stems.split()[0] if is_raven else stems, ("hz", "khz", ""))
    column = table.find(*keys)
    key = "" if column is None else key_of(table.header[column])
    is_warbler = key in ("bottomfreq", "topfreq") or (table.find("selec") is not None and not key.endswith("hz"))
    return table.numbers(*keys, problems=problems) * (1000 if key.endswith("khz") or is_warbler else 1), column


def _with_points(table: Table, column: int) -> list[str]:
    """A user's column, with decimal commas made points so that R reads numbers."""
    cells = [row[column] for row in table.rows]
    if (decimal_mark(cells) or table.mark) != "," or not any("," in cell for cell in cells):
        return cells
    try:
        return [f"{to_number(cell, ','):.15g}".replace("nan", "") for cell in cells]
    except InputError:
        return cells


def _in_file_times(table: Table, problems: dict[int, str]) -> tuple[Floats, Floats]:
    """Raven's clock runs on across the files of a sequence; ``File Offset`` is the time within one."""
    begin, end = table.numbers(*_BEGIN, problems=problems), table.numbers(*_END, problems=problems)
    offset = table.numbers("fileoffsets", "fileoffset", problems=problems)
    # The offset is rounded, so where both tell the same time the begin time is the better one.
    shift = np.where(np.abs(begin - offset) > 1e-3, begin - offset, 0)
    files = table.text(*_FILE, "beginpath")
    if table.find("beginfile", "beginpath") is not None and np.isnan(offset).all():
        first = files[int(np.nanargmin(begin))] if np.isfinite(begin).any() else ""
        spans = sorted(zip(begin, files, strict=True))
        changes = sum(a[1] != b[1] for a, b in pairwise(spans))
        if changes == len(set(files)) - 1:  # no file's times overlap another's: one running clock
            for row in (row for row, name in enumerate(files) if name != first):
                problems.setdefault(row, f"{table.path.name}: a table over several files needs File Offset (s)")
    return begin - shift, end - shift


def read(path: Path, text: str) -> list[Selection] | None:
    table = parse_table(path, text, _is_header)
    if table is None:
        return None
    problems: dict[int, str] = {}
    begin, end = _in_file_times(table, problems)
    (low, low_column), (high, high_column) = _limit(table, _LOW, problems), _limit(table, _HIGH, problems)
    channels = table.numbers("channel", problems={})
    names, views, contours = table.text(*_NAME), table.text("view"), table.text(*_CONTOUR)
    files, paths = table.text(*_FILE), table.text("beginpath")
    known = {low_column, high_column, *(table.find(*keys) for keys in (_BEGIN, _END, _NAME))}
    if table.find("view") is not None and all(view.startswith(("Spectro", "Wave", "Selection")) for view in views):
        known.add(table.find("view"))
    if np.isfinite(channels).all():
        known.add(table.find("channel"))
    own: dict[str, list[str]] = {}
    for column, name in enumerate(table.header):
        if column not in known:
            own[f"{name}_{column + 1}" if name in own else name] = _with_points(table, column)

    found: dict[object, Selection] = {}
    for row in range(len(table.rows)):
        selection = Selection(
            name=names[row].removesuffix(".0") or str(row + 1),
            begin_s=begin[row],
            end_s=end[row],
            low_hz=low[row],
            high_hz=high[row],
            channel=int(channels[row]) if channels[row] >= 1 else None,
            recording=files[row] or paths[row],
            recording_path=paths[row],
            columns={name: cells[row] for name, cells in own.items()},
            problem=problems.get(row, ""),
        )
        if contours[row]:
            _attach_contour(selection, contours[row], table.mark)
        # Raven repeats a selection in every view; the spectrogram's row holds the measurements.
        identity = (selection.name, selection.recording, str(begin[row])) if views[row] else row
        earlier = found.setdefault(identity, selection)
        if earlier is not selection:
            if (
                views[row].startswith("Spectrogram")
                and not len(earlier.time_s)
                and earlier.channel == selection.channel
            ):
                found[identity], selection = selection, earlier
            kept = found[identity].columns
            kept.update({name: cell for name, cell in selection.columns.items() if not kept[name]})
    return list(found.values())


def _attach_contour(selection: Selection, cell: str, mark: str | None) -> None:
    """Raven stores no times with a contour, so its points are spread evenly over the box."""
    parts = [part.strip() for part in cell.strip("; ").split(";")]
    mark = decimal_mark(parts) or mark
    try:
        selection.f0_hz = np.array([to_number(part, mark) or np.nan for part in parts])
    except InputError:
        return
    selection.time_s = selection.begin_s + (np.arange(len(parts)) + 0.5) / len(parts) * (
        selection.end_s - selection.begin_s
    )
