"""Follow one partial through a sound, given roughly where it lies."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.dsp.smoothing import running_mean

# Where a partial cancels with its echo or with noise, its frequency is meaningless and can be huge.
# Dividing by no less than this share of the nearby power keeps such moments near the guide.
_LEAST_POWER = 0.1
_FARTHEST = 2.5  # half-widths; the gain is nothing by then, and smaller numbers are slow to compute with


class Partial(NamedTuple):
    """Arrays by (band, time)."""

    offset: Floats  # instantaneous frequency less the guide's, in cycles per sample
    wobble: Floats  # rate of change of log amplitude over 2π, which has the same unit
    power: Floats


def demodulate(samples: Floats, guide: Floats, *, step: int, half_widths: Floats) -> Partial:
    """Shift the frequency ``guide`` to zero, and describe what lies within each of several bands around it.

    Noise, echoes and neighbours disturb amplitude and phase alike, whereas frequency modulation moves only the phase.
    So ``wobble`` shows how much of ``offset`` is not to be believed.

    Parameters
    ----------
    samples
        Their two ends disturb each other, so give them a margin of about ``1 / min(half_widths)``.
    guide
        A frequency for each sample, in cycles per sample.
    step
        Results are for every ``step``-th sample.
    half_widths
        The distance from the guide at which each band passes half the amplitude, in cycles per sample.
        The widest should be well under ``0.5 / step``.
    """
    cycles = np.cumsum(guide) - guide / 2
    angle = (2 * np.pi * (cycles - np.floor(cycles))).astype("f4")
    n_steps = fft.next_fast_len(len(samples) // step + 1)
    shifted = np.zeros(n_steps * step, "c8")
    shifted.real[: len(samples)] = samples * np.cos(angle)
    shifted.imag[: len(samples)] = samples * -np.sin(angle)

    bins = np.arange(n_steps)
    bins[(n_steps + 1) // 2 :] -= n_steps
    frequency = bins / len(shifted)
    distance = np.minimum(np.abs(frequency) / half_widths[:, None], _FARTHEST)
    gains = np.exp2(-np.square(np.square(distance)))
    spectra = fft.fft(shifted, overwrite_x=True)[bins] * gains / step
    partial, derivative = fft.ifft(np.array([spectra, spectra * (1j * frequency)]))

    power = partial.real**2 + partial.imag**2
    nearby_power = running_mean(power, 2 / (half_widths.min() * step))
    change = derivative * partial.conj() / np.maximum(power, _LEAST_POWER * nearby_power + 1e-30)
    return Partial(offset=change.imag, wobble=change.real, power=power)
