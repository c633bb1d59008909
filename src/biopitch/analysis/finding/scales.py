"""Spectra at several time scales, from one reading of the sound and in bounded memory.

Small animals call high and fast, and large ones low and slowly. So each scale serves two octaves, with a window that
holds about 16 cycles of its centre frequency: 0.5 ms for bats at 64 kHz, 4 ms for songbirds, 0.5 s for rumbles.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.fft
import soxr

from biopitch.core.arrays import Floats
from biopitch.core.sound import Sound
from biopitch.dsp.blocks import split_blocks

CENTRES_HZ = tuple(4000.0 * 4.0**step for step in range(3, -5, -1))  # 256 kHz down to 16 Hz
WINDOW_CYCLES = 16
SONGBIRD_HZ = 4000  # above this, calls shorten less than their pitch rises, so a window holds more cycles
LONGEST_WINDOW_S = 0.5  # a longer one would blur a rumble's ends by a large part of its length
REACH = 4  # a scale sees from a quarter of its centre to four times it
FIRST_BIN = 2  # the two below hold whatever is too slow for the window
FEWEST_FRAMES = 8

READ_SAMPLES = 2**19
CHUNK_FRAMES = 512  # share one background; stretches begin on a chunk, so it does not depend on where they begin
BLOCK_FRAMES = 64 * CHUNK_FRAMES
MARGIN_FRAMES = 16 * CHUNK_FRAMES  # holds the longest call and the background after it

Frames = TypeVar("Frames", float, Floats)


@dataclass(frozen=True)
class Scale:
    """A centre frequency, and the sample rate at which it is analysed."""

    centre_hz: float
    rate: float

    @cached_property
    def hop(self) -> int:
        """Samples between frames: half a window."""
        cycles = WINDOW_CYCLES * max(1, self.centre_hz / SONGBIRD_HZ) ** 0.25
        cycles = min(cycles, LONGEST_WINDOW_S * self.centre_hz)
        return scipy.fft.next_fast_len(round(cycles / 2 * self.rate / self.centre_hz), real=True)

    @property
    def step_s(self) -> float:
        return self.hop / self.rate

    @property
    def bin_hz(self) -> float:
        return self.rate / (2 * self.hop)

    @cached_property
    def hz(self) -> Floats:
        """The frequency of each bin."""
        return np.arange(FIRST_BIN, self.hop) * self.bin_hz

    def weights(self, low_hz: float = 0, high_hz: float = math.inf) -> Floats:
        """How much each bin counts: nothing outside the limits, and ever less beyond the scale's own two octaves.

        The slight peak at the centre gives a call to the scale that is nearest to it.
        """
        octaves = np.abs(np.log2(self.hz / self.centre_hz))
        within = (self.hz + self.bin_hz / 2 > low_hz) & (self.hz - self.bin_hz / 2 < high_hz)
        return (within * np.clip(2 - octaves, 0, 1) ** 2 * (1 - octaves / 10)).astype("f4")

    def frame(self, time_s: float) -> float:
        """The fractional frame that is centred on a time."""
        return time_s / self.step_s - 1

    def time_s(self, frame: Frames) -> Frames:
        """The time of a frame's centre."""
        return (frame + 1) * self.step_s

    def power(self, samples: Floats) -> Floats:
        """Mean square by frame and bin: the bins of a tone add up to the tone's mean square.

        The samples are differenced first, and the spectrum corrected, so that loud rumble does not leak upwards.
        """
        length = 2 * self.hop
        window = np.hanning(length + 1)[:-1].astype("f4")
        frames = np.lib.stride_tricks.sliding_window_view(np.diff(samples), length)[:: self.hop]
        spectra = scipy.fft.rfft(frames * window)[:, FIRST_BIN : self.hop]
        gain = (2 * np.sin(np.pi * self.hz / self.rate)) ** 2 * length * np.sum(window**2) / 2
        return (spectra.real**2 + spectra.imag**2) / gain.astype("f4")


class Stretch(NamedTuple):
    """Frames of one scale. It answers for calls that begin in ``own``; the frames around those are context."""

    scale: Scale
    power: Floats  # by frame and bin
    first_frame: int  # of the whole sound
    own: range  # rows of ``power``

    @property
    def is_whole(self) -> bool:
        return self.first_frame == 0 and len(self.own) == len(self.power)

    def cropped(self, start: int, stop: int) -> "Stretch":
        own = range(self.own.start - start, self.own.stop - start)
        return Stretch(self.scale, self.power[start:stop], self.first_frame + start, own)


def scales_for(sound: Sound, low_hz: float = 0, high_hz: float = math.inf) -> list[Scale]:
    """From fast to slow, the scales that serve these frequencies and fit in the sound."""
    high_hz = min(high_hz, sound.rate / 2)
    centres = [centre for centre in CENTRES_HZ if centre / 2 < high_hz and centre * 2 > low_hz]
    scales = [Scale(centre, min(sound.rate, 2 * REACH * centre)) for centre in centres]
    return [scale for scale in scales if sound.duration_s >= (FEWEST_FRAMES + 2) * scale.step_s]


class _Analyser:
    """Takes the samples of one scale as they come, and gives stretches as they fill."""

    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        self.samples: Floats = np.empty(0, "f4")
        self.power: Floats = np.empty((0, len(scale.hz)), "f4")
        self.first_frame = 0
        self.n_answered = 0  # rows of ``power`` that an earlier stretch answered for

    def add(self, samples: Floats, *, is_last: bool) -> Iterator[Stretch]:
        self.samples = np.concatenate([self.samples, samples])
        if len(self.samples) > 2 * self.scale.hop:
            power = self.scale.power(self.samples)
            self.samples = self.samples[len(power) * self.scale.hop :]
            self.power = np.concatenate([self.power, power])
        while len(self.power) > (stop := self.n_answered + BLOCK_FRAMES) + MARGIN_FRAMES:
            yield Stretch(
                self.scale, self.power[: stop + MARGIN_FRAMES], self.first_frame, range(self.n_answered, stop)
            )
            self.power = self.power[stop - MARGIN_FRAMES :]
            self.first_frame += stop - MARGIN_FRAMES
            self.n_answered = MARGIN_FRAMES
        if is_last:
            yield Stretch(self.scale, self.power, self.first_frame, range(self.n_answered, len(self.power)))


def stretches(sound: Sound, scales: list[Scale]) -> Iterator[Stretch]:
    """Read the sound once; each scale's samples are resampled from those of the scale before it."""
    if not scales:
        return
    analysers = [_Analyser(scale) for scale in scales]
    rates = [sound.rate, *(scale.rate for scale in scales)]
    resamplers = [
        soxr.ResampleStream(before, scale.rate, 1, quality="MQ") if scale.rate != before else None
        for before, scale in zip(rates, scales, strict=False)
    ]
    for block in split_blocks(0, sound.n_samples, READ_SAMPLES):
        samples: Floats = np.ascontiguousarray(sound.read(block.start, block.stop), dtype="f4")
        is_last = block.stop == sound.n_samples
        for resampler, analyser in zip(resamplers, analysers, strict=True):
            if resampler is not None:
                samples = resampler.resample_chunk(samples, last=is_last)
            yield from analyser.add(samples, is_last=is_last)
