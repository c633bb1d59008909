"""Read a contour at other times than those of its own frames."""

import numpy as np

from biopitch.core.arrays import Floats, neighbours
from biopitch.core.contour import Contour

_LARGEST_GLIDE_OCTAVES = 0.5  # a larger step between two frames is a leap, with no pitch in between


def unvoiced_contour(time_s: Floats) -> Contour:
    """Frames without even a guess at F0."""
    n_frames = len(time_s)
    return Contour(time_s, np.full(n_frames, np.nan), np.zeros(n_frames), np.zeros(n_frames, bool))


def on_grid(contour: Contour, time_s: Floats) -> Contour:
    """The contour at ``time_s``. F0 is interpolated along a glide, but never across a gap or a leap."""
    if len(contour.time_s) == 0:
        return unvoiced_contour(time_s)
    position, before, after, nearest = neighbours(time_s, contour.time_s)
    voiced = contour.voiced[nearest]
    octaves = np.log2(np.where(contour.f0_hz > 0, contour.f0_hz, np.nan))
    change = octaves[after] - octaves[before]

    beside_gap = voiced & ~(contour.voiced[before] & contour.voiced[after])
    on_glide = (np.abs(change) < _LARGEST_GLIDE_OCTAVES) & ~beside_gap
    interpolated = octaves[before] + (position - before) * change
    f0_hz = 2 ** np.where(on_glide, interpolated, octaves[nearest])

    confidence = np.interp(time_s, contour.time_s, np.clip(np.nan_to_num(contour.confidence), 0, 1))
    return Contour(time_s, f0_hz, confidence, voiced & np.isfinite(f0_hz))
