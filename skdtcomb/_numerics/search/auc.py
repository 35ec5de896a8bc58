"""The exact AUC search over the scores of two features.

The AUC changes only where a positive and a negative row cross, and along a side a
pair crosses at most once. So the AUC at the start of an arc plus the pairs that
become ordered within it bounds the AUC on the arc. Arcs that can still win are
cut until they hold few enough crossings to list.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..jit import jit, jit_inner
from .binned import screen
from .plane import RESOLUTION, TIE, Optimum, Plane, middle_of_widest

# Listing this many crossings per row costs about as much as one cut.
_CROSSINGS_PER_CUT = 8
_FEW_CROSSINGS = 5_000
_MAX_CROSSINGS = 4_000_000
# From here on, histograms rule out most directions before anything is sorted.
_MANY_ROWS = 20_000


class _Knot(NamedTuple):
    """A place along a side, the order there, and the weight of its right pairs."""

    along: float
    order: Ints
    value: float


class _Arc(NamedTuple):
    side: int
    start: _Knot
    end: _Knot
    gain: float

    def promise(self) -> float:
        return (self.start.value + self.end.value) / 2

    def crossing(self) -> float:
        return 2 * self.gain + self.start.value - self.end.value


def search_auc(
    plane: Plane, floor: float, tol: float = 0.0, n_sides: int = 4
) -> Optimum | None:
    """Return the position with the best AUC, or None if that is below `floor`.

    With ``tol > 0``, arcs that cannot gain more than `tol` are dropped.
    """
    return _Search(plane, floor, tol).run(n_sides)


class _Search:
    """Works in weights of pairs rather than in AUC, so that counts stay exact."""

    def __init__(self, plane: Plane, floor: float, tol: float) -> None:
        self.plane = plane
        self.total = plane.n_positive * plane.n_negative
        self.best = floor * self.total - plane.tied / 2
        self.tol, self.tie = tol * self.total, TIE * self.total
        self.stretches: list[tuple[float, float]] = []
        self.n_rows = len(plane.weights)
        n_positive = np.count_nonzero(plane.weights > 0)
        self.pairs_per_weight = n_positive * (self.n_rows - n_positive) / self.total
        self.room = min(64 * self.n_rows + _FEW_CROSSINGS, _MAX_CROSSINGS)
        self.crossings = np.empty((2, 2 * self.room + self.n_rows))
        self.ranks = np.empty(self.n_rows, np.int64)
        self.tree = np.empty(self.n_rows + 1)

    def run(self, n_sides: int) -> Optimum | None:
        if self.tol > self.tie and self.n_rows > _MANY_ROWS:
            found = screen(self.plane, self.best, self.tol, n_sides)
            self._record(found.value, found.position, found.position)
            ceiling = found.ceiling
            for side, start, end in found.open_arcs:
                arc = self._reach(side, self._knot(side, start), end)
                ceiling = max(ceiling, self._solve([arc]))
        else:
            ceiling = self._solve(self._sides(n_sides))
        if not self.stretches:
            return None
        gap = max(ceiling - self.best, 0.0) / self.total
        return Optimum(middle_of_widest(self.stretches), gap)

    def _solve(self, arcs: list[_Arc]) -> float:
        """Record the best of some arcs, and return the highest bound of any dropped."""
        # Depth first, so that only one path's orders are held in memory.
        arcs.sort(key=_Arc.promise)
        ceiling = 0.0
        while arcs:
            arc = arcs.pop()
            bound, bar = arc.start.value + arc.gain, self.best + self.tol - self.tie
            if bound < bar:
                ceiling = max(ceiling, bound)
                continue
            # An arc of even slope would have to be cut in this many to be dropped.
            parts = max(arc.crossing() / 2 / max(bar - arc.promise(), self.tie), 1.01)
            worth = _FEW_CROSSINGS + _CROSSINGS_PER_CUT * int(parts) * self.n_rows
            cheap = arc.crossing() * self.pairs_per_weight <= min(worth, self.room)
            if cheap and self._list(arc):
                continue
            if arc.end.along - arc.start.along > RESOLUTION:
                count = math.ceil(1.05 * parts)
                share = (count // 2) / count if count < 12 else 0.5
                arcs += sorted(self._cut(arc, share), key=_Arc.promise)
        return ceiling

    def _knot(self, side: int, along: float) -> _Knot:
        first, last = self.plane.side(side)
        order = ((1 - along) * first + along * last).argsort()
        value, _ = self._count(np.arange(self.n_rows), order)
        self._record(value, side + along, side + along)
        return _Knot(along, order, value)

    def _sides(self, n_sides: int) -> list[_Arc]:
        start = self._knot(0, 0.0)
        arcs = []
        for side in range(n_sides):
            arcs.append(self._reach(side, start, 1.0))
            start = arcs[-1].end._replace(along=0.0)
        return arcs

    def _cut(self, arc: _Arc, share: float) -> list[_Arc]:
        along = arc.start.along + share * (arc.end.along - arc.start.along)
        first = self._reach(arc.side, arc.start, along)
        return [first, _Arc(arc.side, first.end, arc.end, arc.gain - first.gain)]

    def _reach(self, side: int, start: _Knot, along: float) -> _Arc:
        """Return the arc from a knot to a new one."""
        first, last = self.plane.side(side)
        # Rows move little from their order at the start, which suits the cache.
        moves = ((1 - along) * first + along * last)[start.order].argsort()
        value, gain = self._count(moves, start.order)
        self._record(value, side + along, side + along)
        return _Arc(side, start, _Knot(along, start.order[moves], value), gain)

    def _count(self, moves: Ints, order: Ints) -> tuple[float, float]:
        return _count_pairs(moves, self.plane.weights[order], self.ranks, self.tree)

    def _list(self, arc: _Arc) -> bool:
        """Solve an arc by listing its crossings, unless they prove too many."""
        side, start, end, _ = arc
        rows = (*self.plane.side(side), self.plane.weights, self.ranks)
        places, changes = self.crossings
        count = 0
        for first, last, sign in ((start, end, 1.0), (end, start, -1.0)):
            count = _list_gains(
                first.order, last.order, *rows, sign, places, changes, count
            )
            if count < 0:  # uneven weights hid how many there are
                return False
        places, changes = places[:count], changes[:count]
        count, value = _keep_contenders(
            places, changes, start.along, end.along, start.value, self.best, self.tie
        )
        if count >= 0:
            order = places[:count].argsort()
            edges = np.concatenate([[start.along], places[order], [end.along]])
            values = np.concatenate([[value], changes[order]]).cumsum()
            values[edges[1:] <= edges[:-1]] = -np.inf
            for k in np.flatnonzero(values >= values.max() - self.tie).tolist():
                self._record(values[k], side + edges[k], side + edges[k + 1])
        return True

    def _record(self, value: float, start: float, end: float) -> None:
        if value > self.best + self.tie:
            self.best, self.stretches = value, []
        if value >= self.best - self.tie:
            self.stretches.append((start, end))


@jit_inner
def _rank_among_negatives(order: Ints, weights: Floats, ranks: Ints) -> float:
    """Count the negative rows below each row; return the weight of the right pairs."""
    count, below, value = 0, 0.0, 0.0
    for k in range(len(order)):
        row = order[k]
        weight = weights[row]
        ranks[row] = count
        count += weight < 0
        negative = weight * (weight < 0)
        below -= negative
        value += (weight - negative) * below
    return value


@jit
def _count_pairs(
    moves: Ints, weights: Floats, ranks: Ints, tree: Floats
) -> tuple[float, float]:
    """Weigh the pairs that are right once the rows have moved, and the newly right.

    A Fenwick tree holds the negatives that started above the current row.
    """
    value = _rank_among_negatives(moves, weights, ranks)
    top = ranks[moves[-1]] + 1
    for node in range(top + 1):
        tree[node] = 0.0
    gain = 0.0
    for row in range(len(moves) - 1, -1, -1):
        weight, node = weights[row], ranks[row]
        if weight < 0:
            node += 1
            while node <= top:
                tree[np.uint64(node)] -= weight
                node += node & -node
        else:
            passed = 0.0
            while node > 0:
                passed += tree[np.uint64(node)]
                node &= node - 1
            gain += weight * passed
    return value, gain


@jit
def _list_gains(
    first: Ints,
    last: Ints,
    at_start: Floats,
    at_end: Floats,
    weights: Floats,
    ranks: Ints,
    sign: float,
    places: Floats,
    changes: Floats,
    count: int,
) -> int:
    """Append the pairs that only the last order has right; -1 if there is no room.

    The negatives not yet passed in the first order form a linked list in the last
    order, so each positive's partners are at the head of that list.
    """
    _rank_among_negatives(last, weights, ranks)
    n = len(first)
    links = np.empty((2, n + 2), np.int64)
    negatives = np.empty((n + 2, 3))
    for row in range(n):
        links[0, row], links[1, row + 1] = row + 1, row
        node = ranks[row] + 1 if weights[row] < 0 else 0
        negatives[node, 0], negatives[node, 1] = at_start[row], at_end[row]
        negatives[node, 2] = -sign * weights[row]
    for k in range(n):
        row = first[k]
        weight, rank = weights[row], ranks[row]
        if weight < 0:
            following, previous = links[0, rank + 1], links[1, rank + 1]
            links[0, previous], links[1, following] = following, previous
            continue
        if count + rank > len(places):
            return -1
        start, end, node = at_start[row], at_end[row], links[0, 0]
        while node <= rank:
            at, slot = np.uint64(node), np.uint64(count)
            lead = start - negatives[at, 0]
            places[slot] = lead / (lead - (end - negatives[at, 1]))
            changes[slot] = weight * negatives[at, 2]
            count, node = count + 1, links[0, at]
    return count


@jit
def _keep_contenders(
    places: Floats,
    changes: Floats,
    start: float,
    end: float,
    value: float,
    best: float,
    tie: float,
) -> tuple[int, float]:
    """Keep the run of crossings in which the best AUC can lie, so few need sorting.

    Return how many were kept, or -1 if the arc cannot win, and the value before them.
    """
    count = len(places)
    n_buckets = count // 16 + 1
    per_unit = (n_buckets - 1e-6) / (end - start)
    sums = np.empty((n_buckets, 2))
    for bucket in range(n_buckets):
        sums[bucket, 0] = sums[bucket, 1] = 0.0
    for k in range(count):
        place = places[k] if places[k] > start else start
        place = places[k] = place if place < end else end
        sums[np.uint64((place - start) * per_unit), np.uint64(changes[k] < 0)] += (
            changes[k]
        )
    running = value
    for bucket in range(n_buckets):
        running += sums[bucket, 0] + sums[bucket, 1]
        best = running if running > best else best
    first, last, running = -1, -1, value
    for bucket in range(n_buckets):
        if running + sums[bucket, 0] >= best - tie:
            last = bucket
            if first < 0:
                first, value = bucket, running
        running += sums[bucket, 0] + sums[bucket, 1]
    if first < 0:
        return -1, value
    kept = 0
    for k in range(count):
        if first <= (places[k] - start) * per_unit < last + 1:
            places[kept], changes[kept] = places[k], changes[k]
            kept += 1
    return kept, value
