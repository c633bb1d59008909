"""Random runs of notes. Time counts in hops, and F0 in cycles per hop.

The ranges are wide on purpose: they must cover animals that nobody here has recorded.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from biopitch.core.arrays import Floats
from biopitch.training.scenes.draws import amplitude_of, chance, log_uniform, wander

_FEWEST_CYCLES = 12  # in a note, or in one turn of a trill; fewer have no pitch to speak of
_QUICKEST_TURN = 3.8  # hops between turns that a scale can still follow
_WIDEST_OCTAVES = 1.7  # from a voice's base


class Melody(NamedTuple):
    f0: Floats
    amplitude: Floats  # 0 between notes


def _trill(rng: Generator, time: Floats, base: float, quickest: float) -> Floats:
    period = log_uniform(rng, 1.3 * quickest, 12 * quickest)
    if chance(rng, 0.15):  # too fast for this scale, so the network must learn to doubt it
        period = max(log_uniform(rng, 0.7, 7), _FEWEST_CYCLES / base)
    turn = 2 * np.pi * time / period + rng.uniform(0, 2) * wander(rng, time, 2 * period)
    lopsided = np.sin(turn + rng.uniform(0, 0.9) * np.sin(turn + rng.uniform(0, 2 * np.pi)))
    swell = np.clip(1 + rng.random() * wander(rng, time, 3 * period), 0, 1.4)
    depth = log_uniform(rng, 0.01, 0.3) if chance(rng, 0.5) else rng.uniform(0.1, 0.55)
    return depth * swell * lopsided


def note_shape(rng: Generator, time: Floats, base: float) -> Floats:
    """Octaves around the base: glides, sweeps, bends, trills, steps and a little unsteadiness."""
    if chance(rng, 0.04):
        return np.zeros_like(time)
    quickest = max(_QUICKEST_TURN, _FEWEST_CYCLES / base)
    duration = max(time[-1] - time[0], 4 * quickest)
    depth = log_uniform(rng, 0.005, 0.5) if chance(rng, 0.55) else rng.uniform(0.05, 0.5)
    octaves = depth * wander(rng, time, log_uniform(rng, quickest, 60 * quickest))
    if chance(rng, 0.3):
        octaves += rng.normal(0, 0.8) * (time - time.mean()) / duration
    if chance(rng, 0.25):  # a steep bend at one end
        from_end = time - time[0] if chance(rng, 0.5) else time[-1] - time
        octaves += rng.normal(0, 0.5) * np.exp(-from_end / log_uniform(rng, 0.6 * quickest, duration / 3))
    if chance(rng, 0.42):
        octaves += _trill(rng, time, base, quickest)
    for _ in range(rng.poisson(0.3)):
        step = np.tanh((time - rng.uniform(time[0], time[-1])) / log_uniform(rng, 0.1, 5))
        octaves += rng.normal(0, 0.2) * step
    return octaves + log_uniform(rng, 0.0005, 0.015) * wander(rng, time, log_uniform(rng, 2, 20) / base)


def random_melody(rng: Generator, time: Floats, base: float) -> Melody:
    """Notes of like length around ``base``, which may all have one shape."""
    length = log_uniform(rng, 1.5, 8) if chance(rng, 0.06) else log_uniform(rng, 10, 350)
    length = max(length, _FEWEST_CYCLES / base)
    gap = length * log_uniform(rng, 0.1, 3)
    pitch_spread = (0.02, 0.15, 0.5)[rng.integers(3)]
    repeats = chance(rng, 0.4) or length < 8
    shape_seed = rng.integers(2**32)

    octaves, amplitude = np.zeros_like(time), np.zeros_like(time)
    start = rng.uniform(-0.6 * length, min(gap + 20, time[-1] / 2))
    while start < time[-1]:
        duration = length * (1 if repeats else log_uniform(rng, 0.5, 2))
        note = slice(*np.searchsorted(time, [start, start + duration]))
        since = time[note] - start
        if len(since) > 1:
            shape = note_shape(np.random.default_rng(shape_seed) if repeats else rng, since, base)
            octaves[note] = shape + rng.normal(0, pitch_spread)
            rise, fall = duration * log_uniform(rng, 0.003, 0.4), duration * log_uniform(rng, 0.003, 0.3)
            envelope = np.minimum(1, np.minimum(since / rise, (duration - since) / fall) + 0.03)
            amplitude[note] = envelope * amplitude_of(rng.normal(0, 3))
        start += duration + gap * (rng.uniform(0.9, 1.1) if repeats else log_uniform(rng, 0.3, 3))

    amplitude *= 10 ** (rng.uniform(0, 6) * wander(rng, time, log_uniform(rng, 4, 100)) / 20)
    if chance(rng, 0.15):  # tremolo, whose sidebands are not voices
        rate = base * log_uniform(rng, 0.005, 0.12)
        amplitude *= 1 + rng.uniform(0.2, 0.95) * np.sin(2 * np.pi * rate * time)
    return Melody(base * 2 ** np.clip(octaves, -_WIDEST_OCTAVES, _WIDEST_OCTAVES), amplitude)


def warble(rng: Generator, time: Floats, base: float) -> Melody:
    """Long notes that swing fast and far, and rest now and then, as a parrot's or a hummingbird's do."""
    quickest = max(_QUICKEST_TURN, _FEWEST_CYCLES / base)
    swings = np.tanh(rng.uniform(0.5, 1.5) * wander(rng, time, log_uniform(rng, 0.8 * quickest, 3 * quickest)))
    activity = np.clip(0.8 + wander(rng, time, 8 * quickest), 0.1, 1)
    octaves = rng.uniform(0.2, 0.7) * activity * swings + rng.uniform(0.1, 0.5) * wander(rng, time, 10 * quickest)
    begin, end = rng.uniform(-0.2, 0.3) * time[-1], rng.uniform(0.7, 1.2) * time[-1]
    envelope = np.clip(np.minimum(time - begin, end - time) / log_uniform(rng, 1, 20), 0, 1)
    return Melody(base * 2**octaves, envelope * 10 ** (rng.uniform(0, 5) * wander(rng, time, 3 * quickest) / 20))


def syllables(rng: Generator, time: Floats, base: float) -> Melody:
    """One slow tune, broken into brief syllables whose pitch bends as each begins and ends, as in a mammal's bout."""
    opening = wander(rng, time, log_uniform(rng, 10, 45) / base) + rng.uniform(0, 0.7)
    envelope = np.clip(opening * log_uniform(rng, 1, 5), 0, 1) ** rng.uniform(1, 2)
    tune = log_uniform(rng, 0.04, 0.3) * wander(rng, time, log_uniform(rng, 20, 120) / base)
    bend = rng.uniform(0.02, 0.2) * wander(rng, time, 15 / base) * (1 - np.sqrt(envelope))
    return Melody(base * 2 ** (tune + bend), envelope)


