"""A synthetic field recording at one scale, and the calls that a person would mark in it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.special import expit

from biopitch.core.arrays import Floats
from biopitch.core.sound import Sound
from biopitch.dsp import scales
from biopitch.dsp.scales import AUDIBLE, HOP, INFRASOUND, ULTRASOUND, Scale
from biopitch.training.scenes import animals, recorder, surroundings, weather
from biopitch.training.scenes.animals import Animal, Guild, Placed, Syllable
from biopitch.training.scenes.draws import amplitude_of, chance, log_uniform

_STRIDE = scales.STRIDES[1]  # calls are judged under the middle window
_USUAL_FRAMES = 1200  # that give the usual background
_CORE_DB, _BAND_DB = 9, 28  # below a call's strongest bin
_EDGE_DB = 25  # a call ends where it has fallen this far,
_NOISY_EDGE_DB, _ECHOING_EDGE_DB = 18, 8  # or sinks into the noise or the song's own echo, but no sooner than these
_PLAINLY_AUDIBLE = 14.0  # standard deviations of the noise, summed over a call; half of those this faint are marked
_UNMASKED = 0.25  # of all that sounds in a cell; a smaller share does not show
_FILLS_THE_SCENE = 0.85  # a call that lasts longer cannot be told from a drone
_HISS_AUDIBLE = 2.5  # times that, for a call without a pitch, which a rustle is so like
_DISTANT_DB = 13  # nobody marks an animal that is this much fainter than the nearest,
_CLEAR_DB = (17, 27)  # unless it is clear: its height over the noise counts for more and more between these
_RINGING_FRAMES = 1.0  # people end a box a little after the call


class _Setting(NamedTuple):
    """What one scale hears, and how often."""

    guilds: dict[Guild, float]  # shares of the animals
    sources: dict[weather.Source, float]  # the chance of each in a scene
    peak_hz: tuple[float, float]  # a call that is strongest outside these is left to another scale
    counts: tuple[float, ...] = (0.13, 0.5, 0.23, 0.09, 0.05)  # shares of the scenes with 0 to 4 animals


_OUTDOORS = {weather.rain: 0.28, weather.wind: 0.25, weather.surf: 0.15, weather.knocks: 0.3, weather.drone: 0.2}
_OUTDOORS |= {weather.bustle: 0.2}
_SETTINGS = {
    ULTRASOUND: _Setting(
        {animals.BAT: 0.38, animals.SOCIAL_BAT: 0.14, animals.MOUSE: 0.27, animals.RAT: 0.07}
        | {animals.SONGBIRD: 0.07, animals.FINCH: 0.04, animals.MAMMAL: 0.03},
        _OUTDOORS | {weather.footsteps: 0.2, weather.insects: 0.1, weather.card_clicks: 0.1},
        (13_000, math.inf),
    ),
    AUDIBLE: _Setting(
        {animals.SONGBIRD: 0.18, animals.TRILLER: 0.07, animals.FINCH: 0.15, animals.HOOTER: 0.17}
        | {animals.MAMMAL: 0.17, animals.HOWLER: 0.09, animals.CROAKER: 0.1, animals.RAT: 0.035}
        | {animals.RUMBLER: 0.03, animals.WHALE: 0.005},
        _OUTDOORS
        | {weather.footsteps: 0.2, weather.insects: 0.17, weather.card_clicks: 0.09, weather.chorus: 0.08}
        | {weather.stream: 0.08, weather.thunder: 0.14, weather.engine: 0.13, weather.squeals: 0.1},
        (90, math.inf),
    ),
    INFRASOUND: _Setting(
        {animals.RUMBLER: 0.5, animals.WHALE: 0.25, animals.MAMMAL: 0.15, animals.HOOTER: 0.06, animals.HOWLER: 0.04},
        _OUTDOORS
        | {weather.wind: 0.6, weather.footsteps: 0.2, weather.thunder: 0.3, weather.engine: 0.4}
        | {weather.higher_song: 0.4},
        (0, 150),
        (0.35, 0.45, 0.15, 0.05, 0),
    ),
}


class _Place(NamedTuple):
    decay_s: tuple[float, float]  # of the echo's amplitude, by a factor of e
    direct_db: tuple[float, float, float]  # over the echo: the least, the likeliest and the most
    unbroken: float  # the chance that an animal sings throughout, so that its echo fills every pause


_PLACES = {
    _Place((0.002, 0.03), (-8, 8, 24), 0.05): 0.42,  # a cage
    _Place((0.02, 0.3), (-8, 3, 24), 0.08): 0.46,  # a wood
    _Place((0.08, 0.4), (-6, 0, 9), 0.5): 0.12,  # far off in a forest, which ultrasound does not cross
}
_LOW_VOICE_HZ = 50  # the slowest scale also takes any call with so low an F0, wherever it is strongest


@dataclass(frozen=True)
class MarkedCall:
    """Times count frames, and frequencies are positions among the scale's bins."""

    begin: float
    end: float
    core: tuple[float, float]  # where it is strongest
    band: tuple[float, float]  # from its F0 to its highest plain harmonic
    audibility: float  # 1 where half of such calls are marked
    level_db: float  # of its strongest bin
    height_db: float  # of its clearest bin, over the noise
    certainty: float = 1.0  # the chance that a person would mark it


