"""Array types and small array helpers that several stages share."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Ints = NDArray[np.integer[Any]]
Item = TypeVar("Item")


def runs(mask: Bools) -> list[tuple[int, int]]:
    """Start and stop (exclusive) of each stretch of true values."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def round_down(value: float, step: int) -> int:
    return step * math.floor(value / step)


def round_up(value: float, step: int) -> int:
    return step * math.ceil(value / step)


def steps_at(values: Floats) -> Floats:
    """The change per step at each of two or more values: ``np.gradient``, in a fifth of the time on short arrays."""
    steps = np.empty(len(values))
    steps[1:-1] = (values[2:] - values[:-2]) / 2
    steps[0], steps[-1] = values[1] - values[0], values[-1] - values[-2]
    return steps


def frame_lengths(times: Floats) -> Floats:
    """The time that each frame stands for; a lone frame counts as one."""
    return steps_at(times) if len(times) > 1 else np.ones(len(times))


def peak_of(samples: Floats) -> float:
    """The largest magnitude, kept above 0 so that silence can be divided by it."""
    return max(float(np.abs(samples).max()), 1e-30)


def neighbours(at: Floats, grid: Floats) -> tuple[Floats, Ints, Ints, Ints]:
    """Each point's fractional position in a rising grid, and the indexes before, after and nearest."""
    position = np.interp(at, grid, np.arange(len(grid)))
    before, after, nearest = (rounded(position).astype(int) for rounded in (np.floor, np.ceil, np.rint))
    return position, before, after, nearest


def balance_loads(sizes: Iterable[int], count: int) -> Iterator[int]:
    """For each size in turn, the emptiest of ``count`` piles, to which it is added."""
    loads = [(0, pile) for pile in range(count)]
    for size in sizes:
        load, pile = loads[0]
        heapq.heapreplace(loads, (load + size, pile))
        yield pile


def evenly_spread(items: Sequence[Item], most: int) -> list[Item]:
    """All of them, or so many from first to last."""
    return [items[number] for number in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
