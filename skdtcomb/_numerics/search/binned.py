"""Bounds on the AUC from histograms, which spare a large sample most of its sorts.

On an arc, a row's score stays between its scores at the two ends. Binning positives
at their higher score and negatives at their lower one thus bounds the AUC from above,
in one pass. The pairs that bins order at a single position bound the best from below.
"""

import heapq
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..jit import jit
from .plane import Plane

_MAX_BINS = 1 << 17
_MAX_PARTS = 8
_BLOCK = 1024
# An arc this narrow is left to the exact search, which bounds the work done here.
_NARROWEST = 1e-4


class Screening(NamedTuple):
    """The least value of the best position, and a ceiling for all but the open arcs.

    Values are weights of pairs. An arc is a side, and a start and an end along it.
    """

    value: float
    position: float
    ceiling: float
    open_arcs: list[tuple[int, float, float]]


def screen(plane: Plane, floor: float, tol: float, n_sides: int) -> Screening:
    """Cut arcs, best first, until none can gain `tol` or bins are too coarse for it."""
    bins = _Bins(plane)
    total = plane.n_positive * plane.n_negative
    best, position = -np.inf, 0.0
    arcs = [(-total, side, 0.0, 1.0) for side in range(n_sides)]
    ceiling, open_arcs = 0.0, []
    while arcs:
        bound, side, start, end = heapq.heappop(arcs)
        if -bound < max(best, floor) + tol:
            ceiling = -bound
            break
        middle = (start + end) / 2
        value, tied = bins.count(side, middle, middle, _MAX_BINS)
        if value > best:
            best, position = value, side + middle
        slack, room = -bound - value, max(best, floor) + tol - value
        if (tied > room / 2 and tied > slack / 4) or end - start < _NARROWEST:
            open_arcs.append((side, start, end))
            continue
        n_parts = min(max(math.ceil(1.25 * slack / room), 2), _MAX_PARTS)
        edges = np.linspace(start, end, n_parts + 1).tolist()
        # Fewer bins are quicker, and tie more pairs in proportion.
        n_bins = _MAX_BINS * min(8 * tied / max(room, slack / n_parts) + 1 / 64, 1)
        for first, last in pairwise(edges):
            most = sum(bins.count(side, first, last, int(n_bins)))
            heapq.heappush(arcs, (max(-most, bound), side, first, last))
    return Screening(best, position, ceiling, _joined(open_arcs))


def _joined(arcs: list[tuple[int, float, float]]) -> list[tuple[int, float, float]]:
    joined: list[tuple[int, float, float]] = []
    for side, start, end in sorted(arcs):
        if joined and joined[-1][::2] == (side, start):
            start = joined.pop()[1]
        joined.append((side, start, end))
    return joined


class _Bins:
    def __init__(self, plane: Plane) -> None:
        self.plane = plane
        self.totals = np.empty(2 * _MAX_BINS + 2)
        # Any centre and spread give true bounds. Clipped ones give close bounds.
        weights = np.abs(plane.weights)
        weights /= weights.sum()
        corners = plane.corners[:2].clip(-4, 4)
        mean = corners @ weights
        corners -= mean[:, None]
        self.mean = np.append(mean, -mean)
        self.covariance = np.kron([[1, -1], [-1, 1]], (corners * weights) @ corners.T)

    def count(
        self, side: int, start: float, end: float, n_bins: int
    ) -> tuple[float, float]:
        """Weigh the pairs that bins put in order on an arc, and those in one bin."""
        ends = self._standardized(side, start), self._standardized(side, end)
        totals = self.totals[: 4 * (n_bins // 2) + 2]
        return _count_bins(*self.plane.side(side), self.plane.weights, *ends, totals)

    def _standardized(self, side: int, along: float) -> tuple[float, float, float]:
        """Return the weights on a side's corners, and the constant, of a z-score."""
        i, j, cov = side, (side + 1) % 4, self.covariance
        p, q = 1 - along, along
        variance = p * p * cov[i, i] + 2 * p * q * cov[i, j] + q * q * cov[j, j]
        scale = 0.6 / math.sqrt(max(variance, 1e-12))
        return scale * p, scale * q, -scale * (p * self.mean[i] + q * self.mean[j])


@jit
def _count_bins(
    first: Floats,
    last: Floats,
    weights: Floats,
    start: tuple[float, float, float],
    end: tuple[float, float, float],
    totals: Floats,
) -> tuple[float, float]:
    half = len(totals) // 4
    for slot in range(len(totals)):
        totals[slot] = 0.0
    slots = np.empty(_BLOCK, np.uint32)
    for offset in range(0, len(weights), _BLOCK):
        # Finding the bins apart from filling them lets the arithmetic vectorise.
        size = min(_BLOCK, len(weights) - offset)
        for k in range(size):
            i = np.uint64(offset + k)
            a = start[0] * first[i] + start[1] * last[i] + start[2]
            b = end[0] * first[i] + end[1] * last[i] + end[2]
            is_positive = weights[i] > 0
            score = a if (a > b) == is_positive else b
            # Every step of this squeeze into a finite range keeps the order.
            reach = abs(score) if abs(score) < 1e18 else 1e18
            squeezed = math.copysign(half - half / (1 + reach), score)
            slots[k] = 2 * np.int32(half + squeezed) + is_positive
        for k in range(size):
            totals[slots[k]] += weights[np.uint64(offset + k)]
    below = ordered = tied = 0.0
    for k in range(len(totals) // 2):
        ordered += totals[2 * k + 1] * below
        tied -= totals[2 * k + 1] * totals[2 * k]
        below -= totals[2 * k]
    return ordered, tied
