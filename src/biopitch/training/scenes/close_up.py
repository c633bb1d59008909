"""A brief scene in which the F0 of every voice is labelled. Time counts in hops, and F0 in cycles per hop."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.training.scenes import surroundings
from biopitch.training.scenes.draws import amplitude_of, chance, log_uniform, wander
from biopitch.training.scenes.melodies import (
    even_note,
    level_whistle,
    long_note,
    random_melody,
    sweeps,
    syllables,
    warble,
)
from biopitch.training.scenes.voices import RESONANT, STEPS_PER_HOP, SyntheticVoice, render_voice, through_throat

_VOICE_COUNTS = (0.06, 0.48, 0.39, 0.07)  # shares of the scenes with 0, 1, 2 and 3 voices
_SIMPLE_RATIOS = (2 / 3, 3 / 4, 3 / 5, 4 / 5)  # two whistles in these could pass for harmonics of one voice


@dataclass(frozen=True)
class Label:
    """One voice, by hop."""

    f0: Floats  # NaN where it is silent or has no pitch
    snr_db: Floats  # of its clearest partial, against the noise at that frequency in a window of 8 hops


@dataclass(frozen=True)
class Scene:
    samples: Floats
    labels: list[Label]  # the first is the voice that the noise level was set by
    background: Floats  # the samples without the voices, as the rest of a long recording would have them
    has_hum: bool


def _scaled(voice: SyntheticVoice, decibels: float) -> SyntheticVoice:
    """The voice with its typical amplitude at this level."""
    sounding = voice.envelope[voice.envelope > 0]
    typical = float(np.sqrt(np.mean(sounding**2))) if len(sounding) else 1.0
    gain = amplitude_of(decibels) / (typical + 1e-12)
    return replace(
        voice,
        samples=voice.samples * gain,
        envelope=voice.envelope * gain,
        partial_amplitudes=voice.partial_amplitudes * gain,
    )


def _richness(rng: Generator, base: float) -> float:
    """Calls with few cycles per hop are mostly stacks, and those with many mostly whistles."""
    return rng.random() + (0.2 if base < 2.5 else -0.1)


def _cast(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    """A first voice at 0 dB; then others of its kind, or of other kinds at any pitch and distance."""
    highest = 0.42 * hop
    base = log_uniform(rng, 0.7, highest) if chance(rng, 0.62) else log_uniform(rng, 0.4, min(3.5, highest))
    if chance(rng, 0.04):
        base = log_uniform(rng, 0.05, 0.25)  # too low for this scale, though its harmonics show
    if chance(rng, 0.05):
        bases = (max(base, 2), max(base, 2) * _SIMPLE_RATIOS[rng.integers(4)] * 2 ** rng.normal(0, 0.005))
        whistles = [render_voice(rng, level_whistle(rng, time, pitch), hop, pitch, 0) for pitch in bases]
        return [_scaled(whistle, rng.uniform(-4, 4)) for whistle in whistles]

    richness = _richness(rng, base)
    voices = []
    for number in range(rng.choice(len(_VOICE_COUNTS), p=_VOICE_COUNTS)):
        if number == 0:
            pitch, timbre, level_db = base, richness, 0.0
        elif chance(rng, 0.7):
            pitch, timbre, level_db = base * 2 ** rng.normal(0, 0.5), richness, rng.triangular(-18, 0, 7)
        else:
            pitch = base * 2 ** rng.normal(0, 1.5)
            timbre, level_db = _richness(rng, pitch), rng.uniform(-32, 14)
        pitch = min(pitch, highest) if number == 0 else float(np.clip(pitch, 0.35, highest))
        voices.append(_scaled(render_voice(rng, random_melody(rng, time, pitch), hop, pitch, timbre), level_db))
    return voices


def _clearest_partial(voice: SyntheticVoice, colour: Floats, top: float) -> Floats:
    """By hop, the amplitude of the partial that stands highest over noise of this colour."""
    amplitudes = voice.partial_amplitudes * (voice.partial_frequencies < top)
    return (amplitudes / surroundings.gain_at(voice.partial_frequencies, colour)).max(0)


def _interference(rng: Generator, size: int, hop: int) -> Floats:
    """Noise of about unit variance, with whatever comes and goes in it."""
    noise = surroundings.white_noise(rng, size)
    if chance(rng, 0.25):
        swell = wander(rng, np.arange(size // hop), log_uniform(rng, 3, 80))
        noise = noise * np.repeat(10 ** (rng.uniform(0, 4) * swell / 20), hop)
    if chance(rng, 0.3):
        noise = noise + surroundings.clicks(rng, size, hop)
    if chance(rng, 0.18):
        noise = noise + surroundings.hisses(rng, size, hop)
    return noise


def _close_whistler(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    """One voice so high that its harmonics alias when it overloads the recorder, as a passing bat's do."""
    base = hop * log_uniform(rng, 0.06, 0.38)
    return [_scaled(render_voice(rng, random_melody(rng, time, base), hop, base, rng.uniform(0, 0.33)), 0)]


