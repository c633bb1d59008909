"""What a recorder does to sound: its gain moves, its microphone dies, and it clips, filters and compresses."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.signal import lfilter

from biopitch.core.arrays import Floats
from biopitch.dsp.scales import HOP
from biopitch.training.scenes import surroundings
from biopitch.training.scenes.draws import amplitude_of, chance, log_uniform, wander


class Recorded(NamedTuple):
    samples: Floats
    is_alive: Floats  # by hop: 0 where the microphone gave nothing, and else 1


def _automatic_gain(rng: Generator, samples: Floats) -> Floats:
    """By hop, a gain that falls at once when it gets loud, and then recovers."""
    level_db = 10 * np.log10(np.mean(samples.reshape(-1, HOP) ** 2, axis=1) + 1e-30)
    recovery = log_uniform(rng, 0.01, 0.6) * np.arange(len(level_db))
    held_db = np.maximum.accumulate(level_db + recovery) - recovery
    gain_db = np.clip(held_db.max() - held_db, 0, rng.uniform(8, 28))
    smoothing = 1 / log_uniform(rng, 1.01, 25)
    return 10 ** (lfilter([smoothing], [1, smoothing - 1], gain_db - gain_db[0]) / 20)


def near_silence(rng: Generator, size: int) -> Floats:
    """What MP3 leaves of noise that is too faint for it: digital silence, with brief tones where it is strongest."""
    half = 2 ** int(rng.integers(8, 11))
    window = np.sin(np.pi * (np.arange(2 * half, dtype="f4") + 0.5) / (2 * half))
    shape = (size // half + 2, half + 1)
    spectra = surroundings.white_noise(rng, 2 * shape[0] * shape[1]).view("c8").reshape(shape)
    spectra *= 10 ** (rng.uniform(0, 8) * wander(rng, np.linspace(0, 1, shape[1]), rng.uniform(0.15, 1)) / 20)
    spectra *= np.minimum(1, (np.arange(shape[0])[:, None] + 1) / log_uniform(rng, 1, 40))  # it may fade in
    spectra[:, round(half * rng.uniform(0.4, 0.95)) :] = 0
    magnitude = np.abs(spectra)
    step = np.quantile(magnitude, 1 - log_uniform(rng, 3e-4, 0.3))
    frames = fft.irfft(np.where(magnitude > step, spectra * step / (magnitude + 1e-30), 0)) * window
    return (frames[1:, :half] + frames[:-1, half:]).ravel()[:size].astype("f4")


def record(rng: Generator, samples: Floats) -> Recorded:
    """``samples`` are a whole number of hops."""
    n_hops = len(samples) // HOP
    gain, is_alive = np.ones(n_hops), np.ones(n_hops)
    if chance(rng, 0.08):
        gain *= _automatic_gain(rng, samples)
    if chance(rng, 0.08):  # someone turns the knob
        gain[rng.integers(n_hops) :] *= amplitude_of(rng.choice([-1, 1]) * rng.uniform(4, 24))
    if chance(rng, 0.14):
        length = int(n_hops * log_uniform(rng, 0.01, 0.6))
        start = (0, n_hops - length, rng.integers(n_hops - length))[rng.integers(3)]
        is_alive[start : start + length] = 0
    samples = samples * np.repeat((gain * is_alive).astype("f4"), HOP)
    if not is_alive.all() and chance(rng, 0.5):  # the converter's own noise goes on
        quiet = np.quantile(np.abs(np.diff(samples[: 200 * HOP])) + np.abs(np.diff(samples[-200 * HOP :])), 0.5)
        samples += surroundings.white_noise(rng, len(samples)) * np.float32(quiet * log_uniform(rng, 0.001, 0.1))
    if chance(rng, 0.05):
        samples = surroundings.overload(rng, samples)
    if chance(rng, 0.1):
        samples = surroundings.through_codec(rng, samples, HOP // 2)
    return Recorded(samples.astype("f4"), is_alive)
