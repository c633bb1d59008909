"""The one rule for digital silence, which trackers were never shown and answer at random."""

import math

import numpy as np

from biopitch.core.arrays import Bools, Floats
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.blocks import split_blocks

_BLOCK_SAMPLES = 2**20
_LEAST_REACH = 2  # samples on each side, where frames lie closer together than that


def unvoice_silence(contour: Contour, sound: Sound, step_s: Floats | float) -> Contour:
    """Unvoice the frames, ``step_s`` long, throughout which the samples keep one value."""
    if len(contour.time_s) == 0:
        return contour
    centre = contour.time_s * sound.rate
    reach = np.broadcast_to(np.maximum(step_s * sound.rate / 2, _LEAST_REACH), centre.shape)
    half_period = sound.rate / np.where(contour.f0_hz > 0, contour.f0_hz, np.inf) / 2
    margin = math.ceil(min(max(reach.max(), half_period.max()), _BLOCK_SAMPLES)) + 1
    nearest_sample = np.clip(np.rint(centre).astype(int), 0, sound.n_samples - 1)

    sounds = np.ones(len(centre), bool)
    start, stop = int(nearest_sample[0]), int(nearest_sample[-1]) + 1
    for block in split_blocks(start, stop, _BLOCK_SAMPLES, margin=margin, total=sound.n_samples):
        frames = slice(*np.searchsorted(nearest_sample, [block.start, block.stop]))
        samples = sound.read(block.read_start, block.read_stop)
        changes = block.read_start + (samples[1:] != samples[:-1]).nonzero()[0]
        if len(changes) == len(samples) - 1 > 0:
            continue
        # A low call in a quiet, coarsely quantised file holds one value for a good part of a period.
        is_held = samples[nearest_sample[frames] - block.read_start] != 0
        is_held &= _any_within(changes, centre[frames], half_period[frames])
        sounds[frames] = is_held | _any_within(changes, centre[frames], reach[frames])
    return contour._replace(confidence=contour.confidence * sounds, voiced=contour.voiced & sounds)


def _any_within(points: np.ndarray, centre: Floats, reach: Floats) -> Bools:
    """For each centre, whether any of the rising points lies within its reach."""
    return np.searchsorted(points, centre + reach) > np.searchsorted(points, centre - reach)
