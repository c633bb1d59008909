"""Choose the time resolution of a call's contour: fine enough for its fastest real modulation, and no finer."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from biopitch.analysis.measures.fundamental import Fundamental
from biopitch.core.arrays import Floats

_CELLS_PER_OCTAVE = 8
_RATES_HZ = 2 ** np.arange(-10, 18, 1 / _CELLS_PER_OCTAVE)  # the centres of the modulation spectrum's cells
_STEPS_PER_STROKE = 16  # at the coarsest
_STEPS_PER_CYCLE = 5  # of a regular modulation, which then keeps 97% of its depth
_STEPS_PER_WIGGLE = 5

_NEGLIGIBLE_OCT = 18 / 1200  # RMS of the smallest wave that has inflections
_NOISE_MARGIN = 1.5  # because the noise is itself estimated
# Each time that noise or an echo cancels the call, its frequency spikes. That adds a flat floor to the modulation
# spectrum, which the amplitude's lacks. This multiple of the noise's mean density covers it in field recordings.
_SPIKE_MARGIN = 6.0

_SHALLOWEST_LINE_OCT = 8 / 1200  # RMS
_FEWEST_CYCLES = 3  # in a stroke
_LINE_CELLS = 3
_LINE_OVER_NOISE = 2.0
_LINE_OVER_FLANKS = 3.0
_LINE_CHANCE = 16.0  # over the number of cycles, is added to that: a spectrum of few cycles has peaks by chance


class _ModulationSpectrum(NamedTuple):
    """Mean squares, in octaves squared, in the cells of ``_RATES_HZ``."""

    pitch: Floats
    noise: Floats
    spikes: Floats


def choose_resolution(fundamentals: list[Fundamental]) -> float:
    """The resolution in seconds. Modulation that rises or falls in this time is halved by the smoothing."""
    durations_s = np.array([fundamental.stroke.duration_s for fundamental in fundamentals])
    voiced_s = float(durations_s.sum())
    if not voiced_s > 0:
        return math.nan
    total = np.zeros((len(_ModulationSpectrum._fields), len(_RATES_HZ)))
    for fundamental, duration_s in zip(fundamentals, durations_s, strict=True):
        if len(fundamental.time_s) > 3:
            total += np.array(_modulation_spectrum(fundamental)) * (duration_s / voiced_s)
    spectrum = _ModulationSpectrum(*total)

    typical_stroke_s = float(durations_s @ durations_s) / voiced_s
    steps_per_s = max(
        _STEPS_PER_STROKE / typical_stroke_s,
        _STEPS_PER_WIGGLE * _fastest_deep_modulation_hz(spectrum),
        _STEPS_PER_CYCLE * _fastest_regular_modulation_hz(spectrum, typical_stroke_s, voiced_s),
    )
    return 1 / steps_per_s


def _modulation_spectrum(fundamental: Fundamental) -> _ModulationSpectrum:
    """Each rate is read in the narrowest band that passes it, since that holds the least noise."""
    n_values, bands_hz = len(fundamental.time_s), fundamental.bands_hz
    rates_hz = np.arange(1, n_values) / (2 * n_values * fundamental.step_s)
    cells = np.rint(_CELLS_PER_OCTAVE * np.log2(rates_hz / _RATES_HZ[0])).astype(int).clip(0, len(_RATES_HZ) - 1)

    def pooled(power: Floats) -> Floats:
        return np.bincount(cells, power, len(_RATES_HZ))

    if not len(bands_hz):
        nothing = np.zeros(len(_RATES_HZ))
        return _ModulationSpectrum(pooled(_power_by_rate(fundamental.contour_oct)), nothing, nothing)
    pitch, noise = _power_by_rate(np.array([fundamental.contour_oct + fundamental.offset, fundamental.noise]))
    band = np.log2(bands_hz[0] / (2 * rates_hz)).astype(int).clip(0, len(bands_hz) - 1)
    each_rate = np.arange(len(rates_hz))
    mean_noise = noise.sum(axis=1) * rates_hz[0] / bands_hz
    return _ModulationSpectrum(pooled(pitch[band, each_rate]), pooled(noise[band, each_rate]), pooled(mean_noise[band]))


def _power_by_rate(values: Floats) -> Floats:
    """Along the last axis, and without the straight line that smoothing would keep anyway."""
    n_values = values.shape[-1]
    ramp = np.arange(n_values) - (n_values - 1) / 2
    slope = values @ ramp / (ramp @ ramp)
    return fft.dct(values - slope[..., None] * ramp, norm="ortho")[..., 1:] ** 2 / n_values


def _summed(power: Floats, n_cells: int) -> Floats:
    return np.convolve(power, np.ones(n_cells), "same")


def _fastest_deep_modulation_hz(spectrum: _ModulationSpectrum) -> float:
    """The rate above which too little real modulation is left to make an inflection; 0 if there is none."""
    excess = spectrum.pitch - _NOISE_MARGIN * spectrum.noise - _SPIKE_MARGIN * spectrum.spikes
    # A cell counts only as far as the octave around it also exceeds the noise.
    surplus = np.maximum(excess, 0)
    octave = _CELLS_PER_OCTAVE + 1
    confirmed = np.maximum(_summed(excess, octave), 0) / (_summed(surplus, octave) + 1e-30)
    faster_oct = np.sqrt(np.cumsum((surplus * confirmed)[::-1]))
    return float(np.interp(_NEGLIGIBLE_OCT, faster_oct, _RATES_HZ[::-1], right=0))


def _fastest_regular_modulation_hz(spectrum: _ModulationSpectrum, stroke_s: float, voiced_s: float) -> float:
    """The rate of the fastest line in the spectrum, as a buzz or vibrato makes, however shallow; 0 if there is none."""
    line, noise = _summed(spectrum.pitch, _LINE_CELLS), _summed(spectrum.noise, _LINE_CELLS)
    beside = _summed(spectrum.pitch, 2 * _LINE_CELLS + 1) * _LINE_CELLS / (2 * _LINE_CELLS + 1)
    distance = 2 * _LINE_CELLS - 1
    flanks = np.full(len(beside), np.inf)
    flanks[distance:-distance] = np.maximum(beside[: -2 * distance], beside[2 * distance :])
    is_line = (
        (line > _SHALLOWEST_LINE_OCT**2)
        & (line > _LINE_OVER_NOISE * noise)
        & (line > (_LINE_OVER_FLANKS + _LINE_CHANCE / (_RATES_HZ * voiced_s)) * flanks)
        & (_RATES_HZ * stroke_s > _FEWEST_CYCLES)
    )
    if not is_line.any():
        return 0.0
    fastest = np.flatnonzero(is_line)[-1]
    around = slice(max(0, fastest - _LINE_CELLS), fastest + 2)
    return float(np.average(_RATES_HZ[around], weights=spectrum.pitch[around]))
