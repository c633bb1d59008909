"""Choose the time resolution of a call's contour: fine enough for its fastest real modulation, and no finer.

Modulation is real if it is deep, or if it is regular. Both are read from the spectrum of the call's F0.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import correlate1d

from biopitch.analysis.measures.contour import LEAP_OCTAVES, Stroke
from biopitch.analysis.measures.fundamental import BANDS, Fundamental
from biopitch.core.arrays import Floats

_CELLS_PER_OCTAVE = 8
_RATES_HZ = 2 ** np.arange(-8, 17, 1 / _CELLS_PER_OCTAVE)  # the centres of the spectrum's cells
_FAINT = 0.1  # of the call's highest power: a moment this weak counts half, so that echoes hide no buzz

_DROPOUT = 0.25  # of the longest stroke
_STEPS_PER_NOTE = 16  # at the coarsest
_STEPS_PER_CYCLE = 5  # of the fastest modulation, which then keeps 97% of its depth

_NEGLIGIBLE_OCT = 18 / 1200  # RMS of the smallest wave that has inflections
_TRACKER_SHARE = 1.0  # of the noise's power: a contour wanders in noise, and the narrow bands wander with it
_NOISE_MARGIN = 1.5  # because the noise is itself estimated
# Each time that noise or an echo cancels the call, its frequency spikes. That adds a flat floor to the spectrum,
# which the amplitude's lacks. This multiple of the noise's mean density covers it in field recordings.
_SPIKE_MARGIN = 6.0
_OCTAVE = np.ones(_CELLS_PER_OCTAVE + 1)

_LINE = np.ones(3)  # the cells that a regular modulation fills
_FLANKS = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1]) * len(_LINE) / 8  # they stop short of its harmonic
_SHALLOWEST_LINE_OCT = 8 / 1200  # RMS
_DEEP_LINE_OCT = 28 / 1200  # RMS; a shallower line must stand out more, in proportion to its power
_LINE_OVER_NOISE = 2.0  # in power. Beats with a neighbour give 1
_LINE_OVER_FLANKS = 7.0  # in power. Real buzzes give over 10, even in a forest
_LINE_CHANCE = 40.0  # over the number of cycles, is added to that: a spectrum of few cycles has peaks by chance
_FEWEST_CYCLES = 3  # in a note


class Pace(NamedTuple):
    """How fast a call's pitch moves."""

    resolution_s: float  # modulation that rises or falls in this time is halved by the smoothing
    is_regular: bool  # whether it has a buzz, trill or vibrato


class _Spectrum(NamedTuple):
    """Mean squares of F0, in octaves squared, in the cells of ``_RATES_HZ``."""

    deep: Floats  # beyond what noise explains
    pitch: Floats  # by (band, cell)
    noise: Floats  # likewise


def find_pace(fundamentals: list[Fundamental]) -> Pace:
    durations_s = np.array([fundamental.stroke.duration_s for fundamental in fundamentals])
    if not durations_s.sum() > 0:
        return Pace(math.nan, is_regular=False)
    note_s = _typical_note_s([fundamental.stroke for fundamental in fundamentals])
    spectrum, counted_s = _call_spectrum(fundamentals)
    regular_hz = _regular_modulation_hz(spectrum, note_s, counted_s)
    fastest_hz = max(regular_hz, _fastest_deep_modulation_hz(spectrum))
    steps_per_s = max(_STEPS_PER_NOTE / note_s, _STEPS_PER_CYCLE * fastest_hz)
    return Pace(1 / steps_per_s, is_regular=regular_hz > 0)


def _typical_note_s(strokes: list[Stroke]) -> float:
    """The length of the note that a voiced moment lies in, on average. A brief dropout does not end a note."""
    dropout_s = _DROPOUT * max(stroke.duration_s for stroke in strokes)
    notes_s = [strokes[0].duration_s]
    for before, stroke in pairwise(strokes):
        if stroke.begin_s - before.end_s < dropout_s and abs(stroke.octaves[0] - before.octaves[-1]) < LEAP_OCTAVES / 2:
            notes_s[-1] += stroke.duration_s
        else:
            notes_s.append(stroke.duration_s)
    return sum(note_s**2 for note_s in notes_s) / sum(notes_s)


