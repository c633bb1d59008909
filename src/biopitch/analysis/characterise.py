"""SNR, salience, overtone-to-fundamental ratio and subharmonic ratio: equations 1 to 4 of Best et al. 2025."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from biopitch.core.arrays import Bools, Floats

SALIENT = 0.6
HARMONIC = 0.3
_HARMONICS = 5
_MAX_SPECTRUM_VALUES = 2**24  # longer calls are measured on evenly spread frames


def snr_db(samples: Floats, rate: float, voiced: Bools, lowest_hz: float, background: Bools | None = None) -> float:
    """Equation 1, from the RMS of the voiced samples and of as many of the nearest background ones.

    NaN without background, or where the call is no stronger than it.
    """
    inside, outside = np.flatnonzero(voiced), np.flatnonzero(~voiced if background is None else background)
    if min(len(inside), len(outside)) < 16 or not 0 < lowest_hz < rate / 2:
        return np.nan
    filtered = signal.sosfiltfilt(signal.butter(3, lowest_hz, "highpass", fs=rate, output="sos"), samples)
    if len(outside) > len(inside):
        distance = np.maximum(inside[0] - outside, outside - inside[-1])
        outside = outside[np.argpartition(distance, len(inside))[: len(inside)]]
    call, noise = (np.sqrt(np.mean(filtered[part] ** 2)) for part in (inside, outside))
    return float(10 * np.log10((call - noise) / noise)) if call > noise > 0 else np.nan


def whiten(spectra: Floats, background: Bools) -> Floats:
    """Per bin, subtract the background's median and divide by its standard deviation."""
    reference = spectra[background] if background.sum() > 1 else spectra
    spread = np.maximum(reference.std(0), 1e-6 * spectra.max() + 1e-30)
    return np.clip((spectra - np.median(reference, axis=0)) / spread, 1e-12, 1e3)


def spectral_ratios(spectra: Floats, f0_bins: Floats) -> tuple[Floats, Floats, Floats]:
    """Equations 2 to 4 per frame, from whitened spectra and F0 in units of FFT bins."""
    last = spectra.shape[1] - 1
    rows = np.arange(len(spectra))
    running = np.pad(spectra.astype("f8").cumsum(1), ((0, 0), (1, 0)))

    def band(semitones: float) -> Floats:
        low, high = (np.minimum(f0_bins * 2 ** (side * semitones / 12), last).astype(int) for side in (-1, 1))
        return np.maximum(running[rows, high + 1] - running[rows, low], 1e-12 * (high + 1 - low))

    ceiling = min(_HARMONICS * f0_bins.max(), last) * (1 + 1e-9)
    orders = np.arange(1, min(200, max(1, int(ceiling / f0_bins.min()))) + 1)
    counted = (orders * f0_bins[:, None] <= ceiling) | (orders == 1)

    def partials(multiples: Floats) -> Floats:
        bins = np.minimum(np.rint(multiples * f0_bins[:, None]), last).astype(int)
        return spectra[rows[:, None], bins] * counted

    harmonics, between = partials(orders * 1.0), partials(orders - 0.5)
    total = harmonics.sum(1)
    return band(1) / band(6), harmonics[:, 1:].sum(1) / total, between.sum(1) / total


def frame_measures(
    samples: Floats, rate: float, time_s: Floats, f0_hz: Floats, window_s: float, background: Bools | None = None
) -> pd.DataFrame:
    """``salience``, ``ofr`` and ``shr`` of each voiced frame; the last two only where it is salient."""
    size = max(8, round(window_s * rate))
    background = np.isnan(f0_hz) if background is None else background
    every = slice(None, None, 1 + len(time_s) * size // _MAX_SPECTRUM_VALUES)
    time_s, f0_hz, background = time_s[every], f0_hz[every], background[every]
    voiced = np.isfinite(f0_hz)
    if not voiced.any():
        return pd.DataFrame(columns=["salience", "ofr", "shr"], dtype=float)
    starts = np.clip(np.rint(time_s * rate - size / 2).astype(int), -size, len(samples)) + size
    frames = sliding_window_view(np.pad(samples, size), size)[starts] * signal.get_window("hann", size).astype("f4")
    spectra = whiten(np.abs(fft.rfft(frames)), background)
    salience, ofr, shr = spectral_ratios(spectra[voiced], f0_hz[voiced] * size / rate)
    keep = np.where(salience > SALIENT, 1, np.nan)
    return pd.DataFrame({"salience": salience, "ofr": ofr * keep, "shr": shr * keep})


def taxon_group(salience: float, ofr: float) -> str:
    """The cell of Table 2 for a taxon's median salience and OFR."""
    if np.isnan(salience):
        return "not characterised"
    return f"{'salient' if salience > SALIENT else 'non-salient'} {'harmonic' if ofr > HARMONIC else 'non-harmonic'}"
