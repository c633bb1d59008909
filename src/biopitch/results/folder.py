"""Read an output folder of ``biopitch track``, also one that release 0.1 wrote or that has moved."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.dsp.regrid import unvoiced_contour
from biopitch.io.audio import Recording
from biopitch.io.files import WORK_FOLDER, StrPath, read_json, stamp
from biopitch.io.fingerprint import fingerprint
from biopitch.io.output import GUARD, free_names, unguard
from biopitch.results.contour_table import CONTOURS, ContourIndex, Span, read_frames, read_index
from biopitch.results.run_record import (
    CORRECTIONS,
    TRACKED,
    RecordingRecord,
    RunRecord,
    TrackSettings,
    read_run_record,
)

CALLS = "calls.csv"
METHODS = "methods.txt"
TEXT_COLUMNS = ("file", "selection", "status", "reason", "review", "reviewed_from", "table")
_BOX_COLUMNS = ["begin_s", "end_s", "low_hz", "high_hz", "channel"]
_NEEDED_COLUMNS = ("file", "selection", "status", *_BOX_COLUMNS, "time_expansion", "table")
_OPEN_RECORDINGS = 4  # each may hold a decoder and its blocks


class PendingEditsError(InputError):
    """The corrections file holds edits that the tables do not."""


class Results:
    """The calls of one output folder, with their contours and their audio. Make one with ``Results.open``.

    A call is known by its ``row``, its position in ``calls``.

    Attributes
    ----------
    calls
        calls.csv. ``TEXT_COLUMNS`` and the user's own columns are text, empty where missing; the rest are floats.
    user_columns
        The columns that came from the user's tables and metadata.
    stamp
        Changes when the tables are written anew.
    """

    def __init__(self, folder: Path, tables: Path, record: RunRecord | None, recordings: Path | None = None) -> None:
        """``tables`` is where calls.csv and contours.csv lie, and ``recordings`` where the user says the audio is."""
        self.folder = folder
        self.tables = tables
        self.stamp = self._current_stamp()
        self.calls, self.user_columns = _read_calls(tables / CALLS)
        self.record = record or _first_format_record(folder, self.calls)
        self._given_folder = recordings
        self._entries = {entry.file: entry for entry in self.record.recordings}
        self._names: list[tuple[str, str]] = list(zip(self.calls["file"], self.calls["selection"], strict=True))
        self._limits = self.calls[_BOX_COLUMNS].to_numpy()
        self._has_failed = (self.calls["status"] == "failed").to_numpy()
        self._paths: dict[str, Path] = {}
        self._open = lru_cache(_OPEN_RECORDINGS)(self._open_recording)

    @classmethod
    def open(cls, folder: StrPath, recordings: StrPath | None = None, *, as_tracked: bool = False) -> "Results":
        """Open an output folder.

        Parameters
        ----------
        recordings
            The folder that the ``file`` column starts from, if the audio cannot be found otherwise.
        as_tracked
            Give the calls as they were before any review.
        """
        folder = Path(os.path.abspath(folder))
        record = read_run_record(folder)
        tables = folder / TRACKED if as_tracked and (folder / TRACKED / CALLS).exists() else folder
        if not (tables / CALLS).is_file():
            raise InputError(f"{folder} holds no {CALLS}; give a folder that biopitch track wrote")
        if recordings is not None and not os.path.isdir(recordings):
            raise InputError(f"--recordings: no such folder: {recordings}")
        results = cls(folder, tables, record, None if recordings is None else Path(os.path.abspath(recordings)))
        if as_tracked and (results.calls["review"] != "").any():
            raise InputError(f"{folder} has lost the calls as they were tracked; run biopitch track into it again")
        if not as_tracked and corrections_size(folder) != results.record.applied_bytes:
            raise PendingEditsError(
                f"{folder} has edits that {CALLS} does not hold yet; run `biopitch review {folder} --apply`"
            )
        return results

    def with_tables(self, tables: Path) -> "Results":
        """Other tables about the same recordings, such as those about to be published."""
        return Results(self.folder, tables, self.record, self._given_folder)

    @property
    def format(self) -> int:
        return self.record.format

    @property
    def version(self) -> str:
        """Of the biopitch that tracked the calls."""
        return self.record.version

    @property
    def settings(self) -> TrackSettings:
        return self.record.settings

    @property
    def methods(self) -> str:
        return _read_methods(self.tables)

    def is_current(self) -> bool:
        """Whether the tables are still those that were opened."""
        return self.stamp == self._current_stamp()

    def _current_stamp(self) -> str:
        return f"{stamp(self.tables / CALLS)} {stamp(self.tables / CONTOURS)}"

    def rows(self, file: str | None = None, selection: str | int | None = None) -> list[int]:
        """The rows of one recording, or with one selection, or both."""
        return [
            row
            for row, (its_file, its_selection) in enumerate(self._names)
            if file in (None, its_file) and (selection is None or str(selection) == its_selection)
        ]

    def box(self, row: int) -> Box:
        """A row's box. Its times are NaN if it stands for a recording without calls."""
        begin_s, end_s, low_hz, high_hz, channel = self._limits[row].tolist()
        return Box(begin_s, end_s, low_hz, high_hz, int(channel) if channel >= 1 else None, self._names[row][1])

    @cached_property
    def _index(self) -> ContourIndex:
        return read_index(self.tables)

    def frame_span(self, row: int) -> Span:
        """Where a row's frames lie in contours.csv."""
        if not self.is_current():
            raise InputError(f"{self.folder} was written anew while it was open; open it again")
        if self._has_failed[row]:  # it may share its names with a row that has frames
            return Span(0, 0)
        return self._index.get(self._names[row], Span(0, 0))

    def contour(self, row: int) -> Contour:
        """A row's frames; none for a row that failed or was rejected."""
        span = self.frame_span(row)
        return read_frames(self.tables / CONTOURS, span) if span.stop > span.start else unvoiced_contour(np.empty(0))

    def fingerprint(self, file: str) -> str | None:
        """Of the recording when it was tracked. Release 0.1 kept none."""
        return self._entry(file).fingerprint

    def recording(self, file: str) -> Recording:
        """The recording that the ``file`` column names. It is an ``InputError`` if it is gone or has changed."""
        return self._open(file)

    def sound(self, row: int) -> Sound:
        """The whole channel that a row was measured on."""
        return self.recording(self._names[row][0]).sound(self.box(row).channel or 1)

    def _entry(self, file: str) -> RecordingRecord:
        if file not in self._entries:
            raise InputError(f"{file} was not tracked into {self.folder}")
        return self._entries[file]

    def _open_recording(self, file: str) -> Recording:
        entry = self._entry(file)
        if entry.problem:
            raise InputError(entry.problem)
        if file not in self._paths:
            self._paths[file] = self._locate(entry)
        return Recording(self._paths[file], entry.time_expansion, overrule=True)

    def _locate(self, entry: RecordingRecord) -> Path:
        changed = None
        for path in self._places(entry):
            if path.is_file():
                if entry.fingerprint in (None, fingerprint(path)):
                    return path
                changed = changed or path
        if changed:
            raise InputError(f"{changed} has changed since it was tracked; run biopitch track again")
        raise InputError(f"{entry.file} cannot be found; give the folder that holds it with --recordings")

    def _places(self, entry: RecordingRecord) -> Iterator[Path]:
        """Where a recording may be, the likeliest first."""
        if self._given_folder:
            yield self._given_folder / entry.file
        if entry.relative_path:
            yield Path(os.path.normpath(self.folder / entry.relative_path))
        if entry.path:
            yield Path(entry.path)
        if self._given_folder:
            return
        if entry.fingerprint:
            yield from (folder / entry.file for folder in self._folders_nearby)
        else:
            yield from (folder / entry.file for folder in self._only_complete_folder)

    @cached_property
    def _folders_nearby(self) -> list[Path]:
        """The folder above the output folder, and those within it."""
        above = self.folder.parent
        return [above, *sorted(path for path in above.glob("*") if os.path.isdir(path))]

    @cached_property
    def _only_complete_folder(self) -> list[Path]:
        """Without fingerprints, a name proves little: the folder must be the only one that holds all the names."""
        files = [entry.file for entry in self.record.recordings if not entry.problem]
        complete = [folder for folder in self._folders_nearby if all(os.path.isfile(folder / file) for file in files)]
        if len(complete) > 1:
            raise InputError(
                f"both {complete[0]} and {complete[1]} could hold the recordings; choose with --recordings"
            )
        return complete


