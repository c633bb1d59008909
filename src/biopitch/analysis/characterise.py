"""Labelled calls as Best et al. 2025 describe them, for the F0 study. calls.csv has an SNR of its own."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from biopitch.analysis.measures.salience import SALIENT, spectral_ratios, whiten
from biopitch.core.arrays import Bools, Floats

__all__ = ["HARMONIC", "SALIENT", "frame_measures", "snr_db", "taxon_group"]

HARMONIC = 0.3  # the OFR above which the paper calls a taxon harmonic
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
