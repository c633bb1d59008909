"""What ``biopitch example`` writes: synthetic recordings of birds, as a lab would have them.

Each bird has a voice of its own, which shifts a little from day to day. The two sites have no effect on it, so they
differ only as any two sets of four birds do.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile as sf
from numpy.random import Generator

from biopitch.core.arrays import Floats
from biopitch.io.output import write_csv
from biopitch.study.synthetic import coloured_noise, voice

RATE = 32_000
SITES = ("north", "south")
BIRDS_PER_SITE = 4  # with 3, no difference between two sites could be significant
DAYS = 3
CALLS_PER_RECORDING = 4

_CALL_EVERY_S = 0.9
_PARTIALS = (0.5, 1, 0.4, 0.15)  # the second harmonic is the strongest, which tempts a tracker
_NOISE = 0.01
_FAINT = 0.0018  # a call's level that leaves its contour in doubt
# The last call of these recordings, by (bird, day): two that are faint, and a box around nothing.
_ODD_LEVELS = {(1, 1): _FAINT, (6, 2): _FAINT, (3, 3): 0.0}


class Voice(NamedTuple):
    """A whistle that arches, and ends in a growing trill."""

    start_hz: float
    duration_s: float
    arch_oct: float
    slope_oct: float
    trill_cycles: float

    def varied(self, spread: float, rng: Generator) -> "Voice":
        """Another voice, whose pitch differs from this one's by about ``spread`` octaves."""
        pitch, duration, arch, slope, trill = rng.normal(0, spread, 5)
        return Voice(
            start_hz=self.start_hz * 2**pitch,
            duration_s=self.duration_s * 2 ** (2 * duration),
            arch_oct=self.arch_oct + arch,
            slope_oct=self.slope_oct + 1.5 * slope,
            trill_cycles=self.trill_cycles * 2 ** (2 * trill),
        )

    def f0_hz(self) -> Floats:
        """For each sample."""
        progress = np.linspace(0, 1, round(self.duration_s * RATE))
        trill = 0.06 * progress * np.sin(2 * np.pi * self.trill_cycles * progress)
        return self.start_hz * 2 ** (self.arch_oct * np.sin(np.pi * progress) + self.slope_oct * progress + trill)


_SPECIES = Voice(start_hz=2000, duration_s=0.3, arch_oct=0.3, slope_oct=0.0, trill_cycles=6)
_RISING_NOTE = Voice(start_hz=1800, duration_s=0.18, arch_oct=0.0, slope_oct=0.6, trill_cycles=1)
_OTHER_SPECIES = Voice(start_hz=2900, duration_s=0.12, arch_oct=0.0, slope_oct=-0.5, trill_cycles=1)
_MIXED_RECORDINGS, _MIXED_CALLS = 8, 4  # of each of the three voices
_BETWEEN_BIRDS, _BETWEEN_DAYS, _BETWEEN_CALLS = 0.1, 0.02, 0.03


def write_field_example(folder: Path, seed: int = 0) -> None:
    """Write ``recordings/``, their Raven ``tables/``, and ``metadata.csv`` with each recording's bird, site and day.

    ``mixed/`` holds recordings of two species, to learn from.
    """
    rng = np.random.default_rng(seed)
    (folder / "recordings").mkdir(parents=True)
    metadata = []
    for number in range(1, len(SITES) * BIRDS_PER_SITE + 1):
        site, bird = SITES[(number - 1) // BIRDS_PER_SITE], f"bird{number}"
        own_voice = _SPECIES.varied(_BETWEEN_BIRDS, rng)
        for day in range(1, DAYS + 1):
            levels = rng.uniform(0.02, 0.1, CALLS_PER_RECORDING)
            levels[-1] = _ODD_LEVELS.get((number, day), levels[-1])
            samples, table = _recording(own_voice.varied(_BETWEEN_DAYS, rng), levels, rng)
            name = f"synthetic_{bird}_day{day}"
            sf.write(folder / "recordings" / f"{name}.wav", samples, RATE)
            write_csv(folder / "tables" / f"{name}.Table.1.selections.txt", table.assign(Bird=bird), sep="\t")
            metadata.append({"file": f"{name}.wav", "individual": bird, "site": site, "day": day})
    write_csv(folder / "metadata.csv", pd.DataFrame(metadata))
    (folder / "mixed").mkdir()
    for number in range(1, _MIXED_RECORDINGS + 1):
        sf.write(folder / "mixed" / f"synthetic_{number}.wav", _two_species(rng), RATE)


def _two_species(rng: Generator) -> Floats:
    """Our bird's arch and its rising note, among another species' short falling notes in the same band."""
    voices = [each.varied(_BETWEEN_DAYS, rng) for each in (_SPECIES, _RISING_NOTE, _OTHER_SPECIES)]
    callers = rng.permutation(np.repeat(np.arange(len(voices)), _MIXED_CALLS))
    samples = _NOISE * coloured_noise(round((len(callers) + 0.5) * _CALL_EVERY_S * RATE), 0.8, rng)
    for place, caller in enumerate(callers):
        call = rng.uniform(0.03, 0.1) * voice(voices[caller].varied(_BETWEEN_DAYS, rng).f0_hz(), RATE, _PARTIALS)
        samples[round((place + 0.5) * _CALL_EVERY_S * RATE) :][: len(call)] += call
    return samples


def _recording(todays_voice: Voice, levels: Floats, rng: Generator) -> tuple[Floats, pd.DataFrame]:
    """A call at each level, in noise, and the Raven table that boxes them."""
    samples = _NOISE * coloured_noise(round((len(levels) + 0.5) * _CALL_EVERY_S * RATE), 0.8, rng)
    boxes = []
    for selection, level in enumerate(levels, 1):
        f0_hz = todays_voice.varied(_BETWEEN_CALLS, rng).f0_hz()
        start = round((selection - 0.5) * _CALL_EVERY_S * RATE)
        stop = start + len(f0_hz)
        samples[start:stop] += level * voice(f0_hz, RATE, _PARTIALS)
        boxes.append(
            {
                "Selection": selection,
                "View": "Spectrogram 1",
                "Channel": 1,
                "Begin Time (s)": round(start / RATE - 0.02, 3),
                "End Time (s)": round(stop / RATE + 0.02, 3),
                "Low Freq (Hz)": 1200.0,
                "High Freq (Hz)": 12_000.0,
            }
        )
    return samples, pd.DataFrame(boxes)
