"""Find the recordings of an output folder, also after either has moved."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from biopitch.core.errors import InputError
from biopitch.io.audio import Recording, Samples
from biopitch.io.fingerprint import fingerprint
from biopitch.results.run_record import RecordingRecord

_OPEN_RECORDINGS = 4  # each may hold a decoder and its blocks


def path_from(folder: Path, path: str | Path) -> str:
    """A relative path that any system can read; empty if there is none, as between two of Windows' drives."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return ""


class RecordingLocator:
    """``open(file)`` gives the recording that the ``file`` column names, unless it is gone or has changed."""

    def __init__(
        self,
        folder: Path,
        entries: Iterable[RecordingRecord],
        given_folder: Path | None = None,
        *,
        samples: Samples | None = None,
    ) -> None:
        """``given_folder`` is where the user says the audio is. A notebook's ``samples`` take the place of a file."""
        self._folder = folder
        self._entries = {entry.file: entry for entry in entries}
        self._given_folder = given_folder
        self._samples = samples
        self._paths: dict[str, Path] = {}
        self.open: Callable[[str], Recording] = lru_cache(_OPEN_RECORDINGS)(self._open)

    def entry(self, file: str) -> RecordingRecord:
        if file not in self._entries:
            raise InputError(f"{file} was not tracked into {self._folder}")
        return self._entries[file]

    def _open(self, file: str) -> Recording:
        entry = self.entry(file)
        if entry.problem:
            raise InputError(entry.problem)
        if self._samples:
            return Recording(self._samples, entry.time_expansion)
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
            yield Path(os.path.normpath(self._folder / entry.relative_path))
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
        above = self._folder.parent
        return [above, *sorted(path for path in above.glob("*") if os.path.isdir(path))]

    @cached_property
    def _only_complete_folder(self) -> list[Path]:
        """Without fingerprints, a name proves little: the folder must be the only one that holds all the names."""
        files = [entry.file for entry in self._entries.values() if not entry.problem]
        complete = [folder for folder in self._folders_nearby if all(os.path.isfile(folder / file) for file in files)]
        if len(complete) > 1:
            raise InputError(
                f"both {complete[0]} and {complete[1]} could hold the recordings; choose with --recordings"
            )
        return complete
