"""The finder's input: spectra over their background, in logarithms, so that none depends on the recorder's gain."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from biopitch.core.arrays import Floats, round_up
from biopitch.core.box import EVERY_FREQUENCY, Band
from biopitch.dsp.front_end import Analysis
from biopitch.dsp.scales import INFRASOUND, N_BINS, STRIDES, ULTRASOUND, Scale
from biopitch.dsp.smoothing import over_echo

GRID = 64  # frames that the network's slowest layer takes together; it reads whole multiples of this
N_BANDS = 16  # it answers for bands of half an octave
N_CHANNELS = (2, 6, 11)  # under each window

# Levels are logarithms of power over the noise floor.
_PER_NEPER = np.float32(0.25)  # brings 50 dB to about 3
_BELOW_THE_NOISE = np.float32(0.25)  # of its power; deeper dips say nothing
_CLEAR_LEVEL = 0.6  # 10 dB. A bin that never gets so loud holds only noise
_POWER_SHARE = np.float32(2 / 3)  # of loudness; the rest is height over the noise
_NEARBY = (25, 21)  # spectra of the middle window, and bins: 0.1 s and nearly an octave on each side
_ECHO_DECAY = 0.03  # of level, for each such spectrum: 60 dB in a second, as in a wood


class Features(NamedTuple):
    """Arrays by (channel, spectrum, bin). Beyond the ends of the sound they are 0, which is the noise's level."""

    short: Floats
    middle: Floats
    long: Floats  # with all that describes the background


def _level(power: Floats, floor: Floats) -> Floats:
    return _PER_NEPER * np.log(power / floor + _BELOW_THE_NOISE)


def _amplitude(level: Floats) -> Floats:
    return 2 * np.exp(np.minimum(level, 0.25) / (2 * _PER_NEPER))


def _below_the_nearest(floor: Floats, loudest_level: Floats, scale: Scale) -> Floats:
    """The noise's loudness less that of the nearest caller, which tells the network what sounds are far away."""
    floor_loudness = _PER_NEPER * _POWER_SHARE * np.log(floor * np.sqrt(scale.width_hz, dtype="f4"))
    loudness = loudest_level + floor_loudness - 2 * np.maximum(0, _CLEAR_LEVEL - loudest_level)
    return np.clip(floor_loudness - loudness.max(1, keepdims=True) + 1, -3, 2)


def _channels(analysis: Analysis, frames: range, band: Band) -> tuple[list[Floats], ...]:
    """For each window, over some frames that lie within the sound."""
    scale, longest = analysis.scale, STRIDES[-1]
    in_band = scale.touches(band)
    floor, *others = analysis.background_along(np.arange(frames.start, frames.stop, longest) + longest / 2)
    steady, busy, loudest = (power * in_band for power in others)
    shown_floor = np.where(in_band, floor, np.inf)

    def level_of(power: Floats, window: int) -> Floats:
        return _level(power.reshape(len(floor), -1, N_BINS), shown_floor[:, window, None]).reshape(-1, N_BINS)

    short, middle, long = (analysis.spectra(frames, window) for window in range(len(STRIDES)))
    short_level, middle_level = level_of(short.mean, 0), level_of(middle.mean, 1)
    # In amplitude, beside the strongest sound nearby, a note stands out from its echo and from the chorus behind it.
    strongest = np.maximum(maximum_filter(middle_level, _NEARBY, mode="nearest"), _CLEAR_LEVEL)
    short_amplitude = _amplitude(short_level - np.repeat(strongest, STRIDES[1], axis=0))
    middle_amplitude = _amplitude(middle_level - strongest)
    new_level = np.maximum(over_echo(middle_level, _ECHO_DECAY, delay=2), -1)

    hum_level = _level(np.maximum(steady, floor), floor)
    floor, busy, loudest = floor[:, 1], busy[:, 1], loudest[:, 1]
    loudest_level = _level(loudest, floor)
    below_nearest = _below_the_nearest(floor, loudest_level, scale)
    tilt = _PER_NEPER / 2 * np.log(floor / np.maximum(loudest, floor).max(1, keepdims=True)) + 1
    slow = np.repeat([hum_level[:, 1], below_nearest], longest // STRIDES[1], axis=1)
    place = [np.linspace(-1, 1, N_BINS), *np.array([scale is ULTRASOUND, scale is INFRASOUND, True], "f4")]
    about_background = [hum_level[:, 2], _level(busy, floor), loudest_level, tilt, *place, below_nearest]
    return (
        [short_level, short_amplitude],
        [middle_level, level_of(middle.peak, 1), middle_amplitude, new_level, *slow],
        [level_of(long.mean, 2), level_of(long.peak, 2), *about_background],
    )


def features_of(analysis: Analysis, frames: range, band: Band = EVERY_FREQUENCY) -> Features:
    """The first frame and their number are multiples of ``GRID``. Outside ``band`` it is as if nothing sounded."""
    inside = range(frames.start, min(frames.stop, round_up(analysis.n_frames, STRIDES[-1])))
    arrays = []
    for stride, channels in zip(STRIDES, _channels(analysis, inside, band), strict=True):
        array = np.zeros((len(channels), len(frames) // stride, N_BINS), "f4")
        for index, channel in enumerate(channels):
            array[index, : len(inside) // stride] = channel
        arrays.append(array)
    return Features(*arrays)
