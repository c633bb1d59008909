"""pYIN (Mauch & Dixon 2014), giving the contour of ``librosa.pyin`` 0.11, which Best et al. used.

librosa itself is not called. It compiles with numba, whose cache on disk is corrupted for good by jobs that start
together, and it spends most of its time on steps in pitch that cannot happen.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.special import betainc

from biopitch.core.arrays import Floats, Ints
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.dsp.blocks import split_blocks
from biopitch.dsp.viterbi import viterbi_path
from biopitch.trackers.slowed import Request, SlowedTracker

_FLOOR_HZ = 27.5  # as in Best et al.
_FEWEST_WINDOW_SAMPLES = 16
_VOICED_ABOVE = 0.1  # probability; the path alone also voices stretches of noise
_BLOCK_SAMPLES = 2**20  # over all the frames that are transformed at once

# The method's own constants, at librosa's defaults.
_THRESHOLDS = np.linspace(0.01, 1, 100)
_THRESHOLD_PRIOR = np.diff(betainc(2, 18, _THRESHOLDS), prepend=0)  # a beta distribution with a mean of 0.1
_RANK_DECAY = math.exp(-2)  # of a dip's chance, for each dip at a shorter period that is also under the threshold
_DEEPEST_DIP_SHARE = 0.01  # of the chance of the thresholds that no dip gets under
_BINS_PER_SEMITONE = 10
_BINS_PER_OCTAVE = 12 * _BINS_PER_SEMITONE
_OCTAVES_PER_S = 35.92  # the fastest glide
_VOICING_SWITCH = np.array([[0.99, 0.01], [0.01, 0.99]])
_VOICED, _UNVOICED = 0, 1


class Pyin(SlowedTracker):
    context_s = 0.05

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        window_s = request.window_s or 3 / (request.fmin or 1.5 * _FLOOR_HZ)
        window = max(_FEWEST_WINDOW_SAMPLES, round(window_s * rate))
        hop = max(1, round(request.step_s * rate))
        fmin = max(request.fmin or _FLOOR_HZ, 2 * rate / (window - 4))  # two periods must fit
        fmax = min(request.fmax or math.inf, rate / 2)
        if fmin >= fmax:
            raise InputError("pYIN's window is too short for any F0 within the limits")

        # Decoding is costly, so only the padding that the frames reach is kept.
        start = max(0, round(request.time_s[0] * rate) - window // 2)
        stop = round(request.time_s[-1] * rate) + window + hop
        f0_hz, probability = pyin(samples[start:stop], rate, fmin=fmin, fmax=fmax, window=window, hop=hop)
        time_s = (start + window // 2 + np.arange(len(f0_hz)) * hop) / rate
        return Contour(time_s, f0_hz, probability, np.isfinite(f0_hz) & (probability > _VOICED_ABOVE))


def pyin(samples: Floats, rate: float, *, fmin: float, fmax: float, window: int, hop: int) -> tuple[Floats, Floats]:
    """F0 in hertz (NaN where unvoiced) and the probability of voicing, for each ``window`` samples that fit."""
    frames = sliding_window_view(samples, window)[::hop]
    shortest, longest = math.floor(rate / fmax), min(math.ceil(rate / fmin), window - 1)
    n_bins = math.floor(_BINS_PER_OCTAVE * math.log2(fmax / fmin)) + 1

    likelihood = np.zeros((len(frames), 2, n_bins))
    for block in split_blocks(0, len(frames), max(1, _BLOCK_SAMPLES // window)):
        curves = _normalised_difference(frames[block.start : block.stop].astype("f8"), longest)[:, shortest - 1 :]
        for frame, curve in enumerate(curves, block.start):
            dips, chances = _likely_dips(curve)
            f0_hz = rate / (shortest + _refined(curve, dips))
            bins = np.maximum(np.round(_BINS_PER_OCTAVE * np.log2(f0_hz / fmin)), 0).astype(int)
            likelihood[frame, _VOICED, bins[bins < n_bins]] = chances[bins < n_bins]
    probability = np.minimum(likelihood[:, _VOICED].sum(1), 1)
    likelihood[:, _UNVOICED] = (1 - probability[:, None]) / n_bins

    # The band of possible steps is kept narrower than the range of pitches, as librosa demands.
    band_octaves = min(_OCTAVES_PER_S * hop / rate, max(0.0, math.log2(fmax / fmin) - 0.1))
    reach = round(12 * band_octaves) * _BINS_PER_SEMITONE // 2
    voicing, path = viterbi_path(likelihood, reach, _VOICING_SWITCH)
    return np.where(voicing == _VOICED, fmin * 2 ** (path / _BINS_PER_OCTAVE), np.nan), probability


def _normalised_difference(frames: Floats, longest: int) -> Floats:
    """YIN's measure of how unlike itself each frame is, at lags from 1 to ``longest`` samples. 0 is periodic."""
    size = fft.next_fast_len(frames.shape[1] + longest, real=True)
    autocorrelation = fft.irfft(np.abs(fft.rfft(frames, size)) ** 2, size)[:, : longest + 1]
    energy_shifted_out = np.cumsum(frames[:, :longest] ** 2, axis=1)
    energy_shifted_out[:, 0] = 0  # as librosa has it
    difference = 2 * (autocorrelation[:, :1] - autocorrelation[:, 1:]) - energy_shifted_out
    mean_so_far = np.cumsum(difference, axis=1) / np.arange(1, longest + 1)
    return difference / (mean_so_far + np.finfo("f8").tiny)


def _likely_dips(curve: Floats) -> tuple[Ints, Floats]:
    """The dips that could be the period, and the chance of each, summed over all the thresholds that YIN might use."""
    falls = curve[1:] < curve[:-1]
    is_dip = np.concatenate([curve[:1] < curve[1:2], falls[:-1] & ~falls[1:], falls[-1:]])
    if not is_dip.any():
        return np.empty(0, int), np.empty(0)
    dips = np.flatnonzero(is_dip & (curve <= max(_THRESHOLDS[-1], curve[is_dip].min())))

    is_under = curve[dips, None] < _THRESHOLDS  # by dip and threshold
    weights = is_under * _RANK_DECAY ** is_under.cumsum(0)
    totals = weights.sum(0)
    chances = (weights / np.where(totals > 0, totals, 1)) @ _THRESHOLD_PRIOR
    chances[curve[dips].argmin()] += _DEEPEST_DIP_SHARE * _THRESHOLD_PRIOR[totals == 0].sum()
    return dips[chances > 0], chances[chances > 0]


def _refined(curve: Floats, dips: Ints) -> Floats:
    """Where a parabola through each dip and its neighbours is lowest. A dip at either end stays where it is."""
    is_inner = (dips > 0) & (dips < len(curve) - 1)
    inner = dips[is_inner]
    before, at, after = curve[inner - 1], curve[inner], curve[inner + 1]
    positions = dips.astype(float)
    positions[is_inner] += (before - after) / (2 * ((before - at) + (after - at)))
    return positions
