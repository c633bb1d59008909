"""One channel of audio, which need not fit in memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Sound:
    """``read(start, stop)`` gives the samples between two indexes, which lie between 0 and ``n_samples``."""

    read: Callable[[int, int], Floats]
    n_samples: int
    rate: float  # true samples per second, with any time expansion undone

    @classmethod
    def from_samples(cls, samples: Floats, rate: float) -> "Sound":
        return cls(lambda start, stop: samples[start:stop], len(samples), rate)

    @property
    def duration_s(self) -> float:
        return self.n_samples / self.rate

    def read_padded(self, start: int, stop: int) -> Floats:
        """The samples between two indexes, with zeros beyond the ends of the sound."""
        first, last = max(start, 0), min(stop, self.n_samples)
        if first >= last:
            return np.zeros(stop - start, "f4")
        samples = self.read(first, last)
        return samples if (first, last) == (start, stop) else np.pad(samples, (first - start, stop - last))

    def span(self, box: Box) -> tuple[int, int]:
        """Start and stop (exclusive) of a box's samples."""
        return max(0, round(box.begin_s * self.rate)), min(self.n_samples, round(box.end_s * self.rate))


def as_mono(samples: ArrayLike, sample_rate: float) -> Floats:
    """Check audio from a caller; of several channels, keep the loudest."""
    if not (np.isfinite(sample_rate) and sample_rate > 0):
        raise InputError(f"sample_rate must be above 0, not {sample_rate}")
    array = np.asarray(samples, dtype="f4")
    if array.size == 0 or array.ndim not in (1, 2):
        raise InputError(f"samples must be a non-empty array of 1 or 2 dimensions, not of shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError("samples holds NaN or infinite values")
    if array.ndim == 2:
        channels = array.T if array.shape[0] >= array.shape[1] else array
        array = channels[np.argmax([channel.var() for channel in channels])]
    return array
