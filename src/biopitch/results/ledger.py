"""A folder of outputs, in which only files that we wrote and nobody has changed are ever replaced."""

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from biopitch.core.errors import InputError
from biopitch.io.files import WORK_FOLDER, read_json, stamp, sync
from biopitch.io.fingerprint import checksum
from biopitch.io.lock import locked
from biopitch.results.catalogue import DamagedFolderError, read_documents, write_documents

SET_ASIDE = "set-aside"
OLD_LEDGER = f"{WORK_FOLDER}/written.json"  # of releases 0.1 and 0.2
_REMEMBERED_VERSIONS = 4  # of each file, so that a few kills in a row disown none
_LARGE_BYTES = 2**26  # a larger file is not read through while its size and time stay the same


class Version(NamedTuple):
    """A file, as we once wrote it."""

    checksum: str
    stamp: str = ""
    source: str = ""  # a digest of what it was made from, where that spares making it again


class OutputFolder:
    """Keeps a ledger of the content of each file that it has published. Change it only while ``locked``."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / WORK_FOLDER

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out. It is an ``InputError`` if one is at work already."""
        return locked(self.work)

    def _written(self) -> dict[str, list[Version]]:
        """Each file's versions, the latest last."""
        if (written := read_documents(self.path, "written").get("written")) is not None:
            return {name: [Version(*version) for version in versions] for name, versions in written.items()}
        if not (self.path / OLD_LEDGER).exists():
            return {}
        try:
            return {name: list(map(Version, versions)) for name, versions in read_json(self.path / OLD_LEDGER).items()}
        except (ValueError, AttributeError, TypeError):
            raise DamagedFolderError(f"{self.path / OLD_LEDGER} is damaged") from None

    def _version_of(self, name: str, written: Mapping[str, list[Version]]) -> Version | None:
        """The version that is there now; None if none of ours is."""
        path, versions = self.path / name, written.get(name, [])[::-1]
        if not versions or not path.is_file():
            return None
        if path.stat().st_size > _LARGE_BYTES:
            for version in versions:
                if version.stamp == stamp(path):
                    return version
        content = checksum(path)
        return next((version for version in versions if version.checksum == content), None)

    def _is_free(self, name: str, written: Mapping[str, list[Version]]) -> bool:
        """Whether nothing is lost by replacing a file. A power cut can leave one of ours empty."""
        path = self.path / name
        is_emptied = name in written and path.is_file() and not path.stat().st_size
        return not path.exists() or is_emptied or self._version_of(name, written) is not None

    def has_written(self, name: str) -> bool:
        return name in self._written()

    def edited(self, names: Iterable[str]) -> list[str]:
        """Those of these files that are there, but not as we wrote them."""
        present = [name for name in names if (self.path / name).exists()]
        written = self._written() if present else {}
        return [name for name in present if not self._is_free(name, written)]

    def not_latest(self, names: Iterable[str]) -> list[str]:
        """Those of these files that are missing, or anything but what we last wrote."""
        written = self._written()
        return [name for name in names if [self._version_of(name, written)] != written.get(name, [])[-1:]]

    def require_free(self, names: Iterable[str], advice: str = "Move it, or choose another --out.") -> None:
        """Refuse before any work, if one of these could not be written."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder")
        if taken := self.edited(names):
            raise InputError(
                f"{self.path} holds {', '.join(taken)}, which biopitch did not write, or which was edited or cut short "
                f"since. {advice}"
            )

    def set_aside(self, names: Iterable[str]) -> list[str]:
        """Move those of these files that are there to a new subfolder. Returns notices to print."""
        subfolders = (f"{SET_ASIDE}/{number}" for number in count(1))
        subfolder = next(name for name in subfolders if not (self.path / name).exists())
        present = [name for name in names if (self.path / name).exists()]
        for name in present:
            (self.path / subfolder).mkdir(parents=True, exist_ok=True)
            (self.path / name).rename(self.path / subfolder / name)
        return [f"{name} is kept as it was in {subfolder}/{name}." for name in present]

    def earlier(self, subfolder: str) -> dict[str, Version]:
        """The latest version of each file that we have published in a subfolder, whether or not it is still there."""
        return {name: versions[-1] for name, versions in self._written().items() if name.startswith(f"{subfolder}/")}

    def adopt(self, names: Iterable[str]) -> None:
        """Let these files be replaced, since their content is kept elsewhere."""
        adopted = {name: [Version(checksum(self.path / name))] for name in names if (self.path / name).exists()}
        write_documents(self.path, written=self._written() | adopted)

    def publish(
        self,
        staged: Path,
        replaces: Iterable[str] = (),
        *,
        main: str = "",
        sources: Mapping[str, str] | None = None,
        documents: Mapping[str, Any] | None = None,
    ) -> list[str]:
        """Move the staged files into place.

        Parameters
        ----------
        replaces
            Earlier files of ours to remove, if they are not among the staged.
        main
            A file that is taken away first and put in place last, so that it never lies beside those of another run.
        sources
            For some of the files, what they were made from.
        documents
            These enter the catalogue in one transaction with the ledger, before any file moves.

        Returns
        -------
        The names of the files that are left alone, because they are someone else's or were edited.
        """
        written = self._written()
        new = {path.relative_to(staged).as_posix(): path for path in sorted(staged.rglob("*")) if path.is_file()}
        kept = []
        for name, path in list(new.items()):
            version = Version(checksum(path), stamp(path), (sources or {}).get(name, ""))
            sync(path)
            if self._is_free(name, written) or _has_content(self.path / name, version.checksum):
                # Old and new are both on record before anything moves, so a kill midway disowns no file.
                earlier = [each for each in written.get(name, []) if each.checksum != version.checksum]
                in_place = self._version_of(name, written)
                earlier.sort(key=lambda each: each == in_place)
                written[name] = [*earlier, version][-_REMEMBERED_VERSIONS:]
            else:
                kept.append(name)
                del new[name]
        removed = [name for name in replaces if name in written and name not in new and self._is_free(name, written)]
        write_documents(self.path, written=written, **(documents or {}))

        for name in [main, *removed] if main in new else removed:
            (self.path / name).unlink(missing_ok=True)
        for name in sorted(new, key=lambda name: name == main):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(new[name], self.path / name)
        if removed:
            write_documents(self.path, written={name: written[name] for name in written.keys() - set(removed)})
        (self.path / OLD_LEDGER).unlink(missing_ok=True)
        return kept


def _has_content(path: Path, content: str) -> bool:
    return path.is_file() and checksum(path) == content
