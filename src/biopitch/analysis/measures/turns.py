"""The peaks and troughs of a contour."""

import numpy as np

from biopitch.core.arrays import Floats, Ints


def find_turns(values: Floats, least_swing: float) -> Ints:
    """Indexes of the alternating peaks and troughs that are both reached and left by ``least_swing`` or more."""
    if len(values) < 3:
        return np.zeros(0, int)
    is_rising = values[1:] > values[:-1]
    candidates = [*(1 + np.flatnonzero(is_rising[1:] != is_rising[:-1])).tolist(), len(values) - 1]
    turns = []
    direction = 0  # unknown until the first full swing
    highest_at = lowest_at = 0
    highest = lowest = float(values[0])
    for index, value in zip(candidates, values[candidates].tolist(), strict=True):
        if value > highest:
            highest, highest_at = value, index
        if value < lowest:
            lowest, lowest_at = value, index
        if direction >= 0 and highest - value >= least_swing:
            turns.append(highest_at)
            direction, lowest, lowest_at = -1, value, index
        elif direction <= 0 and value - lowest >= least_swing:
            turns.append(lowest_at)
            direction, highest, highest_at = 1, value, index
    return np.array(turns[1:], int)  # no full swing leads to the first
