"""Subharmonics: partials at halves or thirds of the F0, which appear when the voice's period doubles or triples.

The audio is sampled evenly in the phase of the contour, so that the partials hold still however the pitch moves.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from biopitch.analysis.measures.curve import Curve
from biopitch.analysis.measures.excerpt import Samples
from biopitch.dsp.windows import hann

_PERIODS = 24  # in a window, which is also the number of bins from one harmonic to the next
_SAMPLES_PER_PERIOD = 32
_WITHIN_WINDOW = np.arange(_PERIODS * _SAMPLES_PER_PERIOD) / _SAMPLES_PER_PERIOD  # in periods
_WINDOW = hann(len(_WITHIN_WINDOW))
_MOST_FRAMES = 24
_HARMONICS = 6  # the spaces below these are searched
# For each divisor of the F0: the bins of its partials above a harmonic, and bins that lie between all partials.
_BINS = {2: ([12], [5, 6, 8, 16, 18, 19]), 3: ([8, 16], [4, 5, 12, 19, 20])}
_OVER_NOISE = 12  # in power; noise between the harmonics does this in about 1 frame of 500
_LEAST_POWER = 10 ** (-26 / 10)  # of the harmonics'; a weaker partial does not show on a usual spectrogram
_FEWEST_FRAMES = 2


@dataclass(frozen=True)
class Subharmonics:
    subharmonic_share: float = math.nan
    subharmonic_hz: float = math.nan


def measure(samples: Samples, curve: Curve) -> Subharmonics:
    pieces = [piece for piece in curve.pieces if len(piece.time_s) > 1]
    cycles = [np.cumsum(2**piece.octaves * (piece.time_s[1] - piece.time_s[0])) for piece in pieces]
    room = np.array([max(0, counted[-1] - counted[0] - _PERIODS) for counted in cycles])
    if not room.any():
        return Subharmonics()

    spacing = max(_PERIODS / 2, room.sum() / _MOST_FRAMES)
    times_s = np.concatenate(
        [
            np.interp(
                np.arange(counted[0], counted[0] + free, spacing)[:, None] + _WITHIN_WINDOW, counted, piece.time_s
            )
            for piece, counted, free in zip(pieces, cycles, room, strict=True)
        ]
    )
    f0_hz = _WITHIN_WINDOW[-1] / (times_s[:, -1] - times_s[:, 0])
    spectra = fft.rfft(samples.at(times_s) * _WINDOW)[:, : _HARMONICS * _PERIODS + 1]
    power = np.square(np.abs(spectra), dtype=float)
    power *= np.arange(power.shape[1]) * f0_hz[:, None] < _PERIODS * samples.rate / 2
    harmonic_power = power[:, _PERIODS::_PERIODS].sum(1)
    between = power[:, :-1].reshape(len(power), _HARMONICS, _PERIODS).sum(1)

    divisor = np.zeros(len(power))
    for candidate, (partials, spaces) in _BINS.items():
        weakest = between[:, partials].min(1)
        is_there = (weakest > _OVER_NOISE * between[:, spaces].mean(1)) & (weakest > _LEAST_POWER * harmonic_power)
        divisor[is_there] = candidate
    has_any = divisor > 0
    if has_any.sum() < _FEWEST_FRAMES:
        return Subharmonics(subharmonic_share=0.0)
    return Subharmonics(float(has_any.mean()), float(np.median(f0_hz[has_any] / divisor[has_any])))
