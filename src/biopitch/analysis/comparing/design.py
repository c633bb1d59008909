"""How calls, units and groups are arranged, and the folds and permutations that respect it.

A *unit* is what counts as one independent observation: an individual, say, or else a single call. A *cell* is the
calls of one unit in one group. Permutations relabel whole cells, and folds hold out whole units.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.random import Generator

from biopitch.core.arrays import Floats, Ints

MOST_FOLDS = 10
# With n arrangements in all, the last one escapes 20 n draws in a row with a probability of e**-20.
_DRAWS_PER_ARRANGEMENT = 20

Kind = Literal["independent", "nested", "crossed", "partly crossed"]


@dataclass(frozen=True)
class Design:
    """Units are numbered in a random order, and cells in the order of their units."""

    cell_of_call: Ints
    unit_of_cell: Ints
    group_of_cell: Ints

    @classmethod
    def of(cls, groups: Ints, units: Ints, rng: Generator) -> "Design":
        """From each call's group and unit, both numbered from 0 without gaps."""
        shuffled_units = rng.permutation(units.max() + 1)[units]
        cells, cell_of_call = np.unique(np.column_stack([shuffled_units, groups]), axis=0, return_inverse=True)
        return cls(cell_of_call.ravel(), cells[:, 0], cells[:, 1])

    @cached_property
    def cells_per_unit(self) -> Ints:
        return np.bincount(self.unit_of_cell)

    @cached_property
    def _first_cell(self) -> Ints:
        return np.cumsum(self.cells_per_unit) - self.cells_per_unit

    @property
    def n_units(self) -> int:
        return len(self.cells_per_unit)

    @property
    def n_groups(self) -> int:
        return int(self.group_of_cell.max()) + 1

    @property
    def n_folds(self) -> int:
        return min(MOST_FOLDS, self.n_units)

    @property
    def kind(self) -> Kind:
        if self.n_units == len(self.cell_of_call):
            return "independent"
        if self.cells_per_unit.max() == 1:
            return "nested"
        return "crossed" if self.cells_per_unit.min() > 1 else "partly crossed"

    @cached_property
    def call_weights(self) -> Floats:
        """Each cell weighs 1, so that an individual with many calls does not stand for its group."""
        return 1 / np.bincount(self.cell_of_call)[self.cell_of_call]

    def folds(self, group_of_cell: Ints) -> Ints:
        """Each cell's fold. Units are dealt out group after group, which spreads every group over the folds."""
        group_of_unit = np.minimum.reduceat(group_of_cell, self._first_cell)
        place_in_deal = np.argsort(np.argsort(group_of_unit, kind="stable"))
        return (place_in_deal % self.n_folds)[self.unit_of_cell]

    def shuffled(self, rng: Generator) -> Ints:
        """A group for each cell that is as likely as the real one if the groups do not differ.

        Units with the same number of cells exchange their groups, and then each unit shuffles its own. Nested units
        have one cell, so only the first step counts; fully crossed ones have all groups, so only the second does.
        """
        groups = np.empty_like(self.group_of_cell)
        for n_cells in np.unique(self.cells_per_unit):
            cells = self._first_cell[self.cells_per_unit == n_cells, None] + np.arange(n_cells)
            groups[cells] = rng.permuted(self.group_of_cell[cells][rng.permutation(len(cells))], axis=1)
        return groups

    def permutations(self, most: int, rng: Generator) -> Iterator[Ints]:
        """Random arrangements that differ from the real one and from each other; all of them, if there are few.

        Arrangements that differ only in the groups' names are the same one: they are told apart equally well.
        """
        seen = {without_names(self.group_of_cell).tobytes()}
        repeats = 0
        while len(seen) <= most and repeats < _DRAWS_PER_ARRANGEMENT * (len(seen) + 1):
            groups = without_names(self.shuffled(rng))
            if groups.tobytes() in seen:
                repeats += 1
            else:
                repeats = 0
                seen.add(groups.tobytes())
                yield groups


def without_names(groups: Ints) -> Ints:
    """The same arrangement, with the groups numbered in order of first appearance."""
    _, first = np.unique(groups, return_index=True)
    return np.argsort(np.argsort(first)).astype(np.int16)[groups]
