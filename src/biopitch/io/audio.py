"""Read any part of a recording, at its true sample rate, one channel at a time."""

import io
import os
import re
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import soundfile as sf

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.io.files import StrPath

_BLOCK = 2**19
_MP3_PREROLL = 16 * 1152  # a frame draws on the bits of earlier frames
_D500X_HEADER_BYTES = 980
_WAMD_TIME_EXPANSION = 0x0F


class _Stream(sf.SoundFile):
    """Reads on without the seek that soundfile makes after each read, which disturbs MP3 decoding."""

    def seekable(self) -> bool:
        return False


class _Overstated(io.FileIO):
    """An MP3 that claims to be ten times its size.

    Without a LAME header, libsndfile guesses the length from the first frame's bit rate and stops
    there, which can cut off most of a variable-rate file. Too long a guess does no harm.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._size = path.stat().st_size

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return super().seek(offset + (10 * self._size if whence == os.SEEK_END else 0), whence)

    def readinto(self, buffer: Any, /) -> int | None:
        if self.tell() > self._size:  # the decoder looks for a tag at the supposed end
            buffer[:] = bytes(len(buffer))
            return len(buffer)
        return super().readinto(buffer)


def _wav_metadata(path: Path) -> tuple[float, int]:
    """Time expansion from GUANO or Wildlife Acoustics' metadata; bytes of Pettersson's inside the audio."""
    with path.open("rb") as file:
        head = file.read(0xF5)
        not_audio = _D500X_HEADER_BYTES if head[0xF0:] == b"D500X" else 0
        expansion = 1.0
        file.seek(12)
        while head[:4] == b"RIFF" and len(header := file.read(8)) == 8 and header[:4] != bytes(4):
            name, size = struct.unpack("<4sI", header)
            if name == b"guan":
                found = re.search(rb"^[ \t]*TE[ \t]*:[ \t]*(\d+\.?\d*)", file.read(size), re.MULTILINE)
                return (float(found[1]) or 1.0) if found else expansion, not_audio
            end = file.tell() + size + size % 2
            while name == b"wamd" and file.tell() + 8 <= end and len(field := file.read(8)) == 8:
                code, length, value = struct.unpack("<HIH", field)
                expansion = (value or 1) if code == _WAMD_TIME_EXPANSION else expansion
                file.seek(length - 2, os.SEEK_CUR)
            file.seek(end)
    return expansion, not_audio


class Recording:
    """An audio file, recognised by its content. ``time_expansion`` overrides the file's own."""

    def __init__(self, path: StrPath, time_expansion: float | None = None, *, overrule: bool = False) -> None:
        self.path = Path(path)
        self.warning = ""
        with self._open() as file:
            stated, not_audio = _wav_metadata(self.path)
            self.time_expansion = time_expansion or stated
            self.rate: float = file.samplerate * self.time_expansion
            self.channels: int = file.channels
            self._skip = not_audio // (2 * file.channels)
            self.is_mp3 = file.format == "MP3"
            self._stated_length: int = sys.maxsize if self.is_mp3 else file.frames - self._skip

    @contextmanager
    def _open(self, *, as_mp3: bool = False) -> Iterator[sf.SoundFile]:
        try:
            if self.path.stat().st_size == 0:
                raise InputError(f"{self.path.name}: the file is empty")
            opened = _Overstated(self.path) if as_mp3 else nullcontext(os.fsencode(self.path))
            with opened as source, _Stream(source) as file:
                yield file
        except sf.LibsndfileError as error:
            raise InputError(
                f"{self.path.name}: corrupt, or not WAV, FLAC, MP3, Ogg or AIFF ({error.error_string})"
            ) from None
        except OSError as error:
            raise InputError(f"{self.path.name}: {error.strerror}") from None

    def _blocks(self, start: int, stop: int) -> Iterator[Floats]:
        lead = min(start, _MP3_PREROLL) if self.is_mp3 else 0
        stop = min(stop, self._stated_length)
        with self._open(as_mp3=self.is_mp3) as file:
            if start < stop and start + self._skip > 0:
                file.seek(start + self._skip - lead)
                file.read(lead)
            while start < stop and len(block := file.read(min(_BLOCK, stop - start), "float32", always_2d=True)):
                if not np.isfinite(block).all():
                    raise InputError(f"{self.path.name}: some samples are not numbers")
                start += len(block)
                yield block

    @cached_property
    def n_samples(self) -> int:
        """The length. An MP3's header is only an estimate, so its samples are counted."""
        return sum(map(len, self._blocks(0, self._stated_length))) if self.is_mp3 else self._stated_length

    @property
    def duration_s(self) -> float:
        return self.n_samples / self.rate

    def sound(self, channel: int) -> Sound:
        return Sound(lambda a, b: self.read(a, b, channel, even_if_silent=True)[0], self.n_samples, self.rate)

    def channel_for(self, box: Box | None) -> int:
        if box is None or self.channels == 1:
            return self.loudest_channel()
        start, stop = self.sound(1).span(box)
        return self.read(start, min(stop, start + 2**21), box.channel)[1]

    def loudest_channel(self) -> int:
        """The channel, from 1, with most energy over the whole file."""
        if self.channels == 1:
            return 1
        blocks = self._blocks(0, self._stated_length)
        return int(np.argmax(sum(_powers(block) * len(block) for block in blocks))) + 1

    def read(
        self, start: int = 0, stop: int | None = None, channel: int | None = None, *, even_if_silent: bool = False
    ) -> tuple[Floats, int]:
        """Samples of one channel, and its number from 1.

        Channels are never mixed, since those out of phase would cancel. The loudest
        is taken unless ``channel`` names one that holds sound.
        """
        if channel is not None and not 1 <= channel <= self.channels:
            raise InputError(f"{self.path.name}: no channel {channel}; it has {self.channels}")
        blocks = list(self._blocks(start, self._stated_length if stop is None else stop))
        if not blocks:
            raise InputError(f"{self.path.name}: no samples" + (f" after {start / self.rate:g} s" if start else ""))
        index = 0
        if self.channels > 1:
            power = np.sum([_powers(block) * len(block) for block in blocks], axis=0)
            stands = channel and (even_if_silent or power[channel - 1] > 1e-5 * power.max())
            index = channel - 1 if channel and stands else int(power.argmax())
        return np.concatenate([block[:, index] for block in blocks]), index + 1


def _powers(block: Floats) -> Floats:
    return np.array([channel.var() for channel in block.T])
