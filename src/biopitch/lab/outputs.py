"""The output folder, in which only files that we wrote and nobody has changed are ever replaced."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from biopitch.core.errors import InputError
from biopitch.io.files import WORK_FOLDER, read_json, write_json

_REMEMBERED_VERSIONS = 4  # of each file, so that a few kills in a row disown none


def _content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def files_below(folder: Path) -> dict[str, Path]:
    """The files to publish, by their names within the folder. Our working files are not among them."""
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name: path for name, path in files.items() if not name.startswith(f"{WORK_FOLDER}/")}


class OutputFolder:
    """Keeps a ledger of the content of each file that it has published."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / WORK_FOLDER
        self._ledger = self.work / "written.json"

    def _written(self) -> dict[str, list[str]]:
        return read_json(self._ledger) if self._ledger.exists() else {}

    def _is_free(self, name: str, written: dict[str, list[str]]) -> bool:
        path = self.path / name
        return not path.exists() or (path.is_file() and _content(path) in written.get(name, ()))

    def edited(self, names: Iterable[str]) -> list[str]:
        """Those of these files that are there, but not as we wrote them."""
        written = self._written()
        return [name for name in names if not self._is_free(name, written)]

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse before any work, if one of these could not be written."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder")
        if taken := self.edited(names):
            raise InputError(
                f"{self.path} holds {', '.join(taken)}, which biopitch did not write or which changed since. "
                "Move it, or choose another --out."
            )

    def earlier(self, subfolder: str) -> dict[str, str]:
        """The files that we have published in a subfolder and that are still there, with their content at the time."""
        return {
            name: versions[-1]
            for name, versions in self._written().items()
            if name.startswith(f"{subfolder}/") and (self.path / name).exists()
        }

    def outdated(self, subfolder: str, staged: Path) -> list[str]:
        """Those earlier files that would not be written as they were, to judge by the staged ones."""
        return [
            name
            for name, content in self.earlier(subfolder).items()
            if not (staged / name).exists() or _content(staged / name) != content
        ]

    def adopt(self, names: Iterable[str]) -> None:
        """Let these files be replaced, since their content is kept elsewhere."""
        adopted = {name: [_content(self.path / name)] for name in names if (self.path / name).exists()}
        write_json(self._ledger, self._written() | adopted)

    def publish(self, staged: Path, replaces: tuple[str, ...] = ()) -> list[str]:
        """Move the staged files into place, and remove earlier ones of ours whose names begin with ``replaces``.

        Returns the names of files left alone because they are someone else's or were edited.
        """
        written = self._written()
        new = files_below(staged)
        kept = [name for name in new if not self._is_free(name, written)]
        for name in kept:
            del new[name]
        for name in [name for name in written if name.startswith(replaces) and name not in new]:
            if self._is_free(name, written):
                (self.path / name).unlink(missing_ok=True)
                del written[name]

        # Old and new contents are both on record before anything moves, so a kill midway disowns no file.
        for name, path in new.items():
            content = _content(path)
            earlier = [version for version in written.get(name, []) if version != content]
            written[name] = [*earlier, content][-_REMEMBERED_VERSIONS:]
        write_json(self._ledger, written)
        for name, path in new.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(self.path / name)
        return kept
