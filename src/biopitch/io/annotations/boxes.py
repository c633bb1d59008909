"""Tables with one box per row: Raven's, warbleR's, those of call detectors, our own, and plain CSVs."""

import ntpath
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.io.annotations import deepsqueak, raven
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.columns import (
    BIRDNET,
    DEEPSQUEAK,
    HERTZ_IN,
    OUR_CALLS,
    OUR_RAVEN,
    Columns,
    find_columns,
    frequency_unit,
    is_header,
    time_unit,
    unread_limits,
)
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.calls import Call
from biopitch.io.numbers import MISSING, is_number, to_seconds
from biopitch.io.output import unguard
from biopitch.io.tables import Table, parse_table, unique_headings

_HIGHEST_KHZ = 500  # above any animal's call and any recorder's range
_LOWEST_HZ = 8  # below any animal's call
_FEWEST_CYCLES = 3  # that a box must be long enough to hold
_LONG_CALL = 50  # whole-numbered times this far apart are as likely to be milliseconds as seconds
_OFFSET_ROUNDING_S = 1e-3
_SIDES = {"l": "1", "left": "1", "r": "2", "right": "2"}
_OUR_TEXT_COLUMNS = ("file", "status", "reason", "also_on", "begin_time", "review", "reviewed_from", "table")
_NO_CALL = "nocall"  # the species of the row that BirdNET makes up for a recording without detections


def read(path: Path, text: str, options: TableOptions) -> Annotation | None:
    table = parse_table(path, text, lambda keys: is_header(keys, options))
    return None if table is None else _BoxTable(table, options).annotation()


def read_headless_deepsqueak(path: Path, text: str, options: TableOptions) -> Annotation | None:
    table = deepsqueak.headless_table(path, text)
    if table is None:
        return None
    reading = ("it has no headings, so its columns are taken as begin and end in s, low and high in Hz, and a label",)
    return replace(_BoxTable(table, NO_OPTIONS).annotation(), kind=DEEPSQUEAK.name, reading=reading)


