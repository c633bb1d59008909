"""How high a call is."""

import math
from dataclasses import dataclass

from biopitch.analysis.measures.curve import Curve

_SPECK_SHARE = 0.1  # a stroke this much shorter than the longest sets no extreme, unless the resolution shows it
_SPECK_STEPS = 2


@dataclass(frozen=True)
class Pitch:
    f0_median_hz: float = math.nan
    f0_start_hz: float = math.nan
    f0_end_hz: float = math.nan
    f0_05pc_hz: float = math.nan
    f0_95pc_hz: float = math.nan
    f0_min_hz: float = math.nan
    f0_max_hz: float = math.nan


def measure(curve: Curve) -> Pitch:
    longest_s = max(piece.stroke.duration_s for piece in curve.pieces)
    speck_s = min(_SPECK_SHARE * longest_s, _SPECK_STEPS * curve.resolution_s)
    solid = [piece.octaves for piece in curve.pieces if piece.stroke.duration_s >= speck_s]
    low_hz, high_hz = curve.usual_range_hz
    return Pitch(
        f0_median_hz=curve.median_hz,
        f0_start_hz=2 ** solid[0][0],
        f0_end_hz=2 ** solid[-1][-1],
        f0_05pc_hz=low_hz,
        f0_95pc_hz=high_hz,
        f0_min_hz=min(low_hz, 2 ** min(octaves.min() for octaves in solid)),
        f0_max_hz=max(high_hz, 2 ** max(octaves.max() for octaves in solid)),
    )
