"""Whose fault a failure is: the input's, which gives a failed row, or the machine's, which gives no result at all."""

import re
from concurrent.futures import BrokenExecutor


class InputError(ValueError):
    """A file or setting cannot be used; the message names it and says why."""


class MachineError(RuntimeError):
    """This computer cannot do the work just now, though the input may be sound."""


# PyTorch, onnxruntime, Praat and libsndfile raise one class for every failure, so only their words tell.
_MACHINE_WORDS = re.compile(
    r"\bCUDA\b|\bcuDNN\b|\bCUDNN_|\bCUBLAS_|\bCUFFT_|\bNVIDIA\b|System error"
    r"|(?i:out of memory|not enough memory|allocate memory|bad[_ ]alloc)"
)


def is_machine_failure(error: BaseException) -> bool:
    """Whether an error is the fault of a drive, memory, a GPU or the install.

    The same work may succeed later, so such a failure must never be cached or scored. Readers therefore raise
    ``InputError`` for damaged content alone, and let an ``OSError`` pass.
    """
    if isinstance(error, InputError):
        return False
    if isinstance(error, MachineError | OSError | MemoryError | ImportError | BrokenExecutor):
        return True
    if _MACHINE_WORDS.search(str(error)):
        return True
    return error.__cause__ is not None and is_machine_failure(error.__cause__)


def describe(error: Exception) -> str:
    """One line for a ``reason`` column."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError | MachineError) else f"{type(error).__name__}: {text}"
