"""Trees as arrays, and their sum for each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..jit import jit

#: No tree may have more levels.
DEEPEST = 16
_BLOCK = 256


class Trees(NamedTuple):
    """Trees side by side, as arrays with an entry for each node."""

    roots: Ints  # an entry for each tree
    markers: Ints  # what a node tests; -1 at a leaf
    numbers: Floats  # the least value that goes to the second child; a leaf's value
    children: Ints  # the first child, which the second follows
    shares: Floats  # of a blank that goes to the first child

    def scaled(self, factor: float) -> Trees:
        """Multiply the leaves."""
        return self._replace(
            numbers=self.numbers * np.where(self.markers < 0, factor, 1)
        )

    @classmethod
    def joined(cls, parts: Sequence[Trees]) -> Trees:
        """Put several sets of trees side by side."""
        parts = [
            cls(*(np.zeros(0, kind) for kind in ("i8", "i8", "f8", "i8", "f8"))),
            *parts,
        ]
        starts = np.cumsum([0, *(len(part.markers) for part in parts[:-1])])
        moved = [
            part._replace(
                roots=part.roots + start,
                children=np.where(part.markers < 0, 0, part.children + start),
            )
            for part, start in zip(parts, starts, strict=True)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


def sum_trees(trees: Trees, columns: Floats, chosen: Bools | None = None) -> Floats:
    """Add up the trees for each row of a table, which is given as its columns.

    NaN is a blank. `chosen` can mark, for each tree, the rows that it counts for.
    """
    total = np.zeros(columns.shape[1])
    chosen = np.empty((0, 0), bool) if chosen is None else chosen
    # With writable, contiguous arrays one compiled version serves.
    arrays: Any = [
        np.require(each, None, ["C", "W"]) for each in (*trees, columns, chosen)
    ]
    arrays += total, np.empty(_BLOCK, np.uint64)
    arrays += np.empty(DEEPEST, np.int64), np.empty(DEEPEST)
    _descend(*arrays)
    return total


@jit
def _descend(
    roots: Ints,
    markers: Ints,
    numbers: Floats,
    children: Ints,
    shares: Floats,
    columns: Floats,
    chosen: Bools,
    total: Floats,
    nodes: np.ndarray,
    waiting_nodes: Ints,
    waiting_shares: Floats,
) -> None:
    for start in range(0, len(total), _BLOCK):
        size = min(_BLOCK, len(total) - start)
        for tree in range(len(roots)):
            for row in range(size):
                nodes[row] = roots[tree]
            # The rows step down together until a leaf or a blank. No step then waits
            # for the last, nor for a branch that cannot be predicted.
            moved = 0 if len(chosen) else size
            while 4 * moved >= size:
                moved = 0
                for row in range(size):
                    at = nodes[row]
                    x = columns[np.uint64(max(markers[at], 0)), np.uint64(start + row)]
                    moves = (markers[at] >= 0) & (x == x)
                    child = np.uint64(children[at] + (x >= numbers[at]))
                    nodes[row] = at + (child - at) * np.uint64(moves)
                    moved += moves
            for row in range(start, start + size):
                if len(chosen) and not chosen[tree, row]:
                    continue
                node, share, waiting = np.int64(nodes[row - start]), 1.0, 0
                while True:
                    while markers[node] >= 0:
                        x = columns[markers[node], row]
                        if x != x:  # a blank goes both ways, to the second child later
                            waiting_nodes[waiting] = children[node] + 1
                            waiting_shares[waiting] = share * (1 - shares[node])
                            waiting += 1
                            share *= shares[node]
                        node = children[node] + (x >= numbers[node])
                    total[row] += share * numbers[node]
                    if (waiting := waiting - 1) < 0:
                        break
                    node, share = waiting_nodes[waiting], waiting_shares[waiting]
