"""Synthetic field recordings for training: a voice with echo, noise and interference."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, LOWEST, Scene, bin_frequencies
from biopitch.training.pitchnet.voices import log_uniform, random_voice, wander

FRAMES = 64


def _colour(rng: Generator, axis: Floats) -> Floats:
    """Gain of a random noise spectrum: a slope, broad swells, rumble and bands of insects."""
    if rng.random() < 0.25:
        return np.ones_like(axis)
    octaves = np.linspace(-5, 5, 400)
    level = rng.uniform(-8, 2) * octaves + rng.uniform(0, 7) * wander(rng, octaves, log_uniform(rng, 0.3, 3))
    level += rng.uniform(0, 12) * np.maximum(0, rng.uniform(-6, 0) - octaves)
    for _ in range(rng.poisson(1.1)):
        distance = (octaves - rng.uniform(-2, 5)) / log_uniform(rng, 0.012, 0.4)
        level += rng.uniform(3, 22) * np.exp(-0.5 * distance**2)
    return np.interp(axis, 2**octaves, 10 ** (level / 20))


def _room(rng: Generator, size: int, hop: int) -> Floats:
    """An impulse response: the direct sound, a diffuse tail and a few distinct echoes."""
    lag = np.arange(size // 2) / hop
    tail = rng.standard_normal(len(lag)) * np.exp(-lag / log_uniform(rng, 1, 80))
    tail *= 10 ** (-rng.triangular(-5, 5, 28) / 20) / np.linalg.norm(tail)
    for _ in range(rng.poisson(0.5)):
        tail[min(len(tail) - 1, int(hop * log_uniform(rng, 0.2, 60)))] += rng.uniform(-0.45, 0.45)
    tail[0] = 1
    return tail / np.linalg.norm(tail)


def _interference(rng: Generator, size: int, hop: int, loudest_db: float) -> Floats:
    """Hum, clicks and bursts, on the scale of white noise of unit variance."""
    time, out = np.arange(size) / hop, np.zeros(size)
    for _ in range(rng.poisson(0.5)):
        rate, level = log_uniform(rng, 0.1, hop / 2), rng.uniform(3, max(4, loudest_db))
        for order in range(1, rng.choice([2, 2, 7])):
            if order * rate < hop / 2:
                gain = np.sqrt(0.5 / hop) * 10 ** ((level - rng.uniform(0, 4 * order)) / 20)
                out += gain * np.sin(2 * np.pi * order * rate * time + rng.uniform(0, 7))
    if rng.random() < 0.35:
        burst = np.zeros(size)
        width = log_uniform(rng, 0.05, 40)
        for start in rng.uniform(0, time[-1], rng.integers(1, 3 + int(min(20, 10 / width)))):
            since = (time - start) / width
            burst += (since > 0) * (np.exp(-np.abs(since)) if rng.random() < 0.7 else since < 2)
        noise = fft.irfft(fft.rfft(rng.standard_normal(size)) * _colour(rng, fft.rfftfreq(size) * hop), size)
        out += burst * noise / noise.std() * log_uniform(rng, 0.7, 8 if rng.random() < 0.8 else 100)
    if rng.random() < 0.15:  # gusts and calls of band-limited noise, which have no F0
        axis, centre = fft.rfftfreq(size) * hop, log_uniform(rng, 0.3, hop / 2)
        band = np.exp(-0.5 * ((axis - centre) / max(0.12, centre * log_uniform(rng, 0.1, 0.6))) ** 2)
        swell = np.repeat(np.maximum(0, wander(rng, time[::hop], log_uniform(rng, 5, 80))), hop)
        out += swell * fft.irfft(fft.rfft(rng.standard_normal(size)) * band, size) * log_uniform(rng, 1, 15)
    return out


def random_recording(rng: Generator, hop: int) -> tuple[Floats, Floats, Floats]:
    """Samples; per hop, F0 in cycles per hop (NaN where silent); and the weight of that label."""
    n_hops = int(rng.choice([24, 48, 72, 96, 128, 192, 256], p=[0.03, 0.05, 0.17, 0.25, 0.2, 0.15, 0.15]))
    size, n_fft = n_hops * hop, 2 * n_hops * hop
    base = log_uniform(rng, 0.3, 0.42 * hop) if rng.random() < 0.65 else log_uniform(rng, 0.5, 4)
    if rng.random() < 0.05:
        base = log_uniform(rng, 0.04, 0.25)  # too low for this scale, though its harmonics show
    voice = random_voice(rng, n_hops, hop, base)
    amplitude = voice.amplitude[::hop] * (rng.random() > 0.08)
    sounding = amplitude > 0
    mix, weight = voice.samples * sounding.any(), np.ones(n_hops)
    typical = float(np.sqrt(np.mean(amplitude[sounding] ** 2))) if sounding.any() else 0.0
    if rng.random() < 0.2:
        mix = mix + rng.standard_normal(size) * voice.amplitude * log_uniform(rng, 0.02, 0.5)
    for _ in range(rng.choice(3, p=[0.65, 0.25, 0.1])):
        pitch = np.clip(base * 2 ** rng.normal(0, 1.5), 0.3, 0.42 * hop)
        other, fainter_db = random_voice(rng, n_hops, hop, pitch), rng.uniform(4, 38)
        mix = mix + other.samples * typical / (other.amplitude.max() + 1e-9) * 10 ** (-fainter_db / 20)
        # Between the notes, a distant voice is background; a near one may fairly be tracked.
        weight[~sounding & (other.amplitude[::hop] > 0)] = np.clip((fainter_db - 12) / 20, 0.05, 1)
    axis = fft.rfftfreq(n_fft) * hop
    spectrum = fft.rfft(mix, n_fft)
    if rng.random() < 0.65:
        spectrum = spectrum * fft.rfft(_room(rng, n_fft, hop), n_fft)

    # The SNR is that of the call against the noise at its own frequencies, in an 8-hop window.
    colour = _colour(rng, axis)
    snr_db = rng.choice([rng.uniform(5, 20), rng.uniform(15, 40), rng.uniform(30, 80)], p=[0.3, 0.5, 0.2])
    dry = np.abs(fft.rfft(voice.samples, n_fft)) ** 2 + 1e-30
    power = typical**2 / 2 * np.sum(dry / colour**2) / np.sum(dry)
    noise_level = np.sqrt(power * 4 * hop) * 10 ** (-snr_db / 20) if typical else 1.0
    noise = rng.standard_normal(size) + _interference(rng, size, hop, min(snr_db + 3, 26))
    if rng.random() < 0.25:
        swell = wander(rng, np.arange(n_hops, dtype=float), log_uniform(rng, 3, 80))
        noise *= np.repeat(10 ** (rng.uniform(0, 4) * swell / 20), hop)
    spectrum = spectrum + noise_level * colour * fft.rfft(noise, n_fft)

    f0 = np.where(sounding, voice.f0[::hop], np.nan)
    top = hop / 2 * (rng.uniform(0.9, 1) if rng.random() < 0.8 else log_uniform(rng, 0.3, 0.9))
    spectrum *= np.clip((top - axis) / (0.04 * top), 1e-4, 1)
    if rng.random() < 0.2:  # a recorder's high-pass filter, or the lower edge of a user's box
        spectrum *= np.clip(axis / (voice.f0.min() * rng.uniform(0.3, 1)) * 3 - 1.5, 1e-3, 1)
    samples = fft.irfft(spectrum, n_fft)[:size]
    if rng.random() < 0.04:
        samples = np.tanh(samples / (samples.std() * rng.uniform(0.7, 3) + 1e-30))
    if rng.random() < 0.06:  # digital silence
        cut = rng.integers(1, n_hops // 2)
        part = slice(0, cut) if rng.random() < 0.5 else slice(-cut, None)
        samples.reshape(n_hops, hop)[part], f0[part] = 0, np.nan
    local_db = snr_db + 20 * np.log10(amplitude / (typical or 1) + 1e-9)
    weight = np.where(sounding, np.clip((local_db + 2) / 10, 0.05, 1), weight)
    f0[(f0 < LOWEST) | (f0 > 0.97 * top)] = np.nan
    return samples, f0, weight


def training_batch(seed: int, step: int, clips: int) -> tuple[Floats, Floats, Floats]:
    """Features, true F0 as a fractional bin (NaN where unvoiced), and weights."""
    rng = np.random.default_rng([seed, step])
    hop = (16, 32, 64, 32, 64)[step % 5]
    top_bin = len(bin_frequencies(hop)) - 1
    features, bins, weights = [], [], []
    for _ in range(clips):
        samples, f0, weight = random_recording(rng, hop)
        voiced = np.flatnonzero(np.isfinite(f0))
        centre = rng.choice(voiced) if len(voiced) else len(f0) // 2
        first = np.clip(centre - rng.integers(8, FRAMES - 8), -4, max(-4, len(f0) - FRAMES + 4))
        frames = np.arange(first, first + FRAMES)
        inside = np.clip(frames, 0, len(f0) - 1)
        position = np.minimum(BINS_PER_OCTAVE * np.log2(f0[inside] / LOWEST), top_bin)
        features.append(Scene(samples, hop).features(frames))
        bins.append(position)
        weights.append(weight[inside] * (frames == inside))
    return np.stack(features), np.stack(bins).astype("f4"), np.stack(weights).astype("f4")
