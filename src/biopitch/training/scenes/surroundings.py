"""All that is not a voice: noise, hum, insects, clicks, echo, and the faults of recorders and codecs.

Frequencies are in cycles per hop. Levels are on the scale of white noise of unit variance.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.training.scenes.draws import amplitude_of, chance, log_uniform, wander

OCTAVES = np.linspace(-5, 5, 400)  # the axis of a noise spectrum, from one cycle per hop


def white_noise(rng: Generator, size: int) -> Floats:
    return rng.standard_normal(size, dtype="f4")


def noise_colour(rng: Generator) -> Floats:
    """Gain at ``OCTAVES`` of a random spectrum: a slope, broad swells, rumble, and the bands of an insect chorus."""
    if chance(rng, 0.25):
        return np.ones_like(OCTAVES)
    decibels = rng.uniform(-8, 2) * OCTAVES + rng.uniform(0, 7) * wander(rng, OCTAVES, log_uniform(rng, 0.3, 3))
    decibels += rng.uniform(0, 12) * np.maximum(0, rng.uniform(-6, 0) - OCTAVES)
    for _ in range(rng.poisson(1.1)):
        distance = (OCTAVES - rng.uniform(-2, 5)) / log_uniform(rng, 0.012, 0.4)
        decibels += rng.uniform(3, 25) * np.exp(-0.5 * distance**2)
    return 10 ** (decibels / 20)


def gain_at(frequency: Floats, colour: Floats) -> Floats:
    return np.interp(frequency, 2**OCTAVES, colour).astype("f4")


def _filtered_noise(rng: Generator, gain: Floats, size: int) -> Floats:
    noise = fft.irfft(fft.rfft(white_noise(rng, size)) * gain.astype("f4"), size)
    return noise / (noise.std() + 1e-20)


def hum(rng: Generator, size: int, hop: int, loudest_db: float) -> Floats:
    """A machine or an insect that never stops: one tone or a stack, perhaps pulsed."""
    time = np.arange(size) / hop
    rate, level_db = log_uniform(rng, 0.1, hop / 2), rng.uniform(3, max(4, loudest_db))
    orders = np.arange(1, (1, 1, 3, 9)[rng.integers(4)] + 1)
    orders = orders[orders * rate < hop / 2]
    gains = np.sqrt(0.5 / hop) * 10 ** ((level_db - rng.uniform(0, 4 * orders)) / 20)
    cycles = rate * time
    phase = (2 * np.pi * (cycles - np.floor(cycles))).astype("f4")
    offsets = rng.uniform(0, 2 * np.pi, (len(orders), 1))
    tones = gains.astype("f4") @ np.sin(orders.astype("f4")[:, None] * phase + offsets.astype("f4"))
    if chance(rng, 0.3):
        tones *= 1 + rng.uniform(0.3, 1) * np.sin(2 * np.pi * log_uniform(rng, 0.08, 0.6) * min(1, rate / 3) * time)
    return tones


def clicks(rng: Generator, size: int, hop: int) -> Floats:
    """Raindrops, knocks and rustles: bursts of coloured noise."""
    time = np.arange(size, dtype="f4") / hop
    width = log_uniform(rng, 0.05, 40)
    envelope = np.zeros(size, "f4")
    for start in rng.uniform(0, time[-1], rng.integers(1, 3 + int(min(12, 10 / width)))).tolist():
        since = (time - start) / width
        envelope += (since > 0) * (np.exp(-np.minimum(np.abs(since), 30)) if chance(rng, 0.7) else since < 2)
    noise = _filtered_noise(rng, gain_at(fft.rfftfreq(size) * hop, noise_colour(rng)), size)
    return envelope * noise * log_uniform(rng, 0.7, 8 if chance(rng, 0.75) else 100)


def hisses(rng: Generator, size: int, hop: int) -> Floats:
    """Gusts, and calls of noise shaped by a few formants, which have no F0."""
    frequency = fft.rfftfreq(size) * hop
    gain = np.zeros_like(frequency)
    for _ in range(rng.integers(1, 4)):
        centre = log_uniform(rng, 0.5, hop / 2)
        width = max(0.12, centre * log_uniform(rng, 0.05, 0.5))
        gain += log_uniform(rng, 0.2, 1) / (1 + ((frequency - centre) / width) ** 2)
    swell = wander(rng, np.arange(size // hop), log_uniform(rng, 5, 80))
    return np.repeat(np.clip(3 * swell, 0, 1), hop) * _filtered_noise(rng, gain, size) * log_uniform(rng, 1, 60)


def room_response(rng: Generator, size: int, hop: int, *, is_far: bool) -> Floats:
    """The direct sound, a diffuse tail that takes a moment to build up, and a few distinct echoes."""
    lag = np.arange(size, dtype="f4") / hop
    build_up = 1 - np.exp(-np.minimum(lag / log_uniform(rng, 0.1, 10), 30))
    response = white_noise(rng, size) * np.exp(-np.minimum(lag / log_uniform(rng, 1.5, 120), 30)) * build_up
    direct_over_tail_db = rng.uniform(-8, 4) if is_far else rng.triangular(-6, 5, 26)
    response *= amplitude_of(-direct_over_tail_db) / np.linalg.norm(response)
    for _ in range(rng.poisson(0.6)):
        response[min(size - 1, int(hop * log_uniform(rng, 0.2, 50)))] += rng.uniform(-0.45, 0.45)
    response[0] = 1
    return response


def overload(rng: Generator, samples: Floats) -> Floats:
    """Clip the peaks. The new harmonics fold back from above the Nyquist frequency."""
    limit = np.abs(samples).max() * amplitude_of(-rng.uniform(3, 24)) + 1e-30
    return np.clip(samples, -limit, limit) if chance(rng, 0.75) else limit * np.tanh(samples / limit)


def through_codec(rng: Generator, samples: Floats, hop: int, *, starved: bool = False) -> Floats:
    """Round spectra coarsely, as MP3 does, so that faint noise breaks up into holes and stray tones.

    A ``starved`` codec rounds all bands alike, and leaves of the weaker ones only a brief tone here and there.
    """
    half = 2 ** round(np.log2(hop * log_uniform(rng, 2, 24)))
    window = np.sin(np.pi * (np.arange(2 * half, dtype="f4") + 0.5) / (2 * half))
    padded = np.pad(samples, (half, 2 * half))
    spectra = fft.rfft(sliding_window_view(padded, 2 * half)[::half] * window)
    typical = np.median(np.abs(spectra), axis=0)
    usual = np.quantile(typical, rng.uniform(0.3, 0.95))
    step = (usual if starved else np.minimum(typical, usual)) * log_uniform(rng, 1.5, 6) + 1e-20
    frames = fft.irfft(np.round(spectra / step) * step) * window
    return (frames[1:, :half] + frames[:-1, half:]).ravel()[: len(samples)]
