"""The one estimate of the background: a low quantile of what sounds before a moment, and of what sounds after it.

Noise counts if it is there on either side, so the estimate follows a change of gain. A narrow peak, such as hum or an
insect's drone, counts only if it is there on both sides, so a long flat call does not.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import gammaincinv

from biopitch.core.arrays import Bools, Floats, runs
from biopitch.core.box import Band
from biopitch.dsp.scales import BINS_PER_OCTAVE, Scale

_QUIET_SHARE = 0.12  # a band may be busy for the rest of the time
_BUSY_SHARE = 0.7  # the level that a chorus keeps up, and a lone caller does not
_DYNAMIC_RANGE = 1e-8  # of the strongest bin; anything weaker is the rounding of a file or a filter
_SILENT = 1e-13  # likewise: a stretch with no more than this is digital silence
_LONGEST_BURST_TILES = 12  # 0.8 s of audible sound: noise between digital silences is a call if briefer
_LEAST_DENSITY = 1e-36  # so that even digital silence can be divided by

_CLEAR = 300  # times the noise, for a steady peak to be what was meant to be recorded
_RISE = 30  # a bin that is ever this many times as loud as its background holds some other sound,
_DROWNED = 1e-3  # unless that is this much weaker than the peak, as the splash at a tone's ends is
_MAINS_HZ = np.array([50, 60, 100, 120])
_MAINS_OCTAVES = 1 / 14  # under a bin


class Background(NamedTuple):
    """Power per hertz. The last axis is that of the bins."""

    floor: Floats  # the noise, smoothed over an octave so that it holds no tones
    steady: Floats  # the noise with whatever never stops
    busy: Floats  # what the bin holds for a good part of the time
    loudest: Floats  # the most that it holds at any time


def quiet_quantile_of_noise(degrees: Floats, n_tiles: int) -> Floats:
    """Where the quantile lies in noise of mean 1. Such powers have a gamma distribution."""
    return _quiet_quantile(degrees.tobytes(), n_tiles).reshape(degrees.shape)


@lru_cache(maxsize=512)
def _quiet_quantile(degrees: bytes, n_tiles: int) -> Floats:
    shape = np.frombuffer(degrees)
    share = (int(_QUIET_SHARE * n_tiles) + 1) / (n_tiles + 1)
    return (gammaincinv(shape, share) / shape).astype("f4")


def _n_silent(is_silent: Bools) -> int:
    """How many tiles are padding or a dropout, which says nothing of the noise. Between brief sounds, none are."""
    longest = max((stop - start for start, stop in runs(~is_silent)), default=0) if is_silent.any() else 0
    return int(is_silent.sum()) if longest > min(_LONGEST_BURST_TILES, len(is_silent) / 2) else 0


def one_side(tiles: Floats, degrees: Floats) -> Background:
    """From the mean spectra of short stretches, by (stretch, window, bin), with their degrees of freedom."""
    ranked = np.sort(np.moveaxis(tiles, 0, -1), axis=-1)
    loudest = ranked[..., -1]
    n_tiles = len(tiles)
    n_silent = _n_silent(tiles[:, 0].max(1) <= _SILENT * loudest.max())
    to_mean = 1 / quiet_quantile_of_noise(degrees, n_tiles)
    quiet = ranked[..., n_silent + int(_QUIET_SHARE * (n_tiles - n_silent))] * to_mean

    half_octave = BINS_PER_OCTAVE // 2
    extended = quiet[:, np.clip(np.arange(-half_octave, quiet.shape[1] + half_octave), 0, quiet.shape[1] - 1)]
    floor = np.sort(sliding_window_view(extended, 2 * half_octave + 1, axis=1))[..., half_octave]
    return Background(
        floor=np.maximum(floor, max(_DYNAMIC_RANGE * loudest.max(), _LEAST_DENSITY)),
        steady=ranked[..., int(_QUIET_SHARE * n_tiles)] * to_mean,
        busy=ranked[..., int(_BUSY_SHARE * n_tiles)],
        loudest=loudest,
    )


def between(before: Background, after: Background) -> Background:
    """The background at the moment that parts two sides."""
    floor = np.maximum(before.floor, after.floor)
    return Background(
        floor=floor,
        steady=np.maximum(floor, np.minimum(before.steady, after.steady)),
        busy=np.minimum(before.busy, after.busy),
        loudest=np.maximum(before.loudest, after.loudest),
    )


def beside_a_tone(background: Background) -> Floats:
    """The floor under one window, without the swell that a loud tone makes in its own octave."""
    recorded = background.floor[background.loudest > 0]
    return np.minimum(background.floor, np.median(recorded)) if len(recorded) else background.floor


def lone_peak(background: Background, scale: Scale) -> Band | None:
    """The band of the steady peaks under one window, if they are nearly all that sounds and are not the mains."""
    noise = beside_a_tone(background)
    steady, loudest = background.steady * scale.width_hz, background.loudest * scale.width_hz
    is_peak = (background.steady > _CLEAR * noise) & (steady > _DROWNED * steady.max())
    has_other_sound = np.any((loudest > _RISE * steady) & (loudest > _DROWNED * steady.max()))
    is_mains = np.abs(np.log2(scale.hz[steady.argmax()] / _MAINS_HZ)).min() < _MAINS_OCTAVES
    if has_other_sound or is_mains or steady[is_peak].sum() <= steady.sum() / 2:
        return None
    low, high = np.flatnonzero(is_peak)[[0, -1]]
    return Band(*scale.hz_at(np.array([low - 1, high + 2])).tolist())
