"""The three time scales at which every sound is analysed, and its spectra at each.

Small animals call high and fast, and large ones low and slowly. The scales differ only in speed, so what is learned at
one holds at the others. Each has eight octaves of log-spaced bins, under three lengths of Hann window.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from biopitch.core.arrays import Bools, Floats, Ints
from biopitch.core.box import Band
from biopitch.core.sound import Sound
from biopitch.dsp.resample import read_resampled
from biopitch.dsp.windows import frames_at, hann

HOP = 96  # samples from one frame to the next, at a scale's own rate: 2 ms for audible sound
STRIDES = (1, 4, 16)  # frames from one spectrum to the next, for each window; a window is two strides long
BINS_PER_OCTAVE = 12
N_BINS = 8 * BINS_PER_OCTAVE
FEWEST_FRAMES = 8  # a shorter sound has no background at that scale

# The correlation between the powers of noise in neighbouring FFT bins, under a Hann window (Harris 1978).
_NEIGHBOUR_CORRELATION = 4 / 9


@dataclass(frozen=True)
class Scale:
    name: str
    rate: float  # samples per second; the bins lie in the eight octaves below half of it
    low_hz: float  # from here to ``high_hz``, no other scale suits a sound better
    high_hz: float
    background_s: float  # the background is judged over this long on each side: longer than nearly all calls

    @property
    def hop_s(self) -> float:
        return HOP / self.rate

    @cached_property
    def hz(self) -> Floats:
        """The centre of each bin."""
        return self.hz_at(np.arange(N_BINS) + 0.5)

    @cached_property
    def width_hz(self) -> Floats:
        return np.diff(self.hz_at(np.arange(N_BINS + 1.0)))

    def hz_at(self, position: Floats) -> Floats:
        """Positions count bins from the lower edge of the lowest."""
        return self.rate / 2 * 2 ** ((position - N_BINS) / BINS_PER_OCTAVE)

    def window_s(self, window: int) -> float:
        """The length of the window with this index in ``STRIDES``."""
        return 2 * STRIDES[window] * self.hop_s

    def line_hz(self, window: int) -> float:
        """The width that a tone takes under that window."""
        return 1.5 / self.window_s(window)

    def touches(self, band: Band) -> Bools:
        """Which bins take in any sound of a band."""
        return (self.hz + self.width_hz > band.low_hz) & (self.hz - self.width_hz < band.high_hz)

    def n_frames(self, sound: Sound) -> int:
        """Frame ``i`` stands for the time from ``i`` hops to ``i + 1``."""
        return math.ceil(sound.duration_s / self.hop_s)


ULTRASOUND = Scale("ultrasound", 384_000, low_hz=24_000, high_hz=192_000, background_s=3.0)
AUDIBLE = Scale("audible", 48_000, low_hz=110, high_hz=24_000, background_s=6.0)
INFRASOUND = Scale("infrasound", 3_000, low_hz=0, high_hz=110, background_s=48.0)
SCALES = (ULTRASOUND, AUDIBLE, INFRASOUND)


def scales_between(low_hz: float, high_hz: float) -> list[Scale]:
    return [scale for scale in SCALES if scale.low_hz < high_hz and low_hz < scale.high_hz]


class Spectra(NamedTuple):
    """Power per hertz under one window, by (spectrum, bin). It is 0 above the Nyquist frequency."""

    mean: Floats  # over the FFT bins that a bin holds
    peak: Floats  # the largest of them, which keeps a thin whistle visible in a wide bin


class _Transform(NamedTuple):
    window: Floats
    n_fft: int
    pooling: Floats  # (FFT bin, bin)
    to_density: Floats  # by FFT bin
    first_fft_bins: Ints  # of each bin that lies below the Nyquist frequency
    degrees: Floats  # by bin: how many independent powers of noise its mean is worth


@lru_cache(maxsize=64)
def _transform(scale: Scale, rate: float, stride: int) -> _Transform:
    size = max(4, round(2 * stride * scale.hop_s * rate))
    window = hann(size).astype(float)
    n_fft = fft.next_fast_len(size, real=True)
    hz = fft.rfftfreq(n_fft, 1 / rate)
    differencing_gain = (2 * np.sin(np.pi * np.maximum(hz, hz[1]) / rate)) ** 2
    to_density = 2 / (rate * np.sum(window**2) * differencing_gain)

    is_recorded = scale.hz < rate / 2
    triangles = np.maximum(0, 1 - np.abs(hz[:, None] - scale.hz) / np.maximum(scale.width_hz, hz[1]))
    pooling = triangles * is_recorded / (triangles.sum(0) + 1e-9)
    variance = np.sum(pooling**2, 0) + 2 * _NEIGHBOUR_CORRELATION * np.sum(pooling[1:] * pooling[:-1], 0)
    first_fft_bins = np.rint((scale.hz - scale.width_hz / 2)[is_recorded] / hz[1]).astype(int)
    degrees = 1 / np.where(is_recorded, variance, 1)
    return _Transform(
        window.astype("f4"), n_fft, pooling.astype("f4"), to_density.astype("f4"), first_fft_bins, degrees
    )


def degrees_of_freedom(scale: Scale, sound: Sound, stride: int) -> Floats:
    """By bin, how many independent powers of noise one value of ``Spectra.mean`` is worth."""
    return _transform(scale, min(sound.rate, scale.rate), stride).degrees


def spectra(sound: Sound, scale: Scale, frames: range, strides: tuple[int, ...] = STRIDES) -> list[Spectra]:
    """For each stride, the spectra of some frames, whose first and count are multiples of it.

    No window juts out of the sound, so its ends make no click. It is differenced first and the spectra corrected, so
    that neither loud rumble nor an offset from zero leaks upwards.
    """
    rate = min(sound.rate, scale.rate)
    margin_s = 4 * max(strides) * scale.hop_s + 8 / rate
    begin_s, end_s = frames.start * scale.hop_s - margin_s, frames.stop * scale.hop_s + margin_s
    start, stop = max(0, math.floor(begin_s * sound.rate)), min(sound.n_samples, math.ceil(end_s * sound.rate))
    changes = np.diff(read_resampled(sound, start, stop, rate))
    origin_s = start / sound.rate

    found = []
    for stride in strides:
        transform = _transform(scale, rate, stride)
        centres_s = (np.arange(frames.start, frames.stop, stride) + stride / 2) * scale.hop_s
        starts = np.rint((centres_s - origin_s) * rate - len(transform.window) / 2).astype(int)
        missing = max(0, len(transform.window) - len(changes))
        padded = np.pad(changes, (missing // 2, missing - missing // 2)) if missing else changes
        windowed = frames_at(padded, starts, len(transform.window))
        windowed *= transform.window
        density = np.square(np.abs(fft.rfft(windowed, transform.n_fft)))
        density *= transform.to_density
        peak = np.zeros((len(density), N_BINS), "f4")
        if len(transform.first_fft_bins):
            peak[:, : len(transform.first_fft_bins)] = np.maximum.reduceat(density, transform.first_fft_bins, axis=1)
        found.append(Spectra(density @ transform.pooling, peak))
    return found
