"""Random synthetic voices with exact F0, in hops and cycles per hop."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from biopitch.core.arrays import Floats

_MAX_PARTIALS = 40


@dataclass
class Voice:
    """Per sample: the waveform, its F0 in cycles per hop, and its amplitude (0 between notes)."""

    samples: Floats
    f0: Floats
    amplitude: Floats


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Generator, at: Floats, spacing: float) -> Floats:
    """A smooth random curve of about unit size that turns about once per ``spacing``."""
    rates = rng.uniform(0.15, 1.1, (4, 1)) * np.pi / spacing
    return (rng.normal(0, 0.7, (4, 1)) * np.sin(rates * at + rng.uniform(0, 7, (4, 1)))).sum(0)


def _contour(rng: Generator, time: Floats, base: float) -> Floats:
    """Octaves around ``base``: glides, sweeps, trills, steps and jitter."""
    if rng.random() < 0.04:
        return np.zeros_like(time)
    quickest = max(5.0, 14 / base)
    depth = log_uniform(rng, 0.01, 0.5) if rng.random() < 0.5 else rng.uniform(0.05, 0.5)
    octaves = depth * wander(rng, time, log_uniform(rng, quickest, 60 * quickest))
    if rng.random() < 0.3:
        octaves += rng.normal(0, 0.8) * (time - time.mean()) / max(time[-1] - time[0], 4 * quickest)
    if rng.random() < 0.45:
        # Some trills are too fast for this scale, and the network must learn to doubt them.
        period = log_uniform(rng, quickest * 1.3, 12 * quickest)
        if rng.random() < 0.12:
            period = max(log_uniform(rng, 0.7, 7), 14 / base)
        turn = 2 * np.pi * time / period + rng.uniform(0, 2) * wander(rng, time, 2 * period)
        wave = np.sin(turn + rng.uniform(0, 0.9) * np.sin(turn + rng.uniform(0, 7)))
        swell = np.clip(1 + rng.uniform(0, 1) * wander(rng, time, 3 * period), 0, 1.4)
        octaves += rng.choice([log_uniform(rng, 0.01, 0.3), rng.uniform(0.1, 0.55)]) * swell * wave
    for _ in range(rng.poisson(0.35)):
        edge = (time - rng.uniform(time[0], time[-1])) / log_uniform(rng, 0.1, 5)
        octaves += rng.normal(0, 0.2) * np.tanh(edge)
    return octaves + log_uniform(rng, 0.0005, 0.015) * wander(rng, time, log_uniform(rng, 2, 20) / base)


def _notes(rng: Generator, time: Floats, base: float) -> tuple[Floats, Floats]:
    """F0 and amplitude of a run of notes."""
    octaves, amplitude = np.zeros_like(time), np.zeros_like(time)
    length = max(log_uniform(rng, 8, 500), 15 / base)
    if rng.random() < 0.06:
        length = max(log_uniform(rng, 1, 8), 15 / base)
    gap = length * log_uniform(rng, 0.1, 4)
    spread, repeats = rng.choice([0.02, 0.15, 0.5]), rng.random() < 0.4 or length < 8
    start, shape_seed = rng.uniform(-length, min(gap, time[-1] / 2)), rng.integers(2**32)
    while start < time[-1]:
        duration = length * (1 if repeats else log_uniform(rng, 0.5, 2))
        inside = slice(*np.searchsorted(time, [start, start + duration]))
        since = time[inside] - start
        if len(since) > 1:
            shape_rng = np.random.default_rng(shape_seed) if repeats else rng
            octaves[inside] = _contour(shape_rng, since, base) + rng.normal(0, spread)
            rise, fall = (duration * log_uniform(rng, 0.003, 0.4) for _ in range(2))
            edges = np.minimum(1, np.minimum(since / rise, (duration - since) / fall) + 0.02)
            amplitude[inside] = edges * 10 ** (rng.normal(0, 3) / 20)
        start += duration + gap * (rng.uniform(0.9, 1.1) if repeats else log_uniform(rng, 0.3, 3))
    amplitude *= 10 ** (rng.uniform(0, 6) * wander(rng, time, log_uniform(rng, 4, 100)) / 20)
    if rng.random() < 0.15:
        rate = base * log_uniform(rng, 0.005, 0.12)
        amplitude *= 1 + rng.uniform(0.2, 0.95) * np.sin(2 * np.pi * rate * time)
    return base * 2 ** np.clip(octaves, -1.7, 1.7), amplitude


def _partial_levels(rng: Generator, time: Floats, f0: Floats, base: float, orders: Floats) -> Floats:
    """Decibels of each partial over time: whistles, plain stacks, or stacks behind formants."""
    height = np.log2(orders)[:, None]
    position = height + np.log2(f0 / base)
    kind = rng.random() + (0.2 if base < 2.5 else -0.1)
    if kind < 0.3:
        levels = -rng.uniform(10, 60) * np.minimum(height, 1) - rng.uniform(3, 20) * height
    elif kind < 0.5:
        levels = -rng.uniform(2, 18) * height
    else:
        levels = -rng.uniform(-1, 9) * height
        for _ in range(rng.integers(1, 4)):
            distance = (position - rng.uniform(0.3, 3.2)) / rng.uniform(0.2, 0.9)
            levels = levels + rng.uniform(4, 22) * np.exp(-0.5 * distance**2)
        if rng.random() < 0.5:
            levels = levels - rng.uniform(6, 35) * np.maximum(0, rng.triangular(0, 0.7, 2.3) - position)
        levels = levels - rng.uniform(0, 25) * np.maximum(0, position - rng.uniform(1.5, 5))
    drift = np.sin(rng.normal(0, 0.08, height.shape) * time + rng.uniform(0, 7, height.shape))
    return levels + rng.normal(0, rng.uniform(0, 4), height.shape) + rng.uniform(0, 5) * drift


def random_voice(rng: Generator, n_hops: int, hop: int, base: float) -> Voice:
    """A call around ``base`` cycles per hop."""
    steps = 4  # contours are drawn four times per hop, then interpolated
    time = np.arange(n_hops * steps + 1) / steps
    f0, amplitude = _notes(rng, time, base)
    amplitude = amplitude * (f0 < 0.485 * hop)
    orders = np.arange(1.0, np.clip(hop / 2 / f0.min(), 1, _MAX_PARTIALS) + 0.01)
    gains = 10 ** (_partial_levels(rng, time, f0, base, orders) / 20)
    if len(gains) > 1:
        # With every odd partial 20 dB down, anyone would name the octave above, so that is not taught.
        below_nyquist = gains * (orders[:, None] * f0 < hop / 2)
        odd, even = below_nyquist[::2].max(0), below_nyquist[1::2].max(0)
        gains[::2] *= np.maximum(1, 0.1 * even / (odd + 1e-12))
    if rng.random() < 0.22:
        weaker = np.minimum(gains, np.vstack([gains[:1], gains[:-1]]))[:12]
        spell = np.clip(3 * wander(rng, time, 60) + 1, 0, 1) * 10 ** (-rng.triangular(10, 28, 48) / 20)
        gains, orders = np.vstack([gains, weaker * spell]), np.append(orders, orders[:12] - 0.5)
    gains = gains * np.clip((0.495 * hop - orders[:, None] * f0) / (0.01 * hop), 0, 1)
    heard = gains.max(1) >= 1e-3 * gains.max()
    gains, orders = gains[heard], orders[heard]
    power = np.sqrt((gains**2).sum(0)) + 1e-12
    gains = gains * amplitude / np.sqrt(power * power.max())
    amplitude = np.sqrt((gains**2).sum(0))

    ramp = np.arange(hop // steps, dtype="f4") * steps / hop

    def per_sample(x: Floats) -> Floats:
        x = x.astype("f4")
        return (x[..., :-1, None] + np.diff(x)[..., None] * ramp).reshape(*x.shape[:-1], -1)

    f0 = per_sample(f0)
    phase = (2 * np.pi * (np.cumsum(f0, dtype="f8") / hop % 2)).astype("f4")
    offsets = rng.uniform(0, rng.choice([0.5, 7]), (len(orders), 1)).astype("f4")
    samples = (per_sample(gains) * np.sin(orders.astype("f4")[:, None] * phase + offsets)).sum(0)
    if rng.random() < 0.3:  # rough voices: every cycle has its own strength
        cycles = np.cumsum(f0, dtype="f8") / hop * log_uniform(rng, 0.1, 1)
        knots = np.arange(cycles[-1] + 2)
        samples *= 1 + log_uniform(rng, 0.05, 0.7) * np.interp(cycles, knots, rng.normal(size=len(knots)))
    return Voice(samples, f0, per_sample(amplitude))
