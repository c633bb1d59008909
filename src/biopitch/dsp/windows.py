"""Cut samples into frames, and taper them."""

import numpy as np

from biopitch.core.arrays import Floats, Ints


def hann(size: int, delay: float | Floats = 0.0) -> Floats:
    """A symmetric Hann window without zeros at its ends, or a row for each of a column of delays in samples."""
    position = np.maximum(np.arange(0.5, size, dtype="f4") - delay, 0)
    return np.square(np.sin(np.minimum(position, size) * np.float32(np.pi / size)))


def frames_at(samples: Floats, starts: Ints, size: int) -> Floats:
    """A fresh array by (frame, sample). A frame that would jut out of the samples is moved inside."""
    samples = np.ascontiguousarray(samples)
    last_start = len(samples) - size
    # As numpy's sliding_window_view, whose checks take longer than a short call's frames do.
    every_frame: Floats = np.ndarray((last_start + 1, size), samples.dtype, samples, strides=2 * samples.strides)
    return every_frame[np.minimum(np.maximum(starts, 0), last_start)]
