"""Read any part of a recording, at its true sample rate, one channel at a time.

``InputError`` means that the file's content is at fault. ``OSError`` is the machine's, and passes through.
"""

import errno
import math
import threading
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import soundfile as sf
from numpy.typing import ArrayLike

from biopitch.core.arrays import Floats, runs
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound, as_mono
from biopitch.dsp.blocks import split_blocks
from biopitch.dsp.channels import channel_powers
from biopitch.io.files import StrPath
from biopitch.io.wav import WavHeader, read_header

_CACHED_SAMPLES = 2**24  # 64 MB of decoded blocks: each time scale and each channel reads the same minutes
_SILENT = 1e-5  # a channel with this share of the loudest one's power is taken to be unplugged
_JUDGED_SAMPLES = 2**17  # channels are compared on stretches of this length,
_JUDGED_STRETCHES = 32  # and on this many of them at most
_CODEC_PADDING = 4096  # samples by which a compressed file's stated length may exceed its audio
_BLOCK_SAMPLES = 2**15  # of uncompressed audio: few enough that a short call reads little besides itself
_RATE_TOLERANCE = 0.01  # recorders round their rates


class _Source(Protocol):
    """A decoder's view of a file: the header's rate, and samples shaped (channels, samples)."""

    channels: int
    block_samples: int

    @property
    def rate(self) -> float: ...
    @property
    def n_samples(self) -> int: ...
    @property
    def stated_samples(self) -> int | None: ...
    @property
    def ending_fault(self) -> str: ...
    def read(self, start: int, stop: int) -> Floats: ...
    def close(self) -> None: ...


class _Damage(NamedTuple):
    """Samples in a row that could not be decoded, or are not numbers."""

    start: int
    stop: int
    channel: int  # from 1


class _PlainWav:
    """Uncompressed audio under a true header, which libsndfile reads without the cost of starting FFmpeg."""

    block_samples = _BLOCK_SAMPLES
    stated_samples = None
    ending_fault = ""

    def __init__(self, path: Path) -> None:
        self._file = sf.SoundFile(str(path))  # on Windows, bytes would be read in the ANSI code page
        self.rate, self.channels, self.n_samples = self._file.samplerate, self._file.channels, self._file.frames

    def read(self, start: int, stop: int) -> Floats:
        try:
            self._file.seek(start)
            samples = self._file.read(stop - start, "float32", always_2d=True)
        except sf.LibsndfileError as error:  # any bytes are valid samples, so the content cannot be at fault
            raise OSError(errno.EIO, error.error_string, self._file.name) from None
        if len(samples) < stop - start:
            raise OSError(errno.EIO, "it became shorter while being read", self._file.name)
        return samples.T

    def close(self) -> None:
        self._file.close()


class Samples:
    """An array that takes the place of a file, as in a notebook."""

    name = "samples.wav"  # in the ``file`` column
    block_samples = _BLOCK_SAMPLES
    stated_samples = None
    ending_fault = ""

    def __init__(self, samples: ArrayLike, sample_rate: float) -> None:
        as_mono(samples, sample_rate)  # which checks them
        array = np.asarray(samples)
        full_scale = np.iinfo(array.dtype).max + 1 if array.dtype in (np.int16, np.int32) else 1
        is_channels_first = array.ndim == 2 and array.shape[0] < array.shape[1]
        # A copy, so that a later change to the caller's array cannot change a plot.
        self.array = np.array(array if is_channels_first else array.T, "f4", order="C", ndmin=2)
        self.array /= np.float32(full_scale)
        self.rate = sample_rate  # unlike a file's, it need not be a whole number
        self.channels, self.n_samples = self.array.shape

    def read(self, start: int, stop: int) -> Floats:
        return self.array[:, start:stop]

    def close(self) -> None:
        """Nothing is open."""


def _checked_header(path: Path) -> WavHeader | None:
    """None for a file that is no WAV. One without audio is refused."""
    with path.open("rb") as file:
        if not file.read(1):
            raise InputError(f"{path.name}: the file is empty")
        wav = read_header(file)
    if wav and wav.encoding and not wav.n_frames:
        raise InputError(f"{path.name}: no samples; the file holds only a header")
    return wav


def _open_source(path: Path, wav: WavHeader | None) -> _Source:
    if wav and wav.encoding:
        try:
            plain = _PlainWav(path)
            if plain.n_samples == wav.n_frames:
                return plain
        except (sf.LibsndfileError, UnicodeError, TypeError):  # a header or a name that it cannot take
            pass
    from biopitch.io.decoder import Decoder  # slow to import, and most batches are all WAV

    return Decoder(path, wav)


