"""The four FM methods in units of one magnitude STFT: python benchmarks/fm.py [RECORDING...]"""

from timing import cpu_seconds  # isort: skip

import sys

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

import biopitch
from biopitch.analysis.fm.recordings import load
from biopitch.analysis.fm.settings import Analysis
from biopitch.study import synthetic

TARGETS = {"ss": 2, "dd": 3, "rm": 12, "mp": 25}

if sys.argv[1:]:
    recordings = [load(path, Analysis())[0] for path in sys.argv[1:]]
else:
    rng = np.random.default_rng(0)
    recordings = [np.concatenate([synthetic.song(5000, 8e4, rng) for _ in range(24)]).astype("f4")]
hann = np.hanning(512).astype("f4")
unit = cpu_seconds(
    lambda: [np.abs(scipy.fft.rfft(sliding_window_view(x, 512)[::256] * hann)).shape for x in recordings], 5
)
for method, target in TARGETS.items():
    cost = cpu_seconds(lambda method=method: [biopitch.fm_frames(x, 48_000, method=method) for x in recordings])
    print(f"{method}: {cost / unit:.1f} (at most {target})")
