"""The lock that keeps two runs out of one folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from biopitch.core.errors import InputError

_held = ExitStack()


@contextmanager
def locked(folder: str | Path) -> Iterator[None]:
    """Keep other runs out of a folder. Unlike Snakemake's own lock, this does not outlive a kill."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    lock = FileLock(Path(folder, ".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing to {folder}") from None
    try:
        yield
    finally:
        lock.release()


def hold_lock(folder: str | Path) -> None:
    """Lock a folder until this process ends."""
    _held.enter_context(locked(folder))
