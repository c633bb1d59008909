"""The network's input: whitened spectra at five window lengths on a log-frequency axis.

Bin 0 is the lowest, and the last bin lies just under the Nyquist frequency. So the bins of any two hops line up.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biopitch.core.arrays import Floats, peak_of

BINS_PER_OCTAVE = 24
LOWEST = 0.25  # cycles per hop: the longest window then holds eight periods
HOPS = (4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64)  # in samples; coarser scales decimate the audio
LONGEST_WINDOW = 32  # hops
N_CHANNELS = 16
GRID = 4  # the network halves both axes twice, so counts of frames and bins are multiples of this

# Window lengths in hops, and how many frames share one spectrum: a long window changes slowly.
_WINDOW_STRIDES = {2: 1, 4: 1, 8: 1, 16: 2, LONGEST_WINDOW: 4}
_LEVEL_WINDOW = 4  # the window, in hops, from which a voice's level is read
_DYNAMIC_RANGE = 1e-5  # in power; whitening never lifts what lies further below the peak
_BACKGROUND_FRAMES = 32
_STEADY_QUANTILE = 0.2  # what sounds for four fifths of the time is background
_ECHO_DECAY = 0.008  # per hop, in the units of the log spectra: 0.1 dB, slower than most echoes


def bin_frequencies(hop: int) -> Floats:
    """Centre of each bin, in cycles per hop."""
    n_bins = GRID * round(BINS_PER_OCTAVE * np.log2(hop / 2 / LOWEST) / GRID)
    return hop / 2 * 2 ** (np.arange(-n_bins, 0) / BINS_PER_OCTAVE)


class _Analysis(NamedTuple):
    window: Floats  # of unit energy
    n_fft: int
    pooling: Floats  # (log bin, FFT bin): triangular filters
    combs: Floats  # (log bin, FFT bin): cosines that peak at each bin's harmonics


@cache
def _analysis(hop: int, window_hops: int) -> _Analysis:
    size = hop * window_hops
    window = np.sin(np.pi * np.arange(size) / size) ** 2
    n_fft = size if window_hops == LONGEST_WINDOW else 2 * size
    linear = (np.arange(n_fft // 2 + 1) * hop / n_fft).astype("f4")
    centres = bin_frequencies(hop)[:, None].astype("f4")
    width = np.maximum(hop / n_fft, centres * (2 ** (1 / BINS_PER_OCTAVE) - 1))
    pooling = np.maximum(0, 1 - np.abs(linear - centres) / width)
    resolved = centres * window_hops > 1.5  # a shorter window cannot part the harmonics
    combs = np.cos(2 * np.pi * linear / centres) * resolved
    return _Analysis((window / np.linalg.norm(window)).astype("f4"), n_fft, pooling, combs)


@cache
def _fft_bins(hop: int, window_hops: int, start: int, stop: int) -> slice:
    """Those that a range of log bins draws on."""
    pooling = _analysis(hop, window_hops).pooling
    return slice(np.flatnonzero(pooling[start])[0], np.flatnonzero(pooling[stop - 1])[-1] + 1)


class Background(NamedTuple):
    """Power per bin."""

    steady: Floats  # what is nearly always there, hum included
    floor: Floats  # the same, smoothed over an octave so that it holds no tones
    peak: float  # of any bin at any time


def measure_background(samples: Floats, hop: int) -> Background:
    window, _, pooling, _ = _analysis(hop, LONGEST_WINDOW)
    missing = max(0, len(window) - len(samples))
    if missing:
        samples = np.pad(samples, (missing // 2, missing - missing // 2))
    frames = sliding_window_view(samples, len(window))
    count = min(_BACKGROUND_FRAMES, 1 + len(frames) // (4 * hop))
    loudest = min(max(0, int(np.abs(samples).argmax()) - len(window) // 2), len(frames) - 1)
    chosen = frames[np.append(np.linspace(0, len(frames) - 1, count).astype(int), loudest)]
    power = np.abs(fft.rfft(chosen * window)) ** 2 @ pooling.T / pooling.sum(1)
    peak = max(float(power.max()), 1e-12)
    steady = np.sort(power[:-1], axis=0)[int(_STEADY_QUANTILE * count)]

    half_octave = BINS_PER_OCTAVE // 2
    mirrored = np.concatenate([steady[half_octave:0:-1], steady, steady[-2 : -half_octave - 2 : -1]])
    ranked = np.sort(sliding_window_view(mirrored, 2 * half_octave + 1), axis=1)
    log_floor = np.log(ranked[:, half_octave] + _DYNAMIC_RANGE * peak)
    extended = np.concatenate([log_floor[[0, 0, 0]], log_floor, log_floor[[-1, -1, -1]]])
    return Background(steady, np.exp(np.convolve(extended, np.full(7, 1 / 7), mode="valid")), peak)


class Features(NamedTuple):
    channels: Floats  # (frame, bin, channel), for the network
    power: Floats  # (frame, bin): what stands above the background, in the audio's own units


class Whitened:
    """Audio divided by its own noise floor, from which any frames' features can be cut.

    Frame ``i`` is centred on sample ``i * hop``. With ``steady_is_voice``, the network is not told which tones never
    stop, and so cannot take them for hum.
    """

    def __init__(self, samples: Floats, hop: int, *, steady_is_voice: bool = False) -> None:
        self.hop = hop
        self.n_frames = len(samples) // hop + 1
        self.centres = bin_frequencies(hop)
        samples = samples - samples.mean()
        self._amplitude = peak_of(samples)
        samples = (samples / self._amplitude).astype("f4")
        # Without a fade, whitening would turn the cut ends of loud rumble into clicks.
        fade = np.sin(np.linspace(0, np.pi / 2, min(2 * hop, len(samples) // 4))) ** 2
        samples[: len(fade)] *= fade
        samples[len(samples) - len(fade) :] *= fade[::-1]
        background = measure_background(samples, hop)
        if steady_is_voice:
            background = background._replace(steady=np.minimum(background.steady, background.floor))
        self.background = background

        self._margin = LONGEST_WINDOW * hop
        size = fft.next_fast_len(len(samples) + 2 * self._margin, real=True)
        padded = np.zeros(size, "f4")
        padded[self._margin : self._margin + len(samples)] = samples
        frequency = np.arange(size // 2 + 1) * (hop / size)
        gain = np.interp(frequency, [LOWEST / 2, *self.centres], [0, *background.floor**-0.5])
        self._white = fft.irfft(fft.rfft(padded) * gain.astype("f4"), size)

    def noise(self, bins: slice) -> Floats:
        """The background with its hum, in the units of ``Features.power``."""
        return np.maximum(self.background.steady, self.background.floor)[bins] * (self._amplitude**2 / self.hop)

    def hum(self, bins: slice) -> Floats:
        """How many times the background exceeds its smooth floor."""
        return np.maximum(self.background.steady / self.background.floor, 1)[bins]

    def _spectra(self, frames: range, window_hops: int) -> Floats:
        """Magnitudes by (frame, FFT bin), one row for each group of frames that share this window's spectrum."""
        window, n_fft, _, _ = _analysis(self.hop, window_hops)
        stride = _WINDOW_STRIDES[window_hops]
        centres = np.arange(frames.start, frames.stop, stride) + (stride - 1) / 2
        # Frames beyond the audio show the silence at its ends.
        centres = centres.clip(-LONGEST_WINDOW // 2, self.n_frames + LONGEST_WINDOW // 2 - 2)
        starts = self._margin + (self.hop * centres).astype(int) - len(window) // 2
        cut = np.zeros((len(starts), n_fft), "f4")
        np.multiply(sliding_window_view(self._white, len(window))[starts], window, out=cut[:, : len(window)])
        return np.abs(fft.rfft(cut)) + 1e-3

    def features(self, frames: range, bins: slice) -> Features:
        """The constants here only bring each channel to a range of about -1 to 3."""
        steady, floor = self.background.steady[bins], self.background.floor[bins]
        levels, shares, periodicities = {}, [], []
        for window_hops, stride in _WINDOW_STRIDES.items():
            _, _, pooling, combs = _analysis(self.hop, window_hops)
            magnitude = self._spectra(frames, window_hops)
            # Pooling fourth powers keeps a thin whistle visible in a wide bin.
            reach = _fft_bins(self.hop, window_hops, bins.start, bins.stop)
            pooled = np.sqrt(np.sqrt(np.square(np.square(magnitude[:, reach])) @ pooling[bins, reach].T))
            levels[window_hops] = np.repeat(0.7 * np.log(pooled + 1) - 0.9, stride, axis=0)
            if window_hops == _LEVEL_WINDOW:
                power = np.maximum(np.square(pooled) * floor - 2 * steady, 0) * (self._amplitude**2 / self.hop)
            if stride == 1:
                shares.append(2 * pooled / (pooled.max(1, keepdims=True) + 3))
            if window_hops < LONGEST_WINDOW:
                periodicity = 4 * (magnitude @ combs[bins].T) / (magnitude.sum(1, keepdims=True) + 3)
                periodicities.append(np.repeat(periodicity, stride, axis=0))

        # An echo lies below what sounded at its frequency a moment before.
        undecayed = levels[_LEVEL_WINDOW] + _ECHO_DECAY * np.arange(len(frames), dtype="f4")[:, None]
        below_recent_peak = np.maximum.accumulate(undecayed) - undecayed
        constants = (
            np.log1p(steady / floor) / 4,
            np.log10(floor / self.background.peak) / 3 + 1,
            np.log2(self.centres[bins]) / 3 - 0.5,
        )
        channels = np.empty((N_CHANNELS, len(frames), len(floor)), "f4")
        for index, channel in enumerate([*levels.values(), *shares, *periodicities, below_recent_peak, *constants]):
            channels[index] = channel
        return Features(channels.transpose(1, 2, 0), power)
