"""Disk, memory and time for a season of calls. The rows are synthetic; all that stores and writes them is real.

    python benchmarks/season.py [--recordings 10000] [--verdicts 0] [--scratch FOLDER]

Each recording lasts a minute and has ten songs of ten calls, each of 120 frames. The full size needs 15 GB free.
"""

import argparse
import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from dataclasses import fields
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import timing  # noqa: F401  (one thread)

# isort: split
import numpy as np
from checkouts import write_notes
from runs import Run, biopitch

from biopitch.analysis.measures.call import Measures
from biopitch.analysis.row import MeasuredCall
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.lab import worker
from biopitch.lab.batch import TrackRequest, run_track
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.placing import Batch
from biopitch.lab.corrections.records import Edit
from biopitch.lab.dispatch import Workers
from biopitch.results.folder import Results
from biopitch.results.run_record import TrackSettings

CALLS_PER_RECORDING, FRAMES, STEP_S, RECORDING_S = 100, 120, 1 / 600, 60
MEASURES = [field.name for field in fields(Measures)]
random = np.random.default_rng(0)


class SyntheticCalls:
    """Stands in for finding, tracking and measuring. Noise in every number keeps it from compressing too well."""

    warning, slowdown_chosen = "", False

    def __init__(self, *_: object) -> None:
        self._shape = (CALLS_PER_RECORDING, FRAMES)

    def found(self, *_: object) -> Iterator[MeasuredCall]:
        song, note = np.divmod(np.arange(CALLS_PER_RECORDING), 10)
        begins_s = (6 * song + 0.3 * note + random.uniform(0, 0.05, CALLS_PER_RECORDING)).round(4)
        f0_hz = 3000 + np.cumsum(random.normal(0, 15, self._shape), axis=1)
        confidence = random.uniform(0.8, 1, self._shape)
        measures = random.uniform(1, 100, (CALLS_PER_RECORDING, len(MEASURES))).round(3).tolist()
        for number, begin_s in enumerate(begins_s.tolist()):
            time_s = begin_s + STEP_S * np.arange(FRAMES)
            yield MeasuredCall(
                Box(begin_s, begin_s + FRAMES * STEP_S, 2000, 4500, 1, str(number + 1)),
                "ok",
                reason="faint" if number % 10 == 0 else "",
                reliability=round(random.uniform(), 3),
                measures=Measures(**dict(zip(MEASURES, measures[number], strict=True))),
                contour=Contour(time_s, f0_hz[number], confidence[number], confidence[number] > 0.81),
            )


def fill(folder: Path, n_verdicts: int) -> None:
    request = TrackRequest([folder / "audio"], TrackSettings())
    with patch.object(worker, "RecordingCalls", SyntheticCalls):
        run_track(request, folder / "out", Workers(in_process=True), lambda _: None)
    if n_verdicts:
        batch = Batch(Results.open(folder / "out", as_tracked=True))
        placed = [batch.place(file, []) for file in batch.files[:n_verdicts]]
        verdicts = tuple(batch.accept(among.calls[0], among) for among in placed)
        CorrectionLog(folder / "out").append(Edit(action="accept", corrections=verdicts))


def gigabytes(*paths: Path) -> float:
    return sum(path.stat().st_blocks * 512 for path in paths) / 1e9


def report(what: str, run: Run) -> None:
    print(f"{what}: {run.wall_s:.0f} s ({run.cpu_s:.0f} CPU s), at most {run.peak_mb:.0f} MB of memory", flush=True)


def season(folder: Path, n_recordings: int, n_verdicts: int) -> None:
    write_notes(folder / "minute.wav", RECORDING_S, 5)
    (folder / "audio").mkdir()
    for number in range(n_recordings):
        start = datetime(2026, 3, 1) + timedelta(minutes=15 * number)
        os.link(folder / "minute.wav", folder / "audio" / f"site1_{start:%Y%m%d_%H%M%S}.wav")
    # In a process of its own, since a child counts its parent's memory as its own.
    filling = multiprocessing.get_context("spawn").Process(target=fill, args=(folder, n_verdicts))
    filling.start()
    filling.join()

    out = folder / "out"
    print(f"{n_recordings * CALLS_PER_RECORDING:,} synthetic calls take {gigabytes(*out.rglob('*')):.2f} GB:")
    print(f"  {gigabytes(out / 'contours.csv'):.2f} in contours.csv, {gigabytes(out / 'calls.csv'):.2f} in calls.csv")
    write_notes(folder / "audio" / "site0_new.wav", RECORDING_S, 5)  # it sorts first, so that every line moves
    rerun = biopitch(folder, "track", "audio", "--out", "out", "--cores", "1")
    assert f"{n_recordings} unchanged recording(s) reused" in rerun.output, rerun.output
    report("A rerun that adds one recording", rerun)
    report(
        "Drawing one call",
        biopitch(folder, "plot", "out", "--file", "site0_new.wav", "--selection", "1", "--out", "a.png"),
    )
    report("Drawing the songs' activity", biopitch(folder, "plot", "out", "--activity", "--bouts", "--out", "b.png"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--recordings", type=int, default=10_000)
    parser.add_argument("--verdicts", type=int, default=0, help="accept one call in each of this many recordings")
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        season(Path(scratch), options.recordings, options.verdicts)
