"""Pair found calls with labelled ones."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from biopitch.core.arrays import Ints
from biopitch.core.box import Box

_ROUNDING = 1e-9  # times on a grid often overlap by exactly the limit


def match_boxes(labelled: Sequence[Box], found: Sequence[Box], min_overlap: float) -> Ints:
    """For each labelled box, the position of its found one, or -1.

    Two boxes may pair if the time that they share is at least ``min_overlap`` of their union. Each is in one pair at
    most, and there are as many pairs as can be. Frequencies play no part.
    """
    begin_s = np.array([box.begin_s for box in found])
    end_s = np.array([box.end_s for box in found])
    rows: list[int] = []
    columns: list[int] = []
    for row, box in enumerate(labelled):
        shared_s = np.minimum(end_s, box.end_s) - np.maximum(begin_s, box.begin_s)
        union_s = np.maximum(end_s, box.end_s) - np.minimum(begin_s, box.begin_s)
        partners = np.flatnonzero(shared_s >= (min_overlap - _ROUNDING) * union_s).tolist()
        rows += [row] * len(partners)
        columns += partners
    if not rows:
        return np.full(len(labelled), -1)
    allowed = csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(labelled), len(found)))
    return maximum_bipartite_matching(allowed, perm_type="column")
