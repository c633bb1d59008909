"""Whose fault a failure is: the input's, which gives a failed row, or the machine's, which gives no result at all."""

import errno
import re
from concurrent.futures import BrokenExecutor


class InputError(ValueError):
    """A file or setting cannot be used; the message names it and says why."""


class MachineError(RuntimeError):
    """This computer cannot do the work just now, though the input may be sound."""


# Decoders report damaged audio with other codes, such as EINVAL and EPERM, so not every OSError counts.
_DRIVE_CODES = {errno.EIO, errno.ENOENT, errno.EACCES, errno.ENODEV, errno.ENXIO, errno.EBUSY, errno.EROFS}
_NETWORK_DRIVE_CODES = {errno.ESTALE, errno.ENOTCONN, errno.ETIMEDOUT, errno.EHOSTDOWN, errno.EHOSTUNREACH}
_EXHAUSTION_CODES = {errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EAGAIN}
_MACHINE_CODES = _DRIVE_CODES | _NETWORK_DRIVE_CODES | _EXHAUSTION_CODES

# PyTorch, onnxruntime, Praat and libsndfile raise one class for every failure, so only their words tell.
_MACHINE_WORDS = re.compile(
    r"\bCUDA\b|\bcuDNN\b|\bCUDNN_|\bCUBLAS_|\bCUFFT_|\bNVIDIA\b|System error"
    r"|(?i:out of memory|not enough memory|allocate memory|bad[_ ]alloc)"
)


def is_machine_failure(error: BaseException) -> bool:
    """Whether an error, or one that it was raised ``from``, is the fault of a drive, memory, a GPU or the install.

    The same work may succeed later, so such a failure must never be cached or scored.
    """
    if isinstance(error, MachineError | MemoryError | ImportError | BrokenExecutor):
        return True
    # Python turns most of Windows' codes for a lost network drive into EINVAL, but keeps the original.
    if isinstance(error, OSError) and (error.errno in _MACHINE_CODES or getattr(error, "winerror", None)):
        return True
    if not isinstance(error, InputError) and _MACHINE_WORDS.search(str(error)):
        return True
    return error.__cause__ is not None and is_machine_failure(error.__cause__)


def describe(error: Exception) -> str:
    """One line for a ``reason`` column."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError | MachineError) else f"{type(error).__name__}: {text}"
