"""What decoders do not tell of a WAV: whether its header is true to its audio, and its recorder's metadata."""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from biopitch.io.files import StrPath
from biopitch.io.recorders import RecorderNotes, read_notes

_CHUNK_HEADER = struct.Struct("<4sI")
_EXTENSIBLE = 0xFFFE
_ENCODINGS = {  # by the header's code for the kind of sample, and the bytes in one
    1: {1: "u8", 2: "s16le", 3: "s24le", 4: "s32le"},
    3: {4: "f32le", 8: "f64le"},
    6: {1: "alaw"},
    7: {1: "mulaw"},
}
_SIZE_WRAPS_AT = 2**32
_UNKNOWN_SIZES = (0, 2**31 - 1, 2**32 - 1)  # left by writers that never came back to the header
_CHUNK_NAME = re.compile(rb"[A-Za-z_][ -~]{3}")
_METADATA_NAME = re.compile(rb"guan|wamd|LIST|bext|iXML|cue |id3 |ID3 |JUNK|junk|smpl")
_MP3_TAGS = (b"ID3\x02", b"ID3\x03", b"ID3\x04", b"APET")  # taggers append these to WAVs too
_ID3V1_BYTES = 128
_METADATA_BYTES = 2**20  # far more than any recorder writes
# Pettersson's D500X writes its metadata over the first samples.
_D500X_MARK = slice(0xF0, 0xF5)
_D500X_BYTES = 980


@dataclass(frozen=True)
class WavHeader:
    """Lengths are in frames, which are samples unless the audio is compressed."""

    stated_frames: int | None  # None if the header was never finished
    n_frames: int  # that the file holds
    audio_start: int  # bytes
    rate: int
    channels: int
    encoding: str | None  # FFmpeg's name for bare samples of this kind; None if they are compressed
    metadata_frames: int  # at the start of the audio, which are not sound
    notes: RecorderNotes


class _Chunk(NamedTuple):
    name: bytes
    start: int  # of its content
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size + self.size % 2


def read_header(file: BinaryIO) -> WavHeader | None:
    """The header of a WAV or RF64 file; None for any other kind."""
    opening = _read(file, 0, _D500X_MARK.stop)
    if opening[:4] not in (b"RIFF", b"RF64", b"BW64") or opening[8:12] != b"WAVE":
        return None
    chunks: dict[bytes, _Chunk] = {}
    for chunk in _chunks(file, 12):
        chunks[chunk.name] = chunk
        if chunk.name == b"data":
            break

    def content(name: bytes) -> bytes:
        return _read(file, chunks[name].start, min(chunks[name].size, _METADATA_BYTES)) if name in chunks else b""

    if b"data" not in chunks or len(content(b"fmt ")) < 16:
        return None
    layout = content(b"fmt ")
    kind, channels, rate, _, frame_bytes = struct.unpack_from("<HHIIH", layout)
    if 0 in (channels, rate, frame_bytes):
        return None
    if kind == _EXTENSIBLE:
        kind = int.from_bytes(layout[24:26], "little")
    audio = chunks[b"data"]
    if len(large_sizes := content(b"ds64")) >= 16:
        audio = audio._replace(size=struct.unpack_from("<QQ", large_sizes)[1])
    n_bytes = _audio_bytes(file, audio)
    chunks |= {chunk.name: chunk for chunk in _chunks(file, audio.start + n_bytes)}

    is_unfinished = audio.size in _UNKNOWN_SIZES and audio.size != n_bytes
    return WavHeader(
        stated_frames=None if is_unfinished else audio.size // frame_bytes,
        n_frames=n_bytes // frame_bytes,
        audio_start=audio.start,
        rate=rate,
        channels=channels,
        encoding=_ENCODINGS.get(kind, {}).get(frame_bytes // channels),
        metadata_frames=_D500X_BYTES // frame_bytes if opening[_D500X_MARK] == b"D500X" else 0,
        notes=read_notes(content),
    )


def notes_of(path: StrPath) -> RecorderNotes | None:
    """What a recorder noted in a file; None if it is no WAV."""
    with open(path, "rb") as file:
        header = read_header(file)
    return header.notes if header else None


def _read(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _chunk_at(file: BinaryIO, position: int) -> _Chunk | None:
    # A chunk of odd size is followed by a zero, though some writers leave it out.
    header = _read(file, position, _CHUNK_HEADER.size + 1)
    padding = int(header.startswith(b"\0"))
    if len(header) < padding + _CHUNK_HEADER.size:
        return None
    name, size = _CHUNK_HEADER.unpack_from(header, padding)
    return _Chunk(name, position + padding + _CHUNK_HEADER.size, size) if _CHUNK_NAME.fullmatch(name) else None


def _chunks(file: BinaryIO, position: int) -> Iterator[_Chunk]:
    while chunk := _chunk_at(file, position):
        yield chunk
        position = chunk.start + chunk.size


def _chunks_fill(file: BinaryIO, start: int, stop: int) -> bool:
    return any(stop in (chunk.end, chunk.start + chunk.size) for chunk in _chunks(file, start))


def _audio_ends_at(file: BinaryIO, position: int, file_size: int) -> bool:
    """Whether what follows is nothing, or metadata."""
    following = _read(file, position, 5).removeprefix(b"\0")
    if not following or _METADATA_NAME.match(following) or following.startswith(_MP3_TAGS):
        return True
    if following.startswith(b"TAG") and file_size - position <= _ID3V1_BYTES + 1:
        return True
    return _chunks_fill(file, position, file_size)


def _audio_bytes(file: BinaryIO, audio: _Chunk) -> int:
    """How much audio there really is. The stated size wraps at 4 GB, and is stale after a power cut."""
    file_size = file.seek(0, os.SEEK_END)
    for size in range(audio.size, file_size - audio.start + 1, _SIZE_WRAPS_AT):
        if _audio_ends_at(file, audio.start + size, file_size):
            return size
    tail_start = max(audio.start, file_size - _METADATA_BYTES)
    for name in _METADATA_NAME.finditer(_read(file, tail_start, _METADATA_BYTES)):
        if _chunks_fill(file, tail_start + name.start(), file_size):
            return tail_start + name.start() - audio.start
    return file_size - audio.start
