"""What a recorder hears outdoors that is no call: weather, water, machines, footsteps and unbroken choruses.

Each function gives ``size`` samples at ``rate``, on the scale of a background of white noise with unit variance.
Times and frequencies are true ones, so one function serves every scale.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import fft

from biopitch.core.arrays import Floats, Ints
from biopitch.dsp.resample import resample
from biopitch.dsp.scales import AUDIBLE, HOP
from biopitch.training.scenes import animals
from biopitch.training.scenes.draws import add_at, amplitude_of, chance, log_uniform, slow_wander, wander
from biopitch.training.scenes.surroundings import hum, white_noise

Source = Callable[[Generator, int, float], Floats]

_LOOP = 2**16  # samples of filtered noise that are made; a longer stretch repeats them
_MOST_EVENTS = 1500  # in one scene, which bounds its cost


def _band_noise(rng: Generator, size: int, rate: float, low_hz: float, high_hz: float) -> Floats:
    """Noise as strong as the background between two frequencies, uneven there, and falling away outside them."""
    n_fft = min(_LOOP, fft.next_fast_len(max(size, 16), real=True))
    octaves = np.log2(np.maximum(fft.rfftfreq(n_fft, 1 / rate), 1e-3), dtype="f4")
    outside = np.maximum(0, np.maximum(np.log2(low_hz) - octaves, octaves - np.log2(high_hz)))
    decibels = rng.uniform(0, 5) * wander(rng, octaves, log_uniform(rng, 0.15, 2)) - rng.uniform(5, 24) * outside
    gain = np.exp(decibels.astype("f4") * np.float32(np.log(10) / 20))
    return np.resize(fft.irfft(fft.rfft(white_noise(rng, n_fft)) * gain, n_fft), size)


def _swell(rng: Generator, size: int, spacing: float, depth_db: float) -> Floats:
    return np.exp(slow_wander(rng, size, min(spacing, 2 * size)) * np.float32(depth_db * np.log(10) / 20))


def _scatter(rng: Generator, kinds: list[Floats], starts: Floats, spread_db: float, size: int) -> Floats:
    """Like events of very unlike strength, as near and far ones are."""
    signal = np.zeros(size, "f4")
    gains = (10 ** (spread_db * (rng.exponential(1, len(starts)).clip(max=5) - 1) / 20)).astype("f4")
    for start, gain, kind in zip(
        starts.astype(int).tolist(), gains, rng.integers(len(kinds), size=len(starts)), strict=True
    ):
        add_at(signal, start, gain * kinds[kind])
    return signal


def _at_random(rng: Generator, size: int, rate: float, per_s: float) -> Floats:
    return rng.uniform(0, size, 1 + min(rng.poisson(per_s * size / rate), _MOST_EVENTS))


def _impact(rng: Generator, rate: float, decay_s: float, ring_hz: float, rings: bool) -> Floats:
    """A sudden sound that dies away: a splash of noise, and perhaps the modes of what was struck."""
    time_s = np.arange(min(int(7 * decay_s * rate) + 8, _LOOP), dtype="f4") / np.float32(rate)
    splash = _band_noise(rng, len(time_s), rate, ring_hz / log_uniform(rng, 1, 20), ring_hz * log_uniform(rng, 1, 12))
    sound = splash * np.exp(-np.minimum(time_s / (decay_s * (log_uniform(rng, 0.05, 1) if rings else 1)), 30))
    for number in range(rng.integers(1, 6) * rings):
        mode_hz = ring_hz * (log_uniform(rng, 1, 6) if number else 1)
        if mode_hz < rate / 2:
            ring = np.sin(2 * np.pi * mode_hz * time_s) * np.exp(-time_s / (decay_s * rng.uniform(0.4, 1)))
            sound += ring * np.float32(log_uniform(rng, 0.3, 6) * np.sqrt(ring_hz / rate))
    return sound.astype("f4")


def rain(rng: Generator, size: int, rate: float) -> Floats:
    """Drops on leaves, which click, or on the recorder's case, which rings."""
    on_case = chance(rng, 0.45)
    ring_hz = log_uniform(rng, 200, 6000) if on_case else log_uniform(rng, 1500, 14_000)
    decay_s = log_uniform(rng, 0.0008, 0.014) if on_case else log_uniform(rng, 0.00008, 0.005)
    spread = 0.15 if on_case and chance(rng, 0.5) else 0.7  # octaves
    drops = [
        _impact(
            rng,
            rate,
            decay_s * log_uniform(rng, 0.5, 2),
            ring_hz * 2 ** rng.normal(0, spread),
            chance(rng, 0.9 if on_case else 0.3),
        )
        for _ in range(7)
    ]
    per_s = log_uniform(rng, 0.7, 200)
    level_db = rng.uniform(2, 48 if per_s < 8 else 24)
    return _scatter(rng, drops, _at_random(rng, size, rate, per_s), rng.uniform(2, 8), size) * amplitude_of(level_db)


