"""Products with a subset of a design's columns, which are stored as its rows."""

import math

from ..arrays import Floats, Ints
from ..jit import jit_inner, jit_sums


@jit_inner
def column_products(design: Floats, columns: Ints, vector: Floats, out: Floats) -> None:
    """Set ``out[k]`` to the product of `vector` and column ``columns[k]``."""
    last = len(columns) - 1
    # Four columns share each read of the vector. Spare places repeat the last one.
    for k in range(0, last + 1, 4):
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a, b, c, d = columns[k], columns[k1], columns[k2], columns[k3]
        sum_a = sum_b = sum_c = sum_d = 0.0
        for i in range(len(vector)):
            sum_a += design[a, i] * vector[i]
            sum_b += design[b, i] * vector[i]
            sum_c += design[c, i] * vector[i]
            sum_d += design[d, i] * vector[i]
        out[k], out[k1], out[k2], out[k3] = sum_a, sum_b, sum_c, sum_d


@jit_inner
def column_sum(design: Floats, columns: Ints, coef: Floats, out: Floats) -> None:
    """Set `out` to the sum of the columns, each times its entry of `coef`."""
    for i in range(len(out)):
        out[i] = 0.0
    waiting = -1
    for j in columns:
        if coef[j] == 0:
            continue
        if waiting < 0:
            waiting = j
            continue
        first, second = coef[waiting], coef[j]
        for i in range(len(out)):
            out[i] += first * design[waiting, i] + second * design[j, i]
        waiting = -1
    if waiting >= 0:
        first = coef[waiting]
        for i in range(len(out)):
            out[i] += first * design[waiting, i]


@jit_sums
def standardize_columns(
    columns: Floats, rows: Ints, share: Floats, out: Floats, mean: Floats, sd: Floats
) -> None:
    """Copy `rows` with mean 0 and population SD 1. Constant columns become zero."""
    for j in range(len(columns)):
        origin = columns[j, rows[0]]
        for i in range(len(rows)):
            out[j, i] = columns[j, rows[i]] - origin
        shift = variance = 0.0
        for i in range(len(rows)):
            shift += share[i] * out[j, i]
        for i in range(len(rows)):
            variance += share[i] * (out[j, i] - shift) ** 2
        mean[j] = origin + shift
        sd[j] = math.sqrt(variance) if variance > 0 else 1.0
        inverse = 1 / sd[j]
        for i in range(len(rows)):
            out[j, i] = (out[j, i] - shift) * inverse
