"""Salience, overtone-to-fundamental ratio and subharmonic ratio: equations 2 to 4 of Best et al. 2025."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from biopitch.analysis.measures.curve import Curve
from biopitch.analysis.measures.excerpt import Excerpt
from biopitch.core.arrays import Bools, Floats

SALIENT = 0.6  # the paper takes the two ratios only from frames above this
_HARMONICS = 5  # times the call's highest F0: partials above that are not counted
_MOST_PARTIALS = 200
_WINDOW_PERIODS = (6, 32)
_SWEEP_BINS = 2.25  # that the median slope may cross within a window
_MOST_FRAMES = 32
_MOST_SAMPLES = 2**20  # in those frames
_RAYLEIGH_MEDIAN, _RAYLEIGH_SPREAD = 0.833, 0.463  # of the magnitudes of noise in one bin, over their RMS


@dataclass(frozen=True)
class Salience:
    salience: float = math.nan
    ofr: float = math.nan
    shr: float = math.nan
    window_ms: float = math.nan


def suitable_window_s(curve: Curve, fm_hz_per_s: float) -> float:
    """32 periods, or fewer if the call is short or sweeps fast, but at least 6."""
    shortest_s, longest_s = (periods / curve.median_hz for periods in _WINDOW_PERIODS)
    sweep_limit_s = math.sqrt(_SWEEP_BINS / fm_hz_per_s) if fm_hz_per_s > 0 else math.inf
    return max(shortest_s, min(longest_s, curve.voiced_s / 2, sweep_limit_s))


def measure(excerpt: Excerpt | None, curve: Curve, fm_hz_per_s: float) -> Salience:
    """Means over evenly spread frames."""
    window_s = suitable_window_s(curve, fm_hz_per_s)
    if excerpt is None or not (excerpt.voiced_share >= 0.5).any():
        return Salience(window_ms=1000 * window_s)
    size = min(max(8, round(window_s * excerpt.samples.rate)), _MOST_SAMPLES // 2)
    most = min(_MOST_FRAMES, _MOST_SAMPLES // size)
    voiced_s = excerpt.spread_over(excerpt.voiced_share >= 0.5, window_s / 4, most)

    n_fft = fft.next_fast_len(size, real=True)
    f0_bins = 2 ** np.interp(voiced_s, curve.time_s, curve.octaves) * n_fft / excerpt.samples.rate
    frames = excerpt.samples.windowed(voiced_s, size)
    spectra = np.abs(fft.rfft(frames, n_fft)[:, : math.ceil(_HARMONICS * f0_bins.max()) + 2])
    hz = np.arange(spectra.shape[1]) * excerpt.samples.rate / n_fft
    noise = np.sqrt(excerpt.background.at(hz, excerpt.background.steady) * (excerpt.samples.rate * 0.375 * size / 2))
    salience, ofr, shr = spectral_ratios(
        _standardised(spectra, _RAYLEIGH_MEDIAN * noise, _RAYLEIGH_SPREAD * noise), f0_bins
    )
    is_salient = salience > SALIENT
    return Salience(
        salience=float(salience.mean()),
        ofr=float(ofr[is_salient].mean()) if is_salient.any() else math.nan,
        shr=float(shr[is_salient].mean()) if is_salient.any() else math.nan,
        window_ms=1000 * window_s,
    )


def whiten(spectra: Floats, background: Bools) -> Floats:
    """Per bin, subtract the background's median and divide by its standard deviation."""
    reference = spectra[background] if background.sum() > 1 else spectra
    ordered = np.sort(reference, axis=0)
    median = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2  # several times quicker than np.median
    return _standardised(spectra, median, reference.std(0))


def _standardised(spectra: Floats, median: Floats, spread: Floats) -> Floats:
    return np.clip((spectra - median) / np.maximum(spread, 1e-6 * spectra.max() + 1e-30), 1e-12, 1e3)


def spectral_ratios(spectra: Floats, f0_bins: Floats) -> tuple[Floats, Floats, Floats]:
    """Salience, OFR and SHR of each frame, from whitened spectra and F0 in units of FFT bins."""
    last_bin = spectra.shape[1] - 1
    frames = np.arange(len(spectra))
    sum_below = np.zeros((len(spectra), last_bin + 2))
    np.cumsum(spectra, axis=1, dtype="f8", out=sum_below[:, 1:])

    def sum_within(semitones: float) -> Floats:
        low, high = (np.minimum(f0_bins * 2 ** (side * semitones / 12), last_bin).astype(int) for side in (-1, 1))
        return np.maximum(sum_below[frames, high + 1] - sum_below[frames, low], 1e-12 * (high + 1 - low))

    ceiling = min(_HARMONICS * f0_bins.max(), last_bin) * (1 + 1e-9)
    orders = np.arange(1, min(_MOST_PARTIALS, max(1, int(ceiling / f0_bins.min()))) + 1)
    is_counted = (orders * f0_bins[:, None] <= ceiling) | (orders == 1)

    def partials(multiples: Floats) -> Floats:
        bins = np.minimum(np.rint(multiples * f0_bins[:, None]), last_bin).astype(int)
        return spectra[frames[:, None], bins] * is_counted

    harmonics, between = partials(orders * 1.0), partials(orders - 0.5)
    total = harmonics.sum(1)
    return sum_within(1) / sum_within(6), harmonics[:, 1:].sum(1) / total, between.sum(1) / total
