"""The gap that parts bouts, from the gaps themselves.

On a logarithmic scale, the gaps within bouts and those between them make two humps, and the criterion lies in the
trough (Tolkamp & Kyriazakis 1999, Animal Behaviour 57: 807–817). Here the trough is sought in a histogram, so the humps
may have any shape and number.
"""

import numpy as np
from scipy.special import bdtr

from biopitch.analysis.bouts.rule import USUAL_GAP_S
from biopitch.core.arrays import Floats, runs

_STEPS_PER_DECADE = 10  # coarse, so that a few more recordings seldom change the criterion
_CRITERIA_S = np.logspace(-3, 4, 7 * _STEPS_PER_DECADE + 1)  # from a feeding buzz's gaps to hours
_WINDOW_STEPS = 2  # gaps are counted this far on each side of a criterion: within a factor of 1.6
_TROUGH = 0.5  # of the lower hump beside it
_BY_CHANCE = 0.01  # how often so deep a trough may appear between two humps of no real difference
_MOST_BETWEEN = 0.4  # of all gaps; with more, the trough parts the two notes of a syllable from the next two


def break_in_gaps(gaps_s: Floats) -> float | None:
    """The longest gap within a bout, to two digits; None if the gaps show no clear break.

    Of several troughs, as between notes, songs and series of songs, the one nearest to ``USUAL_GAP_S`` is taken.
    """
    gaps_s = np.sort(gaps_s[np.isfinite(gaps_s)])
    reach = 10 ** (_WINDOW_STEPS / _STEPS_PER_DECADE)
    n_near = np.searchsorted(gaps_s, _CRITERIA_S * reach) - np.searchsorted(gaps_s, _CRITERIA_S / reach)
    n_longer = len(gaps_s) - np.searchsorted(gaps_s, _CRITERIA_S)
    lower_hump = np.minimum(np.maximum.accumulate(n_near), np.maximum.accumulate(n_near[::-1])[::-1])
    by_chance = bdtr(n_near, n_near + lower_hump, 0.5)  # the binomial test of two counts
    is_trough = (n_near < _TROUGH * lower_hump) & (by_chance < _BY_CHANCE)

    criteria_s = []
    for start, stop in runs(is_trough & (n_longer <= _MOST_BETWEEN * len(gaps_s))):
        # Counts that differ by less than their own scatter are equally low, and the middle of those is safest.
        fewest = n_near[start:stop].min()
        bottom = start + np.flatnonzero(n_near[start:stop] <= fewest + np.sqrt(fewest))
        criteria_s.append(float(f"{_CRITERIA_S[bottom[len(bottom) // 2]]:.2g}"))
    return min(criteria_s, key=lambda gap_s: abs(np.log(gap_s / USUAL_GAP_S)), default=None)
