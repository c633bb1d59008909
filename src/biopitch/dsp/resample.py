"""Change a sample rate."""

import soxr

from biopitch.core.arrays import Floats


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    """Band-limited resampling without delay; the rates need not be whole numbers."""
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
