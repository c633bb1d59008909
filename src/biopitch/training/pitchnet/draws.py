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


def per_cycle(rng: Generator, cycles: Floats) -> Floats:
    """Unit noise that takes a new value once per cycle."""
    knots = np.arange(cycles[-1] + 2)
    return np.interp(cycles, knots, rng.standard_normal(len(knots)))
