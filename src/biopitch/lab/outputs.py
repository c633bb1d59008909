"""The output folder, in which only files that we wrote and nobody has changed are ever replaced."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from biopitch.core.errors import InputError
from biopitch.io.files import WORK_FOLDER, read_json, write_json


def _content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.work = path, path / WORK_FOLDER
        self._ledger = self.work / "written.json"
        self._written: dict[str, list[str]] = read_json(self._ledger) if self._ledger.exists() else {}

    def _is_free(self, name: str) -> bool:
        path = self.path / name
        return not path.exists() or (path.is_file() and name in self._written and _content(path) in self._written[name])

    def require_free(self, names: Iterable[str]) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder")
        if taken := [name for name in names if not self._is_free(name)]:
            raise InputError(
                f"{self.path} holds {', '.join(taken)}, which biopitch did not write or which changed since. "
                "Move it, or choose another --out."
            )

    def publish(self, staged: Path, replaces: tuple[str, ...]) -> list[str]:
        """Move the staged files into place, and remove outdated ones under the folders ``replaces``.

        Returns the names of files left alone because they are someone else's or were edited.
        """
        new = {path.relative_to(staged).as_posix(): path for path in sorted(staged.rglob("*")) if path.is_file()}
        kept = [name for name in new if not self._is_free(name)]
        moving = {name: path for name, path in new.items() if name not in kept}
        for name in [name for name in self._written if name.startswith(replaces) and name not in new]:
            if self._is_free(name):
                (self.path / name).unlink(missing_ok=True)
                del self._written[name]
        # Old and new contents are both on record before anything moves, so a kill midway disowns no file.
        for name, path in moving.items():
            self._written[name] = [*self._written.get(name, [])[-3:], _content(path)]
        write_json(self._ledger, self._written)
        for name, path in moving.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(self.path / name)
        return kept
