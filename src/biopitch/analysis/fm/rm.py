"""Heterodyne chirp analysis (Stowell & Plumbley 2012): the best of a bank of linear chirps."""

from functools import cache

import numpy as np

from biopitch.analysis.fm.frames import CHUNK, Chirps, Framed
from biopitch.analysis.fm.settings import Analysis
from biopitch.core.arrays import Floats

_STEEPEST = 22  # slope j sweeps 4 j bins in a frame


@cache
def _bank(settings: Analysis) -> tuple[Floats, Floats, Floats, Floats]:
    """Each rising chirp's frequency and slope, and its products with a frame's even and odd halves.

    A chirp's phase is an odd term, the carrier, plus an even one, the sweep. So four real
    products over half a frame give both a chirp and its falling twin.
    """
    band = settings.bins
    steps, bins = np.array([(j, k) for j in range(_STEEPEST + 1) for k in range(band.start + j, band.stop - j)]).T
    frequency, slope = bins * settings.bin_hz, 4 * steps * settings.bin_hz**2
    offset = np.arange(settings.frame // 2)[:, None]
    window = np.cos(np.pi * offset / settings.frame) ** 2 * np.where(offset == 0, 0.5, 1)
    time = offset / settings.sample_rate
    sweep, carrier = np.pi * slope * time**2, 2 * np.pi * frequency * time
    even, odd = (
        np.stack([window * part(carrier) * np.cos(sweep), window * part(carrier) * np.sin(sweep)]).astype("f4")
        for part in (np.cos, np.sin)
    )
    return frequency, slope, even, odd


def analyse(audio: Framed) -> Chirps:
    frequency, slope, even, odd = _bank(audio.settings)
    half = audio.settings.frame // 2
    best, sign = [], []
    for chunk in np.array_split(audio.selected, 1 + 2 * len(audio.selected) // CHUNK):
        after, before = audio.frames[chunk, half:], audio.frames[chunk, half:0:-1]
        (a, b), (c, d) = (after + before) @ even, (after - before) @ odd
        cross = b * c - a * d  # positive where the rising twin is the stronger
        index = (a * a + b * b + c * c + d * d + 2 * np.abs(cross)).argmax(1)
        best.append(index)
        sign.append(np.sign(cross[np.arange(len(index)), index]))
    found = np.concatenate(best)
    return Chirps(audio.selected, frequency[found], slope[found] * np.concatenate(sign))
