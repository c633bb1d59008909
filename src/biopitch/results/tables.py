"""Write calls.csv, contours.csv and recordings.csv.

Formatting a season's numbers takes many minutes, and copying them seconds. So the catalogue remembers where each
recording's lines lie in the two large tables, and lines that would come out the same are copied from there.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pandas as pd

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.core.version import __version__
from biopitch.io.files import digest
from biopitch.io.output import csv_lines
from biopitch.results.bout_tables import with_metadata
from biopitch.results.contour_table import CONTOURS, HEADER, frame_lines
from biopitch.results.run_record import RunRecord
from biopitch.results.sections import Section, StoredCalls

CALLS = "calls.csv"
RECORDINGS = "recordings.csv"
METHODS = "methods.txt"
RECORDING_TABLE_NEEDS = ("file", "status", "begin_s", "bout")
_BYTES_AT_ONCE = 2**20


class Lines(NamedTuple):
    """Where a section's lines lie in a table, in bytes."""

    start: int
    stop: int
    checksum: int


Layout = dict[str, Lines]  # by a digest of all that the lines were made from
_Format = Callable[[StoredCalls], Iterator[Iterable[bytes]]]  # gives the lines of each section in turn


def row_digests(calls: StoredCalls, record: RunRecord) -> list[str]:
    """For each section, text that changes if its lines of calls.csv do."""
    setting = digest([__version__, calls.columns, record.bout_rule])
    start_times = record.start_times()
    return [digest([setting, start_times.get(section.file), section.digest()]) for section in calls.sections]


def write_calls(staged: Path, folder: Path, calls: StoredCalls, record: RunRecord, earlier: Layout) -> Layout:
    """Write ``staged/calls.csv``. ``earlier`` is the layout of the one in ``folder``."""
    (header,) = csv_lines(pd.DataFrame(columns=calls.columns, dtype=float))
    digests = row_digests(calls, record)
    return _write_table(staged / CALLS, header, calls, digests, _call_lines, folder / CALLS, earlier)


def write_contours(staged: Path, folder: Path, calls: StoredCalls, earlier: Layout) -> Layout:
    """Likewise for contours.csv."""
    digests = [digest([__version__, section.file, section.archive, section.checksum]) for section in calls.sections]
    return _write_table(staged / CONTOURS, HEADER, calls, digests, _contour_lines, folder / CONTOURS, earlier)


def _call_lines(calls: StoredCalls) -> Iterator[Iterable[bytes]]:
    for part in calls.in_parts():
        lines = iter(csv_lines(part.table())[1:])
        yield from (list(islice(lines, section.n_rows)) for section in part.sections)


def _contour_lines(calls: StoredCalls) -> Iterator[Iterable[bytes]]:
    def of_section(section: Section) -> Iterator[bytes]:
        own = calls.with_sections([section])
        for row, selection in enumerate(own.selections()):
            yield from frame_lines(section.file, selection, own.contour(row))

    return map(of_section, calls.sections)


def _write_table(
    path: Path,
    header: bytes,
    calls: StoredCalls,
    digests: Sequence[str],
    format_lines: _Format,
    earlier_path: Path,
    earlier: Mapping[str, Lines],
) -> Layout:
    earlier = earlier if earlier_path.is_file() else {}
    changed = [section for section, key in zip(calls.sections, digests, strict=True) if key not in earlier]
    formatted = format_lines(calls.with_sections(changed))
    layout = {}
    with path.open("wb") as table:
        table.write(header)
        for section, key in zip(calls.sections, digests, strict=True):
            if key not in earlier:
                layout[key] = _append(table, next(formatted))
                continue
            layout[key] = _append(table, _read(earlier_path, earlier[key]))
            if layout[key].checksum != earlier[key].checksum:  # that table is damaged, or from before a kill
                table.truncate(table.seek(layout[key].start))
                layout[key] = _append(table, next(format_lines(calls.with_sections([section]))))
    return layout


def _append(table: BinaryIO, pieces: Iterable[bytes]) -> Lines:
    start, checksum = table.tell(), 0
    for piece in pieces:
        table.write(piece)
        checksum = zlib.crc32(piece, checksum)
    return Lines(start, table.tell(), checksum)


def _read(path: Path, lines: Lines) -> Iterator[bytes]:
    with path.open("rb") as table:
        table.seek(lines.start)
        for start in range(lines.start, lines.stop, _BYTES_AT_ONCE):
            yield table.read(min(_BYTES_AT_ONCE, lines.stop - start))


def recording_table(calls: pd.DataFrame, record: RunRecord) -> pd.DataFrame:
    """recordings.csv: a row per recording, with its call rate and its metadata."""
    recordings = record.recordings
    table = pd.DataFrame(
        {
            "status": ["failed" if recording.problem else "ok" for recording in recordings],
            "reason": [recording.problem or recording.warning for recording in recordings],
            "duration_s": pd.array([recording.duration_s for recording in recordings], dtype=float),
            "start_time": [recording.start_time for recording in recordings],
            "start_time_from": [recording.start_time_from for recording in recordings],
        },
        index=pd.Index([recording.file for recording in recordings], name="file"),
    )
    was_measured = table["status"] == "ok"
    by_file = calls.loc[counts_as_call(calls), ["file", "bout"]].groupby("file")
    table["n_calls"] = by_file.size().reindex(table.index, fill_value=0).where(was_measured)
    table["calls_per_s"] = table["n_calls"] / table["duration_s"]
    table["n_bouts"] = by_file["bout"].max().reindex(table.index).fillna(0).where(was_measured)
    table["n_failed"] = (calls["status"] == "failed").groupby(calls["file"]).sum().reindex(table.index, fill_value=0)

    return with_metadata(table.reset_index(), record)
