"""The call finder's cost, and its false calls in synthetic noise: python benchmarks/finding.py [RECORDING...]"""

from timing import cpu_seconds  # isort: skip

import sys

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from biopitch.analysis.finding.finder import find_calls
from biopitch.core.sound import Sound
from biopitch.dsp.resample import resample
from biopitch.io.audio import Recording

RATE = 48_000
MOST_STFTS = 20
NOISE_MINUTES = 10


def coloured_noise(exponent: float, seconds: float) -> np.ndarray:
    spectrum = scipy.fft.rfft(np.random.default_rng(0).standard_normal(round(seconds * RATE), "f4"))
    spectrum *= np.maximum(np.arange(len(spectrum), dtype="f4") / seconds, 1) ** (-exponent / 2)
    samples = scipy.fft.irfft(spectrum)
    return 0.05 * samples / samples.std()


def trills(seconds: float) -> np.ndarray:
    """Ten falling notes a second."""
    phase = np.arange(round(seconds * RATE)) * 10 / RATE % 1
    notes = np.sin(2 * np.pi * np.cumsum(6000 - 5000 * phase) / RATE) * (phase < 0.5) * np.sin(2 * np.pi * phase)
    return (0.3 * notes).astype("f4") + coloured_noise(1, seconds) / 10


def read(path: str) -> np.ndarray:
    sound = Recording(path).sound(1)
    return resample(sound.read(0, sound.n_samples), sound.rate, RATE)


def report_cost(name: str, samples: np.ndarray) -> None:
    hann = np.hanning(512).astype("f4")
    unit = cpu_seconds(lambda: np.abs(scipy.fft.rfft(sliding_window_view(samples, 512)[::256] * hann)))
    cost = cpu_seconds(lambda: list(find_calls(Sound.from_samples(samples, RATE))))
    print(f"{name}: {cost / unit:.1f} STFTs (at most {MOST_STFTS}), {1000 * cost * RATE / len(samples):.1f} ms per s")


report_cost("pink noise", coloured_noise(1, 120))
report_cost("song", np.concatenate([read(path) for path in sys.argv[1:]]) if sys.argv[1:] else trills(120))
for colour, exponent in {"white": 0, "pink": 1, "brown": 2}.items():
    n_calls = len(list(find_calls(Sound.from_samples(coloured_noise(exponent, 60 * NOISE_MINUTES), RATE))))
    print(f"{colour} noise: {n_calls} calls in {NOISE_MINUTES} minutes (under 1)")
