"""The rate and depth of a regular rise and fall in pitch: a trill, buzz or vibrato."""

import math
from dataclasses import dataclass

import numpy as np

from biopitch.analysis.measures.contour import percentiles
from biopitch.analysis.measures.curve import Curve
from biopitch.analysis.measures.turns import find_turns

_LEAST_SWING_OCT = 20 / 1200
_RIPPLE_SHARE = 0.25  # of the typical swing: anything smaller rides on the trill, and is not one of its cycles
_TOLERANCE = 1.25  # a regular cycle lasts within this factor of the typical one
_FEWEST_CYCLES = 3
_REGULAR_SHARE = 0.6  # of all cycles, each counted by its depth
_LEAST_COVER = 0.25  # of the voiced time


@dataclass(frozen=True)
class Trill:
    trill_rate_hz: float = math.nan
    trill_depth_oct: float = math.nan


def measure(curve: Curve) -> Trill:
    """Cycles run from peak to peak and from trough to trough, also across gaps, as in a train of sweeps."""
    turns = find_turns(curve.octaves, _LEAST_SWING_OCT)
    if len(turns) < 2 * _FEWEST_CYCLES:
        return Trill()
    swings_oct = np.abs(np.diff(curve.octaves[turns]))
    [typical_swing_oct] = percentiles(swings_oct, swings_oct, (50,))
    turns = find_turns(curve.octaves, max(_LEAST_SWING_OCT, _RIPPLE_SHARE * typical_swing_oct))
    if len(turns) < 2 * _FEWEST_CYCLES:
        return Trill()

    time_s, octaves = curve.time_s[turns], curve.octaves[turns]
    cycles_s = time_s[2:] - time_s[:-2]
    # Each turn is set against the mean of its two neighbours, so that a glide under the trill cancels.
    depths_oct = np.abs(octaves[1:-1] - (octaves[2:] + octaves[:-2]) / 2) / 2
    [typical_cycle_s] = percentiles(cycles_s, depths_oct, (50,))
    is_regular = np.abs(np.log(cycles_s / typical_cycle_s)) < math.log(_TOLERANCE)
    covered_s = cycles_s[is_regular].sum() / 2  # cycles of peaks and of troughs overlap
    is_trill = (
        is_regular.sum() >= 2 * _FEWEST_CYCLES - 2
        and depths_oct[is_regular].sum() >= _REGULAR_SHARE * depths_oct.sum()
        and covered_s >= _LEAST_COVER * curve.voiced_s
    )
    if not is_trill:
        return Trill()
    return Trill(
        trill_rate_hz=float(1 / cycles_s[is_regular].mean()), trill_depth_oct=float(depths_oct[is_regular].mean())
    )
