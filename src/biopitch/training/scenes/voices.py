"""Give a melody a timbre: whistles and stacks, with subharmonics, roughness and chaos."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft

from biopitch.core.arrays import Bools, Floats
from biopitch.training.scenes.draws import amplitude_of, chance, log_uniform, per_cycle, wander
from biopitch.training.scenes.melodies import Melody

STEPS_PER_HOP = 2  # melodies are drawn this finely, then interpolated to samples
RESONANT = 2.0  # a richness beyond the usual range, for a stack behind a single resonance
_MOST_PARTIALS = 36
_LOWEST_BUZZ = 2.7  # cycles per hop; with fewer, a buzz would be slow enough to follow


@dataclass(frozen=True)
class SyntheticVoice:
    """The waveform and its envelope by sample, and the truth by hop."""

    samples: Floats
    envelope: Floats
    f0: Floats  # cycles per hop
    pitched: Bools  # false between notes and in chaos
    partial_frequencies: Floats  # (partial, hop)
    partial_amplitudes: Floats


class _Partials(NamedTuple):
    orders: Floats  # multiples of F0
    gains: Floats  # (partial, step)


def _stack_levels(rng: Generator, height: Floats, position: Floats) -> Floats:
    """Decibels behind formants. ``height`` is in octaves above F0, and ``position`` above the voice's base."""
    levels = -rng.uniform(-1, 9) * height
    for _ in range(rng.integers(1, 4)):
        distance = (position - rng.uniform(0.3, 3.2)) / rng.uniform(0.2, 0.9)
        levels = levels + rng.uniform(4, 22) * np.exp(-0.5 * distance**2)
    if chance(rng, 0.5):  # a weak or missing fundamental
        levels = levels - rng.uniform(6, 35) * np.maximum(0, rng.triangular(0, 0.7, 2.3) - position)
    if chance(rng, 0.12):  # the first few harmonics are missing altogether, as in many frogs
        levels = levels - 60 * np.clip(rng.uniform(0.5, 2.6) - position, 0, 0.7)
    return levels - rng.uniform(0, 25) * np.maximum(0, position - rng.uniform(1.5, 5))


def _resonance_levels(rng: Generator, height: Floats, position: Floats) -> Floats:
    """Decibels behind one low resonance, such as a bird's throat, which favours each harmonic as it sweeps through."""
    distance = np.hypot(position - rng.uniform(0.2, 1.6), rng.uniform(0.1, 0.5))
    return -rng.uniform(8, 26) * distance - rng.uniform(0, 5) * height


def _harmonics(rng: Generator, time: Floats, f0: Floats, base: float, nyquist: float, richness: float) -> _Partials:
    """``richness`` runs from 0, a whistle, through plain stacks to 1, a stack behind formants; or is ``RESONANT``."""
    count = int(np.clip(nyquist / f0.min(), 1, 6 if richness < 0.3 else _MOST_PARTIALS))
    orders = np.arange(1, count + 1, dtype="f4")
    height = np.log2(orders)[:, None]
    levels: Floats
    if richness == RESONANT:
        levels = _resonance_levels(rng, height, height + np.log2(f0 / base).astype("f4"))
    elif richness < 0.3:
        levels = -rng.uniform(10, 60) * np.minimum(height, 1) - rng.uniform(3, 20) * height
    elif richness < 0.5:
        levels = -rng.uniform(2, 18) * height
    else:
        levels = _stack_levels(rng, height, height + np.log2(f0 / base).astype("f4"))
    drift = np.sin((rng.normal(0, 0.08, height.shape) * time + rng.uniform(0, 2 * np.pi, height.shape)).astype("f4"))
    levels = levels + rng.normal(0, rng.uniform(0, 4), height.shape).astype("f4") + rng.uniform(0, 5) * drift
    gains = np.exp(levels * np.float32(np.log(10) / 20))
    if count > 1:
        # With every odd partial 20 dB down, anyone would name the octave above, so that is not taught.
        audible = gains * (orders[:, None] * f0 < nyquist)
        odd, even = audible[::2].max(0), audible[1::2].max(0)
        gains[::2] *= np.maximum(1, 0.1 * even / (odd + 1e-12))
    return _Partials(orders, gains)


def _with_subharmonics(rng: Generator, time: Floats, partials: _Partials, level_db: float) -> _Partials:
    """Spells of period doubling or tripling, which leave the F0 as it was."""
    orders, gains = partials.orders[:12], partials.gains[:12]
    weaker_neighbour = np.minimum(gains, np.vstack([gains[:1], gains[:-1]]))
    spell = np.clip(3 * wander(rng, time, 50) + 0.7, 0, 1) * amplitude_of(level_db)
    fractions = (1 / 2,) if chance(rng, 0.8) else (1 / 3, 2 / 3)
    return _Partials(
        np.concatenate([partials.orders, *(orders - fraction for fraction in fractions)]),
        np.vstack([partials.gains, *[weaker_neighbour * spell] * len(fractions)]),
    )


def _chaos(rng: Generator, time: Floats, share: float) -> Floats:
    """From 0 to 1, how far the voice has broken down: never, in spells, or throughout as in a bark."""
    if not chance(rng, share):
        return np.zeros_like(time)
    if chance(rng, 0.5):
        return np.ones_like(time)
    return np.clip(6 * wander(rng, time, log_uniform(rng, 15, 80)), 0, 1)


