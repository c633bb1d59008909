"""A batch for ``biopitch.measure``: measured by the command's own code, and kept in memory."""

import io
import os
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from biopitch.core.box import Box
from biopitch.core.contour import Contour, concatenated
from biopitch.core.errors import InputError, describe
from biopitch.core.sound import Sound
from biopitch.dsp.regrid import unvoiced_contour
from biopitch.io.files import StrPath
from biopitch.io.output import frame_table
from biopitch.lab.batch import TrackRequest, plan_track
from biopitch.lab.bout_gap import with_bout_gap
from biopitch.lab.collect import collect, recording_warnings, with_methods
from biopitch.lab.corrections.call_types import CallTypes
from biopitch.lab.corrections.praat import import_pitchtiers
from biopitch.lab.dispatch import MeasuredItem
from biopitch.lab.in_memory import MemoryReader
from biopitch.lab.inputs import Item
from biopitch.lab.learning.columns import renaming_notices, with_predictions
from biopitch.lab.learning.typing_calls import sort_calls, with_types
from biopitch.lab.parts import join_parts, parts_of
from biopitch.lab.publish import with_verdicts
from biopitch.lab.review_page import PAGE_NEEDS
from biopitch.lab.tasks import TrackJob, measurable_calls
from biopitch.lab.worker import track_recording
from biopitch.results.archive import NO_FRAMES, Archive, ArchiveWriter, Findings
from biopitch.results.bout_tables import BOUTS, REPERTOIRE, TRANSITIONS, bout_tables
from biopitch.results.folder import Results
from biopitch.results.locating import RecordingLocator
from biopitch.results.sections import StoredCalls
from biopitch.results.tables import recording_table

Tables: TypeAlias = StrPath | Sequence[StrPath] | pd.DataFrame | None

_LISTED_FILES = 5


def table_paths(reader: MemoryReader, name: str, given: Tables) -> list[Path]:
    """The paths of tables, or one that stands for a DataFrame."""
    if given is None:
        return []
    if isinstance(given, pd.DataFrame):
        return [reader.add_table(name, given)]
    paths = as_paths(given)
    if not paths:  # as from a pattern that matched no file
        raise InputError(f"{name} is an empty list; give at least one table, or None")
    return paths


def as_paths(given: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(path).expanduser() for path in ([given] if isinstance(given, str | os.PathLike) else given)]


class Measured:
    """What ``biopitch.measure`` returns.

    Attributes
    ----------
    calls, bouts, contours, recordings : pandas.DataFrame
        The tables that ``biopitch track`` writes as calls.csv, bouts.csv, contours.csv and recordings.csv.
    repertoire, transitions : pandas.DataFrame or None
        Likewise, where calls have types.
    methods : str
        A paragraph for a paper's methods.
    notes : list of str
        What the command would print, such as how each table was understood.
    """

    def __init__(self, request: TrackRequest, reader: MemoryReader) -> None:
        results, notes = _measure_batch(request, reader)
        self.results, about_bouts = with_bout_gap(results)
        self.notes = notes + about_bouts
        self.methods = self.results.methods
        self.calls = as_pandas_reads(self.results.calls)
        self.recordings = as_pandas_reads(recording_table(self.results.calls, self.results.record))
        tables = {
            name: as_pandas_reads(table) for name, table in bout_tables(self.results.calls, self.results.record).items()
        }
        self.bouts, self.repertoire, self.transitions = tables[BOUTS], tables.get(REPERTOIRE), tables.get(TRANSITIONS)
        failed = self.calls[self.calls["status"] == "failed"]
        if len(failed):
            warnings.warn(f"{len(failed)} row(s) failed, the first because: {failed['reason'].iloc[0]}", stacklevel=4)

    @cached_property
    def contours(self) -> pd.DataFrame:
        contours = [self.results.contour(row) for row in self.calls.index]
        rows = np.repeat(self.calls.index, [len(contour.time_s) for contour in contours])
        names = self.calls.loc[rows, ["file", "selection"]].reset_index(drop=True)
        return names.join(frame_table(concatenated([NO_FRAMES, *contours])))

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.calls["status"].value_counts().items())
        return f"<biopitch results for {len(self.recordings)} recording(s): {counts}; see .calls and .contours>"


