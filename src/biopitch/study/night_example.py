"""The nights of ``biopitch example``: synthetic recordings from two recorders on a schedule, with known songs.

One bird sings at each site, hardly at all in the dark and most in the hour around sunrise. The northern one's song is
the longer. The southern recorder's battery fails in the last night.
"""

from datetime import datetime, timedelta, timezone
from pathlib import Path

import guano
import numpy as np
import pandas as pd
import soundfile as sf
from numpy.random import Generator

from biopitch.core.arrays import Floats
from biopitch.io.output import write_csv
from biopitch.study.synthetic import coloured_noise, voice

RATE = 12_000
RECORDING_S = 30  # at the start of each hour
POSITION = (52.2, 0.1)  # where the sun rises at about 05:20 on these mornings
FIRST_START = datetime(2026, 5, 3, 23, tzinfo=timezone(timedelta(hours=1)))
SONGS_BY_HOUR = (0, 0, 1, 0, 0, 3, 6, 3, 1)  # in a recording, from the first of the night; give or take one
NOTES_BY_SITE = {"north": 7, "south": 5}  # in a song
NIGHTS = 3

_LAST_HOURS = 4  # that the southern recorder lasts in the last night
_NOTE_S, _NOTE_GAP_S = 0.1, 0.07
_FIRST_NOTE_HZ, _STEP_OCT, _SWEEP_OCT = 4200, -0.1, -0.3  # each note falls, and lies lower than the one before
_SLOT_S = 4  # a song begins early in one of these, so that two never run together
_NOISE, _LEVEL = 0.005, 0.04


def write_night_example(folder: Path, n_nights: int = NIGHTS, sites: tuple[str, ...] = tuple(NOTES_BY_SITE)) -> None:
    """Write ``nights/``, with a subfolder for each site, and ``true_songs.csv`` with each song that it holds."""
    rng = np.random.default_rng(0)
    songs = []
    for site in sites:
        (folder / "nights" / site).mkdir(parents=True)
        for night in range(n_nights):
            is_cut_short = site == "south" and night == n_nights - 1
            for hour, usual in enumerate(SONGS_BY_HOUR[: _LAST_HOURS if is_cut_short else None]):
                start = FIRST_START + timedelta(days=night, hours=hour)
                file = f"{site}/synthetic_{start:%Y%m%d_%H%M%S}.wav"
                n_songs = usual + int(rng.integers(-1, 2)) if usual else 0
                samples, spans_s = _recording(n_songs, NOTES_BY_SITE[site], rng)
                _write(folder / "nights" / file, samples, start)
                songs += [(file, *span_s, NOTES_BY_SITE[site]) for span_s in spans_s]
    write_csv(folder / "true_songs.csv", pd.DataFrame(songs, columns=["file", "begin_s", "end_s", "n_notes"]).round(4))


def _recording(n_songs: int, n_notes: int, rng: Generator) -> tuple[Floats, list[tuple[float, float]]]:
    """Songs in noise, and when each begins and ends."""
    samples = _NOISE * coloured_noise(RECORDING_S * RATE, 0.8, rng)
    spans_s = []
    for slot in np.sort(rng.choice(RECORDING_S // _SLOT_S, n_songs, replace=False)):
        song, start = _song(n_notes, rng), round((1.5 + slot * _SLOT_S + rng.uniform(0, 1)) * RATE)
        samples[start : start + len(song)] += _LEVEL * song
        spans_s.append((start / RATE, (start + len(song)) / RATE))
    return samples, spans_s


def _song(n_notes: int, rng: Generator) -> Floats:
    parts = []
    for note in range(n_notes):
        progress = np.linspace(0, 1, round(_NOTE_S * rng.lognormal(0, 0.08) * RATE))
        f0_hz = _FIRST_NOTE_HZ * 2 ** (note * _STEP_OCT + _SWEEP_OCT * progress + rng.normal(0, 0.02))
        parts += [voice(f0_hz, RATE), np.zeros(round(_NOTE_GAP_S * rng.lognormal(0, 0.2) * RATE))]
    return np.concatenate(parts[:-1])


def _write(path: Path, samples: Floats, start: datetime) -> None:
    """With GUANO metadata, as today's recorders write it."""
    sf.write(path, samples, RATE)
    noted = guano.GuanoFile(str(path))
    noted["GUANO|Version"], noted["Timestamp"], noted["Loc Position"] = "1.0", start, POSITION
    noted["Note"] = "Synthetic"
    noted.write(make_backup=False)
