"""Where a call's power lies in its band, and how widely it is spread."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from biopitch.analysis.measures.excerpt import Excerpt
from biopitch.core.arrays import Floats, runs
from biopitch.dsp.noise import Noise
from biopitch.dsp.smoothing import running_mean

_HUM = 3  # times the noise around it
_LEAST_PADDED_SIZE = 8192  # places the peak of a short call between its few true bins
_BANDWIDTH_SHARES = (0.05, 0.95)
_PEAK_SMOOTHING = 1 / 32  # of the bandwidth: evens out the ripples of a sweep, but keeps harmonics apart
_ENTROPY_CELLS = 128  # a fixed number, so that entropy depends on no window
_CLEAR_OF_BACKGROUND = 2.0  # a call with less power than this may be that background, and keeps it


@dataclass(frozen=True)
class Spectrum:
    peak_hz: float = math.nan
    bandwidth_hz: float = math.nan
    entropy: float = math.nan


def measure(excerpt: Excerpt) -> Spectrum:
    frequency_hz, density = _call_spectrum(excerpt)
    if len(density) < 3 or not density.sum() > 0:
        return Spectrum()
    if excerpt.call_power > _CLEAR_OF_BACKGROUND * excerpt.background_power:
        # Not cut off at zero, so that the background's ups and downs cancel in the sums below.
        alone = _less_background(frequency_hz, density, excerpt.background)
        density = alone if alone.sum() > 0 else density

    bin_hz = frequency_hz[1] - frequency_hz[0]
    bin_edges_hz = np.append(frequency_hz, frequency_hz[-1] + bin_hz) - bin_hz / 2
    share_below = np.append(0, np.cumsum(density)) / density.sum()
    bottom_hz, top_hz = np.interp(_BANDWIDTH_SHARES, np.maximum.accumulate(share_below), bin_edges_hz)
    smoothed = running_mean(density, _PEAK_SMOOTHING * (top_hz - bottom_hz) / bin_hz)

    cell_edges_hz = np.linspace(excerpt.low_hz, excerpt.high_hz, _ENTROPY_CELLS + 1)
    cells = np.diff(np.interp(cell_edges_hz, bin_edges_hz, share_below))
    shares = cells[cells > 0] / cells[cells > 0].sum()
    return Spectrum(
        peak_hz=float(frequency_hz[smoothed.argmax()]),
        bandwidth_hz=float(top_hz - bottom_hz),
        entropy=float(-shares @ np.log(shares)) / math.log(_ENTROPY_CELLS),
    )


def _less_background(frequency_hz: Floats, density: Floats, background: Noise) -> Floats:
    """Hum is a thin line here, and a broad one in the background. So a band with little else is left empty."""
    alone = density - background.at(frequency_hz, background.steady)
    is_hum = background.at(frequency_hz, background.steady / background.floor) > _HUM
    if is_hum.any():
        for start, stop in runs(is_hum):
            if density[start:stop].sum() < _CLEAR_OF_BACKGROUND * (density - alone)[start:stop].sum():
                alone[start:stop] = 0
    return alone


def _call_spectrum(excerpt: Excerpt) -> tuple[Floats, Floats]:
    """Frequencies in the band, and power per hertz, from one transform of the whole call."""
    call_s = excerpt.time_s[excerpt.is_call]
    samples = excerpt.samples.between(call_s[0] - excerpt.hop_s, call_s[-1] + excerpt.hop_s)
    call = samples.values
    # The gate fades in and out over one hop, and silences whatever lies between the call's parts.
    frames_s = excerpt.time_s[0] + excerpt.hop_s * np.arange(-1, len(excerpt.time_s) + 1)
    sample_times_s = (samples.start + np.arange(len(call))) / samples.rate
    gate = np.interp(sample_times_s, frames_s, np.concatenate([[0], excerpt.is_call, [0]])).astype("f4")

    size = fft.next_fast_len(max(len(call), _LEAST_PADDED_SIZE), real=True)
    bin_hz = samples.rate / size
    bins = slice(math.ceil(excerpt.low_hz / bin_hz), math.floor(excerpt.high_hz / bin_hz) + 1)
    spectrum = fft.rfft((call - call.mean()) * gate, size)[bins]
    density = np.abs(spectrum).astype(float) ** 2 * (2 / (samples.rate * float(gate @ gate)))
    return bin_hz * (bins.start + np.arange(len(density))), density