def stream(rng: Generator, size: int, rate: float) -> Floats:
    """Bubbles, each a brief ring that rises a little in pitch (Minnaert 1933; van den Doel 2005)."""
    centre_hz, bubbles = log_uniform(rng, 400, 3000), []
    for _ in range(24):
        hz = min(centre_hz * 2 ** rng.normal(0, 0.8), 0.35 * rate)
        decay = rng.uniform(3, 12)  # cycles
        cycles = np.arange(int(5 * decay * rate / hz) + 4, dtype="f4") * np.float32(hz / rate)
        bubble = np.sin(2 * np.pi * cycles * (1 + rng.uniform(0, 0.04) * cycles / decay)) * np.exp(-cycles / decay)
        bubbles.append((bubble * np.sqrt(hz / rate)).astype("f4"))
    starts = _at_random(rng, size, rate, log_uniform(rng, 8, 300))
    return _scatter(rng, bubbles, starts, rng.uniform(2, 6), size) * amplitude_of(rng.uniform(2, 20))


def wind(rng: Generator, size: int, rate: float) -> Floats:
    """Gusts that buffet the microphone, and sometimes stir leaves."""
    gusts = _swell(rng, size, rate * log_uniform(rng, 0.25, 8), rng.uniform(4, 14))
    buffeting = _swell(rng, size, rate * log_uniform(rng, 0.015, 0.4), rng.uniform(1, 7))
    sound = _band_noise(rng, size, rate, 5, log_uniform(rng, 20, 500)) * buffeting
    if chance(rng, 0.5):
        flutter = _swell(rng, size, rate * log_uniform(rng, 0.004, 0.1), rng.uniform(0, 7))
        leaves = _band_noise(rng, size, rate, log_uniform(rng, 200, 4000), 9000)
        sound += leaves * flutter * np.float32(log_uniform(rng, 0.03, 0.7))
    return sound * gusts * amplitude_of(rng.uniform(-4, 22))


def surf(rng: Generator, size: int, rate: float) -> Floats:
    """Broad noise that swells and fades over seconds, as waves, tyres and aircraft do."""
    low_hz = rate * log_uniform(rng, 0.001, 0.15)
    noise = _band_noise(rng, size, rate, low_hz, low_hz * log_uniform(rng, 1.3, 30))
    spacing = max(rate, AUDIBLE.rate / 4) * log_uniform(rng, 0.5, 5)
    return noise * _swell(rng, size, spacing, rng.uniform(3, 10)) * amplitude_of(rng.uniform(-5, 15))


