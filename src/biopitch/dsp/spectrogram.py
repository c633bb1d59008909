"""Spectrograms for looking at."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.dsp.resample import resample


def spectrogram(
    samples: Floats, rate: float, window_s: float, top_hz: float, columns: int = 500
) -> tuple[Floats, float]:
    """Darkness from 0 to 1, linear in decibels, by (frequency, time); and the frequency at its top."""
    top_hz = min(top_hz, rate / 2)
    new_rate = min(rate, 2.2 * top_hz)
    samples = resample(samples - samples.mean(), rate, new_rate)
    size = int(np.clip(window_s * new_rate, 16, 4096))
    starts = ((np.arange(columns) + 0.5) / columns * len(samples)).astype(int) + size - size // 2
    n_fft = fft.next_fast_len(max(512, size))
    frames = sliding_window_view(np.pad(samples, size), size)[starts] * np.hanning(size)
    power = np.abs(fft.rfft(frames, n_fft)[:, : round(top_hz / new_rate * n_fft) + 1].T) ** 2 + 1e-30
    decibels = 10 * np.log10(power / power.max())
    depth = np.clip(5 - np.median(decibels), 15, 55)  # leaves the noise pale
    return np.maximum(1 + decibels / depth, 0), (len(power) - 1) * new_rate / n_fft
