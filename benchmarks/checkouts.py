"""Run the command of this checkout or of another, so that a speed is a ratio measured in one run."""

import os
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile as sf
from runs import Run, biopitch

from biopitch.study import synthetic

THIS_CHECKOUT = Path(__file__).resolve().parents[1]
RATE = 48_000
NOTE_S = 0.12
NOTE_HZ = np.geomspace(3000, 5000, round(NOTE_S * RATE))


def track(checkout: Path, folder: Path, *arguments: str) -> Run:
    """``biopitch track`` on one core, into an empty ``folder/out``."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    with patch.dict(os.environ, PYTHONPATH=str(checkout.resolve() / "src")):
        return biopitch(folder, "track", *arguments, "--out", "out", "--cores", "1")


def write_notes(path: Path, seconds: float, period_s: float) -> np.ndarray:
    """A synthetic recording of coloured noise with a rising note in each period. Returns when the notes begin."""
    rng = np.random.default_rng(0)
    note = 0.1 * synthetic.voice(NOTE_HZ, RATE, (1, 0.4))
    period, lead = round(period_s * RATE), round(0.1 * RATE)
    n_periods = max(1, round(seconds / period_s))
    with sf.SoundFile(path, "w", RATE, 1) as file:
        for _ in range(n_periods):
            samples = 0.01 * synthetic.coloured_noise(period, 0.8, rng)
            samples[lead : lead + len(note)] += note
            file.write(samples)
    return (lead + period * np.arange(n_periods)) / RATE