def sweeps(rng: Generator, time: Floats, base: float) -> Melody:
    """One glide over and over, so that in a forest each lies in the echo of the one before, as a gibbon's do."""
    length = max(log_uniform(rng, 7, 60), _FEWEST_CYCLES / base)
    period = length * log_uniform(rng, 1.2, 3)
    share = (time + rng.uniform(0, period)) % period / length
    rising = share.clip(max=1) if chance(rng, 0.5) else 1 - share.clip(max=1)
    octaves = rng.choice([-1, 1]) * log_uniform(rng, 0.03, 1.2) * (rising ** log_uniform(rng, 0.6, 3) - 0.4)
    rise, fall = log_uniform(rng, 0.03, 0.7), log_uniform(rng, 0.03, 0.4)
    return Melody(base * 2**octaves, np.clip(np.minimum(share / rise, (1 - share) / fall), 0, 1))


def even_note(rng: Generator, time: Floats, base: float) -> Melody:
    """One note of even level that holds its pitch or glides slowly, as a horseshoe bat's or a test tone does."""
    share = log_uniform(rng, 0.12, 3)  # of the scene
    middle, half = rng.uniform(0.25, 0.75) * time[-1], max(share * time[-1], _FEWEST_CYCLES / base) / 2
    envelope = np.clip((half - np.abs(time - middle)) / log_uniform(rng, 0.3, 8), 0, 1)
    octaves_per_hop = 0 if chance(rng, 0.4) else rng.normal(0, log_uniform(rng, 0.0001, 0.004))
    return Melody(base * 2 ** (octaves_per_hop * (time - middle)), envelope)


def long_note(rng: Generator, time: Floats, base: float) -> Melody:
    """One note of any shape that fills most of the scene, and swells and fades."""
    begin, end = rng.uniform(-0.3, 0.35) * time[-1], rng.uniform(0.65, 1.3) * time[-1]
    envelope = np.clip(np.minimum(time - begin, end - time) / log_uniform(rng, 1, 40), 0, 1)
    swell = 10 ** (rng.uniform(0, 7) * wander(rng, time, log_uniform(rng, 6, 80)) / 20)
    return Melody(base * 2 ** note_shape(rng, time, base).clip(-_WIDEST_OCTAVES, _WIDEST_OCTAVES), envelope * swell)


def level_whistle(rng: Generator, time: Floats, base: float) -> Melody:
    """One long note that hardly moves. Two of these in a simple ratio are still two voices."""
    begin, end = rng.uniform(-0.1, 0.3) * time[-1], rng.uniform(0.7, 1.1) * time[-1]
    envelope = np.clip(np.minimum(time - begin, end - time) / log_uniform(rng, 0.5, 10), 0, 1)
    return Melody(base * 2 ** (log_uniform(rng, 0.001, 0.04) * wander(rng, time, log_uniform(rng, 15, 200))), envelope)
