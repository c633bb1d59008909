"""Recognise a recording by its content, wherever it lies and whatever it is called."""

import hashlib
import os

from biopitch.io.files import StrPath

# Users' corrections store fingerprints, so neither these numbers nor the method may change.
_N_BLOCKS = 256
_BLOCK_BYTES = 2**16


def fingerprint(path: StrPath) -> str:
    """The first 32 hexadecimal digits of a SHA-256 of the file's size and bytes.

    Every byte counts in a file of up to 16 MiB. Of a longer one, 256 evenly spaced blocks of 64 KiB
    count, the first and the last among them, so that an hour of audio takes milliseconds.
    """
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        content = hashlib.sha256(f"{size}:".encode())
        if size <= _N_BLOCKS * _BLOCK_BYTES:
            content.update(file.read())
        else:
            for block in range(_N_BLOCKS):
                file.seek(block * (size - _BLOCK_BYTES) // (_N_BLOCKS - 1))
                content.update(file.read(_BLOCK_BYTES))
    return content.hexdigest()[:32]


def checksum(path: StrPath) -> str:
    """A SHA-1 of every byte, which shows whether a file has changed at all. Output folders store these too."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()
