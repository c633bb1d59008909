"""How long a call is, and how it is broken up."""

import math
from dataclasses import dataclass
from itertools import pairwise

from biopitch.analysis.measures.curve import Curve


@dataclass(frozen=True)
class Timing:
    duration_s: float = math.nan
    voiced_s: float = math.nan
    voiced_fraction: float = math.nan
    n_gaps: float = math.nan
    longest_gap_s: float = math.nan
    n_leaps: float = math.nan


def measure(curve: Curve) -> Timing:
    strokes = [piece.stroke for piece in curve.pieces]
    gaps_s = [after.begin_s - before.end_s for before, after in pairwise(strokes) if not after.follows_leap]
    duration_s = strokes[-1].end_s - strokes[0].begin_s
    return Timing(
        duration_s=duration_s,
        voiced_s=curve.voiced_s,
        voiced_fraction=curve.voiced_s / duration_s if duration_s > 0 else 1.0,
        n_gaps=len(gaps_s),
        longest_gap_s=max(gaps_s, default=0.0),
        n_leaps=sum(stroke.follows_leap for stroke in strokes),
    )
