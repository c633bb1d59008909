"""Whether a recording holds any sound in the band. The FM methods would measure noise just as readily."""

import math

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter

from biopitch.analysis.fm.frames import CHUNK, Framed
from biopitch.core.arrays import Bools, Floats
from biopitch.dsp.blocks import split_blocks

_SPOT = (3, 3)  # frames and bins that are averaged to find a note
_NOTE_OVER_BACKGROUND = 8.0  # in power; beyond what minutes of steady noise reach
_TONE_OVER_SIDES = 4.0  # in power
_FEW_FRAMES = 30  # with this many, the background is so uncertain that both thresholds are doubled
_BINS_BESIDE_BAND = 4  # so that a tone at the band's edge has two sides
# A call outside the band leaks into it, by its abrupt ends and by rounding. These are shares of its power.
_LEAK_FROM_ABOVE = 10 ** (-20 / 10)
_LEAK_FROM_ANYWHERE = 10 ** (-50 / 10)


def holds_only_noise(audio: Framed, original_power: float) -> bool:
    """True if the band has neither a note, which comes and goes, nor a steady tone.

    ``original_power`` is the variance of the samples before resampling, so that it includes ultrasound.
    """
    band = audio.settings.bins
    first_bin, last_bin = max(0, band.start - _BINS_BESIDE_BAND), band.stop + _BINS_BESIDE_BAND
    in_band = slice(band.start - first_bin, band.stop - first_bin)
    window = audio.hann.astype("f4")
    to_mean_square = 2 / (len(window) * float(window @ window))
    ultrasound_power = original_power - float(audio.samples.var())

    sound_power = 0.0  # summed over frames
    for block in split_blocks(0, len(audio.frames), CHUNK):
        power = np.abs(fft.rfft(audio.frames[block.start : block.stop] * window)).astype(float) ** 2 * to_mean_square
        above_power = ultrasound_power + power[:, last_bin:].sum() / len(power)
        leak = max(_LEAK_FROM_ABOVE * above_power, _LEAK_FROM_ANYWHERE * original_power)
        near_band = power[:, first_bin:last_bin]
        sound_power += float(near_band[:, in_band].sum(where=_is_sound(near_band)[:, in_band]))
        if sound_power > leak * len(audio.frames):
            return False
    return True


def _is_sound(power: Floats) -> Bools:
    """The cells, by (frame, bin), that steady noise would not fill so."""
    background = np.median(power, axis=0) / math.log(2) + 1e-30  # the mean, if it is noise
    margin = 1 + _FEW_FRAMES / len(power)
    is_note = uniform_filter(power / background, _SPOT, mode="constant") > margin * _NOTE_OVER_BACKGROUND
    # A tone stands above both sides. Noise of any colour, or cut off by a filter, falls to one side only.
    smooth = uniform_filter(background, 3)
    lowest_below = np.minimum.accumulate(smooth)
    lowest_above = np.minimum.accumulate(smooth[::-1])[::-1]
    return is_note | (smooth > margin * _TONE_OVER_SIDES * np.maximum(lowest_below, lowest_above))
