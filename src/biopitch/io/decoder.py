"""Decode any stretch of any audio file with FFmpeg, through PyAV."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.io.endings import ending_fault, is_chained_ogg
from biopitch.io.wav import WavHeader

# FFmpeg would also follow playlists, whatever their suffix, to other files and to the network.
_CONTAINERS = "wav,w64,aiff,caf,au,flac,wv,mp3,aac,mov,ogg,asf,matroska"
_WITH_EXACT_LENGTH = ("w64", "aiff", "caf", "au", "flac", "wv", "mov")  # the others' may be estimates
_LEAD_IN = 16 * 1152  # samples; a compressed frame draws on the frames before it
_PAST_ANY_END = 2**40  # samples


class _Piece(NamedTuple):
    start: int
    frame: av.AudioFrame

    @property
    def stop(self) -> int:
        return self.start + self.frame.samples


class Decoder:
    """A file's samples, placed by their timestamps, so that a damaged frame does not shift those after it."""

    block_samples = 2**17  # each block costs a lead-in as well

    def __init__(self, path: Path, wav: WavHeader | None) -> None:
        self._path = path
        self._encoding = wav.encoding if wav else None
        self._options = _options(wav)
        self._files = ExitStack()
        self._container = self._files.enter_context(self._open())
        if self._container.format.name == "mp3" and not self._container.streams.audio[0].start_time:
            # FFmpeg misses a LAME header that follows padding, and would then start 25 ms late.
            first_packet = next(_packets(self._container), None)
            self._options["skip_initial_bytes"] = str(first_packet.pos or 0 if first_packet else 0)
            self._files.close()
            self._container = self._files.enter_context(self._open())
        stream = self._container.streams.audio[0]
        first = next(_decode(self._container), None)
        if first is None:
            raise InputError(f"{path.name}: corrupt; none of its audio can be decoded")
        self.rate: int = first.sample_rate
        self.channels: int = first.layout.nb_channels
        self._format = self._container.format.name.partition(",")[0]
        self._origin = first.pts or 0
        self._samples_per_tick = (stream.time_base or 1) * self.rate
        self._stated_ticks = stream.duration
        # Where timestamps are coarse (WMA, WebM), estimated (compressed WAV) or restart, samples are counted instead.
        is_estimated = self._format == "wav"
        self._can_seek = self._samples_per_tick <= 1 and not is_estimated and not is_chained_ogg(path)
        self._counted: Generator[_Piece] | None = None
        self._last_counted: _Piece | None = None

    def close(self) -> None:
        self._files.close()

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        # Python does the reading, so that a failing drive raises OSError, and FFmpeg's errors all mean bad content.
        with self._path.open("rb") as file:
            try:
                container = av.open(
                    file, "r", self._encoding, container_options=self._options, metadata_errors="ignore"
                )
            except MemoryError:
                raise
            except av.FFmpegError:
                raise InputError(f"{self._path.name}: corrupt, or not an audio format that can be read") from None
            with container:
                if not container.streams.audio or container.streams.audio[0].codec_context is None:
                    raise InputError(f"{self._path.name}: holds no audio that can be decoded")
                yield container

    def _placed(self, frames: Iterator[av.AudioFrame]) -> Iterator[_Piece]:
        position = 0
        for frame in frames:
            if self._can_seek and frame.pts is not None:
                position = round((frame.pts - self._origin) * self._samples_per_tick)
            if (frame.sample_rate, frame.layout.nb_channels) == (self.rate, self.channels):
                yield _Piece(position, frame)
            position += frame.samples

    def _from_start(self) -> Generator[_Piece]:
        with self._open() as container:
            yield from self._placed(_decode(container))

    def _from(self, start: int) -> Generator[_Piece]:
        """Pieces from ``start`` or earlier, to the end."""
        if not self._can_seek:
            yield from self._counted_from(start)
            return
        lead_in = _LEAD_IN
        while start > lead_in:
            pieces = self._after_seeking(start - lead_in)
            first = next(pieces, None)
            if first is not None and first.start <= start - _LEAD_IN // 2:
                yield first
                yield from pieces
                return
            lead_in *= 4  # the seek fell among damaged frames
        yield from self._from_start()

    def _after_seeking(self, position: int) -> Iterator[_Piece]:
        tick = self._origin + int(position / self._samples_per_tick)
        stream = self._container.streams.audio[0]
        codec = stream.codec_context
        if codec.name == "aac":  # its noise generator outlives a seek, so each read gets a new one
            codec = av.AudioCodecContext.create("aac", "r")
            codec.extradata = stream.codec_context.extradata
        with _content_errors_ignored():
            self._container.seek(tick, stream=stream)
            yield from self._placed(_decode(self._container, codec))

    def _counted_from(self, start: int) -> Iterator[_Piece]:
        """Carries on from the last read, if that ended no later than ``start``."""
        if self._counted is None or self._last_counted is None or self._last_counted.start > start:
            self._counted, self._last_counted = self._from_start(), None
        else:
            yield self._last_counted
        for piece in self._counted:
            self._last_counted = piece
            yield piece

    @cached_property
    def n_samples(self) -> int:
        """Where decoding ends, whatever the header says."""
        start = self._near_end if self._can_seek else 0
        return max((piece.stop for piece in self._from(start)), default=0)

    @cached_property
    def _near_end(self) -> int:
        """Where one of the last packets starts. If a seek cannot tell, every packet is passed."""
        if self._can_seek and (piece := next(self._after_seeking(_PAST_ANY_END), None)):
            return piece.start
        tick = self._origin
        with self._open() as container:
            for packet in _packets(container):
                tick = packet.pts or tick
        return round((tick - self._origin) * self._samples_per_tick)

    @property
    def stated_samples(self) -> int | None:
        """The length that the header promises, if it does."""
        has_lame_header = self._format == "mp3" and self._origin > 0
        if self._stated_ticks and (has_lame_header or self._format in _WITH_EXACT_LENGTH):
            return round(self._stated_ticks * self._samples_per_tick)
        return None

    @property
    def ending_fault(self) -> str:
        if (lost := self._near_end - self.n_samples) > _LEAD_IN:
            return f"damaged file: its last {lost / self.rate:.3g} s are corrupt, or change rate or channels"
        return ending_fault(self._path)

    def read(self, start: int, stop: int) -> Floats:
        """Samples by channel; NaN where they could not be decoded."""
        samples = np.full((self.channels, stop - start), np.nan, "f4")
        with closing(self._from(start)) as pieces:
            for piece in pieces:
                first, last = max(start, piece.start), min(stop, piece.stop)
                if first < last:
                    wanted = slice(first - piece.start, last - piece.start)
                    samples[:, first - start : last - start] = _as_floats(piece.frame)[:, wanted]
                if piece.stop >= stop:
                    break
        return samples


