"""Ruling out most columns of a wide design without reading them.

Along a path, each residual lies close to the span of earlier ones, whose products with
all columns are remembered. The part outside that span bounds the error of the estimated
gradient, because every column has unit variance.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import jit_inner
from .columns import column_products

# Below this many columns, reading them all is as quick.
MANY_COLUMNS = 500
_DIRECTIONS = 12


class Memory(NamedTuple):
    """Orthonormal directions among the rows, and every column's product with them."""

    used: Ints  # one number: the directions in use
    directions: Floats
    products: Floats


def empty_memory(n_columns: int, n_rows: int) -> Memory:
    """Return a memory that knows no direction yet."""
    rooms = (np.empty((_DIRECTIONS + 1, size)) for size in (n_rows, n_columns))
    return Memory(np.zeros(1, np.int64), *rooms)


@jit_inner
def doubtful_first(
    memory: Memory,
    design: Floats,
    share: Floats,
    residual: Floats,
    limits: tuple[float, Floats],
    columns: Ints,
    gradient: Floats,
) -> int:
    """Move the columns whose gradient may exceed its limit to the front; count them.

    `limits` is a factor and an array. The `columns` get estimates in `gradient`.
    """
    alpha, l1 = limits
    while True:
        known = memory.used[0]
        rest, estimate = memory.directions[known], memory.products[known]
        error = _project(memory, share, residual, rest, estimate)
        count = 0
        for place in range(len(columns)):
            j = columns[place]
            gradient[j] = estimate[j]
            if abs(estimate[j]) + error + 1e-13 > alpha * l1[j]:
                columns[place], columns[count] = columns[count], j
                count += 1
        if count < len(columns) // 8 or error < 1e-12:
            return count
        if known == _DIRECTIONS:
            memory.used[0] = 0
            continue
        for i in range(len(rest)):
            rest[i] /= error
        column_products(design, np.arange(len(design)), rest, estimate)
        memory.used[0] += 1


@jit_inner
def _project(
    memory: Memory, share: Floats, residual: Floats, rest: Floats, estimate: Floats
) -> float:
    """Split the residual into the known directions and a rest; return its length."""
    for i in range(len(rest)):
        rest[i] = residual[i]
    for j in range(len(estimate)):
        estimate[j] = 0.0
    for k in range(memory.used[0]):
        along = 0.0
        for i in range(len(rest)):
            along += rest[i] * memory.directions[k, i] / share[i]
        for i in range(len(rest)):
            rest[i] -= along * memory.directions[k, i]
        for j in range(len(estimate)):
            estimate[j] += along * memory.products[k, j]
    squared = 0.0
    for i in range(len(rest)):
        squared += rest[i] ** 2 / share[i]
    return math.sqrt(squared)
