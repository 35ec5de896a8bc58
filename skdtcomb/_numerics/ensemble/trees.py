"""Trees as arrays, and their sum for each row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import jit


class Trees(NamedTuple):
    """Trees side by side, as arrays with an entry for each node."""

    roots: Ints  # an entry for each tree
    markers: Ints  # what a node tests; -1 at a leaf
    numbers: Floats  # the least value that goes to the second child; a leaf's value
    children: Ints  # the first child, which the second follows
    blanks: Ints  # 1 where a blank goes to the second child

    def scaled(self, factor: float) -> "Trees":
        """Multiply the leaves."""
        return self._replace(
            numbers=self.numbers * np.where(self.markers < 0, factor, 1)
        )

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        """Put several sets of trees side by side."""
        starts = np.cumsum([0, *(len(part.markers) for part in parts[:-1])])
        moved = [
            part._replace(
                roots=part.roots + start,
                children=np.where(part.markers < 0, 0, part.children + start),
            )
            for part, start in zip(parts, starts, strict=True)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


def sum_trees(trees: Trees, X: Floats) -> Floats:
    """Add up the trees' leaves for each row, in which NaN is a blank."""
    total = np.zeros(len(X))
    # With writable, contiguous arrays one compiled version serves.
    _descend(*(np.require(each, requirements="CW") for each in (*trees, X)), total)
    return total


@jit
def _descend(
    roots: Ints,
    markers: Ints,
    numbers: Floats,
    children: Ints,
    blanks: Ints,
    X: Floats,
    total: Floats,
) -> None:
    for root in roots:
        for row in range(len(X)):
            node = root
            while markers[node] >= 0:
                x = X[row, markers[node]]
                node = children[node] + (blanks[node] if x != x else x >= numbers[node])
            total[row] += numbers[node]