def _measure_batch(request: TrackRequest, reader: MemoryReader) -> tuple[Results, list[str]]:
    """The results, and notices about them."""
    plan = plan_track(request, reader)
    archives: dict[str, bytes] = {}
    measured = [_measure_item(item, plan.job, reader, archives) for item in plan.inputs.items]
    folder = Path.cwd()
    record, sections = collect(measured, plan.job.settings, plan.metadata, plan.starts, folder)
    locator = RecordingLocator(folder, record.recordings, samples=reader.samples)
    calls = StoredCalls(sections, record, lambda name: Archive(archives.get(name, b"")))
    plain = with_methods(Results(folder, record, calls, "", locator), plan.job, measured, plan.about_learning)
    results = with_predictions(plain, plan.model, archives.__setitem__)
    notices = [*plan.inputs.notices, *recording_warnings(record), *renaming_notices(plain, results)]
    if not request.contours:
        return results, notices

    with tempfile.TemporaryDirectory(prefix="biopitch-") as scratch:  # PitchTiers go through a corrections file
        notices += import_pitchtiers(results, Path(scratch), request.contours)
        reviewed = with_verdicts(replace(results, folder=Path(scratch)), archives.__setitem__)
    return reviewed.results, notices + reviewed.notices


def _measure_item(item: Item, job: TrackJob, reader: MemoryReader, archives: dict[str, bytes]) -> MeasuredItem:
    """Add a recording's archive to ``archives``. As in the command, one that fails does not stop the rest."""
    if item.problem:
        return MeasuredItem(item, item.problem)

    def archived(fill: Callable[[ArchiveWriter], Findings]) -> bytes:
        content = io.BytesIO()
        with ArchiveWriter(content) as writer:
            writer.finish(replace(fill(writer), fingerprint=fingerprint))
        return content.getvalue()

    try:
        fingerprint, boxes = reader.fingerprint(item.path), measurable_calls(item)
        recording = reader.open(item.path, item.time_expansion)
        parts = parts_of(recording.duration_s, job.settings, boxes)
        done = [Archive(archived(partial(track_recording, recording, boxes, job, part))) for part in parts]
        archives[item.file] = archived(partial(join_parts, done, job.settings))
    except Exception as error:
        return MeasuredItem(item, describe(error))
    archive = Archive(archives[item.file])
    return MeasuredItem(item, archive=item.file, checksum=archive.checksum, findings=archive.findings)


def typed_in_memory(results: Results, fewest: int | None) -> pd.DataFrame:
    """The calls with their types. ``results`` stay as they are."""
    archives: dict[str, bytes] = {}
    calls = results.stored

    def find_archive(name: str) -> Archive:
        return Archive(archives[name]) if name in archives else calls.find_archive(name)

    own = replace(results, source=StoredCalls(calls.sections, results.record, find_archive))
    return as_pandas_reads(with_types(own, CallTypes(sort_calls(own, fewest)), archives.__setitem__).calls)


def as_pandas_reads(table: pd.DataFrame) -> pd.DataFrame:
    """With the types that ``pandas.read_csv`` gives, except that names such as ``NA`` and ``007`` stay text."""

    def typed(column: "pd.Series[Any]") -> "pd.Series[Any]":
        if not pd.api.types.is_numeric_dtype(column):
            column = column.where(column != "")
            numbers = pd.to_numeric(column, errors="coerce")
            is_code = column.fillna("").str.fullmatch(r"0\d+").any()
            if column.name == "file" or is_code or numbers.count() < column.count():
                return column
            column = numbers
        return column.astype(int) if (column % 1 == 0).all() else column.astype(float)

    return pd.DataFrame({name: typed(column) for name, column in table.items()})


def what_to_draw(results: Results, file: str | None, selection: str | int | None) -> tuple[Sound, Box, Contour]:
    """One call; or, without a selection, a whole recording with the contours of all its calls."""
    results = replace(results, columns=PAGE_NEEDS)
    rows = results.rows(file, selection)
    files = list(results.calls["file"].iloc[rows].unique())
    if not rows:
        asked = {"file": file, "selection": selection}
        wanted = " and ".join(f"{name}={value!r}" for name, value in asked.items() if value is not None)
        raise InputError(f"no row has {wanted or 'a call'}")
    if len(files) > 1:
        raise InputError(
            f"choose one of {len(files)} recordings with file=, such as {', '.join(files[:_LISTED_FILES])}"
        )
    measured = [row for row in rows if results.calls["status"].iat[row] != "failed"]
    if not measured:
        raise InputError(f"{files[0]}: nothing to draw: {results.calls['reason'].iat[rows[0]]}")

    sound, box = results.sound(measured[0]), results.box(measured[0])
    if selection is not None:
        return sound, box, results.contour(measured[0])
    parts = []
    for contour in map(results.contour, measured):
        parts += [contour, unvoiced_contour(contour.time_s[-1:])]  # so that no line joins two calls
    return sound, Box(0.0, sound.duration_s), concatenated(parts)
