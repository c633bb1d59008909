"""Read an output folder of ``biopitch track``, also one that an earlier release wrote or that has moved."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.io.audio import Recording
from biopitch.io.files import WORK_FOLDER, StrPath
from biopitch.results import old_formats
from biopitch.results.archive import Archive
from biopitch.results.catalogue import DamagedFolderError, read_documents
from biopitch.results.contour_table import CONTOURS
from biopitch.results.ledger import OutputFolder
from biopitch.results.locating import RecordingLocator
from biopitch.results.run_record import CORRECTIONS, RunRecord, TrackSettings, from_document, read_run_record
from biopitch.results.sections import BOX_COLUMNS, Section, StoredCalls
from biopitch.results.tables import CALLS
from biopitch.results.verdict_files import VerdictFiles

__all__ = ["CALLS", "PendingEditsError", "Results", "corrections_size"]

WRITTEN_ANEW = "Move it out of the folder, and the same command writes it anew."


class PendingEditsError(InputError):
    """The tables are behind what the folder holds, as after an edit or a kill. Writing them anew mends that."""


class CallSource(Protocol):
    @property
    def columns(self) -> list[str]: ...
    def table(self, columns: Sequence[str] | None = None) -> pd.DataFrame: ...
    def contour(self, row: int) -> Contour: ...


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The calls of one output folder, with their contours and their audio. Make one with ``Results.open``.

    A call is known by its ``row``, its position in ``calls``.
    """

    folder: Path
    record: RunRecord
    source: CallSource
    methods: str  # a paragraph for a paper
    locator: RecordingLocator
    columns: Sequence[str] | None = None  # of ``calls``, where not all are wanted
    stamp: str = ""  # of the calls as tracked, when they were opened
    whole: "Results | None" = None  # of which these are a part
    noun: str = "call"  # what a row is

    @classmethod
    def open(cls, folder: StrPath, recordings: StrPath | None = None, *, as_tracked: bool = False) -> "Results":
        """Open an output folder. Nothing is written to it.

        Parameters
        ----------
        recordings
            The folder that the ``file`` column starts from, if the audio cannot be found otherwise.
        as_tracked
            Give the calls as they were before any review.
        """
        folder = Path(os.path.abspath(folder))
        if recordings is not None and not os.path.isdir(recordings):
            raise InputError(f"--recordings: no such folder: {recordings}")
        documents = read_documents(folder, "run", "tracked", "reviewed", "stamp")
        if "run" in documents:
            results = _open_stored(folder, documents, as_tracked=as_tracked)
        else:
            results = _open_tables(folder, as_tracked=as_tracked)
        if recordings is None:
            return results
        locator = RecordingLocator(folder, results.record.recordings, Path(os.path.abspath(recordings)))
        return replace(results, locator=locator)

    @classmethod
    def of_sections(cls, folder: Path, record: RunRecord, sections: Sequence[Section], methods: str = "") -> "Results":
        """Results whose archives lie in the folder, whether or not its catalogue lists them yet."""
        calls = StoredCalls(sections, record, lambda name: Archive(folder / WORK_FOLDER / name))
        return cls(folder, record, calls, methods, RecordingLocator(folder, record.recordings))

    @cached_property
    def calls(self) -> pd.DataFrame:
        """calls.csv. ``TEXT_COLUMNS`` and the user's own columns are text, empty where missing; the rest are floats."""
        return self.source.table(self.columns)

    @property
    def stored(self) -> StoredCalls:
        """The calls by recording. A folder of an earlier release has none until it is upgraded."""
        assert isinstance(self.source, StoredCalls)
        return self.source

    @property
    def user_columns(self) -> list[str]:
        """The columns that came from the user's tables and metadata."""
        return list(self.record.user_columns)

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

    def with_sections(self, sections: Sequence[Section]) -> "Results":
        return replace(self, source=self.stored.with_sections(sections))

    def with_record(self, record: RunRecord) -> "Results":
        return replace(self, record=record, source=StoredCalls(self.stored.sections, record, self.stored.find_archive))

    def only(self, files: Collection[str]) -> "Results":
        """The calls of these recordings, with rows counted from 0."""
        sections = [section for section in self.stored.sections if section.file in files]
        return replace(self.with_sections(sections), whole=self.whole or self)

    def is_current(self) -> bool:
        """Whether the calls as tracked are still those that were opened."""
        return self.stamp == (read_documents(self.folder, "stamp").get("stamp") or _tables_stamp(self.folder))

    @cached_property
    def _selections(self) -> list[str]:
        return self.calls["selection"].tolist()

    @cached_property
    def _limits(self) -> Floats:
        return self.calls[BOX_COLUMNS].to_numpy()

    def rows(self, file: str | None = None, selection: str | int | None = None) -> list[int]:
        """The rows of one recording, or with one selection, or both."""
        calls = self.calls[["file", "selection"]]
        if file is not None:
            calls = calls[calls["file"] == file]
        if selection is not None:
            calls = calls[calls["selection"] == str(selection)]
        return calls.index.tolist()

    def box(self, row: int) -> Box:
        """A row's box. Its times are NaN if it stands for a recording without calls."""
        begin_s, end_s, low_hz, high_hz, channel = self._limits[row].tolist()
        return Box(begin_s, end_s, low_hz, high_hz, int(channel) if channel >= 1 else None, self._selections[row])

    def contour(self, row: int) -> Contour:
        """A row's frames; none for a row that failed or was rejected."""
        return self.source.contour(row)

    def fingerprint(self, file: str) -> str | None:
        """Of the recording when it was tracked. Release 0.1 kept none."""
        return self.locator.entry(file).fingerprint

    def recording(self, file: str) -> Recording:
        """The recording that the ``file`` column names. It is an ``InputError`` if it is gone or has changed."""
        return self.locator.open(file)

    def sound(self, row: int) -> Sound:
        """The whole channel that a row was measured on."""
        channel = self.calls["channel"].iat[row]
        return self.recording(self.calls["file"].iat[row]).sound(int(channel) if channel >= 1 else 1)