def _triller(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    base = log_uniform(rng, 1.5, 0.3 * hop)
    return [_scaled(render_voice(rng, sweeps(rng, time, base), hop, base, rng.uniform(0, 0.5), chaotic=0), 0)]


def _warblers(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    """One, or two of a kind. In noise, only the harmonic that is passing through the resonance may show."""
    base = log_uniform(rng, 1.2, min(6, 0.15 * hop))
    pitches = [base, base * 2 ** rng.normal(0, 0.5)] if chance(rng, 0.25) else [base]
    richness = RESONANT if chance(rng, 0.7) else rng.random()
    voices = [render_voice(rng, warble(rng, time, pitch), hop, pitch, richness, chaotic=0) for pitch in pitches]
    return [_scaled(voice, rng.uniform(-5, 5)) for voice in voices]


def _low_voice(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    base = log_uniform(rng, 0.4, 2)
    has_throat = chance(rng, 0.6)
    richness = rng.uniform(0.3, 0.5 if has_throat else 1)
    voice = render_voice(rng, syllables(rng, time, base), hop, base, richness, chaotic=0.05)
    return [_scaled(through_throat(rng, voice, hop, base) if has_throat else voice, 0)]


def _period_doubler(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    """A plain stack whose subharmonics are strong enough to pass for the odd partials of a lower voice."""
    base = log_uniform(rng, 1, min(6, 0.1 * hop))
    melody = (long_note, level_whistle)[rng.integers(2)](rng, time, base)
    voice = render_voice(rng, melody, hop, base, rng.uniform(0.3, 0.6), chaotic=0, subharmonics_db=-rng.uniform(7, 22))
    return [_scaled(voice, 0)]


def _duet(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    """Two of a kind at once, within an octave of each other and about as loud."""
    base = log_uniform(rng, 1.5, 0.35 * hop)
    melody, richness = (long_note, long_note, warble, sweeps)[rng.integers(4)], _richness(rng, base)
    pitches = rng.permutation([base, base * 2 ** -rng.uniform(0.1, 0.9)])
    voices = [render_voice(rng, melody(rng, time, pitch), hop, pitch, richness, chaotic=0) for pitch in pitches]
    return [_scaled(voice, rng.uniform(-5, 5)) for voice in voices]


def _even_cast(rng: Generator, time: Floats, hop: int) -> list[SyntheticVoice]:
    """One or two voices as even as hum, which differ from it only in that they are not part of the background."""
    base = log_uniform(rng, 0.6, 0.42 * hop)
    pitches = [(base, _richness(rng, base), 0.0)]
    if chance(rng, 0.12):
        pitches = [(base, 0, 0.0), (base * _SIMPLE_RATIOS[rng.integers(4)], 0, rng.uniform(-8, 8))]
    elif chance(rng, 0.3):
        other = float(np.clip(base * 2 ** rng.normal(0, 1), 0.5, 0.42 * hop))
        pitches.append((other, _richness(rng, other), rng.uniform(-20, 20)))
    return [
        _scaled(render_voice(rng, even_note(rng, time, pitch), hop, pitch, timbre, even=True), level)
        for pitch, timbre, level in pitches
    ]


def _snr_db(rng: Generator) -> float:
    kind = rng.random()
    return rng.uniform(4, 18) if kind < 0.34 else rng.uniform(14, 40) if kind < 0.8 else rng.uniform(30, 75)


# With their shares of the scenes.
_CASTS = {
    _cast: 0.42,
    _warblers: 0.12,
    _duet: 0.1,
    _low_voice: 0.09,
    _triller: 0.07,
    _even_cast: 0.07,
    _period_doubler: 0.07,
    _close_whistler: 0.06,
}
_CLEAR_SNR_DB = {_close_whistler: (35, 80), _even_cast: (10, 75), _period_doubler: (22, 65)}  # or they show nothing


def random_scene(rng: Generator, n_hops: int, hop: int) -> Scene:
    size = n_hops * hop
    n_fft = fft.next_fast_len(2 * size, real=True)
    frequency = fft.rfftfreq(n_fft) * hop
    top = hop / 2 * (rng.uniform(0.92, 1.04) if chance(rng, 0.8) else log_uniform(rng, 0.4, 0.9))
    cast = list(_CASTS)[rng.choice(len(_CASTS), p=list(_CASTS.values()))]
    is_too_close, even, is_far = cast is _close_whistler, cast is _even_cast, cast is _triller
    time = np.arange(n_hops * STEPS_PER_HOP + 1) / STEPS_PER_HOP
    voices = cast(rng, time, hop)

    mix = np.zeros(size, "f4")
    for voice in voices:
        mix += voice.samples
        if chance(rng, 0.2):  # breath
            mix += surroundings.white_noise(rng, size) * voice.envelope * log_uniform(rng, 0.02, 0.5)
    spectrum = fft.rfft(mix, n_fft)
    if is_far or chance(rng, 0.3 if is_too_close else 0.45 if even else 0.72):
        spectrum *= fft.rfft(surroundings.room_response(rng, size, hop, is_far=is_far), n_fft)

    colour = surroundings.noise_colour(rng)
    snr_db = rng.uniform(*_CLEAR_SNR_DB[cast]) if cast in _CLEAR_SNR_DB else _snr_db(rng)
    # A sinusoid of amplitude a stands a * sqrt(hop * 4 / 3) above unit noise in a Hann window of 8 hops.
    clearest = [_clearest_partial(voice, colour, top) * np.sqrt(hop * 4 / 3) for voice in voices]
    sounding = clearest[0][clearest[0] > 0] if voices else np.empty(0)
    noise_level = float(np.sqrt(np.mean(sounding**2))) * amplitude_of(-snr_db) if len(sounding) else 0.05
    noise = _interference(rng, size, hop)
    n_hums = rng.poisson(0.45)
    for _ in range(n_hums):
        noise = noise + surroundings.hum(rng, size, hop, min(snr_db + 12, 50))
    noise_spectrum = surroundings.gain_at(frequency, colour) * fft.rfft(noise.astype("f4"), n_fft)
    if chance(rng, 0.06):
        broken_up = surroundings.through_codec(rng, fft.irfft(noise_spectrum, n_fft)[:size], hop, starved=True)
        noise_spectrum = fft.rfft(broken_up, n_fft)

    passband = np.clip((top - frequency) / (0.04 * top), 1e-4, 1).astype("f4")
    if voices and chance(rng, 0.15):  # a recorder's high-pass filter
        corner = np.median(voices[0].f0) * rng.uniform(0.3, 0.9)
        passband *= np.clip(3 * frequency / corner - 1.5, 1e-3, 1).astype("f4")
    sounds, background = fft.irfft(np.array([spectrum, noise_level * noise_spectrum]) * passband, n_fft)[:, :size]
    samples = sounds + background
    if is_too_close or chance(rng, 0.06):
        samples = surroundings.overload(rng, samples)
    if chance(rng, 0.09):
        samples = surroundings.through_codec(rng, samples, hop)
    recorded = np.ones(n_hops, bool)
    if chance(rng, 0.06):  # digital silence
        cut = rng.integers(1, n_hops // 2)
        recorded[slice(0, cut) if chance(rng, 0.5) else slice(-cut, None)] = False
        samples = samples * np.repeat(recorded, hop)

    labels = [
        Label(
            np.where(voice.pitched & recorded & (voice.f0 < 0.97 * top), voice.f0, np.nan),
            20 * np.log10(amplitude / noise_level + 1e-9),
        )
        for voice, amplitude in zip(voices, clearest, strict=True)
    ]
    return Scene(samples.astype("f4"), labels, background.astype("f4"), n_hums > 0)