def _options(wav: WavHeader | None) -> dict[str, str]:
    """How to open a file. A WAV that comes here has a faulty header, so FFmpeg is shown only its samples."""
    if wav and wav.encoding:
        return {
            "sample_rate": str(wav.rate),
            "ch_layout": f"{wav.channels}C",
            "skip_initial_bytes": str(wav.audio_start),
        }
    is_misstated = wav is not None and wav.n_frames != wav.stated_frames
    return {"format_whitelist": _CONTAINERS, "ignore_length": str(int(is_misstated))}


@contextmanager
def _content_errors_ignored() -> Iterator[None]:
    """Damage shows as samples that are missing. Errors of the machine still pass."""
    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise


def _packets(container: InputContainer) -> Iterator["av.Packet[av.AudioStream]"]:
    with _content_errors_ignored():
        yield from container.demux(container.streams.audio[0])


def _decode(container: InputContainer, codec: av.AudioCodecContext | None = None) -> Iterator[av.AudioFrame]:
    codec = codec or container.streams.audio[0].codec_context
    is_vorbis = codec.name == "vorbis"
    for packet in _packets(container):
        with _content_errors_ignored():
            for frame in codec.decode(packet):
                if is_vorbis and packet.pts is not None:  # where its window shortens, only a packet's end is right
                    frame.pts = packet.pts + (packet.duration or frame.samples) - frame.samples
                yield frame


def _as_floats(frame: av.AudioFrame) -> Floats:
    """Samples by channel, with full scale at 1."""
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(frame.samples, -1).T
    if samples.dtype.kind == "f":
        return samples.astype("f4", copy=False)
    full_scale = 2.0 ** (8 * samples.itemsize - 1)
    return samples / full_scale - (1 if samples.dtype.kind == "u" else 0)
