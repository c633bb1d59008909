"""A pitch contour, as trackers, reviewers and measures pass it on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Bools, Floats


class Contour(NamedTuple):
    """Frames in true seconds and hertz."""

    time_s: Floats
    f0_hz: Floats  # the best guess, voiced or not; NaN for none
    confidence: Floats  # from 0 to 1
    voiced: Bools  # the tracker's own decision


def concatenated(contours: Sequence[Contour]) -> Contour:
    """The frames of one after those of another. There must be at least one."""
    return Contour._make(np.concatenate(arrays) for arrays in zip(*contours, strict=True))
