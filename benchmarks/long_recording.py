"""``biopitch track`` on long synthetic recordings at 48 kHz, with dense and with sparse calls.

    python benchmarks/long_recording.py [--minutes 60] [--baseline CHECKOUT]

Each is run at a tenth of the length too, to show how time and memory grow. The baseline, such as a checkout of
release 0.1, runs on the tenth only.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import timing  # noqa: F401
from checkouts import NOTE_HZ, NOTE_S, RATE, THIS_CHECKOUT, track, write_notes

PERIODS_S = {"dense song": 0.36, "a call every 30 s": 30.0}  # the first gives 10,000 calls an hour


def accuracy(out: Path, begins_s: np.ndarray) -> float:
    """The share of points within the notes at which the contour is within 50 cents."""
    frames = pd.read_csv(out / "contours.csv", usecols=["time_s", "f0_hz"]).sort_values("time_s")
    offsets_s = np.linspace(0.15, 0.85, 10) * NOTE_S
    found_hz = np.interp(begins_s[:, None] + offsets_s, frames["time_s"], frames["f0_hz"].fillna(1))
    true_hz = NOTE_HZ[(offsets_s * RATE).astype(int)]
    return float(np.mean(np.abs(np.log2(found_hz / true_hz)) < 1 / 24))


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--minutes", type=float, default=60)
parser.add_argument("--baseline", type=Path)
options = parser.parse_args()

for name, period_s in PERIODS_S.items():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_notes(folder / "tenth.wav", 6 * options.minutes, period_s)
        begins_s = write_notes(folder / "whole.wav", 60 * options.minutes, period_s)
        tenth = track(THIS_CHECKOUT, folder, "tenth.wav")
        whole = track(THIS_CHECKOUT, folder, "whole.wav")
        n_rows = len(pd.read_csv(folder / "out" / "calls.csv"))
        print(f"{name}, {options.minutes:g} minutes: {whole.cpu_s:.1f} CPU s, {whole.peak_mb:.0f} MB")
        print(f"  {n_rows} rows for {len(begins_s)} calls; accuracy {accuracy(folder / 'out', begins_s):.4f}")
        print(f"  against a tenth of it: {whole.cpu_s / tenth.cpu_s:.1f} times the time", end=", ")
        print(f"{whole.peak_mb / tenth.peak_mb:.2f} times the memory")
        if options.baseline:
            baseline = track(options.baseline, folder, "tenth.wav")
            print(f"  on the tenth, {baseline.cpu_s / tenth.cpu_s:.1f} times as fast as the baseline")
