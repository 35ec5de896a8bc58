"""All linear scores of two features, as a walk around a square.

Position 0 is the score u, 1 is v, 2 is -u, 3 is -v, and 4 is u again. Along a side,
each row's score is a straight line between its scores at the two corners.

Rounded data make many of those lines cross in one point, and floating point splits
that point into slivers of directions whose value no real score attains. So each row
is moved against its class by a few units of rounding error. A pair then counts as
ordered only where it is so beyond doubt, and the searches need no rule for ties.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import jit

# Stretches of directions narrower than this are not told apart.
RESOLUTION = 1e-11
# Objectives are on a scale of 0 to 1, and closer values than this are equal.
TIE = 1e-12

_ROUNDING = 8 * np.finfo(np.float64).eps
_CORNERS = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]])


class Feature(NamedTuple):
    """Centred values, and the size of the numbers that they were computed from."""

    values: Floats
    magnitude: float


class Plane(NamedTuple):
    """The distinct rows' scores at the four corners, and their weights.

    Weights are below zero for the negative class. `tied` is the weight of the
    positive-negative pairs that no score can tell apart.
    """

    corners: Floats
    weights: Floats
    n_positive: float
    n_negative: float
    tied: float

    def side(self, index: int) -> tuple[Floats, Floats]:
        """Return the scores at the start and the end of a side."""
        return self.corners[index], self.corners[(index + 1) % 4]


class Optimum(NamedTuple):
    """The best position found, and how far above its value the best may lie."""

    position: float
    gap: float

    def weights(self) -> Floats:
        """Return the weights on u and v."""
        side, along = divmod(self.position, 1)
        start, end = _CORNERS[int(side) % 4], _CORNERS[int(side + 1) % 4]
        return (1 - along) * start + along * end


def make_plane(u: Feature, v: Feature, weights: Floats) -> Plane:
    """Merge the rows that are identical in both features and in class."""
    rows = np.empty((5, len(weights)))
    slots = np.zeros(2 << len(weights).bit_length(), np.int32)
    bits = u.values.view(np.int64), v.values.view(np.int64)
    count, tied = _merge(u.values, v.values, *bits, weights, slots, rows)
    totals = _fill_corners(rows, count, u.magnitude, v.magnitude)
    return Plane(rows[:4, :count], rows[4, :count], *totals, tied)


@jit
def _merge(
    u: Floats,
    v: Floats,
    u_bits: Ints,
    v_bits: Ints,
    weights: Floats,
    slots: np.ndarray,
    rows: Floats,
) -> tuple[int, float]:
    """Merge through a hash table, since a sort would cost as much as a search."""
    count, tied, mask = 0, 0.0, len(slots) - 1
    for i in range(len(u)):
        key = (u_bits[i] ^ (u_bits[i] >> 32)) * 0x2545F4914F6CDD1D + v_bits[i]
        slot = ((key ^ (key >> 32)) * 0x2545F4914F6CDD1D >> 32) & mask
        own = other = -1
        while slots[slot]:
            row = slots[slot] - 1
            if rows[0, row] == u[i] and rows[1, row] == v[i]:
                if (rows[4, row] > 0) == (weights[i] > 0):
                    own = row
                else:
                    other = row
            slot = (slot + 1) & mask
        if other >= 0:
            tied -= weights[i] * rows[4, other]
        if own >= 0:
            rows[4, own] += weights[i]
        else:
            rows[0, count], rows[1, count], rows[4, count] = u[i], v[i], weights[i]
            count += 1
            slots[slot] = count
    return count, tied


@jit
def _fill_corners(
    rows: Floats, count: int, u_size: float, v_size: float
) -> tuple[float, float]:
    """Move each row against its class, and return the weight of each class."""
    n_positive = n_negative = 0.0
    for i in range(count):
        n_positive += rows[4, i] * (rows[4, i] > 0)
        n_negative -= rows[4, i] * (rows[4, i] < 0)
        against = _ROUNDING if rows[4, i] > 0 else -_ROUNDING
        u, v = rows[0, i], rows[1, i]
        u_shift, v_shift = against * (abs(u) + u_size), against * (abs(v) + v_size)
        rows[0, i], rows[2, i] = u - u_shift, -u - u_shift
        rows[1, i], rows[3, i] = v - v_shift, -v - v_shift
    return n_positive, n_negative


def middle_of_widest(stretches: list[tuple[float, float]]) -> float:
    """Join stretches that touch, and return the middle of the widest."""
    joined: list[list[float]] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1] + RESOLUTION / 10:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    if len(joined) > 1 and joined[0][0] == 0 and joined[-1][1] == 4:
        joined[0][0] = joined.pop()[0] - 4
    # Symmetric data give equal widths, and rounding must not choose between them.
    widest = max(end - start for start, end in joined) * (1 - 1e-6)
    return next((start + end) / 2 for start, end in joined if end - start >= widest)