def _buzz(rng: Generator, time: Floats, base: float) -> Floats:
    """Spells of shallow FM that is too fast for any frames, as a ratio to the F0, which stays their centre."""
    period = max(log_uniform(rng, 0.8, 3), 8 / base)
    spell = np.clip(2 * wander(rng, time, log_uniform(rng, 20, 200)) + 1, 0, 1)
    turn = 2 * np.pi * time / period + rng.uniform(0, 2) * wander(rng, time, 4 * period)
    return 1 + log_uniform(rng, 0.015, 0.11) * spell * np.sin(turn)


def render_voice(
    rng: Generator,
    melody: Melody,
    hop: int,
    base: float,
    richness: float,
    *,
    even: bool = False,
    chaotic: float = 0.16,
    subharmonics_db: float | None = None,
) -> SyntheticVoice:
    """Sound a melody that is drawn ``STEPS_PER_HOP`` times per hop, with one step beyond the end.

    An ``even`` voice keeps one timbre, and has no roughness of any kind. ``chaotic`` is the chance that
    any other breaks down. Without ``subharmonics_db``, it may have subharmonics of any level, or none.
    """
    time = np.arange(len(melody.f0)) / STEPS_PER_HOP
    nyquist = hop / 2
    partials = _harmonics(rng, time, melody.f0, base, nyquist, richness)
    if even:
        partials = partials._replace(gains=np.repeat(partials.gains[:, :1], len(time), axis=1))
    elif subharmonics_db is not None or chance(rng, 0.22):
        partials = _with_subharmonics(rng, time, partials, subharmonics_db or -rng.triangular(6, 18, 42))
    gains = partials.gains * np.clip((0.99 - partials.orders[:, None] * (melody.f0 / nyquist)) / 0.02, 0, 1)
    audible = gains.max(1) >= 2e-3 * gains.max()
    orders, gains = partials.orders[audible], gains[audible]
    # A formant may make a note louder as a partial passes through it, but only by half its gain in decibels.
    strength = np.sqrt((gains**2).sum(0)) + 1e-12
    gains = gains * (melody.amplitude * (melody.f0 < 0.97 * nyquist) / np.sqrt(strength * strength.max()))
    envelope = np.sqrt((gains**2).sum(0))

    between_steps = np.arange(hop // STEPS_PER_HOP, dtype="f4") * (STEPS_PER_HOP / hop)

    def per_sample(steps: Floats) -> Floats:
        steps = steps.astype("f4")
        return (steps[..., :-1, None] + np.diff(steps)[..., None] * between_steps).reshape(*steps.shape[:-1], -1)

    frequency = per_sample(melody.f0)
    if not even and base > _LOWEST_BUZZ and chance(rng, 0.2):
        frequency = frequency * _buzz(rng, np.arange(len(frequency)) / hop, base)
    cycles = np.cumsum(frequency, dtype="f8") / hop
    chaos = np.zeros_like(time) if even else _chaos(rng, time, chaotic)
    # As a share of a period. A whistle keeps its pitch through far more of it than a stack does.
    jitter = log_uniform(rng, 0.004, 0.1 if richness < 0.3 else 0.055) if not even and chance(rng, 0.35) else 0.0
    if jitter or chaos.any():
        irregularity = per_sample(jitter + chaos * rng.uniform(0.25, 0.5))
        cycles = cycles + np.cumsum(irregularity * per_cycle(rng, cycles) * np.gradient(cycles))
        cycles = cycles - cycles.min()
    phase = (2 * np.pi * (cycles - 6 * np.floor(cycles / 6))).astype("f4")  # six cycles suit halves and thirds
    offsets = rng.uniform(0, 0.5 if chance(rng, 0.5) else 2 * np.pi, (len(orders), 1)).astype("f4")
    samples = np.einsum("ps,ps->s", per_sample(gains), np.sin(orders.astype("f4")[:, None] * phase + offsets))
    if not even and chance(rng, 0.3):  # shimmer: every few cycles have their own strength
        shimmer = per_cycle(rng, np.maximum.accumulate(cycles) * log_uniform(rng, 0.1, 1))
        samples = samples * (1 + log_uniform(rng, 0.05, 0.7) * shimmer)

    hops = slice(0, -1, STEPS_PER_HOP)
    return SyntheticVoice(
        samples=samples,
        envelope=per_sample(envelope),
        f0=melody.f0[hops],
        pitched=(envelope[hops] > 0) & (chaos[hops] < 0.4),
        partial_frequencies=orders[:, None] * melody.f0[hops],
        partial_amplitudes=gains[:, hops],
    )


def through_throat(rng: Generator, voice: SyntheticVoice, hop: int, base: float) -> SyntheticVoice:
    """The voice behind three formants that ring after each pulse, as a mammal's do (Fant 1960)."""
    centres = base * np.cumprod([log_uniform(rng, 1.3, 7), rng.uniform(1.4, 4), rng.uniform(1.2, 2.2)])
    sharpness = rng.uniform(2, 10, 3)

    def response(frequency: Floats) -> Floats:
        ratio = frequency[..., None] / centres
        return 1 / np.prod(1 - ratio**2 + 1j * ratio / sharpness, axis=-1)

    size = len(voice.samples)
    samples = fft.irfft(fft.rfft(voice.samples, 2 * size) * response(fft.rfftfreq(2 * size) * hop))[:size]
    to_same_level = voice.samples.std() / (samples.std() + 1e-20)
    amplitudes = voice.partial_amplitudes * np.abs(response(voice.partial_frequencies))
    return replace(voice, samples=samples * to_same_level, partial_amplitudes=amplitudes * to_same_level)
