"""Synthetic callers, in true seconds and hertz: their syllables, and the songs that they make of them.

The ranges are wide on purpose. They follow what textbooks say of each group, and no recording.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.dsp.scales import HOP
from biopitch.training.scenes.draws import add_at, amplitude_of, chance, log_uniform, wander
from biopitch.training.scenes.melodies import Melody, note_shape
from biopitch.training.scenes.surroundings import white_noise
from biopitch.training.scenes.voices import STEPS_PER_HOP, render_voice

Range = tuple[float, float]

_FEWEST_HOPS = 2.5  # in a note; the synthesiser draws no briefer one
_FEWEST_CYCLES = 10
_LONG_HOPS = 100  # a note that lasts this long may hold its pitch, and sweep only at one end
_SHORTEST_GAP_HOPS = 4.5  # between syllables; a scale shows no briefer one
_LONGEST_BUZZ_PERIOD_HOPS = 10  # faster pulses are heard, and marked, as one buzz


@dataclass(frozen=True)
class Guild:
    """A kind of caller. Each animal draws its own values from the ranges, evenly in their logarithms."""

    f0_hz: Range
    syllable_s: Range
    gap: Range  # between syllables, in syllable lengths
    richness: Range  # see ``voices.render_voice``; drawn evenly
    shortest_gap_s: float = 0.009  # as in the fastest finch song
    # The chances that a syllable ...
    compound: float = 0.0  # ... is made of several notes
    swept: float = 0.2  # ... is one steep sweep
    flat: float = 0.1  # ... holds its pitch
    noisy: float = 0.0  # ... is a hiss or a bark, without a pitch
    pulsed: float = 0.0  # ... is a buzz of pulses
    repeated: float = 0.5  # ... is repeated as a trill


SONGBIRD = Guild((1500, 9000), (0.02, 0.45), (0.12, 2.5), (0, 0.5), compound=0.38, swept=0.35, noisy=0.04, pulsed=0.06)
TRILLER = Guild((1200, 7000), (0.009, 0.06), (0.35, 2.5), (0, 0.8), compound=0.15, swept=0.7, noisy=0.04, repeated=0.95)
FINCH = Guild((400, 2500), (0.045, 0.33), (0.1, 1), (0.5, 1), 0.012, compound=0.7, flat=0.25, noisy=0.25, pulsed=0.08)
HOOTER = Guild((250, 1800), (0.035, 0.9), (0.3, 3), (0, 0.5), 0.025, swept=0.55, flat=0.15, repeated=0.85)
MAMMAL = Guild((90, 1200), (0.04, 0.9), (0.15, 12), (0.4, 1), 0.02, compound=0.12, swept=0.1, noisy=0.18, pulsed=0.12)
HOWLER = Guild((120, 6000), (0.6, 6), (0.04, 2), (0, 1), 0.06, compound=0.15, swept=0.1, flat=0.35)
CROAKER = Guild((400, 7000), (0.04, 0.9), (1, 10), (0, 0.9), swept=0.05, flat=0.6, pulsed=0.7, repeated=1)
BAT = Guild((18e3, 90e3), (0.0005, 0.008), (4, 90), (0.1, 1), 0.004, swept=0.9, noisy=0.04, repeated=1)
SOCIAL_BAT = Guild(
    (11e3, 100e3), (0.004, 0.07), (0.4, 10), (0, 1), 0.005, compound=0.2, flat=0.25, noisy=0.06, pulsed=0.05
)
MOUSE = Guild((30e3, 100e3), (0.006, 0.15), (0.5, 8), (0, 0.35), 0.018, compound=0.35, flat=0.2, repeated=0.2)
RAT = Guild((16e3, 32e3), (0.15, 3), (0.06, 1), (0, 0.35), 0.05, swept=0, flat=0.8, repeated=1)
RUMBLER = Guild((10, 45), (1, 10), (0.3, 8), (0.5, 1), 0.5, swept=0.05, flat=0.3, noisy=0.03)
WHALE = Guild((15, 170), (0.5, 14), (0.3, 10), (0, 0.8), 0.5, compound=0.15, swept=0.35, flat=0.3, pulsed=0.05)


class Syllable(NamedTuple):
    samples: Floats  # with a mean square of about 1 where it is loudest
    lowest_hz: float  # of its F0; infinite if it has no pitch


class Placed(NamedTuple):
    syllable: Syllable
    start: int  # sample
    gain: float


def _envelope(rng: Generator, share: Floats) -> Floats:
    """Over the shares of a note's length: it rises, wavers and falls."""
    rise, fall = log_uniform(rng, 0.01, 0.5), log_uniform(rng, 0.015, 0.6)
    edges = np.sin(np.pi / 2 * np.minimum(1, np.minimum(share / rise, (1 - share) / fall))) ** rng.uniform(1, 2)
    decibels = rng.uniform(0, 4.5) * wander(rng, share, log_uniform(rng, 0.08, 0.8)) + rng.normal(0, 5) * share
    if chance(rng, 0.25):  # it fades in and out, as where a wall's echo cancels it
        decibels += rng.uniform(2, 6) * wander(rng, share, log_uniform(rng, 0.02, 0.15)).clip(max=1)
    envelope = edges * 10 ** (decibels / 20)
    return envelope / envelope.max()


