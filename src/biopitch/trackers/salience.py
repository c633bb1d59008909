"""Turn a network's activations over pitch bins into one pitch per frame."""

import numpy as np

from biopitch.core.arrays import Floats, Ints


def restrict(activations: Floats, bin_hz: Floats, fmin: float | None, fmax: float | None) -> Floats:
    """Zero the bins outside a frequency range, keeping the one just beyond each limit."""
    ratio = bin_hz[1] / bin_hz[0]
    return activations * ((bin_hz >= (fmin or 0) / ratio) & (bin_hz <= (fmax or np.inf) * ratio))


def around_peak(activations: Floats, peaks: Ints, reach: int) -> tuple[Floats, Floats]:
    """The weighted mean bin within ``reach`` of each peak (NaN if all is zero), and the weight there."""
    index = peaks[:, None] + np.arange(-reach, reach + 1)
    inside = (index >= 0) & (index < activations.shape[1])
    weights = np.take_along_axis(activations, index * inside, axis=1) * inside
    total = weights.sum(1)
    return (weights * index).sum(1) / np.where(total > 0, total, np.nan), total
