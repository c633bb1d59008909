"""Synthetic animals with exact F0, for the demo, the tutorial and the tests.

This generator shares nothing with the one that trains the ``biopitch`` tracker, so it can test it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf
from numpy.random import Generator
from scipy import signal

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.io.output import write_csv

Shape = Callable[[Floats], Floats]  # octaves above the base pitch, over a call that runs from 0 to 1


@dataclass(frozen=True)
class Animal:
    rate: int
    f0_hz: float
    duration_s: float
    shape: Shape
    partials: tuple[float, ...]  # amplitudes, the fundamental's first
    snr_db: float  # against the whole band of noise
    redness: float = 0.0  # pole of the filter that colours the noise
    subharmonic: float = 0.0  # in the second half of the call
    breath: float = 0.0  # noise that comes with the call


def _arch(x: Floats) -> Floats:
    return 0.35 * np.sin(np.pi * x)


ANIMALS = {
    "rumbles": Animal(1000, 15, 3.0, _arch, (0.08, 1, 0.8, 0.5, 0.6, 0.4, 0.3, 0.2), 3, redness=0.9),
    "howls": Animal(8000, 380, 0.5, _arch, (1, 0.7, 0.45, 0.3, 0.1), 22, redness=0.6, subharmonic=0.15),
    "trills": Animal(32_000, 3600, 0.12, lambda x: 0.18 * np.sin(2 * np.pi * 5 * x) - 0.2 * x, (1, 0.04), 15),
    "squeaks": Animal(250_000, 52_000, 0.016, lambda x: 0.4 * x**2, (1,), -6),
    "roars": Animal(16_000, 130, 0.8, _arch, (0, 0.6, 1, 0.9, 0.5, 0.5, 0.3, 0.2), 12, redness=0.8, breath=0.3),
    "barks": Animal(44_100, 520, 0.15, lambda x: 0.5 * np.sin(np.pi * x**0.6), (0.1, 1, 0.8, 0.3, 0.2), 15, breath=0.2),
    "whistles": Animal(96_000, 9000, 0.4, lambda x: 0.4 * np.sin(2 * np.pi * x), (1, 0.1), -12, redness=0.85),
}


def voice(
    f0_hz: Floats, rate: float, partials: tuple[float, ...] = (1.0,), subharmonic: float | Floats = 0.0
) -> Floats:
    """A harmonic sound of unit power that follows ``f0_hz``, given per sample."""
    phase = 2 * np.pi * np.cumsum(f0_hz) / rate
    wave = np.zeros(len(f0_hz))
    for order, gain in enumerate(partials, 1):
        below_nyquist = order * f0_hz < rate / 2
        wave += gain * below_nyquist * (np.sin(order * phase + order**2) + subharmonic * np.sin((order - 0.5) * phase))
    return wave / wave.std() * signal.windows.tukey(len(wave), 0.06)


def coloured_noise(n_samples: int, redness: float, rng: Generator) -> Floats:
    noise = signal.lfilter([1], [1, -redness], rng.standard_normal(n_samples))
    return noise / noise.std()


def _utterance(animal: Animal, rng: Generator, pitch: float) -> tuple[Floats, Floats]:
    """One call without a background, and its F0 at each sample."""
    size = round(animal.duration_s * rng.uniform(0.8, 1.2) * animal.rate)
    progress = np.linspace(0, 1, size)
    f0_hz = animal.f0_hz * pitch * 2 ** (rng.normal(0, 0.05) + rng.uniform(0.7, 1.2) * animal.shape(progress))
    wave = voice(f0_hz, animal.rate, animal.partials, animal.subharmonic * (progress > 0.5))
    return wave + animal.breath * coloured_noise(size, 0.7, rng), f0_hz


def call(animal: Animal, rng: Generator, pitch: float = 1.0) -> tuple[Floats, Floats, Floats]:
    """A clip with noise before and after the call, and the times and F0 of the call."""
    wave, f0_hz = _utterance(animal, rng, pitch)
    size = len(wave)
    pad = size // 3
    noise = coloured_noise(size + 2 * pad, animal.redness, rng) * 10 ** (-(animal.snr_db + rng.uniform(-4, 4)) / 20)
    samples = np.pad(wave, pad) + noise
    points = np.linspace(0, size - 1, 120).astype(int)
    return 0.5 * samples / np.abs(samples).max(), (pad + points) / animal.rate, f0_hz[points]


def _generator(name: str, seed: int) -> Generator:
    if name not in ANIMALS:
        raise InputError(f"no synthetic taxon is named {name}; choose from {', '.join(ANIMALS)}")
    return np.random.default_rng([seed, list(ANIMALS).index(name)])


def write_calls(folder: Path, name: str, seed: int, *, individuals: int = 4, calls_each: int = 3) -> None:
    """Clips, their contours and ``manifest.csv``, in the layout of the F0 paper's deposit."""
    rng = _generator(name, seed)
    rows = []
    folder.mkdir(parents=True, exist_ok=True)
    for individual in range(1, individuals + 1):
        pitch = 2 ** rng.uniform(-0.15, 0.15)
        for number in range(1, calls_each + 1):
            samples, time_s, f0_hz = call(ANIMALS[name], rng, pitch)
            stem = f"synthetic_{individual}_{number}"
            sf.write(folder / f"{stem}.wav", samples, ANIMALS[name].rate)
            write_csv(folder / f"{stem}.csv", pd.DataFrame({"Time": time_s, "Freq": f0_hz}))
            rows.append({"file": f"{stem}.wav", "group": f"individual {individual}"})
    write_csv(folder / "manifest.csv", pd.DataFrame(rows))


