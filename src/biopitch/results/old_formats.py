"""Read the calls of a folder that has only tables to go by.

Format 1 is release 0.1's folder. Format 2, of release 0.2, adds ``.biopitch/run.json``, the tables as they were before
review in ``.biopitch/tracked/``, and an index beside each contours.csv.
"""

import csv
import io
import math
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from biopitch.analysis.row import COLUMNS
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.io.files import WORK_FOLDER, read_json, stamp
from biopitch.io.fingerprint import fingerprint
from biopitch.io.output import GUARD, free_names, unguard
from biopitch.results.archive import NO_FRAMES
from biopitch.results.catalogue import DamagedFolderError
from biopitch.results.contour_table import COLUMNS as FRAME_COLUMNS
from biopitch.results.contour_table import CONTOURS
from biopitch.results.run_record import RecordingRecord, RunRecord, TrackSettings
from biopitch.results.sections import BOX_COLUMNS, TEXT_COLUMNS
from biopitch.results.tables import CALLS, METHODS

FIRST_VERSION = "0.1.0"
TRACKED_TABLES = f"{WORK_FOLDER}/tracked"
CONTOUR_INDEX = f"{WORK_FOLDER}/contours.json"
_NEEDED_COLUMNS = ("file", "selection", "status", *BOX_COLUMNS, "time_expansion", "table")


class _Span(NamedTuple):
    """Where a call's lines lie in contours.csv, in bytes."""

    start: int
    stop: int


_ContourIndex = dict[tuple[str, str], _Span]  # by file and selection


def tables_stamp(tables: Path) -> str:
    return f"{stamp(tables / CALLS)} {stamp(tables / CONTOURS)}"


