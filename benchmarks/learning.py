"""Time ``learn``, ``track --model`` and ``types`` on synthetic song of eight types: python benchmarks/learning.py"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import timing  # noqa: F401  (one thread)

# isort: split
import numpy as np
import pandas as pd
import soundfile as sf
from runs import biopitch

from biopitch.analysis.learning.patch import patch_of
from biopitch.analysis.row import MeasuredCall
from biopitch.io.audio import Recording
from biopitch.io.calls import Call
from biopitch.lab import worker
from biopitch.lab.batch import TrackRequest, run_track
from biopitch.lab.dispatch import Workers
from biopitch.results.run_record import TrackSettings
from biopitch.study import synthetic

RATE, NOTES_PER_FILE, PERIOD_S = 32_000, 200, 0.25
# F0, length and sweep in octaves
TYPES = [
    (hz, seconds, sweep)
    for hz, seconds in ((2200, 0.06), (3000, 0.14), (4100, 0.09), (5500, 0.05))
    for sweep in (-0.5, 0.4)
]


def write_songs(folder: Path, n_notes: int) -> Path:
    """Returns the table of the notes."""
    rng, rows = np.random.default_rng(n_notes), []
    folder.mkdir()
    for number in range(n_notes // NOTES_PER_FILE):
        samples = 0.005 * synthetic.coloured_noise(round((1 + NOTES_PER_FILE * PERIOD_S) * RATE), 0.8, rng)
        for place, kind in enumerate(rng.integers(len(TYPES), size=NOTES_PER_FILE)):
            hz, seconds, sweep = TYPES[kind] * rng.normal(1, 0.02, 3)
            begin_s, f0_hz = 0.5 + place * PERIOD_S, hz * 2 ** (sweep * np.linspace(-0.5, 0.5, round(seconds * RATE)))
            samples[round(begin_s * RATE) :][: len(f0_hz)] += 0.1 * synthetic.voice(f0_hz, RATE, (1, 0.3))
            rows.append({"file": f"{number}.wav", "begin_s": begin_s, "end_s": begin_s + seconds, "kind": kind})
        sf.write(folder / f"{number}.wav", samples, RATE)
    pd.DataFrame(rows).to_csv(folder.with_suffix(".csv"), index=False)
    return folder.with_suffix(".csv")


class PatchesOnly:
    """Stands in for tracking and measuring, which types do not use."""

    warning, slowdown_chosen = "", False

    def __init__(self, recording: Recording, *_: object) -> None:
        self._sound = recording.sound(1)

    def in_boxes(self, calls: list[Call], rows: slice) -> Iterator[MeasuredCall]:
        return (MeasuredCall(call.box, "unvoiced", patch=patch_of(self._sound, call.box, 3000)) for call in calls[rows])


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    os.chdir(folder)
    table = write_songs(folder / "few", 1000)
    biopitch(folder, "track", "few", "--selections", str(table), "--out", "boxed", "--cores", "1")
    learned = biopitch(folder, "learn", "boxed", "--all-marked", "--label", "kind", "--out", "a.model")
    size_kb = (folder / "a.model").stat().st_size / 1000
    print(f"learn, 1,000 calls: {learned.cpu_s:.0f} CPU s, {learned.peak_mb:.0f} MB, a model of {size_kb:.0f} kB")
    plain = biopitch(folder, "track", "few", "--out", "plain", "--cores", "1")
    applied = biopitch(folder, "track", "few", "--model", "a.model", "--out", "applied", "--cores", "1")
    print(
        f"track --model: {applied.cpu_s / plain.cpu_s:.2f} times the CPU time of track, which took {plain.cpu_s:.0f} s"
    )

    request = TrackRequest([folder / "many"], TrackSettings(boxes="table"), [write_songs(folder / "many", 20_000)])
    with patch.object(worker, "RecordingCalls", PatchesOnly):
        run_track(request, folder / "out", Workers(in_process=True), announce=lambda inputs: None)
    typed = biopitch(folder, "types", "out")
    print(f"types, 20,000 calls: {typed.cpu_s:.0f} CPU s, {typed.peak_mb:.0f} MB\n{typed.output}")
