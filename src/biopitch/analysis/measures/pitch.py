"""How high a call is."""

import math
from dataclasses import dataclass

from biopitch.analysis.measures.curve import Curve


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
    solid = [piece.octaves for piece in curve.solid_pieces]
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