class CsvCalls:
    """Reads the rows and contours in the calls.csv and contours.csv of the folder ``tables``."""

    def __init__(self, tables: Path) -> None:
        self._tables = tables
        self.stamp = tables_stamp(tables)
        calls, self.user_columns = _read_calls(tables / CALLS)
        ours = list(calls.columns[: len(calls.columns) - len(self.user_columns)])
        self.is_first_format = "reviewed_from" not in ours
        columns = [*dict.fromkeys([*COLUMNS, *ours]), *free_names(self.user_columns, [*COLUMNS, *ours])]
        calls.columns = [*ours, *columns[len(columns) - len(self.user_columns) :]]
        self._calls = calls.assign(**{name: "" for name in TEXT_COLUMNS if name not in calls}).reindex(columns=columns)
        self._names = list(zip(calls["file"], calls["selection"], strict=True))
        self._statuses = calls["status"].tolist()

    @property
    def columns(self) -> list[str]:
        return list(self._calls.columns)

    def table(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return self._calls if columns is None else self._calls[list(columns)]

    @cached_property
    def _index(self) -> _ContourIndex:
        index = _read_index(self._tables)
        for (file, selection), status in zip(self._names, self._statuses, strict=True):
            if status == "ok" and (file, selection) not in index:
                raise DamagedFolderError(f"{self._tables / CONTOURS} lacks the frames of {file}, selection {selection}")
        return index

    def require_whole(self) -> None:
        """Refuse tables of which one holds calls that the other does not."""
        if lost := self._index.keys() - set(self._names):
            file, selection = min(lost)
            raise DamagedFolderError(f"{self._tables / CALLS} lacks the row of {file}, selection {selection}")

    def contour(self, row: int) -> Contour:
        if self.stamp != tables_stamp(self._tables):
            raise InputError(f"{self._tables} was written anew while it was open; open it again")
        span = self._index.get(self._names[row])
        if span is None or self._statuses[row] == "failed":  # it may share its names with a row that has frames
            return NO_FRAMES
        return _read_frames(self._tables / CONTOURS, span)


def read_methods(folder: Path) -> str:
    path = folder / METHODS
    return path.read_text(encoding="utf-8", errors="replace").strip() if path.exists() else ""


def _read_calls(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """calls.csv, and the names of the user's columns, which follow our last one."""
    try:
        names = list(pd.read_csv(path, nrows=0).columns)
        if missing := [name for name in _NEEDED_COLUMNS if name not in names]:
            raise ValueError(f"it has no column {missing[0]}")
        theirs = names[names.index("table") + 1 :]
        text = [name for name in names if name in TEXT_COLUMNS or name in theirs]
        types = {name: str if name in text else float for name in names}
        calls = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
        if (calls["time_expansion"].isna() & (calls["status"] != "failed")).any():
            raise ValueError("a row is cut short")
    except ValueError as error:
        raise DamagedFolderError(f"{path} is not as biopitch wrote it: {error}") from None
    for name in text:
        calls[name] = calls[name].fillna("").str.replace(GUARD, "", regex=True)
    return calls, list(map(unguard, theirs))


def first_format_record(folder: Path, calls: pd.DataFrame) -> RunRecord:
    """What can be known of a folder of release 0.1, from its tables and from its working files if it kept them."""
    settings = TrackSettings(boxes="table" if (calls["selection"] != "").any() else "clips")
    paths = {}
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):  # a damaged one is as good as none
        batch = read_json(folder / WORK_FOLDER / "track" / "batch.json")
        options = {name: batch["settings"][name] for name in ("tracker", "fmin", "fmax", "slowdown", "time_expansion")}
        paths = {task["file"]: task["path"] for task in batch["tasks"]}
        settings = replace(settings, **options)

    recordings = []
    for file, rows in calls.groupby("file", sort=False):
        problem = rows["reason"].iloc[0] if (rows["status"] == "failed").all() else ""
        factor = rows["time_expansion"].iloc[0]
        time_expansion = 1.0 if math.isnan(factor) else float(factor)
        recordings.append(
            RecordingRecord(str(file), paths.get(file, ""), time_expansion=time_expansion, problem=problem)
        )
    stated = re.search(r"in biopitch (\d\S*) ", read_methods(folder))
    return RunRecord(1, stated[1] if stated else FIRST_VERSION, settings, tuple(recordings))


def _read_frames(path: Path, span: _Span) -> Contour:
    with path.open("rb") as table:
        table.seek(span.start)
        content = io.BytesIO(table.read(span.stop - span.start))
    lines = csv.reader(io.TextIOWrapper(content, encoding="utf-8", errors="replace", newline=""))
    try:
        numbers = np.fromiter((float(cell or "nan") for line in lines for cell in line[2:]), float)
        time_s, f0_hz, candidate_hz, confidence = numbers.reshape(-1, 4).T.copy()
    except ValueError as error:
        raise InputError(f"{path}: not as biopitch wrote it ({error})") from None
    voiced = np.isfinite(f0_hz)
    candidate_hz[voiced] = f0_hz[voiced]
    return Contour(time_s, candidate_hz, confidence, voiced)


def _read_index(folder: Path) -> _ContourIndex:
    """The index of ``folder/contours.csv``. The table is read through if no index was saved."""
    path = folder / CONTOURS
    if not path.is_file():
        raise DamagedFolderError(f"{path} is missing")
    saved = None
    with suppress(FileNotFoundError, ValueError):
        saved = read_json(folder / CONTOUR_INDEX)
    if saved is None:
        return _scan(path)
    if saved["fingerprint"] != fingerprint(path):
        raise DamagedFolderError(f"{path} was edited or cut short")
    return {(file, selection): _Span(start, stop) for file, selection, start, stop in saved["calls"]}


def _scan(path: Path) -> _ContourIndex:
    bytes_read = 0

    def lines(table: BinaryIO) -> Iterator[str]:
        nonlocal bytes_read
        for line in table:
            if not line.endswith(b"\n"):
                raise DamagedFolderError(f"{path} is cut short")
            bytes_read += len(line)
            yield line.decode(errors="replace")

    index: _ContourIndex = {}
    with path.open("rb") as table:
        rows = csv.reader(lines(table))
        if tuple(name.lstrip("\ufeff") for name in next(rows, ())) != FRAME_COLUMNS:
            raise InputError(f"{path}: its columns are not {', '.join(FRAME_COLUMNS)}")
        start = bytes_read
        row_ends = ((row[0], row[1], bytes_read) for row in rows if len(row) > 1)
        for (file, selection), frames in groupby(row_ends, key=lambda row: row[:2]):
            call = (unguard(file), unguard(selection))
            if call in index:
                raise InputError(f"{path}: the frames of {file}, selection {selection} are no longer together")
            stop = max(end for _, _, end in frames)
            index[call] = _Span(start, stop)
            start = stop
    return index


def delete_working_files(folder: Path) -> None:
    """Remove what earlier releases kept in the hidden folder, once the catalogue has taken their place."""
    tracked = folder / TRACKED_TABLES
    for path in (tracked / CALLS, tracked / CONTOURS, tracked / METHODS, folder / CONTOUR_INDEX):
        if path.exists():
            path.unlink()
    for path in (tracked / WORK_FOLDER, folder / WORK_FOLDER / "track" / "cache"):
        if path.exists():
            shutil.rmtree(path)
