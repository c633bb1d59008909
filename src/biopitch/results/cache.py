"""Each recording's archive, saved as soon as it is known, so that a rerun does only what is new.

Every worker writes files of its own, so workers need no lock, on one machine or on a cluster. A recording that could
not be measured leaves a note instead, which lasts only until the next run: the cause may be the machine's.
"""

import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from biopitch.io.files import WORK_FOLDER, write_text
from biopitch.results.archive import Archive, ArchiveWriter, writing_archive
from biopitch.results.catalogue import read_documents, write_documents

TRACKED = "tracked"  # within the working folder


def key_prefix(file: str) -> str:
    """What all of one recording's keys begin with, before a hyphen."""
    return f"{zlib.crc32(os.fsencode(file)):08x}"


@dataclass(frozen=True)
class Cache:
    folder: Path  # the output folder
    command: str  # track or fm

    @property
    def work(self) -> Path:
        """For what lasts only as long as a run."""
        return self.folder / WORK_FOLDER / self.command

    @property
    def _archives(self) -> str:
        return TRACKED if self.command == "track" else f"{self.command}/cache"

    @property
    def _failures(self) -> Path:
        return self.work / "failures"

    def name(self, key: str) -> str:
        """An archive's path within the working folder."""
        return f"{self._archives}/{key}.zip"

    def archive(self, key: str) -> Archive:
        return Archive(self.folder / WORK_FOLDER / self.name(key))

    def begin_run(self) -> None:
        shutil.rmtree(self._failures, ignore_errors=True)
        self._failures.mkdir(parents=True, exist_ok=True)

    def has(self, key: str) -> bool:
        """Whether there is an archive, and it is whole."""
        return bool(self.archive(key).checksum)

    def _files(self) -> list[Path]:
        return [path for path in (self.folder / WORK_FOLDER / self._archives).glob("*") if path.is_file()]

    def keys(self) -> set[str]:
        return {path.stem for path in self._files() if path.suffix == ".zip"}

    def finished(self) -> set[str]:
        """The keys that have an archive, or have failed in this run."""
        return self.keys() | {path.stem for path in self._failures.iterdir()}

    def writing(self, key: str) -> AbstractContextManager[ArchiveWriter]:
        return writing_archive(self.folder / WORK_FOLDER / self.name(key))

    def discard(self, key: str) -> None:
        (self.folder / WORK_FOLDER / self.name(key)).unlink(missing_ok=True)

    def known_copies(self) -> dict[str, str]:
        """For the key of a recording that was found to be a mere copy, the key under which it was measured."""
        return read_documents(self.folder, f"{self.command}_copies").get(f"{self.command}_copies", {})

    def note_copies(self, copies: Mapping[str, str]) -> None:
        write_documents(self.folder, **{f"{self.command}_copies": copies})

    def note_failure(self, key: str, reason: str) -> None:
        write_text(self._failures / f"{key}.txt", reason)

    def failure(self, key: str) -> str:
        """Why there is no archive."""
        note = self._failures / f"{key}.txt"
        return note.read_text(encoding="utf-8") if note.exists() else "its job did not finish; run the command again"

    def keep_only(self, keys: Collection[str], *, of_files: Iterable[str]) -> None:
        """Delete the other archives of these recordings, and whatever a kill left half written.

        Those of other recordings stay, since they are the finished part of a run that was interrupted.
        """
        prefixes = {key_prefix(file) for file in of_files}
        for path in self._files():
            is_archive = path.suffix == ".zip" and not path.name.startswith(".")
            if not is_archive or (path.stem not in keys and path.stem.partition("-")[0] in prefixes):
                path.unlink()
