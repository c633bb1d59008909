"""All the measures of one call."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from biopitch.analysis.measures.contour import measure_contour, window_for
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound


@dataclass(frozen=True)
class Measures:
    """The measure columns of calls.csv. One that is undefined for a call is NaN."""

    f0_median_hz: float = math.nan
    f0_start_hz: float = math.nan
    f0_end_hz: float = math.nan
    f0_05pc_hz: float = math.nan
    f0_95pc_hz: float = math.nan
    f0_min_hz: float = math.nan
    f0_max_hz: float = math.nan
    duration_s: float = math.nan
    voiced_s: float = math.nan
    voiced_fraction: float = math.nan
    n_gaps: float = math.nan
    longest_gap_s: float = math.nan
    n_leaps: float = math.nan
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
    trill_rate_hz: float = math.nan
    trill_depth_oct: float = math.nan
    snr_db: float = math.nan
    peak_hz: float = math.nan
    bandwidth_hz: float = math.nan
    entropy: float = math.nan
    hnr_db: float = math.nan
    tonal_fraction: float = math.nan
    salience: float = math.nan
    ofr: float = math.nan
    shr: float = math.nan
    window_ms: float = math.nan


COLUMNS = tuple(field.name for field in fields(Measures))
COUNTS = ("n_gaps", "n_leaps", "n_inflections")  # whole numbers, or NaN


def measure(
    sound: Sound, box: Box, contour: Contour, *, others: Sequence[Box] = (), resolution_s: float | None = None
) -> Measures:
    """Measure the call in ``box``, whose pitch is ``contour``. ``others`` are the boxes of nearby calls."""
    found = measure_contour(contour)
    return Measures(**found, window_ms=1000 * window_for(found)) if found else Measures()
