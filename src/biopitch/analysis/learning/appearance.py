"""What calls look like, from their patches: as long vectors for close comparison, and as a few traits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from biopitch.analysis.learning.patch import AXIS_HZ, BINS_PER_CONTEXT_BIN, COMPRESSION, N_STEPS, Patches, read_patches
from biopitch.core.arrays import Floats, round_down, round_up
from biopitch.core.box import Band

_BLUR = (0.5, 0.8)  # in steps and in bins, since two people's edges, or two renditions, differ a little
_PER_OCTAVE_OF_LENGTH = 0.5  # where two calls that have nothing in common lie 1.4 apart
_OUTSIDE_THE_BAND = 0.004  # of the calls' patches, at each end
_TINY = 1e-9


class Traits(NamedTuple):
    """By call, all in octaves or other logarithms to base 2."""

    centre: Floats  # of its power, in hertz
    length: Floats  # in seconds
    spread: Floats  # of its power around the centre
    tonality: Floats  # how much of each moment's power lies in the strongest bin
    sweep: Floats  # from its first half to its second


def band_of(texts: Sequence[str]) -> Band:
    """The frequencies that hold nearly all that the patches show."""
    call = read_patches(texts).call
    by_bin = (call**2 / (np.sum(call**2, axis=(1, 2), keepdims=True) + _TINY)).sum((0, 1)) + _TINY
    low, high = np.searchsorted(np.cumsum(by_bin) / by_bin.sum(), [_OUTSIDE_THE_BAND, 1 - _OUTSIDE_THE_BAND])
    return Band(float(AXIS_HZ[low]), float(AXIS_HZ[high]))


def in_band(texts: Sequence[str], band: Band) -> tuple[Patches, Floats]:
    """The patches within a band, so that it does not matter what a recorder holds beyond it; and the bins' hertz."""
    low, high = np.searchsorted(AXIS_HZ, band).tolist()
    start, stop = round_down(low, BINS_PER_CONTEXT_BIN), round_up(high + 1, BINS_PER_CONTEXT_BIN)
    call, context, length = read_patches(texts)
    coarser = slice(start // BINS_PER_CONTEXT_BIN, stop // BINS_PER_CONTEXT_BIN)
    return Patches(call[..., start:stop], context[..., coarser], length), AXIS_HZ[start:stop]


def appearance(texts: Sequence[str], band: Band, context_weight: float) -> Floats:
    """By (call, feature). Like calls lie close together."""
    (call, context, length), _ = in_band(texts, band)
    call = gaussian_filter(call, _BLUR, axes=(1, 2)).reshape(len(call), N_STEPS * call.shape[2])
    call /= np.linalg.norm(call, axis=1, keepdims=True) + _TINY
    context = context.reshape(len(call), 2 * context.shape[2])
    return np.column_stack([call, _PER_OCTAVE_OF_LENGTH * length, context_weight * context])


def transposed(vector: Floats, bins: int) -> Floats:
    """One appearance with the call some bins higher, and its length and context as they are."""
    per_bin = N_STEPS + 2 / BINS_PER_CONTEXT_BIN
    call, rest = np.split(vector, [N_STEPS * round((len(vector) - 1) / per_bin)])
    return np.append(np.roll(call.reshape(N_STEPS, -1), bins, axis=1), rest)


def traits(texts: Sequence[str], band: Band) -> Traits:
    patches, hz = in_band(texts, band)
    octaves = np.log2(hz)
    power = patches.call.astype(float) ** (1 / COMPRESSION) + _TINY
    spectrum = power.sum(1) / power.sum((1, 2))[:, None]
    centre = spectrum @ octaves
    early, late = (half.sum(1) @ octaves / half.sum((1, 2)) for half in np.split(power, 2, axis=1))
    return Traits(
        centre=centre,
        length=patches.length,
        spread=np.sqrt(np.sum(spectrum * (octaves - centre[:, None]) ** 2, axis=1)),
        tonality=np.log2(power.max(2).sum(1) / power.sum((1, 2))),
        sweep=late - early,
    )


def squared_distances(some: Floats, others: Floats) -> Floats:
    """By (row of ``some``, row of ``others``)."""
    return np.maximum(np.sum(some**2, 1)[:, None] + np.sum(others**2, 1) - 2 * some @ others.T, 0)
