"""All linear scores of two features, as a walk around a square.

Position 0 is the score u, 1 is v, 2 is -u, 3 is -v, and 4 is u again. Along a side,
each row's score is a straight line between its scores at the two corners.

Rounded data make many of those lines cross in one point, and floating point splits
that point into slivers of directions whose value no real score attains. So each row
is moved against its class by a little more than rounding error. A pair then counts as
ordered only where it is so beyond doubt, and the searches need no rule for ties.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..jit import jit, jit_inner

# Stretches of directions narrower than this are not told apart.
RESOLUTION = 1e-11
# Objectives are on a scale of 0 to 1, and closer values than this are equal.
TIE = 1e-12

# A row moves by a margin for the search's arithmetic, and by its own rounding error.
_MARGIN = 1e-13
_ROUNDING = 8 * np.finfo(np.float64).eps
# Far narrower than the gap that the margin opens where crossings coincide.
_TOUCHING = 4e-15
_CORNERS = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]])


class Feature(NamedTuple):
    """Values of about unit spread, and the size of the numbers behind them."""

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
    """Merge the rows of a class that are equal, or nearly, in both features."""
    rows = np.empty((5, len(weights)))
    slots = np.zeros(2 << len(weights).bit_length(), np.int32)
    count, tied = _merge(u.values, v.values, weights, slots, rows)
    totals = _fill_corners(rows, count, u.magnitude, v.magnitude)
    return Plane(rows[:4, :count], rows[4, :count], *totals, tied)


@jit_inner
def _rounded(value: float) -> int:
    """Round to steps of about half the margin, as no cut could part closer lines."""
    step = np.float64(1 + abs(value)).view(np.int64) >> 8
    return int(step if value > 0 else -step)


@jit
def _merge(
    u: Floats,
    v: Floats,
    weights: Floats,
    slots: np.ndarray,
    rows: Floats,
) -> tuple[int, float]:
    """Merge through a hash table, since a sort would cost as much as a search."""
    count, tied, mask = 0, 0.0, len(slots) - 1
    for i in range(len(u)):
        u_step, v_step = _rounded(u[i]), _rounded(v[i])
        key = (u_step ^ (u_step >> 32)) * 0x2545F4914F6CDD1D + v_step
        slot = ((key ^ (key >> 32)) * 0x2545F4914F6CDD1D >> 32) & mask
        own = other = -1
        while slots[slot]:
            row = slots[slot] - 1
            if _rounded(rows[0, row]) == u_step and _rounded(rows[1, row]) == v_step:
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
        against = 1.0 if rows[4, i] > 0 else -1.0
        u, v = rows[0, i], rows[1, i]
        u_shift = against * (_MARGIN * (1 + abs(u)) + _ROUNDING * u_size)
        v_shift = against * (_MARGIN * (1 + abs(v)) + _ROUNDING * v_size)
        rows[0, i], rows[2, i] = u - u_shift, -u - u_shift
        rows[1, i], rows[3, i] = v - v_shift, -v - v_shift
    return n_positive, n_negative


def middle_of_widest(stretches: list[tuple[float, float]]) -> float:
    """Join stretches that touch, and return the middle of the widest."""
    joined: list[list[float]] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1] + _TOUCHING:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    if len(joined) > 1 and joined[0][0] == 0 and joined[-1][1] == 4:
        joined[0][0] = joined.pop()[0] - 4
    # Symmetric data give equal widths, and rounding must not choose between them.
    widest = max(end - start for start, end in joined) * (1 - 1e-6)
    return next((start + end) / 2 for start, end in joined if end - start >= widest)
