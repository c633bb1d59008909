"""How fast a call's pitch moves, and how often it turns."""

import math
from dataclasses import dataclass

import numpy as np

from biopitch.analysis.measures.contour import percentiles
from biopitch.analysis.measures.curve import Curve, Piece
from biopitch.analysis.measures.turns import find_turns
from biopitch.core.arrays import Floats, steps_at

_INFLECTION_OCT = 50 / 1200
_PERCENTILES = (50, 75, 95)
_SURE = 0.85  # of the call's median confidence: a frame with this much counts in full,
_STEEPNESS = 3  # and one with half of that for an eighth


@dataclass(frozen=True)
class Modulation:
    n_inflections: float = math.nan
    slope_hz_per_s: float = math.nan
    fm_med_hz_per_s: float = math.nan
    fm_75pc_hz_per_s: float = math.nan
    fm_95pc_hz_per_s: float = math.nan
    slope_oct_per_s: float = math.nan
    fm_med_oct_per_s: float = math.nan
    fm_75pc_oct_per_s: float = math.nan
    fm_95pc_oct_per_s: float = math.nan
    resolution_s: float = math.nan


def _weights(pieces: list[Piece]) -> Floats:
    """Doubtful frames are mostly echo, and come and go with the least change to the audio, so they count for less."""
    tracked = [np.interp(piece.time_s, piece.stroke.time_s, piece.stroke.confidence) for piece in pieces]
    confidence = np.fmin(np.concatenate(tracked), 1) + 1e-6  # what a person drew has none, and is sure
    median = np.sort(confidence)[len(confidence) // 2]
    return np.minimum(1, confidence / (_SURE * median)) ** _STEEPNESS


def measure(curve: Curve) -> Modulation:
    pieces = [piece for piece in curve.solid_pieces if len(piece.time_s) > 1]
    if not pieces:
        return Modulation(n_inflections=0, resolution_s=curve.resolution_s)
    point_s = np.concatenate([piece.point_s for piece in pieces])
    counted_s = point_s * _weights(pieces)
    f0_hz = 2 ** np.concatenate([piece.octaves for piece in pieces])
    oct_per_s = np.concatenate([steps_at(piece.octaves) / (piece.time_s[1] - piece.time_s[0]) for piece in pieces])
    hz_per_s = oct_per_s * math.log(2) * f0_hz
    median_hz, upper_hz, fastest_hz = percentiles(np.abs(hz_per_s), counted_s, _PERCENTILES)
    median_oct, upper_oct, fastest_oct = percentiles(np.abs(oct_per_s), counted_s, _PERCENTILES)
    return Modulation(
        n_inflections=sum(len(find_turns(piece.octaves, _INFLECTION_OCT)) for piece in curve.pieces),
        slope_hz_per_s=float(hz_per_s @ point_s / point_s.sum()),
        fm_med_hz_per_s=median_hz,
        fm_75pc_hz_per_s=upper_hz,
        fm_95pc_hz_per_s=fastest_hz,
        slope_oct_per_s=float(oct_per_s @ point_s / point_s.sum()),
        fm_med_oct_per_s=median_oct,
        fm_75pc_oct_per_s=upper_oct,
        fm_95pc_oct_per_s=fastest_oct,
        resolution_s=curve.resolution_s,
    )
