"""Change a sample rate."""

import numpy as np
import soxr

from biopitch.core.arrays import Floats
from biopitch.core.sound import Sound
from biopitch.dsp.blocks import split_blocks

_BLOCK_SAMPLES = 2**19  # read at a time


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    """Band-limited resampling without delay; the rates need not be whole numbers."""
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def read_resampled(sound: Sound, start: int, stop: int, rate: float) -> Floats:
    """The samples between two indexes at another rate. Memory follows the result, however much is read."""
    if rate == sound.rate:
        return np.asarray(sound.read(start, stop), "f4")
    stream = soxr.ResampleStream(sound.rate, rate, 1)
    parts = [
        stream.resample_chunk(np.ascontiguousarray(sound.read(block.start, block.stop), "f4"), last=block.stop == stop)
        for block in split_blocks(start, stop, _BLOCK_SAMPLES)
    ]
    return np.concatenate(parts)