def bustle(rng: Generator, size: int, rate: float) -> Floats:
    """Noise whose spectrum keeps shifting, as that of a town, a crowd or a wood full of distant things does."""
    half = 2 ** int(rng.integers(7, 11))
    n_frames = size // half + 2
    octaves = np.log2(np.arange(half + 1) + 2.0)
    decibels = np.zeros((n_frames, half + 1), "f4")
    for _ in range(rng.integers(2, 9)):  # each source has a spectrum of its own, and comes and goes
        spectrum = wander(rng, octaves, log_uniform(rng, 0.1, 1.5))
        spectrum = spectrum + rng.uniform(0, 0.6) * rng.standard_normal(half + 1) * chance(rng, 0.3)
        spectrum *= np.exp(-(((octaves - rng.uniform(3, octaves[-1])) / rng.uniform(0.5, 4)) ** 2))
        level = slow_wander(rng, n_frames, log_uniform(rng, 15, 600) * HOP / half)
        decibels += np.outer(np.maximum(level - rng.uniform(-1, 1), 0), spectrum.astype("f4") + 0.5)
    gain = np.exp(decibels * np.float32(rng.uniform(1.2, 4) * np.log(10) / 20))
    frames = fft.irfft(white_noise(rng, 2 * gain.size).view("c8").reshape(gain.shape) * gain)
    frames *= np.sin(np.pi * (np.arange(2 * half, dtype="f4") + 0.5) / (2 * half)) * np.float32(np.sqrt(half))
    return (frames[1:, :half] + frames[:-1, half:]).ravel()[:size] * amplitude_of(rng.uniform(-3, 8))


def thunder(rng: Generator, size: int, rate: float) -> Floats:
    """A low roll that starts at once and dies away unevenly; also a far door, a gunshot, or a lorry over a bump."""
    envelope = np.zeros(size, "f4")
    for start in _at_random(rng, size, rate, log_uniform(rng, 0.02, 0.2)):
        decay = rate * log_uniform(rng, 0.08, 2.5)
        time = np.arange(min(size, int(8 * decay)), dtype="f4")
        rise = np.minimum(1, time / (decay * log_uniform(rng, 0.005, 1.5)))
        add_at(envelope, int(start), rise * np.exp(-time / decay) * amplitude_of(rng.uniform(8, 45)))
    rolling = _swell(rng, size, rate * log_uniform(rng, 0.03, 0.4), rng.uniform(1, 6))
    return _band_noise(rng, size, rate, 10, log_uniform(rng, 50, 1200)) * envelope * rolling


def knocks(rng: Generator, size: int, rate: float) -> Floats:
    """Twigs, perches, handling, and the thump of a recorder that starts."""
    kinds = []
    for _ in range(4):
        ring_hz = log_uniform(rng, 20, 200) if chance(rng, 0.3) else min(rate, 100_000) * log_uniform(rng, 0.004, 0.15)
        decay_s = min(log_uniform(rng, 1, 200 if chance(rng, 0.25) else 25) / ring_hz, 0.4)  # metal rings on
        kinds.append(_impact(rng, rate, decay_s, ring_hz, chance(rng, 0.65)))
    starts = rng.uniform(0, size, round(log_uniform(rng, 1, 25)))
    starts[0] *= chance(rng, 0.7)
    return _scatter(rng, kinds, starts, 4, size) * amplitude_of(rng.uniform(10, 50))


def footsteps(rng: Generator, size: int, rate: float) -> Floats:
    """Bursts of crackle over a thud: steps in litter, scratching, wing beats."""
    length_s, low_hz = log_uniform(rng, 0.02, 0.35), log_uniform(rng, 60, 3000)
    steps = []
    for _ in range(5):
        length = min(int(rate * length_s * log_uniform(rng, 0.6, 1.6)) + 8, _LOOP)
        share = np.linspace(0, 1, length, dtype="f4")
        crackle = _swell(rng, length, rate * log_uniform(rng, 0.0005, 0.008), rng.uniform(5, 12))
        envelope = np.minimum(1, share / log_uniform(rng, 0.01, 0.4)) * np.exp(-share * rng.uniform(2, 6))
        step = _band_noise(rng, length, rate, low_hz, low_hz * log_uniform(rng, 8, 100)) * crackle * envelope
        if chance(rng, 0.5):
            add_at(step, 0, 3 * _impact(rng, rate, length_s / 8, log_uniform(rng, 50, 400), rings=True))
        steps.append(step)
    period = rate * length_s * log_uniform(rng, 1.2, 8)
    starts = rng.uniform(0, size) + period * np.cumsum(rng.uniform(0.6, 1.4, rng.integers(1, 14))) - 3 * period
    return _scatter(rng, steps, starts, 3, size) * amplitude_of(rng.uniform(0, 28))


