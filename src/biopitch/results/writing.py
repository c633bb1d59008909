"""Take an output folder from its old results to new ones, so that a kill at any point leaves one or the other.

1. New archives and outputs are written under names that nothing refers to yet.
2. One transaction of the catalogue makes them the results.
3. The outputs are moved into place, calls.csv last. After a kill here, the next command writes them again.
4. Only then is anything deleted.
"""

import io
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biopitch.core.contour import Contour
from biopitch.io.files import WORK_FOLDER, atomic_write, digest, write_json, write_text
from biopitch.io.output import write_csv
from biopitch.results import old_formats, tables
from biopitch.results.archive import Archive, ArchiveWriter
from biopitch.results.bout_tables import REPERTOIRE, TRANSITIONS, bout_tables
from biopitch.results.cache import key_prefix
from biopitch.results.catalogue import read_documents, write_documents
from biopitch.results.contour_table import CONTOURS
from biopitch.results.exports import ExportUpdate, stage_exports
from biopitch.results.folder import Results, with_replacements
from biopitch.results.ledger import OutputFolder
from biopitch.results.run_record import RUN_FILE, Export, as_document
from biopitch.results.sections import Section, write_rows
from biopitch.results.tables import CALLS, METHODS, RECORDINGS, Layout, Lines

REVIEWED = "reviewed"  # within the working folder: the archives of recordings as their verdicts leave them
LABELS = "labels"  # likewise: those of learned columns

SaveArchive = Callable[[str, bytes], None]  # takes its path within the working folder


def archive_rows(
    subfolder: str,
    calls: pd.DataFrame,
    user_columns: Sequence[str],
    contour: Callable[[int], Contour],
    save: SaveArchive,
) -> list[Section]:
    """Make an archive of each recording's rows. ``contour`` takes a row's label in the index of ``calls``."""
    sections = []
    for file, rows in calls.groupby("file", sort=False):
        content = io.BytesIO()
        with ArchiveWriter(content) as archive:
            write_rows(archive, rows, user_columns, map(contour, rows.index))
        checksum = Archive(content.getvalue()).checksum
        name = f"{subfolder}/{key_prefix(str(file))}-{digest([file, checksum])}.zip"  # never that of other content
        save(name, content.getvalue())
        sections.append(Section(str(file), len(rows), name, checksum))
    return sections


def with_reviewed_rows(
    tracked: Results, calls: pd.DataFrame, contour: Callable[[int], Contour], save: SaveArchive
) -> Results:
    """The results, with ``calls`` in place of all the rows of the recordings that they name."""
    replacements = archive_rows(REVIEWED, calls, tracked.user_columns, contour, save)
    sections = with_replacements(tracked.stored.sections, replacements)
    return tracked.with_sections(sections)


def saving_in(folder: Path) -> SaveArchive:
    def save(name: str, content: bytes) -> None:
        path = folder / WORK_FOLDER / name
        if not Archive(path).checksum:
            with atomic_write(path) as partial:
                partial.write_bytes(content)

    return save


class Rewrite:
    """Stage the outputs, and then ``commit``. The caller holds the folder's lock.

    ``tracked`` are the calls as tracked, and ``reviewed`` the same with their verdicts.
    """

    def __init__(self, tracked: Results, reviewed: Results) -> None:
        self._tracked = tracked
        self._reviewed = reviewed
        self._folder = OutputFolder(tracked.folder)
        self._staged = self._folder.work / "staged"
        self._layouts: dict[str, Layout] = {}
        self._exports = ExportUpdate()
        shutil.rmtree(self._staged, ignore_errors=True)
        self._staged.mkdir(parents=True)

    def stage_tables(self, overview: pd.DataFrame) -> None:
        """``overview`` holds at least the columns of the reviewed calls that the smaller tables need."""
        folder, calls, record = self._folder.path, self._reviewed.stored, self._reviewed.record
        saved = read_documents(folder, "layouts").get("layouts", {})
        earlier = {
            name: {key: Lines(*lines) for key, lines in saved.get(name, {}).items()} for name in (CALLS, CONTOURS)
        }
        self._layouts[CALLS] = tables.write_calls(self._staged, folder, calls, record, earlier[CALLS])
        self._layouts[CONTOURS] = tables.write_contours(self._staged, folder, calls, earlier[CONTOURS])
        write_csv(self._staged / RECORDINGS, tables.recording_table(overview, record))
        for name, table in bout_tables(overview, record).items():
            write_csv(self._staged / name, table)
        self.stage_text(METHODS, self._reviewed.methods + "\n")

    def stage_text(self, name: str, text: str) -> None:
        write_text(self._staged / name, text)

    def stage_exports(self, wanted: Sequence[Export], *, is_review: bool) -> list[str]:
        """Returns notices to print."""
        self._exports = stage_exports(self._staged, self._folder, self._reviewed, wanted, is_review=is_review)
        return self._exports.notices

    def commit(self, applied_bytes: int) -> list[str]:
        """Make the staged outputs the folder's. Returns the names of those left alone, because they are not ours."""
        tracked, folder = self._tracked, self._folder
        record = replace(self._reviewed.record, exports=tuple(self._exports.current))
        as_tracked = {"sections": [vars(section) for section in tracked.stored.sections], "methods": tracked.methods}
        reviewed = [section for section in self._reviewed.stored.sections if section.archive.startswith(REVIEWED)]
        documents = {
            "run": as_document(replace(record, applied_bytes=-1)),
            "tracked": as_tracked,
            "stamp": digest(
                [as_tracked, as_document(replace(record, exports=(), applied_bytes=0, break_in_gaps_s=None))]
            ),
            "reviewed": {
                "sections": [vars(section) for section in reviewed],
                "labels": [section.labels for section in self._reviewed.stored.sections],
                "methods": self._reviewed.methods,
            },
            "layouts": self._layouts,
        }
        exports = self._exports
        outdated = {*exports.removed, REPERTOIRE, TRANSITIONS}  # unless they are staged anew
        kept = folder.publish(self._staged, outdated, main=CALLS, sources=exports.sources, documents=documents)
        write_json(folder.path / RUN_FILE, {"format": record.format})  # so that an earlier release keeps out
        self._delete_leftovers([*tracked.stored.sections, *self._reviewed.stored.sections])
        write_documents(folder.path, run=as_document(replace(record, applied_bytes=applied_bytes)))
        return kept

    def _delete_leftovers(self, sections: Sequence[Section]) -> None:
        folder = self._folder
        shutil.rmtree(self._staged)
        in_use = {name for section in sections for name in (section.archive, *section.labels)}
        for path in [path for subfolder in (REVIEWED, LABELS) for path in (folder.work / subfolder).glob("*")]:
            if f"{path.parent.name}/{path.name}" not in in_use:
                path.unlink()
        old_formats.delete_working_files(folder.path)