def _silence_damage(block: Floats, origin: int) -> list[_Damage]:
    """Set to zero the samples of a block that are not numbers, and say where in the file they lie."""
    is_damaged = ~np.isfinite(block)
    if not is_damaged.any():
        return []
    block[is_damaged] = 0
    return [
        _Damage(origin + int(start), origin + int(stop), channel)
        for channel, in_channel in enumerate(is_damaged, 1)
        for start, stop in runs(in_channel)
    ]


def _stated_expansion(wav: WavHeader) -> float | None:
    """The factor that the metadata settles; None if it gives none, and NaN if it contradicts itself."""
    true_rate, factor = wav.notes.true_rate, wav.notes.time_expansion
    if true_rate is None:
        return factor
    ratio = true_rate / wav.rate
    if math.isclose(ratio, 1, rel_tol=_RATE_TOLERANCE):  # the header has the true rate, whatever TE says
        return None if factor is None else 1.0
    if factor is None:  # either expanded, or resampled with its old metadata kept
        return math.nan if ratio > 1 and math.isclose(ratio, round(ratio), rel_tol=_RATE_TOLERANCE) else None
    agrees = math.isclose(ratio, factor, rel_tol=_RATE_TOLERANCE)
    return factor if agrees or factor == 1 else math.nan


class Recording:
    """An audio file, recognised by its content, or ``Samples``. A file stays open, so keep one for all its reads.

    ``time_expansion`` serves if the file states no factor of its own, or in any case with ``overrule``.
    """

    def __init__(
        self, audio: StrPath | Samples, time_expansion: float | None = None, *, overrule: bool = False
    ) -> None:
        self._wav: WavHeader | None = None
        self._source: _Source
        if isinstance(audio, Samples):
            self.path = Path(audio.name)
            self._source = audio
        else:
            self.path = Path(audio)
            self._wav = _checked_header(self.path)
            self._source = _open_source(self.path, self._wav)
        weakref.finalize(self, self._source.close)
        self.time_expansion = time_expansion if overrule and time_expansion else self._settle(time_expansion)
        self.rate: float = self._source.rate * self.time_expansion
        self.channels: int = self._source.channels
        self._lock = threading.RLock()  # the review server reads from several threads
        self._blocks: OrderedDict[int, Floats] = OrderedDict()
        self._damage: dict[int, list[_Damage]] = {}  # by block, for those that have been read

    def _settle(self, given: float | None) -> float:
        wav = self._wav
        stated = _stated_expansion(wav) if wav else None
        if not (wav and stated and math.isnan(stated)):
            return stated or given or 1.0
        if given:
            return given
        notes = wav.notes
        expansion = f"a time expansion of {notes.time_expansion:g}" if notes.time_expansion else "no time expansion"
        raise InputError(
            f"{self.path.name}: its header gives {self._source.rate} Hz, but its metadata gives {notes.true_rate:g} Hz"
            f" and {expansion}; state the factor with --time-expansion, 1 if it plays at its real speed"
        )

    @property
    def length_is_cheap(self) -> bool:
        """Whether the length is known without going through the file."""
        return self._wav is not None and self._wav.encoding is not None

    @cached_property
    def n_samples(self) -> int:
        """The length of what decodes, whatever the header says."""
        with self._lock:
            return self._wav.n_frames if self._wav and self.length_is_cheap else self._source.n_samples

    @property
    def duration_s(self) -> float:
        return self.n_samples / self.rate

    @property
    def warning(self) -> str:
        """What is wrong with the file, if anything. Damage inside it is known once that part has been read."""
        with self._lock:
            damage = [stretch for in_block in self._damage.values() for stretch in in_block]
        inside = f"damaged file: {self._describe(damage)}, and count as silence" if damage else ""
        return "; ".join(filter(None, [self._length_fault(), inside]))

    def damage_in(self, box: Box) -> str:
        """Why a call cannot be measured, if its box holds damage; in its own channel, if it names one."""
        start, stop = self.sound(1).span(box)
        size = self._source.block_samples
        inside = []
        for number in range(start // size, math.ceil(stop / size)):
            self._block(number)
            inside += [
                _Damage(max(start, stretch.start), min(stop, stretch.stop), stretch.channel)
                for stretch in self._damage[number]
                if stretch.start < stop and start < stretch.stop and box.channel in (None, stretch.channel)
            ]
        return f"damaged audio in the call: {self._describe(inside)}" if inside else ""

    def _describe(self, damage: list[_Damage]) -> str:
        spans = {(stretch.start, stretch.stop) for stretch in damage}  # what all channels lack counts once
        lost_s = sum(stop - start for start, stop in spans) / self.rate
        return f"{lost_s:.3g} s from {min(spans)[0] / self.rate:.6g} s on cannot be decoded or are not numbers"

    def _length_fault(self) -> str:
        if self._wav and self._wav.encoding:
            stated, slack = self._wav.stated_frames, 0
            if stated is None or stated < self.n_samples:
                return f"unfinished file: its header leaves out audio, and all {self.duration_s:.6g} s are read"
        elif self._wav and self._wav.n_frames != self._wav.stated_frames:
            return f"file unfinished or cut short: its header misstates its length, which is {self.duration_s:.6g} s"
        else:
            stated, slack = self._source.stated_samples, _CODEC_PADDING
        if stated and stated > self.n_samples + slack:
            return f"file cut short: its header states {stated / self.rate:.6g} s, and it holds {self.duration_s:.6g} s"
        return self._source.ending_fault

    def sound(self, channel: int) -> Sound:
        """One channel, counted from 1."""
        self._require_channel(channel)
        return Sound(partial(self._read, channels=channel - 1), self.n_samples, self.rate)

    def channel_for(self, box: Box | None, among: Sequence[int] = ()) -> int:
        """The box's own channel, unless that is silent; otherwise the one with most sound in its time and band.

        None stands for the whole recording. Channels count from 1, and ``among`` narrows the choice.
        """
        box = box or Box(0, math.inf)
        for channel in [*among, box.channel]:
            self._require_channel(channel)
        if self.channels == 1:
            return 1
        start = round(max(0, box.begin_s) * self.rate)
        stop = round(min(self.duration_s, box.end_s) * self.rate)
        if stop <= start:
            return box.channel or 1
        stretches = list(split_blocks(start, stop, _JUDGED_SAMPLES))
        spread = stretches[:: math.ceil(len(stretches) / _JUDGED_STRETCHES)]
        blocks = (self._read(stretch.start, stretch.stop, slice(None)) for stretch in spread)
        powers = channel_powers(blocks, self.rate, box.low_hz, box.high_hz)
        if box.channel and powers[box.channel - 1] >= _SILENT * powers.max():
            return box.channel
        return max(among or range(1, self.channels + 1), key=lambda channel: powers[channel - 1])

    def read(self, start: int = 0, stop: int | None = None, channel: int | None = None) -> tuple[Floats, int]:
        """Samples of the channel that ``channel_for`` takes for that stretch, and its number."""
        stop = self.n_samples if stop is None else min(stop, self.n_samples)
        if stop <= start:
            raise InputError(f"{self.path.name}: no samples" + (f" after {start / self.rate:g} s" if start else ""))
        channel = self.channel_for(Box(start / self.rate, stop / self.rate, channel=channel))
        return self._read(start, stop, channel - 1), channel

    def _require_channel(self, channel: int | None) -> None:
        if channel is not None and not 1 <= channel <= self.channels:
            raise InputError(f"{self.path.name}: no channel {channel}; it has {self.channels}")

    def _read(self, start: int, stop: int, channels: int | slice) -> Floats:
        """A fresh array, which the caller may change."""
        start, stop = max(0, int(start)), min(int(stop), self.n_samples)
        size = self._source.block_samples
        length = max(0, stop - start)
        samples = np.empty((self.channels, length) if isinstance(channels, slice) else length, "f4")
        for number in range(start // size, math.ceil(stop / size) if start < stop else 0):
            origin = number * size
            first, last = max(start, origin), min(stop, origin + size)
            samples[..., first - start : last - start] = self._block(number)[channels, first - origin : last - origin]
        return samples

    def _block(self, number: int) -> Floats:
        """Blocks lie on a fixed grid, so that a sample does not depend on which read asked for it."""
        size = self._source.block_samples
        with self._lock:
            if number not in self._blocks:
                block = self._source.read(number * size, min((number + 1) * size, self.n_samples))
                self._damage[number] = _silence_damage(block, origin=number * size)
                if number == 0 and self._wav:  # silenced but kept, because other programs' times count them
                    block[:, : self._wav.metadata_frames] = 0
                self._blocks[number] = block
                if len(self._blocks) > max(2, _CACHED_SAMPLES // (size * self.channels)):
                    self._blocks.popitem(last=False)
            self._blocks.move_to_end(number)
            return self._blocks[number]
