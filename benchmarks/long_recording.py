"""``biopitch track`` on synthetic 48 kHz recordings: python benchmarks/long_recording.py [MINUTES...]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf
from runs import biopitch

from biopitch.study import synthetic

RATE, PERIOD_S = 48_000, 3
F0_HZ = np.geomspace(2000, 4000, RATE // 2)  # a sweep in the first half second of every period

rng = np.random.default_rng(0)
call = np.pad(0.1 * synthetic.voice(F0_HZ, RATE, (1, 0.4)), (0, PERIOD_S * RATE - len(F0_HZ)))
for minutes in map(float, sys.argv[1:] or (0.05, 6, 60)):
    with tempfile.TemporaryDirectory() as scratch:
        folder, periods = Path(scratch), round(60 * minutes / PERIOD_S)
        with sf.SoundFile(folder / "long.wav", "w", RATE, 1) as file:
            for _ in range(periods):
                file.write(call + 0.01 * synthetic.coloured_noise(len(call), 0.8, rng))
        run = biopitch(folder, "track", "long.wav", "--out", "out", "--cores", "1")
        frames = pd.read_csv(folder / "out" / "contours.csv", usecols=["time_s", "f0_hz"])
    times = (PERIOD_S * np.arange(periods)[:, None] + np.linspace(0.02, 0.48, 20)).ravel()
    found = np.interp(times, frames["time_s"], frames["f0_hz"].fillna(1))
    correct = np.mean(np.abs(np.log2(found / F0_HZ[(times % PERIOD_S * RATE).astype(int)])) < 1 / 24)
    print(f"{minutes:g} min: {run.wall_s:.1f} s, {run.cpu_s:.1f} CPU s, {run.peak_mb:.0f} MB, accuracy {correct:.4f}")
