"""Join the recordings' saved results into tables."""

import math
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from biopitch.analysis.fm.recordings import COLUMNS as FM_COLUMNS
from biopitch.analysis.row import COLUMNS, Cells, MeasuredCall
from biopitch.io.calls import Call
from biopitch.io.metadata import Metadata
from biopitch.io.output import free_names, write_csv
from biopitch.lab.cache import Cache
from biopitch.lab.dispatch import MeasuredItem
from biopitch.results.contour_table import CONTOURS, HEADER, ContourIndex, Span, copy_frames, write_index
from biopitch.results.folder import CALLS
from biopitch.results.run_record import RecordingRecord

_ROWS_AT_ONCE = 5000


@dataclass(frozen=True)
class UserColumns:
    """The name in calls.csv of each of the user's headings. One that is taken gets the prefix ``user_``."""

    from_tables: dict[str, str]
    from_metadata: dict[str, str]
    metadata: Metadata

    @classmethod
    def of(cls, measured: Sequence[MeasuredItem], metadata: Metadata) -> "UserColumns":
        calls = (call for entry in measured for call in entry.item.calls or ())
        headings = list(dict.fromkeys(heading for call in calls for heading in call.columns))
        names = free_names(headings, COLUMNS)
        metadata_names = free_names(metadata.columns, [*COLUMNS, *names])
        from_tables = dict(zip(headings, names, strict=True))
        return cls(from_tables, dict(zip(metadata.columns, metadata_names, strict=True)), metadata)

    def metadata_of(self, file: str) -> dict[str, str]:
        return {self.from_metadata[heading]: cell for heading, cell in self.metadata.rows.get(file, {}).items()}

    @property
    def names(self) -> list[str]:
        return [*self.from_tables.values(), *self.from_metadata.values()]


def write_tracked_tables(folder: Path, measured: Sequence[MeasuredItem], cache: Cache, user: UserColumns) -> None:
    """Write calls.csv, and contours.csv with its index, a few thousand rows at a time."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    index: ContourIndex = {}

    def rows(contours: BinaryIO) -> Iterator[Cells]:
        for entry in measured:
            item = entry.item
            about: Cells = {"file": item.file, "time_expansion": math.nan if entry.problem else item.time_expansion}
            if item.path:
                about |= user.metadata_of(item.file)
            for cells, call in _recording_rows(entry, cache, contours, index):
                theirs = {user.from_tables[heading]: cell for heading, cell in call.columns.items()}
                yield {**cells, **about, "table": call.table, **theirs}

    def parts(all_rows: Iterator[Cells]) -> Iterator[pd.DataFrame]:
        columns = [*COLUMNS, *user.names]
        yield pd.DataFrame(columns=columns)
        while some := list(islice(all_rows, _ROWS_AT_ONCE)):
            yield pd.DataFrame(some, columns=columns)

    with (folder / CONTOURS).open("wb") as contours:
        contours.write(HEADER)
        write_csv(folder / CALLS, parts(rows(contours)))
    write_index(folder, index)


def _recording_rows(
    entry: MeasuredItem, cache: Cache, contours: BinaryIO, index: ContourIndex
) -> Iterator[tuple[Cells, Call]]:
    """A recording's rows, each with the table's call that it answers. Its frames go to ``contours`` meanwhile."""
    calls = entry.item.calls
    if entry.problem:
        for call in calls or [Call()]:
            yield MeasuredCall(call.box, "failed", entry.problem).cells(), call
        return

    with cache.frames_path(entry.key).open("rb") as frames:
        offset = copy_frames(frames, Span(0, os.fstat(frames.fileno()).st_size), contours).start
    warning = cache.findings(entry.key).warning

    def saved_rows() -> Iterator[Cells]:
        for cells, span in cache.rows(entry.key):
            index[entry.item.file, str(cells["selection"])] = Span(offset + span.start, offset + span.stop)
            yield cells | {"reason": "; ".join(filter(None, [str(cells["reason"]), warning]))}

    saved = saved_rows()
    if calls is None:
        no_table = Call()
        yield from ((cells, no_table) for cells in saved)
    for call in calls or ():
        yield MeasuredCall(call.box, "failed", call.problem).cells() if call.problem else next(saved), call


def recording_records(
    measured: Sequence[MeasuredItem], cache: Cache, user: UserColumns, out: Path
) -> tuple[RecordingRecord, ...]:
    """One record for each name in the ``file`` column. A table's unpaired rows may share a recording's name."""
    records: dict[str, RecordingRecord] = {}
    for entry in measured:
        file = entry.item.file
        if file not in records or entry.item.path:
            records[file] = replace(_recording_record(entry, cache, out), metadata=user.metadata_of(file))
    return tuple(records.values())


def _recording_record(entry: MeasuredItem, cache: Cache, out: Path) -> RecordingRecord:
    item = entry.item
    if entry.problem:
        return RecordingRecord(item.file, problem=entry.problem)
    findings = cache.findings(entry.key)
    return RecordingRecord(
        file=item.file,
        path=item.path,
        relative_path=path_from(out, item.path),
        time_expansion=item.time_expansion,
        fingerprint=findings.fingerprint,
        duration_s=findings.duration_s,
        rate=findings.rate,
        warning=findings.warning,
    )


def path_from(folder: Path, path: str | Path) -> str:
    """A relative path that any system can read; empty if there is none, as between two of Windows' drives."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return ""


def feature_table(measured: Sequence[MeasuredItem], cache: Cache, methods: Sequence[str]) -> pd.DataFrame:
    """features.csv: a row for each recording and FM method."""
    rows: list[Cells] = []
    for entry in measured:
        if entry.problem:
            failure: Cells = {"file": entry.item.file, "status": "failed", "reason": entry.problem}
            rows += [failure | {"method": method} for method in methods]
        else:
            rows += [row.cells for row in cache.rows(entry.key)]
    return pd.DataFrame(rows, columns=FM_COLUMNS)
