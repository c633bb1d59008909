"""All measures of one note, in units of one magnitude STFT of a second of audio: python benchmarks/measures.py"""

from timing import cpu_seconds  # isort: skip

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from biopitch.analysis.measures.call import measure
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound

RATE = 44_100
REPEATS = 50
TARGET = 17


def trill_hz(time_s):
    return 4000 * 2 ** (0.1 * np.sin(2 * np.pi * 40 * time_s))


def is_sung(time_s):
    return (time_s > 0.4) & (time_s < 0.5)


# A synthetic trill of 100 ms, in noise.
sample_s, frame_s = np.arange(RATE) / RATE, np.arange(0.39, 0.51, 0.002)
note = np.sin(2 * np.pi * np.cumsum(trill_hz(sample_s)) / RATE) * is_sung(sample_s)
samples = (note + np.random.default_rng(0).normal(0, 0.02, RATE)).astype("f4")
sound, box = Sound.from_samples(samples, RATE), Box(0.39, 0.51, 3000, 5000)
contour = Contour(frame_s, trill_hz(frame_s), np.ones(len(frame_s)), is_sung(frame_s))

hann = np.hanning(512).astype("f4")
frames = sliding_window_view(samples, 512)[::256]
unit = cpu_seconds(lambda: [np.abs(scipy.fft.rfft(frames * hann)).shape for _ in range(REPEATS)], 5)
cost = cpu_seconds(lambda: [measure(sound, box, contour) for _ in range(REPEATS)], 5)
print(f"one note: {cost / unit:.1f} (at most {TARGET}), or {1000 * cost / REPEATS:.1f} ms")