def _flickering_tones(rng: Generator, cycles: Floats, orders: Floats | Ints, flicker: float) -> Floats:
    """Partials whose levels waver apart, as those of a machine do and those of a voice do not."""
    phase = (2 * np.pi * cycles).astype("f4")
    depth_db = rng.uniform(3, 8)
    partials = (np.sin(phase * np.float32(order)) * _swell(rng, len(cycles), flicker, depth_db) for order in orders)
    return sum((partial * amplitude_of(rng.uniform(-14, 0)) for partial in partials), np.zeros(len(cycles), "f4"))


def engine(rng: Generator, size: int, rate: float) -> Floats:
    """A motor that comes and goes over many seconds."""
    hz = log_uniform(rng, 12, 250)
    drift = 1 + np.float32(log_uniform(rng, 0.0005, 0.05)) * slow_wander(
        rng, size, min(size, rate * rng.uniform(2, 15))
    )
    cycles = np.cumsum(drift, dtype=float) * (hz / rate)
    orders = np.unique(rng.integers(1, 9, rng.integers(1, 6)))
    tones = _flickering_tones(rng, cycles % 1, orders[orders * hz < rate / 2], rate * log_uniform(rng, 0.08, 2.5))
    passing = _swell(rng, size, rate * log_uniform(rng, 2, 25), rng.uniform(3, 10))
    roar = _band_noise(rng, size, rate, hz, 10 * hz) * np.float32(log_uniform(rng, 0.1, 1))
    return (tones * np.float32(np.sqrt(hz / rate)) + roar) * passing * amplitude_of(rng.uniform(-8, 12))


def squeals(rng: Generator, size: int, rate: float) -> Floats:
    """Brakes and hinges: thin tones of one fixed pitch, in no harmonic order, that flicker."""
    signal = np.zeros(size, "f4")
    for start in rng.uniform(0, size, rng.integers(1, 5)):
        hz = min(log_uniform(rng, 3000, 11_000), 0.28 * rate)
        length = min(size, int(rate * log_uniform(rng, 0.3, 3)))
        orders = np.append(1, rng.uniform(0.6, 1.7, rng.integers(1, 5)))
        wobble = np.cumsum(slow_wander(rng, length, rate * 0.02), dtype=float) * log_uniform(rng, 0.001, 0.006)
        cycles = (np.arange(length) + wobble) * (hz / rate)
        tones = _flickering_tones(rng, cycles, orders, rate * log_uniform(rng, 0.015, 0.12))
        add_at(signal, int(start), tones * np.hanning(length).astype("f4") * amplitude_of(rng.uniform(-22, 0)))
    return signal


def drone(rng: Generator, size: int, rate: float) -> Floats:
    """Mains hum, a fan, or a lamp's whine."""
    return hum(rng, size, HOP, rng.uniform(15, 55)).astype("f4")


