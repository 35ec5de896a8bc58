"""Designs of cubic B-splines, and the band matrices that they give.

A design holds, for each marker and row, the four B-splines that are not zero:
``entries[marker, row]``, in the columns from ``first[marker, row]`` on. A symmetric
band matrix holds element (i, i + d) in ``band[i, d]``.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..jit import jit, jit_inner


@jit
def design_times(entries: Floats, first: Ints, coef: Floats, out: Floats) -> None:
    """Add ``design @ coef`` to `out`."""
    for j in range(len(entries)):
        for i in range(len(out)):
            total = 0.0
            for a in range(4):
                total += entries[j, i, a] * coef[first[j, i] + a]
            out[i] += total


@jit
def times_design(entries: Floats, first: Ints, vector: Floats, out: Floats) -> None:
    """Add ``vector @ design`` to `out`."""
    for j in range(len(entries)):
        for i in range(len(vector)):
            column, value = first[j, i], vector[i]
            for a in range(4):
                out[column + a] += value * entries[j, i, a]


@jit
def add_gram(entries: Floats, first: Ints, weights: Floats, band: Floats) -> None:
    """Add the weighted products of each marker's own columns to `band`."""
    for j in range(len(entries)):
        for i in range(len(weights)):
            column = first[j, i]
            for a in range(4):
                weighted = weights[i] * entries[j, i, a]
                for b in range(a, 4):
                    band[column + a, b - a] += weighted * entries[j, i, b]


@jit_inner
def factorize(gram: Floats, roughness: Floats, penalty: float, factor: Floats) -> None:
    """Write L D Lᵀ of ``gram + penalty * roughness``, with D in place of L's ones."""
    for i in range(len(factor)):
        for a in range(4):
            factor[i, a] = gram[i, a] + penalty * roughness[i, a]
    for i in range(len(factor)):
        least = 1e-13 * (gram[i, 0] + penalty * roughness[i, 0]) + 1e-200
        factor[i, 0] = max(factor[i, 0], least)
        for a in range(1, min(4, len(factor) - i)):
            ratio = factor[i, a] / factor[i, 0]
            for b in range(a, 4):
                factor[i + a, b - a] -= ratio * factor[i, b]
            factor[i, a] = ratio


@jit
def solve_factored(factor: Floats, vector: Floats) -> None:
    """Solve ``L D Lᵀ x = vector`` in place."""
    size = len(factor)
    for i in range(size):
        for a in range(1, min(4, size - i)):
            vector[i + a] -= factor[i, a] * vector[i]
    for i in range(size - 1, -1, -1):
        vector[i] /= factor[i, 0]
        for a in range(1, min(4, size - i)):
            vector[i] -= factor[i, a] * vector[i + a]


@jit_inner
def smoother_trace(factor: Floats, gram: Floats) -> float:
    """Return the trace of ``inverse(L D Lᵀ) @ gram``, which needs only the bands."""
    inverse, trace = np.zeros(factor.shape), 0.0
    for i in range(len(factor) - 1, -1, -1):
        width = min(4, len(factor) - i)
        inverse[i, 0] = 1 / factor[i, 0]
        for a in range(1, width):
            for b in range(1, width):
                inverse[i, a] -= factor[i, b] * inverse[i + min(a, b), abs(a - b)]
            inverse[i, 0] -= factor[i, a] * inverse[i, a]
            trace += 2 * inverse[i, a] * gram[i, a]
        trace += inverse[i, 0] * gram[i, 0]
    return trace
