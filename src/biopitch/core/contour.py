"""A pitch contour, as trackers, reviewers and measures pass it on."""

from typing import NamedTuple

from biopitch.core.arrays import Bools, Floats


class Contour(NamedTuple):
    """Frames in true seconds and hertz."""

    time_s: Floats
    f0_hz: Floats  # the best guess, voiced or not; NaN for none
    confidence: Floats  # from 0 to 1
    voiced: Bools  # the tracker's own decision