class _BoxTable:
    """Reads one table. Its decimal mark and units are settled once, from the columns that are read."""

    def __init__(self, table: Table, options: TableOptions) -> None:
        self.table, self.options = table, options
        self.columns: Columns = find_columns(table, options)
        self.problems: dict[int, str] = {}  # by row
        self.reading: list[str] = []
        self.warnings = [f"line {line} ({' '.join(cells).strip()}) is not a selection" for line, cells in table.footer]
        self.open_frequency_heading = ""
        found = self.columns
        numeric = (found.begin, found.end, found.duration, found.offset, found.low, found.high)
        self.mark = table.decimal_mark(numeric, options.decimal)

    def _heading(self, column: int) -> str:
        return repr(self.table.header[column])

    def annotation(self) -> Annotation:
        table, tool = self.table, self.columns.tool
        files = self._files()
        begin_s, end_s = self._times(files)
        low_hz, high_hz = self._limits(end_s - begin_s)
        channels, names, own = self._channels(), self._names(), self._own_columns()
        contours = table.text("peakfreqcontourhz", "peakfreqcontour")
        as_typed = unguard if tool in (OUR_CALLS, OUR_RAVEN) else str
        calls = []
        for row, cells in enumerate(table.rows):
            begin, end, low, high = (float(values[row]) for values in (begin_s, end_s, low_hz, high_hz))
            call = Call(
                box=Box(begin, end, low, high, channels[row], names[row]),
                file=files[row],
                problem=self.problems.get(row, ""),
                columns={name: as_typed(cells[column]) for name, column in own.items()},
            )
            calls.append(raven.with_contour(call, contours[row], self.mark) if contours[row] else call)
        if self.mark == ",":
            self.reading.append("decimal commas")
        time_expansions = {}
        if tool is OUR_CALLS:
            factors = table.values(table.find("timeexpansion"), self.mark)
            time_expansions = {file: float(factor) for file, factor in zip(files, factors, strict=True) if factor > 0}
            calls = self._still_calls(calls)
        elif raven.has_views(table) and self.columns.selection is not None:
            calls = raven.merge_views(calls, table.text("view"))
        files_without_calls = [call.file for call in calls if self._says_no_call(call)]
        calls = [call for call in calls if not self._says_no_call(call)]
        names_sequence = self.columns.file is not None and table.keys[self.columns.file] in ("beginfile", "beginpath")
        return Annotation(
            kind=tool.name,
            calls=calls,
            reading=tuple(self.reading),
            warnings=tuple(self.warnings),
            files_without_calls=tuple(files_without_calls),
            usual_units=tool.usual_units,
            time_expansions=time_expansions,
            open_frequency_heading=self.open_frequency_heading,
            may_run_across_files=names_sequence and self.columns.offset is None,
            first_channel=tool.first_channel,
        )

    def _says_no_call(self, call: Call) -> bool:
        return self.columns.tool is BIRDNET and _NO_CALL in call.columns.values()

    def _files(self) -> list[str]:
        """Each row's recording, with as much of its folder as the table gives."""
        table, columns = self.table, self.columns
        if columns.file is None:
            return [""] * len(table.rows)
        self.reading.append(f"recording from {self._heading(columns.file)}")
        files = [unguard(cell) for cell in table.cells(columns.file)]
        for row, file in enumerate(files):
            if not file and len(set(files)) > 1:
                where = f"{table.path.name}, line {table.lines[row]}"
                self.problems[row] = f"{where}: {self._heading(columns.file)} is empty"
        if columns.tool is DEEPSQUEAK:
            return [deepsqueak.recording_of(file) for file in files]
        if columns.folder is not None:
            parts = zip(table.text("indir"), table.cells(columns.folder), files, strict=True)
            return ["/".join(filter(None, part)) for part in parts]
        paths = table.cells(columns.path)
        return [path if ntpath.basename(path) == file else file for file, path in zip(files, paths, strict=True)]

    def _seconds(self, column: int, unit: str) -> Floats:
        values = self.table.values(column, self.mark, self.problems, to_seconds)
        return values / 1000 if (time_unit(self.table.header[column]) or unit) == "ms" else values

    def _times(self, files: list[str]) -> tuple[Floats, Floats]:
        """Begin and end, within each row's recording."""
        columns, header = self.columns, self.table.header
        last = columns.duration if columns.end is None else columns.end
        assert last is not None
        named_unit = time_unit(header[columns.begin]) or (time_unit(header[last]) if last == columns.end else None)
        unit = named_unit or self.options.time_unit or "s"
        begin_s, end_s = self._seconds(columns.begin, unit), self._seconds(last, unit)
        if columns.end is None:
            end_s = begin_s + end_s
        if not (named_unit or self.options.time_unit or columns.tool.keys):
            self._refuse_if_like_milliseconds(begin_s, end_s)
        self.reading.append(f"times from {self._heading(columns.begin)} and {self._heading(last)}, in {unit}")
        if columns.offset is None:
            return begin_s, end_s

        self.reading.append(f"place in the recording from {self._heading(columns.offset)}")
        shift_s = begin_s - self._seconds(columns.offset, unit)
        for row in np.flatnonzero(np.isnan(shift_s) & np.isfinite(begin_s)).tolist() if len(set(files)) > 1 else ():
            where = f"{self.table.path.name}, line {self.table.lines[row]}"
            self.problems.setdefault(row, f"{where}: a table over several files needs {self._heading(columns.offset)}")
        # The offset is rounded, so where both tell the same time the begin time is the better one.
        shift_s = np.where(np.abs(shift_s) > _OFFSET_ROUNDING_S, shift_s, 0)
        return begin_s - shift_s, end_s - shift_s

    def _refuse_if_like_milliseconds(self, begin: Floats, end: Floats) -> None:
        known = np.isfinite(end - begin)
        is_clock = any(":" in cell for cell in self.table.cells(self.columns.begin))
        if is_clock or not known.any() or (np.concatenate([begin[known], end[known]]) % 1).any():
            return
        if (length := np.median((end - begin)[known])) >= _LONG_CALL:
            raise InputError(
                f"{self.table.path.name}: {self._heading(self.columns.begin)} names no unit, and its boxes are about"
                f" {length:g} long; state the unit with --time-unit s or --time-unit ms"
            )

    def _limits(self, duration_s: Floats) -> tuple[Floats, Floats]:
        """Low and high limits in hertz; NaN where the table gives none."""
        table, pair = self.table, (self.columns.low, self.columns.high)
        if unread := unread_limits(table, self.columns):
            self.warnings.append(
                f"{', '.join(map(repr, unread[:6]))} may hold frequency limits, but only"
                " --column low=HEADING --column high=HEADING would have them read"
            )
        low, high = (table.values(column, self.mark, self.problems) for column in pair)
        present = [column for column in pair if column is not None]
        if not present:
            self.reading.append("no frequency limits")
            return low, high
        low_unit, high_unit = (None if column is None else frequency_unit(table.header[column]) for column in pair)
        unit = low_unit or high_unit or self.options.frequency_unit
        unit = unit or self._unnamed_frequency_unit(np.fmax(low, high), duration_s, present[0])
        self.reading.append(f"limits from {' and '.join(map(self._heading, present))}, in {unit}")
        return low * HERTZ_IN[low_unit or unit], high * HERTZ_IN[high_unit or unit]

    def _unnamed_frequency_unit(self, top: Floats, duration_s: Floats, column: int) -> str:
        """The only unit in which these boxes could hold calls; or else the program's own."""
        if not (top > 0).any() or (top > _HIGHEST_KHZ).any():
            return "Hz"
        if not ((top >= _LOWEST_HZ) & (top * duration_s >= _FEWEST_CYCLES)).any():
            return "kHz"
        if self.table.keys[column] in ("bottomfreq", "topfreq"):  # warbleR's names
            return "kHz"
        if not self.columns.tool.frequency_unit:
            self.open_frequency_heading = self._heading(column)
        return self.columns.tool.frequency_unit or "Hz"

    def _channels(self) -> list[int | None]:
        """As the table numbers them."""
        channels: list[int | None] = []
        for row, cell in enumerate(self.table.cells(self.columns.channel)):
            number = re.fullmatch(r"(?:ch(?:annel)?[ _]?)?(\d+)(?:[.,]0*)?", _SIDES.get(cell.lower(), cell.lower()))
            channels.append(int(number[1]) if number else None)
            if not number and cell.casefold() not in {*MISSING, "all", "both", "mono", "stereo"}:
                self.problems.setdefault(
                    row,
                    f"{self.table.path.name}, line {self.table.lines[row]}: {cell!r} is not a channel's number;"
                    " --column channel= leaves that column unread",
                )
        return channels

    def _names(self) -> list[str]:
        names = self.table.cells(self.columns.selection)
        if self.columns.tool is OUR_RAVEN:  # Raven takes only numbers, so other names travel in a column of their own
            originals = self.table.text("originalselection")
            names = [original or name for original, name in zip(originals, names, strict=True)]
        return [re.sub(r"^(\d+)[.,]0+$", r"\1", unguard(name)) or str(row + 1) for row, name in enumerate(names)]

    def _own_columns(self) -> dict[str, int]:
        """The user's columns: all that are not returned under one of our headings."""
        table, columns = self.table, self.columns
        taken = {columns.begin, columns.end, columns.low, columns.high, columns.selection, columns.channel}
        if raven.has_views(table):
            taken.add(table.find("view"))
        if columns.tool in (OUR_CALLS, OUR_RAVEN):
            taken |= {*self._our_measures(), table.find("originalselection")}
        return unique_headings(table, (column for column in range(len(table.header)) if column not in taken))

    def _our_measures(self) -> list[int]:
        """The columns that an earlier run wrote. In calls.csv they come first, and in a Raven table last."""
        table = self.table
        if self.columns.tool is OUR_CALLS:
            span = range(1 + (table.find("table", "timeexpansion") or 0))
        else:
            reason = len(table.keys) - 1 - table.keys[::-1].index("reason")
            span = range(reason - 1, len(table.header))

        def is_ours(column: int) -> bool:
            is_numeric = all(is_number(cell) or cell.endswith("inf") for cell in table.cells(column) if cell)
            name = table.header[column]
            return name in _OUR_TEXT_COLUMNS or (is_numeric and bool(re.fullmatch(r"[a-z0-9_]+", name)))

        return list(filter(is_ours, span))

    def _still_calls(self, calls: list[Call]) -> list[Call]:
        """Leave out calls.csv's rows for recordings without calls, and the calls that a reviewer rejected."""
        reviews = self.table.text("review")
        if n_rejected := reviews.count("rejected"):
            self.warnings.append(f"{n_rejected} rejected call(s) are left out")
        has_times = [bool(cell) for cell in self.table.cells(self.columns.begin)]
        if n_boxless := has_times.count(False):
            self.warnings.append(f"{n_boxless} row(s) without a box are left out")
        rows = zip(calls, reviews, has_times, strict=True)
        return [call for call, review, has_time in rows if has_time and review != "rejected"]