_FAR_TO_NEAR_DB = (-10, 25)  # of calls in whole recordings, against the whole band of noise
_STRANGERS = 0.2  # the share of sounds there that are another animal's, and have no box


def write_recordings(folder: Path, name: str, seed: int, *, individuals: int = 4, sounds_each: int = 15) -> None:
    """A recording of each individual, near and far, with a table of its calls' boxes; and ``manifest.csv``."""
    rng = _generator(name, seed)
    animal = ANIMALS[name]
    stranger = replace(animal, f0_hz=2.7 * animal.f0_hz, duration_s=0.4 * animal.duration_s, shape=_arch, partials=(1,))
    slot = round(3 * animal.duration_s * animal.rate)  # each sound starts somewhere in the first half of its own
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for individual in range(1, individuals + 1):
        pitch = 2 ** rng.uniform(-0.15, 0.15)
        samples = coloured_noise((sounds_each + 2) * slot, animal.redness, rng)
        boxes = []
        for number in range(1, sounds_each + 1):
            caller = stranger if rng.random() < _STRANGERS else animal
            wave, f0_hz = _utterance(caller, rng, pitch)
            start = number * slot + rng.integers(slot // 2)
            samples[start : start + len(wave)] += wave * 10 ** (rng.uniform(*_FAR_TO_NEAR_DB) / 20)
            if caller is animal:
                high_hz = min(1.1 * len(animal.partials) * f0_hz.max(), animal.rate / 2)
                boxes.append((start / animal.rate, (start + len(wave)) / animal.rate, 0.9 * f0_hz.min(), high_hz))
        stem = f"synthetic_{individual}"
        sf.write(folder / f"{stem}.wav", 0.5 * samples / np.abs(samples).max(), animal.rate)
        write_csv(folder / f"{stem}.csv", pd.DataFrame(boxes, columns=["begin_s", "end_s", "low_hz", "high_hz"]))
        rows.append({"file": f"{stem}.wav", "group": f"individual {individual}"})
    write_csv(folder / "manifest.csv", pd.DataFrame(rows))


# Centre frequency in Hz and sweep rate in Hz/s: pairs share a pitch, and differ only in FM.
SONGBIRDS = {
    "low gliders": (3600, 15e3),
    "low sweepers": (3600, 90e3),
    "middle gliders": (4600, 30e3),
    "middle sweepers": (4600, 160e3),
    "high gliders": (5800, 45e3),
    "high sweepers": (5800, 250e3),
}
SONG_RATE = 44_100


def song(centre_hz: float, sweep_hz_per_s: float, rng: Generator) -> Floats:
    """Some seconds of notes that zigzag at about the given rate."""
    notes, width_hz = [], rng.uniform(900, 1600)
    for _ in range(14):
        time = np.arange(round(rng.uniform(0.05, 0.11) * SONG_RATE)) / SONG_RATE
        turns = sweep_hz_per_s * 2 ** rng.normal(0, 0.15) / (2 * width_hz) * time + rng.random()
        f0_hz = centre_hz * 2 ** rng.normal(0, 0.04) + width_hz / 2 * signal.sawtooth(2 * np.pi * turns, 0.5)
        notes.append(np.pad(voice(f0_hz, SONG_RATE, (1, 0.05)) * rng.uniform(0.5, 1), round(0.05 * SONG_RATE)))
    samples = np.concatenate(notes)
    return 0.1 * samples + rng.uniform(0.002, 0.02) * coloured_noise(len(samples), 0.7, rng)


def write_songs(folder: Path, seed: int, *, recordings_each: int = 10) -> None:
    """A folder per species, and ``manifest.csv`` with recordists."""
    rng, rows = np.random.default_rng(seed), []
    for species, (centre_hz, sweep) in SONGBIRDS.items():
        (folder / species).mkdir(parents=True, exist_ok=True)
        for number in range(recordings_each):
            file = f"{species}/synthetic_{number}.wav"
            samples = song(centre_hz * 2 ** rng.normal(0, 0.12), sweep * 2 ** rng.normal(0, 0.45), rng)
            sf.write(folder / file, samples, SONG_RATE)
            rows.append({"file": file, "species": species, "recordist": f"recordist {number // 2}"})
    write_csv(folder / "manifest.csv", pd.DataFrame(rows))
