"""Spectrograms for looking at."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biopitch.arrays import Floats
from biopitch.audio import resample

RANGE_DB = 55


def spectrogram(
    samples: Floats, rate: float, window_s: float, top_hz: float, columns: int = 500
) -> tuple[Floats, float]:
    """Decibels below the peak by (frequency, time), from 0 Hz to the frequency returned, over the whole clip."""
    top_hz = min(top_hz, rate / 2)
    new_rate = min(rate, 2.2 * top_hz)
    samples = resample(samples - samples.mean(), rate, new_rate)
    size = int(np.clip(window_s * new_rate, 16, 4096))
    starts = ((np.arange(columns) + 0.5) / columns * len(samples)).astype(int) + size - size // 2
    n_fft = fft.next_fast_len(max(512, size))
    frames = sliding_window_view(np.pad(samples, size), size)[starts] * np.hanning(size)
    power = np.abs(fft.rfft(frames, n_fft)[:, : round(top_hz / new_rate * n_fft) + 1].T) ** 2 + 1e-30
    return np.maximum(10 * np.log10(power / power.max()), -RANGE_DB), (len(power) - 1) * new_rate / n_fft
