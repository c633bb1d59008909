"""The whole command on your own recordings, beside another checkout.

python benchmarks/dense_song.py FOLDER CHECKOUT [options of biopitch track, with absolute paths]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
import timing  # noqa: F401
from checkouts import THIS_CHECKOUT, track

recordings, baseline = (Path(argument).resolve() for argument in sys.argv[1:3])
cpu_s = {}
for name, checkout in {"this checkout": THIS_CHECKOUT, "the baseline": baseline}.items():
    with tempfile.TemporaryDirectory() as scratch:
        cpu_s[name] = track(checkout, Path(scratch), str(recordings), *sys.argv[3:]).cpu_s
        found = pd.read_csv(Path(scratch, "out", "recordings.csv"))
    print(f"{name}: {cpu_s[name]:.1f} CPU s for {found['n_calls'].sum()} calls in {found['duration_s'].sum():.0f} s")
print(f"{cpu_s['the baseline'] / cpu_s['this checkout']:.2f} times as fast as the baseline")