def _call_spectrum(fundamentals: list[Fundamental]) -> tuple[_Spectrum, float]:
    """The mean of the strokes' spectra, and the seconds of sound on which it rests."""
    faint_power = _FAINT * max(fundamental.power.max() for fundamental in fundamentals)
    deep, (pitch, noise) = np.zeros(len(_RATES_HZ)), np.zeros((2, len(BANDS), len(_RATES_HZ)))
    counted_s = 1e-30
    for fundamental in fundamentals:
        n_values, duration_s = len(fundamental.time_s), fundamental.stroke.duration_s
        if n_values < 4:
            continue
        is_demodulated = fundamental.power.max() > 0
        weight = fundamental.power / (fundamental.power + faint_power) if is_demodulated else np.ones(n_values)
        counted_s += float(weight.sum()) / n_values * duration_s

        rates_hz = np.arange(1, n_values) / (2 * n_values * fundamental.step_s)
        cells = np.searchsorted(_RATES_HZ[:-1], rates_hz * 2 ** (-0.5 / _CELLS_PER_OCTAVE))
        firsts = np.concatenate([[True], cells[1:] != cells[:-1]]).nonzero()[0]  # of each cell's rates
        stroke = _stroke_spectrum(fundamental, weight, rates_hz)
        for total, power in zip((deep, pitch, noise), stroke, strict=True):
            total[..., cells[firsts]] += duration_s * np.add.reduceat(power, firsts, axis=-1)
    return _Spectrum(deep / counted_s, pitch / counted_s, noise / counted_s), counted_s


def _stroke_spectrum(fundamental: Fundamental, weight: Floats, rates_hz: Floats) -> _Spectrum:
    """At each of ``rates_hz``, not yet pooled into cells."""
    bands_hz = fundamental.bands_hz
    if not len(bands_hz):
        pitch = _power_by_rate(fundamental.contour_oct, weight)
        return _Spectrum(pitch, pitch, np.zeros_like(pitch))
    pitch, noise = _power_by_rate(np.array([fundamental.contour_oct + fundamental.offset, fundamental.noise]), weight)
    spikes = noise.sum(axis=1) * rates_hz[0] / bands_hz
    deep = pitch - _NOISE_MARGIN * noise - _SPIKE_MARGIN * spikes[:, None]
    # Each rate is read in the narrowest band that passes it, since that holds the least noise.
    band = np.count_nonzero(bands_hz[1:, None] >= 2 * rates_hz, axis=0)
    return _Spectrum(deep[band, np.arange(len(rates_hz))], pitch, noise)


def _power_by_rate(values: Floats, weight: Floats) -> Floats:
    """Along the last axis, and without the straight line that smoothing would keep anyway."""
    n_values, total = values.shape[-1], weight.sum()
    ramp = np.arange(float(n_values))
    ramp -= ramp @ weight / total
    mean = values @ weight / total
    slope = values @ (weight * ramp) / (weight @ ramp**2 + 1e-30)
    wiggles = values - mean[..., None] - slope[..., None] * ramp
    return fft.dct(wiggles * np.sqrt(weight), norm="ortho")[..., 1:] ** 2 / n_values


def _fastest_deep_modulation_hz(spectrum: _Spectrum) -> float:
    """The rate above which too little real modulation is left to make an inflection; 0 if there is none."""
    deep = spectrum.deep
    # A cell counts only as far as the octave around it also exceeds the noise.
    surplus = np.maximum(deep, 0)
    confirmed = np.maximum(np.convolve(deep, _OCTAVE, "same"), 0) / (np.convolve(surplus, _OCTAVE, "same") + 1e-30)
    faster_oct = np.sqrt(np.cumsum((surplus * confirmed)[::-1]))
    negligible_oct = math.sqrt(_NEGLIGIBLE_OCT**2 + _TRACKER_SHARE * spectrum.noise[0].sum())
    return float(np.interp(negligible_oct, faster_oct, _RATES_HZ[::-1], right=0))


def _regular_modulation_hz(spectrum: _Spectrum, note_s: float, counted_s: float) -> float:
    """The rate of the steepest line in the spectrum of any band, however shallow; 0 if there is none."""
    line = correlate1d(spectrum.pitch, _LINE)
    shallowness = np.maximum(1, _DEEP_LINE_OCT**2 / (line + 1e-30))
    least_ratio = shallowness * (_LINE_OVER_FLANKS + _LINE_CHANCE / (counted_s * _RATES_HZ))
    is_line = (
        (line > _SHALLOWEST_LINE_OCT**2)
        & (line > _LINE_OVER_NOISE * correlate1d(spectrum.noise, _LINE))
        & (line > least_ratio * correlate1d(spectrum.pitch, _FLANKS))
        & (note_s * _RATES_HZ > _FEWEST_CYCLES)
    )
    if not is_line.any():
        return 0.0
    # Chosen by slope, a buzz wins over a slow trill that carries it, but not over its own weaker harmonics.
    power = np.where(is_line, line, 0).max(axis=0)
    steepest = int(np.argmax(power * _RATES_HZ**2))
    around = slice(max(0, steepest - len(_LINE)), steepest + len(_LINE))
    return float(_RATES_HZ[around] @ power[around] / power[around].sum())
