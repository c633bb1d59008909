"""Cut a long stretch into blocks, so that memory does not grow with it."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple


class Block(NamedTuple):
    """A block answers for ``start`` to ``stop``, and may look from ``read_start`` to ``read_stop``."""

    start: int
    stop: int
    read_start: int
    read_stop: int


def split_blocks(start: int, stop: int, longest: int, *, margin: int = 0, total: int | None = None) -> Iterator[Block]:
    """Equal blocks of samples or frames, each with a ``margin`` on both sides that stays between 0 and ``total``."""
    n_blocks = max(1, math.ceil((stop - start) / longest))
    edges = [start + (stop - start) * number // n_blocks for number in range(n_blocks + 1)]
    for first, last in pairwise(edges):
        yield Block(first, last, max(0, first - margin), min(stop if total is None else total, last + margin))