class FieldScene(NamedTuple):
    sound: Sound
    scale: Scale
    calls: list[MarkedCall]


class _Seen(NamedTuple):
    """A syllable as a spectrogram shows it."""

    density: Floats  # by (spectrum, bin)
    power: Floats  # by hop


class _Singer(NamedTuple):
    song: list[Placed]
    seen: list[_Seen]  # for each of its syllables
    dry: Floats  # the song without echo


def _density(samples: Floats, scale: Scale) -> Floats:
    """By (spectrum, bin), under the middle window."""
    frames = range(len(samples) // HOP)
    return scales.spectra(Sound.from_samples(samples, scale.rate), scale, frames, (_STRIDE,))[0].mean


def _see(syllable: Syllable, scale: Scale, recorded: Floats) -> _Seen:
    samples = np.pad(syllable.samples, (_STRIDE * HOP, 2 * _STRIDE * HOP + -len(syllable.samples) % (_STRIDE * HOP)))
    return _Seen(_density(samples, scale) * recorded, _by_hop(samples)[_STRIDE:])


def _height(seen: _Seen, noise: Floats) -> float:
    """How many times its clearest bin exceeds the noise, in the clearer half of its length."""
    clearest = np.sort((seen.density / noise).max(1))
    return float(clearest[len(clearest) // 2 :].mean()) + 1e-12


def _mark(placed: Placed, seen: _Seen, noise: Floats, mix: Floats, echo: float, scale: Scale) -> MarkedCall | None:
    """``noise`` is the usual background, ``mix`` all that sounds meanwhile, and ``echo`` the power left before it."""
    density = seen.density * placed.gain**2
    over_noise = density / noise
    shows = (over_noise - 0.5).clip(min=0) * (density > _UNMASKED * mix)
    evidence = shows**2 @ (scale.width_hz * _STRIDE * scale.hop_s)
    audibility = math.sqrt(evidence.sum() / max(1, math.sqrt(len(evidence) / 40)))
    audibility /= 1 if math.isfinite(placed.syllable.lowest_hz) else _HISS_AUDIBLE
    if audibility < _PLAINLY_AUDIBLE / 4:
        return None
    spectrum = (density * (over_noise > 0.5)).max(0) * np.sqrt(scale.width_hz)
    core, band = (np.flatnonzero(spectrum >= spectrum.max() * 10 ** (-db / 10)) for db in (_CORE_DB, _BAND_DB))
    low_hz, high_hz = _SETTINGS[scale].peak_hz
    is_low_voice = scale is INFRASOUND and placed.syllable.lowest_hz < _LOW_VOICE_HZ
    if not (is_low_voice or low_hz < scale.hz[spectrum.argmax()] < high_hz):
        return None

    height_db = 10 * math.log10(over_noise.max())
    over_echo_db = 10 * math.log10(seen.power.max() * placed.gain**2 / (echo + 1e-30))
    fallen_db = min(_EDGE_DB, max(height_db - 6, _NOISY_EDGE_DB), max(over_echo_db, _ECHOING_EDGE_DB))
    first, last = np.flatnonzero(seen.power >= 10 ** (-fallen_db / 10) * seen.power.max())[[0, -1]]
    length = len(placed.syllable.samples) / HOP
    f0_position = np.interp(placed.syllable.lowest_hz, scale.hz, np.arange(scales.N_BINS))
    lowest = min(band[0], max(f0_position, band[0] - 2 * scales.BINS_PER_OCTAVE))
    return MarkedCall(
        begin=placed.start / HOP + first - 0.25,
        end=placed.start / HOP + min(last + 1, length) + _RINGING_FRAMES * (scale is AUDIBLE),
        core=(core[0], core[-1] + 1),
        band=(lowest, band[-1] + 1),
        audibility=audibility / _PLAINLY_AUDIBLE,
        level_db=10 * math.log10(spectrum.max()),
        height_db=height_db,
    )


def _room(rng: Generator, place: _Place, scale: Scale, n_fft: int) -> Floats:
    """The impulse response: the direct sound, a diffuse tail, and a few distinct echoes."""
    decay_s = log_uniform(rng, *place.decay_s)
    decay_s *= {ULTRASOUND: 0.1, AUDIBLE: 1, INFRASOUND: 3}[scale]  # air takes up high sound
    lag = np.arange(min(int(8 * decay_s * scale.rate) + 2, n_fft // 3), dtype="f4") / np.float32(decay_s * scale.rate)
    response = surroundings.white_noise(rng, len(lag)) * np.exp(-lag) * (1 - np.exp(-lag / log_uniform(rng, 0.01, 0.4)))
    response *= amplitude_of(-rng.triangular(*place.direct_db)) / (np.linalg.norm(response) + 1e-20)
    for _ in range(rng.poisson(0.7)):
        response[int(len(lag) * log_uniform(rng, 0.003, 0.3))] += rng.uniform(-0.3, 0.3)
    response[0] = 1
    return response


def _by_hop(samples: Floats) -> Floats:
    """The mean square of each hop."""
    return np.mean(np.pad(samples, (0, -len(samples) % HOP)).reshape(-1, HOP) ** 2, axis=1)


def _passband(rng: Generator, frequency: Floats) -> Floats:
    """The gain of a recorder's filters and of its sample rate, at frequencies in cycles per hop."""
    top = HOP / 2 * (rng.uniform(0.88, 1.05) if chance(rng, 0.45) else log_uniform(rng, 0.15, 0.9))
    gain = np.clip((top - frequency) / (0.05 * top), log_uniform(rng, 1e-6, 1e-2), 1)
    if chance(rng, 0.25):
        gain *= np.minimum(1, frequency / log_uniform(rng, 0.15, 2)) ** rng.uniform(1, 5) + 1e-5
    return gain.astype("f4")


def _height_db(rng: Generator) -> float:
    """Of the nearest animal over the noise: far, as in most field recordings, or close, or with no noise at all."""
    kind = rng.random()
    return rng.uniform(8, 22) if kind < 0.32 else rng.uniform(18, 48) if kind < 0.8 else rng.triangular(42, 48, 100)


def field_scene(rng: Generator, scale: Scale, n_frames: int) -> FieldScene:
    size, setting = n_frames * HOP, _SETTINGS[scale]
    n_fft = fft.next_fast_len(size + size // 8, real=True)
    frequency = (fft.rfftfreq(n_fft) * HOP).astype("f4")
    passband = _passband(rng, frequency)
    recorded = np.interp(scale.hz * scale.hop_s, frequency, passband).astype("f4") ** 2
    places = list(_PLACES)[: 2 if scale is ULTRASOUND else 3]
    shares = np.array([_PLACES[place] for place in places])
    place = places[rng.choice(len(places), p=shares / shares.sum())]
    response = _room(rng, place, scale, n_fft) if chance(rng, 0.83) else np.ones(1, "f4")
    room = fft.rfft(response, n_fft) if len(response) > 1 else 1
    tail = HOP * _by_hop(np.append(0, response[1:]))

    def rendered(spectrum: Floats) -> Floats:
        return fft.irfft(spectrum * passband, n_fft)[:size]

    unwanted = np.zeros(size, "f4")
    for source, share in setting.sources.items():
        if chance(rng, share):
            unwanted += source(rng, size, scale.rate)
    steady = surroundings.white_noise(rng, 2 * len(frequency)).view("c8") * np.float32(math.sqrt(n_fft / 2))
    colour = surroundings.gain_at(frequency, surroundings.noise_colour(rng))
    around = rendered((steady + fft.rfft(unwanted, n_fft) * (room if chance(rng, 0.5) else 1)) * colour)
    usual = np.median(_density(around[: _USUAL_FRAMES * HOP], scale), axis=0) * 1.3
    usual += 1e-7 * usual.max()
    if scale is AUDIBLE and chance(rng, 0.04):
        around = recorder.near_silence(rng, size)
        usual = np.full_like(usual, _density(around, scale).max() + 1e-20)

    singers = _singers(rng, place, scale, size, usual, recorded)
    songs = sum((singer.dry for singer in singers), np.zeros(size, "f4"))
    mixed = around + rendered(fft.rfft(songs, n_fft) * room) if singers else around
    mix = np.pad(_density(mixed, scale), ((1, 0), (0, 0)))
    calls = [list(_marked(singer, usual, mix, tail, scale)) for singer in singers]

    samples, is_alive = recorder.record(rng, mixed)
    kept = (_while_alive(call, is_alive) for call in _as_marked([marked for marked in calls if marked]))
    return FieldScene(Sound.from_samples(samples, scale.rate), scale, [call for call in kept if call])


def _singers(rng: Generator, place: _Place, scale: Scale, size: int, usual: Floats, recorded: Floats) -> list[_Singer]:
    """The nearest animal, and others that are mostly further off."""
    setting, singers = _SETTINGS[scale], []
    nearest_db = _height_db(rng)
    guilds, shares = list(setting.guilds), list(setting.guilds.values())
    for number in range(rng.choice(len(setting.counts), p=setting.counts)):
        animal = Animal.draw(rng, guilds[rng.choice(len(guilds), p=shares)], scale.rate)
        is_recorded = np.interp(animal.f0_hz, scale.hz[-60:], recorded[-60:]) > 0.1
        sung = animal.sing(rng, size, is_unbroken=chance(rng, place.unbroken)) if is_recorded else ()
        song = [placed for placed in sung if placed.start > -len(placed.syllable.samples)]
        if not song:
            continue
        distinct = {id(placed.syllable): placed.syllable for placed in song}
        seen = {key: _see(syllable, scale, recorded) for key, syllable in distinct.items()}
        fainter_db = rng.uniform(-6, 10) if chance(rng, 0.3) else rng.triangular(5, 22, 45)
        height_db = max(nearest_db - fainter_db, rng.uniform(2, 16)) if number else nearest_db
        gain = amplitude_of(height_db) / math.sqrt(np.median([_height(one, usual) for one in seen.values()]))
        song = [placed._replace(gain=gain * placed.gain) for placed in song]
        singers.append(_Singer(song, [seen[id(placed.syllable)] for placed in song], animals.mix_of(song, size)))
    return singers


def _marked(singer: _Singer, usual: Floats, mix: Floats, tail: Floats, scale: Scale) -> Iterator[MarkedCall]:
    """``mix`` begins one spectrum before the scene, as each ``_Seen`` does before its syllable."""
    echo = np.convolve(_by_hop(singer.dry), tail)
    for placed, seen in zip(singer.song, singer.seen, strict=True):
        rows = round(placed.start / HOP / _STRIDE) + np.arange(len(seen.density))
        is_inside = (rows >= 0) & (rows < len(mix))
        during = np.where(is_inside[:, None], mix[rows.clip(0, len(mix) - 1)], np.inf)
        if call := _mark(placed, seen, usual, during, echo[max(0, placed.start // HOP - 1)], scale):
            yield replace(call, certainty=0.4 if is_inside.sum() > _FILLS_THE_SCENE * len(mix) else 1.0)


def _as_marked(by_animal: list[list[MarkedCall]]) -> Iterator[MarkedCall]:
    """All the calls, each with its chance of being marked.

    That is low for an animal far fainter than the nearest. A faint call gains from the plainer ones of its song.
    """
    typical = [np.median([(call.level_db, call.height_db) for call in calls], axis=0) for calls in by_animal]
    loudness_db = [(2 * level_db + height_db) / 3 for level_db, height_db in typical]
    for calls, (_, height_db), own_db in zip(by_animal, typical, loudness_db, strict=True):
        fainter_db = max(loudness_db) - own_db
        is_near = max(float(expit((_DISTANT_DB - fainter_db) / 2)), np.interp(height_db, _CLEAR_DB, (0, 1)))
        plainer = np.percentile([call.audibility for call in calls], 75)
        for call in calls:
            audibility = call.audibility * np.clip(plainer / call.audibility, 1, 4) ** 0.5
            yield replace(call, certainty=call.certainty * is_near * float(expit(6 * math.log(audibility))))


def _while_alive(call: MarkedCall, is_alive: Floats) -> MarkedCall | None:
    """The part of a call that was recorded."""
    first = max(0, int(call.begin))
    alive = first + np.flatnonzero(is_alive[first : max(0, math.ceil(call.end))])
    return replace(call, begin=max(call.begin, alive[0]), end=min(call.end, alive[-1] + 1)) if len(alive) else None
