"""corrections.jsonl and its second copy, so that verdicts survive the loss of either.

Both only ever grow, and by the same bytes. So if one is the beginning of the other, it is the one that lost something.
"""

import codecs
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from biopitch.core.errors import InputError
from biopitch.io.files import WORK_FOLDER, atomic_write
from biopitch.results.run_record import CORRECTIONS

SECOND_COPY = f"{WORK_FOLDER}/corrections-copy.jsonl"
_LOCK_WAIT_S = 10  # another process holds the lock only while it saves one edit or copies the file

log = logging.getLogger(__name__)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _content(path: Path) -> bytes:
    """Without what saving it in Notepad would change."""
    content = path.read_bytes() if path.exists() else b""
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").rstrip()


def _copy(source: Path, target: Path) -> None:
    with atomic_write(target) as partial:
        shutil.copyfile(source, partial)


class VerdictFiles:
    """Change them only while ``locked``."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / CORRECTIONS
        self.second_copy = folder / SECOND_COPY
        self._work = folder / WORK_FOLDER
        self._lock = FileLock(self._work / "corrections.lock", timeout=_LOCK_WAIT_S)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes from writing. It may be nested."""
        self._work.mkdir(exist_ok=True)
        with self._lock:
            yield

    def size(self) -> int:
        """Of the fuller one, in bytes."""
        return max(_size(self.path), _size(self.second_copy))

    def is_cut_short(self) -> bool:
        return _size(self.path) < _size(self.second_copy)

    def differ_in_size(self) -> bool:
        return _size(self.path) != _size(self.second_copy)

    def are_alike(self) -> bool:
        return not self.differ_in_size() and _content(self.path) == _content(self.second_copy)

    def restore(self) -> None:
        """Give corrections.jsonl back what it has lost. Refuse if the two contradict each other."""
        own, second = _content(self.path), _content(self.second_copy)
        if not (own.startswith(second) or second.startswith(own)):
            raise InputError(
                f"{self.path} differs from its second copy, {self.second_copy}, so one is damaged or was replaced. "
                "Nothing was changed. Move the wrong one out of the folder, and biopitch restores it from the other."
            )
        if len(own) < len(second):
            _copy(self.second_copy, self.path)
            log.warning("%s was missing or cut short, and is restored from its second copy.", self.path)
        elif own == second and self.is_cut_short():  # it lost only a line break
            _copy(self.second_copy, self.path)

    def update_second_copy(self) -> None:
        """Call this after ``restore``, and only once corrections.jsonl has been read without fault."""
        if self.differ_in_size():
            _copy(self.path, self.second_copy)

    def append(self, lines: bytes) -> None:
        """Return only once the lines are on disk, in both."""
        for path in (self.path, self.second_copy):
            with path.open("ab") as file:
                file.write(lines)
                file.flush()
                os.fsync(file.fileno())
