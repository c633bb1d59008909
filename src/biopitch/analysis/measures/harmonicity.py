"""The harmonics-to-noise ratio, after Boersma (1993): r / (1 - r), where r correlates one period with the next."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from biopitch.analysis.measures.curve import Curve
from biopitch.analysis.measures.excerpt import Excerpt, Samples
from biopitch.core.arrays import Floats, peak_of
from biopitch.dsp.windows import hann

_PERIODS_PER_WINDOW = 9  # of the lowest pitch. Fewer overrate a noisy call; more underrate a fast one
_LONGEST_LAG = 1 / 4  # of the window
_UNKNOWN_PITCH = 1 / 8  # of the centre frequency: the lowest pitch sought in a call without a contour
# In a narrow band, noise is nearly periodic too. So the band reaches at least halfway to the next harmonics.
_LEAST_BAND = (0.5, 1.5)
_MOST_FRAMES = 24
_MOST_SAMPLES = 2**18  # in all frames
_FEWEST_SAMPLES = 12
_SAMPLES_PER_CYCLE = 2.5  # of the band's highest frequency
_LAGS_PER_SAMPLE = 3  # enough to place a peak with a parabola
_OCTAVE_COST = 0.03  # a multiple of the period must correlate this much better, for each octave, to be preferred
_CORRELATION_LIMITS = (0.01, 1 - 1e-6)  # -20 to 60 dB


@dataclass(frozen=True)
class Harmonicity:
    hnr_db: float = math.nan


def measure(excerpt: Excerpt, curve: Curve | None) -> Harmonicity:
    """The mean over the call's frames, in decibels, as Praat takes it."""
    if curve:
        centre_hz = curve.median_hz
        lowest_hz, _ = curve.usual_range_hz
    else:
        centre_hz = _centre_hz(excerpt)
        lowest_hz = _UNKNOWN_PITCH * centre_hz
    window_s = min(_PERIODS_PER_WINDOW / lowest_hz, excerpt.is_call.sum() * excerpt.hop_s)
    low_hz = min(excerpt.low_hz, _LEAST_BAND[0] * centre_hz)
    high_hz = min(max(excerpt.high_hz, _LEAST_BAND[1] * centre_hz), excerpt.samples.rate / 2)
    call_s = excerpt.time_s[excerpt.is_call]
    margin_s = excerpt.hop_s + 2 * window_s
    call = excerpt.samples.between(call_s[0] - margin_s, call_s[-1] + margin_s)
    in_band = _keep_band(call, low_hz, high_hz)

    size = min(max(_FEWEST_SAMPLES, round(window_s * in_band.rate)), _MOST_SAMPLES)
    time_s = excerpt.spread_over(excerpt.is_call, window_s / 2, min(_MOST_FRAMES, _MOST_SAMPLES // size))
    inset_s = min(window_s, call_s[-1] - call_s[0]) / 2  # a call's onset is not noise
    time_s = time_s.clip(call_s[0] + inset_s, call_s[-1] - inset_s)
    frames = in_band.windowed(time_s - call.start / call.rate, size)
    correlation = _periodicity(frames).clip(*_CORRELATION_LIMITS)
    return Harmonicity(hnr_db=float(np.mean(10 * np.log10(correlation / (1 - correlation)))))


def _keep_band(call: Samples, low_hz: float, high_hz: float) -> Samples:
    """The band alone, at a rate that suits it, with a peak of 1 and its own clock from 0."""
    size = fft.next_fast_len(len(call.values), real=True)
    bin_hz = call.rate / size
    spectrum = fft.rfft(call.values - call.values.mean(), size)[: round(high_hz / bin_hz) + 1]
    spectrum[: round(low_hz / bin_hz)] = 0
    new_size = fft.next_fast_len(math.ceil(_SAMPLES_PER_CYCLE * len(spectrum)), real=True)
    values = fft.irfft(spectrum, new_size)[: math.ceil(len(call.values) * new_size / size)]
    return Samples(values / peak_of(values), 0, new_size * bin_hz)


def _centre_hz(excerpt: Excerpt) -> float:
    """The centre of gravity of the call's spectrum."""
    in_band = (excerpt.frequency_hz >= excerpt.low_hz) & (excerpt.frequency_hz <= excerpt.high_hz)
    weights = excerpt.call_density * in_band * (excerpt.frequency_hz > 0)
    if not weights.sum() > 0:
        return (excerpt.low_hz + excerpt.high_hz) / 2
    return float(np.average(excerpt.frequency_hz, weights=weights))


def _periodicity(frames: Floats) -> Floats:
    """The correlation of each Hann-windowed frame with itself one period later, or 0 if it shows no period."""
    size = frames.shape[1]
    n_fft = fft.next_fast_len(math.ceil(size * (1 + _LONGEST_LAG)) + 2, real=True)
    spectra = fft.rfft(frames, n_fft)
    period = _best_period(spectra.real**2 + spectra.imag**2, size, n_fft)
    lag = np.fmax(period, 0).astype("f4")[:, None]

    angle = lag * np.arange(spectra.shape[1], dtype="f4") * np.float32(2 * np.pi / n_fft)
    later = fft.irfft(spectra * (np.cos(angle) + 1j * np.sin(angle)), n_fft)[:, :size]
    # Each copy is given the other's window too, so that the windows are no difference between them.
    first, second = (frames * hann(size, -lag)).astype(float), (later * hann(size)).astype(float)
    norms = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.where(np.isnan(period), 0, np.vecdot(first, second) / (norms + 1e-30))


def _best_period(power: Floats, size: int, n_fft: int) -> Floats:
    """The lag in samples of the highest peak of each frame's autocorrelation; NaN if it has none."""
    lags = np.arange(math.ceil(_LONGEST_LAG * size * _LAGS_PER_SAMPLE) + 2) / _LAGS_PER_SAMPLE
    products = fft.irfft(power, _LAGS_PER_SAMPLE * n_fft)[:, : len(lags)]
    correlation = products / (products[:, :1] + 1e-30) / _hann_correlation(lags / size)
    before, middle, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    is_peak = (middle > before) & (middle >= after)
    curvature = np.where(is_peak, (middle - before) + (middle - after), 1)
    shift = (after - before) / (2 * curvature)
    score = middle + curvature * shift**2 / 2 - _OCTAVE_COST * np.log2(lags[1:-1])
    best = np.where(is_peak, score, -np.inf).argmax(axis=1)
    period = (1 + best + shift[np.arange(len(power)), best]) / _LAGS_PER_SAMPLE
    return np.where(is_peak.any(axis=1), period, np.nan)


def _hann_correlation(lag: Floats) -> Floats:
    """The window's own autocorrelation, at lags that are shares of its length."""
    angle = 2 * np.pi * lag
    return (1 - lag) * (2 + np.cos(angle)) / 3 + np.sin(angle) / (2 * np.pi)
