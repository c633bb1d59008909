"""Heterodyne chirp analysis (Stowell & Plumbley 2012): the best of a bank of linear chirps."""

from functools import cache
from typing import NamedTuple

import numpy as np

from biopitch.analysis.fm.frames import CHUNK, Chirps, Framed
from biopitch.analysis.fm.settings import Analysis
from biopitch.core.arrays import Floats

_STEEPEST = 22  # slope j sweeps 4 j bins in a frame


class _Bank(NamedTuple):
    frequency_hz: Floats
    slope_hz_per_s: Floats
    even: Floats  # by (cosine or sine of the sweep, sample, chirp)
    odd: Floats


@cache
def _bank(settings: Analysis) -> _Bank:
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
    return _Bank(frequency, slope, even, odd)


def analyse(audio: Framed) -> Chirps:
    bank = _bank(audio.settings)
    half = audio.settings.frame // 2
    best, sign = [], []
    for chunk in np.array_split(audio.selected, 1 + 2 * len(audio.selected) // CHUNK):
        after, before = audio.frames[chunk, half:], audio.frames[chunk, half:0:-1]
        even_cos, even_sin = (after + before) @ bank.even
        odd_cos, odd_sin = (after - before) @ bank.odd
        shared_power = even_cos**2 + even_sin**2 + odd_cos**2 + odd_sin**2
        cross = even_sin * odd_cos - even_cos * odd_sin  # positive where the rising twin is the stronger
        index = (shared_power + 2 * np.abs(cross)).argmax(1)
        best.append(index)
        sign.append(np.sign(cross[np.arange(len(index)), index]))
    found = np.concatenate(best)
    return Chirps(audio.selected, bank.frequency_hz[found], bank.slope_hz_per_s[found] * np.concatenate(sign))