def corrections_size(folder: Path) -> int:
    """In bytes, as ``RunRecord.applied_bytes`` counts it."""
    return VerdictFiles(folder).size()


def has_unapplied_edits(folder: Path) -> bool:
    """Whether there are edits that the tables do not hold yet."""
    record = read_run_record(folder)
    return corrections_size(folder) != (record.applied_bytes if record else 0)


def require_verdicts(folder: Path, record: RunRecord) -> None:
    """Refuse a folder whose tables hold verdicts that no corrections file does."""
    if corrections_size(folder) < record.applied_bytes:
        raise InputError(
            f"{folder / CORRECTIONS} is missing or cut short, and there is no second copy. Nothing was changed, and "
            f"{CALLS} still holds the verdicts. Restore the file from a backup. To go on without the lost verdicts, "
            "run biopitch track again with --replace, which keeps today's tables in set-aside/."
        )


def with_replacements(sections: Sequence[Section], replacements: Sequence[Section]) -> list[Section]:
    """Each replacement takes the place of all the sections of its recording."""
    waiting = {section.file: section for section in replacements}
    replaced = set(waiting)
    return [
        waiting.pop(section.file, section)
        for section in sections
        if section.file in waiting or section.file not in replaced
    ]


def _open_stored(folder: Path, documents: dict[str, Any], *, as_tracked: bool) -> Results:
    if missing := {"tracked", "reviewed", "stamp"} - documents.keys():
        raise DamagedFolderError(f"{folder / WORK_FOLDER} has lost its record of the calls ({min(missing)})")
    record = _with_free_names(from_document(folder, documents["run"]))
    require_verdicts(folder, record)
    sections = [Section(**fields) for fields in documents["tracked"]["sections"]]
    methods = documents["tracked"]["methods"]
    if not as_tracked:
        _require_up_to_date(folder, record)
        sections = with_replacements(sections, [Section(**fields) for fields in documents["reviewed"]["sections"]])
        labels = documents["reviewed"]["labels"]
        sections = [replace(section, labels=own) for section, own in zip(sections, labels, strict=True)]
        methods = documents["reviewed"]["methods"]
    return replace(Results.of_sections(folder, record, sections, methods), stamp=documents["stamp"])


def _with_free_names(record: RunRecord) -> RunRecord:
    return record.with_learned_columns(record.learned_columns)


def _require_up_to_date(folder: Path, record: RunRecord) -> None:
    """What is read must be what the user sees in the tables."""
    advice = f"run `biopitch review {folder} --apply`"
    outputs = OutputFolder(folder)
    if behind := outputs.not_latest([CALLS, CONTOURS]):
        outputs.require_free(behind, WRITTEN_ANEW)
        raise PendingEditsError(f"{folder / behind[0]} is missing or out of date; {advice}")
    if corrections_size(folder) != record.applied_bytes or VerdictFiles(folder).is_cut_short():
        raise PendingEditsError(f"{folder} has edits that {CALLS} does not hold yet; {advice}")


def _tables_stamp(folder: Path) -> str:
    has_tracked_tables = (folder / old_formats.TRACKED_TABLES / CALLS).exists()
    return old_formats.tables_stamp(folder / old_formats.TRACKED_TABLES if has_tracked_tables else folder)


def _open_tables(folder: Path, *, as_tracked: bool) -> Results:
    """A folder of an earlier release, or one whose tables were copied without the hidden folder."""
    record = read_run_record(folder)
    tables = folder
    if record:
        require_verdicts(folder, record)
        if as_tracked:
            tables = folder / old_formats.TRACKED_TABLES
        else:
            _require_up_to_date(folder, record)
    elif not (folder / CALLS).is_file():
        raise InputError(f"{folder} holds no {CALLS}; give a folder that biopitch track wrote")
    if not (tables / CALLS).is_file():
        raise DamagedFolderError(f"{folder} has lost the calls as they were tracked")

    source = old_formats.CsvCalls(tables)
    if record and as_tracked:
        source.require_whole()
    if not record:
        record = _record_of_bare_tables(folder, source, as_tracked=as_tracked)
    record = _with_free_names(replace(record, user_columns=tuple(source.user_columns)))
    methods = old_formats.read_methods(tables)
    locator = RecordingLocator(folder, record.recordings)
    return Results(folder, record, source, methods, locator, stamp=_tables_stamp(folder))


def _record_of_bare_tables(folder: Path, source: old_formats.CsvCalls, *, as_tracked: bool) -> RunRecord:
    has_edits = corrections_size(folder) > 0
    if not source.is_first_format and (as_tracked or has_edits):  # its settings would have to be guessed
        raise DamagedFolderError(f"{folder} has lost its record of the run, which {WORK_FOLDER}/ held")
    outputs = OutputFolder(folder)
    if outputs.has_written(CONTOURS) and outputs.edited([CONTOURS]):
        raise DamagedFolderError(f"{folder / CONTOURS} was edited or cut short")
    if has_edits and not as_tracked:
        raise PendingEditsError(
            f"{folder} has edits that {CALLS} does not hold yet; run `biopitch review {folder} --apply`"
        )
    return old_formats.first_format_record(folder, source.table())