def insects(rng: Generator, size: int, rate: float) -> Floats:
    """Crickets and katydids that trill without a real pause, some near and some far."""
    carrier_hz = min(log_uniform(rng, 2200, 9000) * (4 if rate > AUDIBLE.rate else 1), 0.4 * rate)
    pulse_s, signal = log_uniform(rng, 0.012, 0.09), np.zeros(size, "f4")
    for _ in range(rng.integers(1, 5)):
        period = rate * pulse_s * log_uniform(rng, 0.8, 1.25)
        share = np.linspace(0, 1, int(period * rng.uniform(0.4, 0.9)) + 2)
        hz = carrier_hz * 2 ** (rng.normal(0, 0.12) - rng.uniform(0, 0.2) * share)
        pulse = np.sin(2 * np.pi * np.cumsum(hz) / rate)
        if chance(rng, 0.25):  # a rasp
            pulse = 3 * _band_noise(rng, len(share), rate, hz[0] / 1.15, hz[0] * 1.15)
        pulse = (pulse * np.sin(np.pi * share ** rng.uniform(0.5, 1.5))).astype("f4")
        periods = period * rng.normal(1, 0.02, min(int(size / period) + 2, _MOST_EVENTS))
        rests = rng.random(len(periods)) < log_uniform(rng, 0.01, 0.25)
        starts = np.cumsum(periods + rests * np.minimum(period * rng.uniform(0.5, 3, len(periods)), 0.13 * rate))
        trill = _scatter(rng, [pulse], starts - 2 * period, rng.uniform(0.2, 1.5), size)
        signal += trill * amplitude_of(rng.uniform(-16, 0))
    return signal * _swell(rng, size, rate * 2, rng.uniform(0, 2)) * amplitude_of(rng.uniform(-10, 22))


def chorus(rng: Generator, size: int, rate: float) -> Floats:
    """So many frogs or far birds that no one of them can be followed."""
    guild = animals.CROAKER if chance(rng, 0.6) else animals.SONGBIRD
    animal = animals.Animal.draw(rng, guild, rate)
    seeds = rng.integers(2**32, size=2 if guild is animals.CROAKER else 5)
    calls = [
        animal.syllable(int(seed), rng.uniform(0.8, 1.2), rng.normal(0, 0.1)).samples
        for seed in seeds
        for _ in range(2)
    ]
    at_once = log_uniform(rng, 4, 14)
    count = min(int(at_once * size / len(calls[0])) + 8, _MOST_EVENTS)
    signal = _scatter(rng, calls, rng.uniform(-len(calls[0]), size, count), 1.2, size)
    return signal * (amplitude_of(rng.uniform(-12, 10)) / (signal.std() + 1e-20))


def higher_song(rng: Generator, size: int, rate: float) -> Floats:
    """The low edge of a quick, high song, which is a faster scale's to find."""
    song_rate = 4 * rate
    length = min(4 * size, 2 * _LOOP)
    guild = (animals.FINCH, animals.HOOTER, animals.MAMMAL, animals.CROAKER)[rng.integers(4)]
    animal = animals.Animal.draw(rng, guild, song_rate)
    animal = replace(animal, f0_hz=log_uniform(rng, 250, 1300), syllable_s=min(animal.syllable_s, 0.4))
    song = resample(animals.mix_of(list(animal.sing(rng, length)), length), song_rate, rate)
    signal = np.zeros(size, "f4")
    for start in rng.uniform(0, size - len(song), 1 + size // (2 * len(song))):
        add_at(signal, int(start), song * amplitude_of(rng.uniform(0, 45)))
    return signal


def card_clicks(rng: Generator, size: int, rate: float) -> Floats:
    """The same click or brief buzz at each write to the memory card."""
    length = int(rate * log_uniform(rng, 0.0002, 0.008)) + 2
    click = _band_noise(rng, length, rate, min(rate, 100_000) * log_uniform(rng, 0.001, 0.05), rate / 2)
    if chance(rng, 0.5):  # a step in the supply voltage, or a few
        click = 3 * np.sign(np.sin(np.linspace(0, np.pi * rng.integers(1, 8), length, dtype="f4")))
    period = max(rate * log_uniform(rng, 0.08, 1.5), size / 100)
    return _scatter(rng, [click], np.arange(rng.uniform(0, period), size, period), 0.3, size) * amplitude_of(
        rng.uniform(8, 48)
    )
