"""The network's input: whitened spectra at five window lengths on a log-frequency axis."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

from biopitch.core.arrays import Floats, peak_of

BINS_PER_OCTAVE = 24
LOWEST = 0.25  # cycles per hop
WINDOW_HOPS = (2, 4, 8, 16, 32)
CHANNELS = 16
MAX_HOP = 64  # coarser scales decimate the audio instead
DYNAMIC_RANGE = 1e-5  # power; whitening never lifts what lies further below the peak
_BACKGROUND_FRAMES = 48


def bin_frequencies(hop: int) -> Floats:
    """Centre of each bin, in cycles per hop, up to Nyquist."""
    count = round(BINS_PER_OCTAVE * np.log2(hop / 2 / LOWEST))
    return LOWEST * 2 ** (np.arange(count) / BINS_PER_OCTAVE)


@cache
def _analysis(hop: int, window_hops: int) -> tuple[Floats, int, sparse.csr_array, Floats]:
    """A unit-energy window, its FFT size, and matrices from FFT bins to log bins and to lags."""
    size = hop * window_hops
    window = np.sin(np.pi * np.arange(size) / size) ** 2
    n_fft = size if window_hops == WINDOW_HOPS[-1] else 2 * size
    linear = np.arange(n_fft // 2 + 1)[:, None] * hop / n_fft
    centres = bin_frequencies(hop)
    width = np.maximum(hop / n_fft, centres * (2 ** (1 / BINS_PER_OCTAVE) - 1))
    bank = np.maximum(0, 1 - np.abs(linear - centres) / width)
    lags = np.cos(2 * np.pi * linear / centres) * (centres * window_hops > 1.5)
    return (
        (window / np.linalg.norm(window)).astype("f4"),
        n_fft,
        sparse.csr_array(bank.T, dtype="f4"),
        lags.astype("f4"),
    )


def background(samples: Floats, hop: int) -> tuple[Floats, Floats, float]:
    """Per bin, the power that is always there and its smooth floor; and the peak power."""
    window, _, bank, _ = _analysis(hop, WINDOW_HOPS[-1])
    short = max(0, len(window) - len(samples))
    frames = sliding_window_view(np.pad(samples, (short // 2, short - short // 2)), len(window))
    count = min(_BACKGROUND_FRAMES, 1 + len(frames) // (4 * hop))
    loudest = np.clip(np.abs(samples).argmax() - len(window) // 2, 0, len(frames) - 1)
    chosen = frames[np.append(np.linspace(0, len(frames) - 1, count).astype(int), loudest)]
    power = (bank @ np.abs(fft.rfft(chosen * window)).T ** 2).T / bank.sum(1)
    peak = max(float(power.max()), 1e-12)
    steady = np.sort(power[:-1], axis=0)[int(0.3 * count)]
    half = BINS_PER_OCTAVE // 2
    around = sliding_window_view(np.pad(steady, half, mode="reflect"), 2 * half + 1)
    floor = np.log(np.sort(around, axis=1)[:, half - 2] + DYNAMIC_RANGE * peak)
    floor = np.convolve(np.pad(floor, 3, mode="edge"), np.ones(7) / 7, mode="valid")
    return steady, np.exp(floor), peak


class Scene:
    """Audio whitened by its own noise floor, from which any frames' features can be cut.

    Frame ``i`` is centred on sample ``i * hop``.
    """

    def __init__(self, samples: Floats, hop: int) -> None:
        self.hop = hop
        self.n_frames = len(samples) // hop + 1
        samples = samples - samples.mean()
        amplitude = peak_of(samples)
        samples = (samples / amplitude).astype("f4")
        # Without a fade, whitening would turn the cut ends of loud rumble into clicks.
        fade = np.sin(np.linspace(0, np.pi / 2, min(2 * hop, len(samples) // 4))) ** 2
        samples[: len(fade)] *= fade
        samples[len(samples) - len(fade) :] *= fade[::-1]
        steady, floor, peak = background(samples, hop)
        centres = bin_frequencies(hop)
        self._margin = WINDOW_HOPS[-1] * hop
        size = fft.next_fast_len(len(samples) + 2 * self._margin, real=True)
        axis = fft.rfftfreq(size) * hop
        gain = np.interp(axis, centres, floor**-0.5) * np.clip(axis / LOWEST * 3 - 1.5, 0, 1)
        spectrum = fft.rfft(np.pad(samples, (self._margin, 0)), size)
        self._white = fft.irfft(spectrum * gain.astype("f4"), size)
        self._floor, self._steady = floor * amplitude**2, steady * amplitude**2
        self._constant = np.stack(
            [np.log1p(steady / floor) / 4, np.log10(floor / peak) / 3 + 1, np.log2(centres) / 3 - 0.5]
        ).astype("f4")

    def features(self, frames: np.ndarray) -> Floats:
        """Features of the numbered frames, shaped (channel, frame, bin)."""
        out = np.empty((CHANNELS, len(frames), self._constant.shape[1]), "f4")
        centres = self._margin + self.hop * np.clip(frames, -16, self.n_frames + 14)
        for index, window_hops in enumerate(WINDOW_HOPS):
            window, n_fft, bank, lags = _analysis(self.hop, window_hops)
            cut = sliding_window_view(self._white, len(window))[centres - len(window) // 2]
            magnitude = np.abs(fft.rfft(cut * window, n_fft)) + 1e-3
            # Pooling fourth powers keeps a thin whistle visible in a wide bin.
            pooled = np.sqrt(np.sqrt(bank @ np.square(np.square(magnitude.T, order="C")))).T
            out[index] = np.log(pooled + 1) * 0.7 - 0.9
            if index < 4:
                out[5 + index] = 2 * pooled / (pooled.max(1, keepdims=True) + 3)
                out[9 + index] = 4 * (magnitude @ lags) / (magnitude.sum(1, keepdims=True) + 3)
        out[13:] = self._constant[:, None]
        return out

    def _partials(self, features: Floats, bins: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """Power, noise floor and steady power at the first eight harmonics of each frame's bin; 0 above Nyquist."""
        partials = bins[:, None] + np.rint(BINS_PER_OCTAVE * np.log2(np.arange(1, 9))).astype(int)
        heard = partials < len(self._floor)
        partials = partials * heard
        white = np.expm1((np.take_along_axis(features[2], partials, axis=1) + 0.9) / 0.7) ** 2
        floor = self._floor[partials] * heard
        return white * floor, floor, self._steady[partials] * heard

    def partial_power(self, features: Floats, bins: np.ndarray) -> Floats:
        """Per frame, the power of the harmonics of one bin, discounting sound that never stops."""
        power, floor, steady = self._partials(features, bins)
        return np.maximum(power - steady - 6 * floor, 0.01 * power).sum(1) / self.hop

    def is_subharmonic(self, features: Floats, bins: np.ndarray) -> np.ndarray:
        """Whether a bin's odd partials all lie well below the even ones beside them, as in period doubling.

        A formant on the second partial does not look like this: it leaves the third as strong as the fourth.
        """
        power, floor, _ = self._partials(features, bins)
        first, second, third, fourth, fifth = power.T[:5]
        zigzag = (first < second / 8) & (np.maximum(third, fifth) < fourth / 5) & (third < second / 8)
        return zigzag & (fourth > 50 * floor[:, 3])
