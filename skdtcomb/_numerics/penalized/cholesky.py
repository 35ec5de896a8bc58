"""A lower Cholesky factor that grows and shrinks by one row at a time."""

import math

from ..arrays import Floats
from ..jit import jit_inner

# Keeps the pivot of a collinear column above zero. Steps then run far along the
# direction that changes no fitted value, until some coefficient reaches zero.
_DAMPING = 1e-13


@jit_inner
def _forward(factor: Floats, size: int, vector: Floats) -> float:
    """Solve L x = vector in place, and return the squared length of x."""
    length = 0.0
    for i in range(size):
        total = 0.0
        for j in range(i):
            total += factor[i, j] * vector[j]
        vector[i] = (vector[i] - total) / factor[i, i]
        length += vector[i] ** 2
    return length


@jit_inner
def append_row(factor: Floats, size: int) -> None:
    """Turn row `size`, which holds the matrix's new row, into the factor's."""
    diagonal = factor[size, size]
    pivot = diagonal - _forward(factor, size, factor[size])
    factor[size, size] = math.sqrt(abs(pivot) + _DAMPING * diagonal + 1e-100)


@jit_inner
def delete_row(factor: Floats, size: int, row: int) -> None:
    """Remove one row and column of the matrix, by Givens rotations."""
    for i in range(row, size - 1):
        for j in range(i + 2):
            factor[i, j] = factor[i + 1, j]
    for j in range(row, size - 1):
        length = math.sqrt(factor[j, j] ** 2 + factor[j, j + 1] ** 2)
        cosine, sine = factor[j, j] / length, factor[j, j + 1] / length
        for i in range(j, size - 1):
            left, right = factor[i, j], factor[i, j + 1]
            factor[i, j] = cosine * left + sine * right
            factor[i, j + 1] = cosine * right - sine * left


@jit_inner
def solve_in_place(factor: Floats, size: int, vector: Floats) -> float:
    """Solve L Lᵀ x = vector, and return the product of x and the old vector."""
    product = _forward(factor, size, vector)
    for i in range(size - 1, -1, -1):
        value = vector[i] = vector[i] / factor[i, i]
        for j in range(i):
            vector[j] -= factor[i, j] * value
    return product
