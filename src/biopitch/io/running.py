"""Resources for rules, and the lock that keeps two runs out of one folder."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from biopitch.core.errors import InputError

_held = ExitStack()


def growing(amount: int) -> Callable[[Any, int], int]:
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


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