def _hiss(rng: Generator, envelope: Floats, centre: float) -> Floats:
    """Noise behind a few formants, around a frequency in cycles per hop."""
    size = (len(envelope) - 1) * HOP // STEPS_PER_HOP
    n_fft = fft.next_fast_len(size, real=True)
    octaves = np.log2((fft.rfftfreq(n_fft) * HOP + 1e-3) / centre)
    decibels = -rng.uniform(8, 30) * np.maximum(0, np.abs(octaves) - rng.uniform(0.2, 1))
    decibels += rng.uniform(2, 8) * wander(rng, 2**octaves, log_uniform(rng, 0.08, 0.6))
    noise = fft.irfft(fft.rfft(white_noise(rng, n_fft)) * 10 ** (decibels / 20), n_fft)[:size]
    return noise * np.interp(np.arange(size) * STEPS_PER_HOP / HOP, np.arange(len(envelope)), envelope)


def _resonant(rng: Generator, f0: Floats, envelope: Floats) -> Floats:
    """A pulse in each period, through a formant many harmonics up; with a mean square of 1."""
    steps = np.arange((len(f0) - 1) * HOP // STEPS_PER_HOP) * STEPS_PER_HOP / HOP
    cycles = np.cumsum(np.interp(steps, np.arange(len(f0)), f0)) / HOP % 1
    ringing = np.sin(2 * np.pi * rng.uniform(5, 22) * cycles) * np.exp(-cycles * rng.uniform(2, 9))
    sound = ringing * np.interp(steps, np.arange(len(f0)), envelope)
    return sound / (sound.std() + 1e-20)


def _pulses(rng: Generator, time: Floats, base: float) -> Floats:
    """An envelope that parts a note into pulses, each of which dies away."""
    period = max(log_uniform(rng, 1.2 if chance(rng, 0.5) else 5, _LONGEST_BUZZ_PERIOD_HOPS), 3 / base)
    phase = (time / period + 0.1 * wander(rng, time, 6 * period)) % 1
    if chance(rng, 0.4):  # with silence between them
        return np.sin(np.pi * np.minimum(phase / rng.uniform(0.2, 0.6), 1)).clip(min=0) ** 0.5 + 1e-4
    return np.minimum(phase / 0.12, 1) * np.exp(-phase * rng.uniform(1.5, 7)) + 1e-3


def _note(rng: Generator, guild: Guild, n_hops: float, base: float, richness: float, octaves_off: float) -> Syllable:
    """``base`` is in cycles per hop, and so is the ``lowest_hz`` that comes back."""
    n_hops = max(n_hops, _FEWEST_HOPS, _FEWEST_CYCLES / base if guild.pulsed < 0.5 else 0)
    time = np.arange(round(n_hops * STEPS_PER_HOP) + 1) / STEPS_PER_HOP
    share = time / time[-1]
    envelope = _envelope(rng, share)
    is_noisy = chance(rng, guild.noisy)
    if chance(rng, guild.pulsed):
        envelope = envelope * _pulses(rng, time, base)
    if is_noisy and chance(rng, 0.5):
        envelope = np.maximum(envelope, chance(rng, 0.25) * np.minimum(1, np.minimum(share, 1 - share) / 0.02))
        return Syllable(_hiss(rng, envelope, min(base * log_uniform(rng, 1, 5), 0.3 * HOP)), np.inf)

    is_flat = chance(rng, guild.flat)
    if is_flat:
        octaves = rng.normal(0, 0.05) * share + log_uniform(rng, 0.0003, 0.02) * wander(rng, share, rng.uniform(0.1, 1))
        octaves = octaves * chance(rng, 0.85)
    elif chance(rng, guild.swept):
        downwards = chance(rng, 0.9 if guild is BAT else 0.55)
        bend = log_uniform(rng, 0.6, 3) if n_hops < _LONG_HOPS else log_uniform(rng, 0.6, 14)
        octaves = log_uniform(rng, 0.25, 1.8) * ((1 - share if downwards else share) ** bend - 0.4)
    else:
        octaves = note_shape(rng, time, base).clip(-1.3, 1.3)
    f0 = base * 2 ** (octaves + octaves_off)
    is_even = is_flat and not is_noisy and chance(rng, 0.4)
    if is_even and guild.pulsed < 0.5:
        envelope = np.minimum(1, np.minimum(share, 1 - share) / log_uniform(rng, 0.003, 0.15))
    voice = render_voice(rng, Melody(f0, envelope), HOP, base, richness, even=is_even, chaotic=1 if is_noisy else 0.06)
    samples = voice.samples
    if guild is RUMBLER and chance(rng, 0.5):  # strongest far above its F0, in harmonics too close to tell apart
        samples = samples + _resonant(rng, f0, envelope) * (samples.std() * log_uniform(rng, 0.5, 10))
    if not is_even and chance(rng, 0.25):  # breath
        breath = _hiss(rng, envelope, min(2 * base, 0.3 * HOP))
        samples = samples + breath * (log_uniform(rng, 0.03, 0.7) * samples.std() / (breath.std() + 1e-20))
    return Syllable(samples, np.inf if is_noisy else float(f0.min()))


@dataclass(frozen=True)
class Animal:
    """One caller, heard at one sample rate."""

    guild: Guild
    rate: float
    f0_hz: float
    syllable_s: float
    gap_s: float
    richness: float

    @classmethod
    def draw(cls, rng: Generator, guild: Guild, rate: float) -> "Animal":
        f0_hz = min(log_uniform(rng, *guild.f0_hz), 0.47 * rate)
        syllable_s = max(log_uniform(rng, *guild.syllable_s), _FEWEST_CYCLES / f0_hz)
        gap_s = max(syllable_s * log_uniform(rng, *guild.gap), _SHORTEST_GAP_HOPS * HOP / rate, guild.shortest_gap_s)
        if guild is not BAT:  # with a shorter period, the syllables would be the pulses of a buzz
            gap_s = max(gap_s, 1.4 * _LONGEST_BUZZ_PERIOD_HOPS * HOP / rate - syllable_s)
        return cls(guild, rate, f0_hz, syllable_s, gap_s, rng.uniform(*guild.richness))

    def syllable(self, seed: int, stretch: float = 1.0, octaves_off: float = 0.0) -> Syllable:
        """One seed is one type of syllable, which ``stretch`` and ``octaves_off`` vary.

        The notes of a compound syllable differ in pitch, level and timbre. The gaps between them are always well
        under those between syllables.
        """
        rng = np.random.default_rng(seed)
        guild, hops_per_s = self.guild, self.rate / HOP
        n_hops = stretch * self.syllable_s * hops_per_s * log_uniform(rng, 0.6, 1.7)
        n_notes = (
            min(int(rng.integers(2, 8 if guild is FINCH else 4)), 1 + int(n_hops / 9))
            if chance(rng, guild.compound)
            else 1
        )
        longest_gap = min(0.35 * self.gap_s * hops_per_s, 0.3 * n_hops, 6 if guild is FINCH else 22)

        parts, lowest = [], np.inf
        for number, share in enumerate(rng.dirichlet(np.full(n_notes, 2.2))):
            note_rng = np.random.default_rng([seed, number])
            base, richness = self.f0_hz / hops_per_s * 2 ** rng.normal(0, 0.3), self.richness
            if guild is FINCH and chance(rng, 0.25):  # a high whistle among the stacks
                base, richness = log_uniform(rng, 2500, 7000) / hops_per_s, 0.2
            note = _note(note_rng, guild, share * n_hops, min(base, 0.46 * HOP), richness, octaves_off)
            gain = amplitude_of(rng.triangular(-22, 0, 0) * (n_notes > 1)) / (note.samples.std() + 1e-20)
            gap = np.zeros(int(HOP * longest_gap * rng.random() ** 0.7 * chance(rng, 0.65)) if number else 0)
            parts += [gap, gain * note.samples]
            lowest = min(lowest, note.lowest_hz * hops_per_s)
        samples = np.concatenate(parts, dtype="f4")
        return Syllable(samples / (samples.std() + np.float32(1e-20)), lowest)

    def sing(self, rng: Generator, size: int, *, is_unbroken: bool = False) -> Iterator[Placed]:
        """Bouts of phrases over ``size`` samples, each phrase one syllable or a trill of it."""
        seeds = rng.integers(2**32, size=rng.integers(1, 3 if self.guild.repeated == 1 else 7))
        renditions: dict[tuple[int, int], Syllable] = {}
        gap, period = self.gap_s * self.rate, (self.syllable_s + self.gap_s) * self.rate
        bout = period * log_uniform(rng, 1, 80) if chance(rng, 0.7) else size * log_uniform(rng, 0.2, 1.5)
        pause = max(gap, min(size, bout) * log_uniform(rng, 0.15, 4))
        if is_unbroken:
            bout, pause = 2 * size, gap
        elif chance(rng, 0.25):  # calls come singly
            bout, pause = 1, max(gap, size * log_uniform(rng, 0.06, 0.5))
        unsteady_db, irregularity = rng.uniform(0.5, 5), log_uniform(rng, 0.02, 0.8)

        at = rng.uniform(-0.3 * min(bout, size), min(pause, 0.6 * size))
        bout_start = at
        while at < size:
            seed, phrase_db = int(rng.choice(seeds)), rng.normal(0, 5)
            n_repeats = round(log_uniform(rng, 2, 60)) if chance(rng, self.guild.repeated) else 1
            phrase_gap, swell_db = gap * log_uniform(rng, 0.9, 1.6), rng.normal(0, 10)
            for repeat in range(n_repeats):
                variant = int(rng.integers(3))
                if (seed, variant) not in renditions:
                    renditions[seed, variant] = self.syllable(seed, rng.uniform(0.9, 1.1), rng.normal(0, 0.04))
                syllable = renditions[seed, variant]
                level_db = phrase_db + swell_db * (repeat / n_repeats - 0.5) + rng.normal(0, unsteady_db)
                yield Placed(syllable, int(at), amplitude_of(level_db))
                at += len(syllable.samples) + phrase_gap * np.exp(abs(rng.normal(0, irregularity)))
                if at > min(size, bout_start + bout):
                    break
            if at > bout_start + bout:
                at = bout_start = at + pause * log_uniform(rng, 0.5, 2)


def mix_of(song: list[Placed], size: int) -> Floats:
    signal = np.zeros(size, "f4")
    for syllable, start, gain in song:
        add_at(signal, start, np.float32(gain) * syllable.samples)
    return signal