def corrections_size(folder: Path) -> int:
    path = folder / CORRECTIONS
    return path.stat().st_size if path.exists() else 0


def _read_methods(folder: Path) -> str:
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
    except ValueError as error:
        raise InputError(f"{path}: not as biopitch wrote it: {error}") from None
    for name in text:
        calls[name] = calls[name].fillna("").str.replace(GUARD, "", regex=True)

    # In release 0.1 a user's column could be called review.
    user_columns = free_names(map(unguard, theirs), TEXT_COLUMNS)
    calls = calls.rename(columns=dict(zip(theirs, user_columns, strict=True)))
    for name in ("reviewed_from", "review"):
        if name not in calls:
            calls.insert(names.index("time_expansion"), name, "")
    return calls, user_columns


def _first_format_record(folder: Path, calls: pd.DataFrame) -> RunRecord:
    """What can be known of a folder of release 0.1, from its tables and from its working files if it kept them."""
    settings = TrackSettings(boxes="table" if (calls["selection"] != "").any() else "clips")
    paths = {}
    if (batch_file := folder / WORK_FOLDER / "track" / "batch.json").exists():
        batch = read_json(batch_file)
        paths = {task["file"]: task["path"] for task in batch["tasks"]}
        options = ("tracker", "fmin", "fmax", "slowdown", "time_expansion")
        settings = replace(settings, **{name: batch["settings"][name] for name in options})

    recordings = []
    for file, rows in calls.groupby("file", sort=False):
        problem = rows["reason"].iloc[0] if (rows["status"] == "failed").all() else ""
        factor = rows["time_expansion"].iloc[0]
        time_expansion = 1.0 if math.isnan(factor) else float(factor)
        recordings.append(
            RecordingRecord(str(file), paths.get(file, ""), time_expansion=time_expansion, problem=problem)
        )
    stated = re.search(r"in biopitch (\d\S*) ", _read_methods(folder))
    return RunRecord(1, stated[1] if stated else "0.1.0", settings, tuple(recordings))
