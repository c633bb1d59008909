"""Random numbers and curves from which the synthetic scenes are made."""

import math

import numpy as np
from numpy.random import Generator

from biopitch.core.arrays import Floats, Ints


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def amplitude_of(decibels: float) -> float:
    return 10 ** (decibels / 20)


def wander(rng: Generator, at: Floats | Ints, spacing: float) -> Floats:
    """A smooth random curve of about unit size that turns about once per ``spacing``."""
    rates = rng.uniform(0.15, 1.1, (4, 1)) * (np.pi / spacing)
    angles = (rates * at + rng.uniform(0, 2 * np.pi, (4, 1))).astype("f4")
    return rng.normal(0, 0.7, 4) @ np.sin(angles)


def slow_wander(rng: Generator, size: int, spacing: float) -> Floats:
    """Like ``wander`` at every one of ``size`` samples, but quicker, and it never repeats itself."""
    step = max(1, int(spacing))
    knots = rng.standard_normal(size // step + 3, dtype="f4")
    rise = np.sin(np.linspace(0, np.pi / 2, step, endpoint=False, dtype="f4")) ** 2
    curve = knots[:-1, None] + np.diff(knots)[:, None] * rise
    return curve.ravel()[rng.integers(step) :][:size]


def add_at(signal: Floats, start: int, part: Floats) -> None:
    """Add to a signal whatever of ``part`` falls within it."""
    first, last = max(start, 0), min(start + len(part), len(signal))
    if first < last:
        signal[first:last] += part[first - start : last - start]


def per_cycle(rng: Generator, cycles: Floats) -> Floats:
    """Unit noise that takes a new value once per cycle."""
    knots = np.arange(cycles[-1] + 2)
    return np.interp(cycles, knots, rng.standard_normal(len(knots)))
