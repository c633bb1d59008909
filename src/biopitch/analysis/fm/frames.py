"""Framed audio and the spectral peaks that the FM methods share."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biopitch.analysis.fm.settings import Analysis
from biopitch.core.arrays import Floats, Ints

CHUNK = 256  # frames worked on at once, to stay in the processor's cache


class Chirps(NamedTuple):
    """What a method finds: frame numbers, centre frequencies, and signed slopes."""

    frame: Ints
    freq_hz: Floats
    slope_hz_per_s: Floats


class Peaks(NamedTuple):
    """For each frame, within the band."""

    bin: Ints  # the strongest
    power: Floats  # of that bin
    energy: Floats  # of all bins


def band_peaks(frames: Floats, window: Floats, bins: slice) -> Peaks:
    """The strongest bin of each windowed frame, among ``bins``."""
    parts = []
    for first in range(0, len(frames), CHUNK):
        spectrum = fft.rfft(frames[first : first + CHUNK] * window)[:, bins]
        power = spectrum.real**2 + spectrum.imag**2
        peak = power.argmax(1)
        parts.append((peak + bins.start, power[np.arange(len(peak)), peak], power.sum(1)))
    return Peaks(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


class Framed:
    """Audio at the analysis rate, cut into frames."""

    def __init__(self, samples: Floats, settings: Analysis) -> None:
        self.samples, self.settings = samples, settings
        self.frames = sliding_window_view(samples, settings.frame)[:: settings.hop]
        self.quota = max(1, round(settings.fraction * len(self.frames)))  # how many frames or atoms to keep
        self.time_s = (np.arange(settings.frame) - settings.frame / 2) / settings.sample_rate
        self.hann = np.sin(np.pi * np.arange(settings.frame) / settings.frame) ** 2

    @cached_property
    def peaks(self) -> Peaks:
        return band_peaks(self.frames, self.hann.astype("f4"), self.settings.bins)

    @cached_property
    def selected(self) -> Ints:
        """The most energetic frames, in time order. Digital silence is never among them."""
        energy = self.peaks.energy
        least = np.partition(energy, -self.quota)[-self.quota]
        above, tied = np.flatnonzero(energy > least), np.flatnonzero((energy == least) & (energy > 0))
        return np.sort(np.concatenate([above, tied[: self.quota - len(above)]]))
