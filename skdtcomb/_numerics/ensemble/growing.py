"""Randomised trees on binned markers, whose leaves are changes in the logit.

A split, and all below it, sees only the rows in which its marker was measured, so no
tree can learn from being blank. A blank follows both branches when it is scored.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..jit import jit, jit_inner
from .information import bag_keys, pattern_keys
from .scores import Ranks
from .trees import Trees, sum_trees

_MAX_NODES = 127
_MAX_DEPTH = 12


class Growth(NamedTuple):
    """How to grow a tree. Rows have a residual, and a size that weighs it."""

    share: float  # of the rows that a tree sees
    cuts: int  # tried for each marker that a node tries
    min_size: float  # of a leaf
    min_gain: float  # of a split
    shrinkage: float  # the size at which a node leans half on its parent
    # A node's residual over its size is a change of risk from this prevalence.
    # With 0 it is a change in the logit already: a Newton step.
    prevalence: float = 0.0


class Grove:
    """The training rows, binned, on which trees are grown.

    `columns` has a row for each marker. Nothing is random but through a hash of the
    rows' bins and of the trees' numbers.
    """

    def __init__(
        self, columns: Floats, weights: Floats, groups: Ints | None, strength: Floats
    ) -> None:
        count = int(np.clip(4 * np.sqrt(weights.sum()), 32, 254))
        self._columns = columns
        self._cuts = np.array([Ranks(x, weights).cuts(count) for x in columns])
        bins = np.empty(columns.shape, np.uint8)
        for row, x, cuts in zip(bins, columns, self._cuts, strict=True):
            row[:] = cuts.searchsorted(x, "right") + np.isnan(x)  # blanks come last
        self._keys = bag_keys(pattern_keys(bins), weights, groups)
        self._bins = np.ascontiguousarray(bins.T)
        self._grown = 0
        # A node draws markers from a deck, in which the strong ones have more cards.
        cards = np.rint(4 * np.sqrt(1 + strength / 25)).astype(np.int64)
        self._deck = np.repeat(np.arange(len(cards), dtype=np.int64), cards)
        most = max(20, np.sqrt(len(cards)))
        self._tried = int(np.clip(round(0.4 * len(cards)), 1, most))

    def set_aside(self, share: float, weights: Floats) -> tuple[Ints, Floats]:
        """Choose rows to test on, and return them and the weights that remain.

        Common patterns are on both sides, as they are with every tree.
        """
        is_aside = self._keys < np.uint64(share * 2.0**64)
        remaining = np.where(is_aside & (self._keys > 0), 0, weights)
        return np.flatnonzero(is_aside), remaining

    def grow(
        self, count: int, residuals: Floats, sizes: Floats, growth: Growth
    ) -> tuple[Trees, Bools]:
        """Return trees whose sum is their mean, and the rows that each has not seen."""
        rows = np.column_stack([residuals, sizes])
        rows[self._keys == 0] *= growth.share
        unseen = np.empty((count, len(rows)), bool)
        markers = np.full((count, _MAX_NODES), -2, np.int64)
        children, cuts = np.zeros((2, count, _MAX_NODES), np.int64)
        shares, values = np.zeros((2, count, _MAX_NODES))
        work: Any = (
            np.empty((2, len(rows)), np.uint32),
            np.empty((_MAX_NODES, 3), np.int64),
            np.empty(_MAX_NODES),
            np.empty(self._tried, np.uint32),
            np.empty((self._tried, self._cuts.shape[1] + 2, 2)),
        )
        data = self._bins, self._keys, rows, self._deck
        _grow(
            self._grown,
            *data,
            growth,
            markers,
            children,
            cuts,
            shares,
            values,
            unseen,
            *work,
        )
        self._grown += count

        used = markers > -2
        roots = np.append(0, used.sum(axis=1).cumsum()[:-1])
        markers, children = markers[used], (children + roots[:, None])[used]
        limits = self._cuts[markers, cuts[used]]
        numbers = np.where(markers < 0, values[used] / count, limits)
        return Trees(
            roots, markers, numbers, children * (markers >= 0), shares[used]
        ), unseen

    def score(self, trees: Trees, chosen: Bools | None = None) -> Floats:
        """Add up the trees for each training row: all, or those `chosen` for it."""
        return sum_trees(trees, self._columns, chosen)


@jit_inner
def _uniform(key: np.uint64, counter: int) -> float:
    """Return a number in [0, 1) that looks random, by the SplitMix64 hash."""
    z = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@jit_inner
def _logit_change(change: float, prevalence: float) -> float:
    if prevalence == 0:
        return change
    risk = prevalence + change
    return math.log((risk + 1e-9) / (1 - risk + 1e-9))


@jit_inner
def _best_split(histogram: Floats, growth: Growth, key: np.uint64) -> tuple[int, int]:
    """Cumulate each tried marker's bins, and return the best of some random cuts."""
    last = histogram.shape[1] - 2
    best, chosen, chosen_cut = growth.min_gain, -1, 0
    least = growth.min_size * (1 - 1e-9)
    for k in range(len(histogram)):
        residual = size = 0.0
        low = 0
        for at in range(last + 1):
            residual += histogram[k, at, 0]
            size += histogram[k, at, 1]
            histogram[k, at, 0], histogram[k, at, 1] = residual, size
            low += size < least
        end = low
        while end < last and size - histogram[k, end, 1] >= least:
            end += 1
        if end == low:
            continue
        offset = _uniform(key, -2 - k)
        for attempt in range(growth.cuts):
            cut = low + int((attempt + offset) / growth.cuts * (end - low))
            left = histogram[k, cut, 1]
            excess = histogram[k, cut, 0] - residual * left / size
            gain = excess * excess * size / (left * (size - left))
            if gain > best * (1 + 1e-9):  # rounding must not decide between equals
                best, chosen, chosen_cut = gain, k, cut
    return chosen, chosen_cut


@jit
def _grow(
    first_tree: int,
    bins: np.ndarray,
    keys: np.ndarray,
    rows: Floats,
    deck: Ints,
    growth: Growth,
    markers: Ints,
    children: Ints,
    cuts: Ints,
    shares: Floats,
    values: Floats,
    unseen: Bools,
    order: np.ndarray,
    spans: Ints,
    parent_ratio: Floats,
    tried: np.ndarray,
    histogram: Floats,
) -> None:
    """Grow trees level by level. `spans` has a node's rows in `order`, and depth."""
    blank, flat, lean = histogram.shape[1] - 1, histogram.ravel(), growth.shrinkage
    for tree in range(len(markers)):
        number, seen = first_tree + tree, 0
        for row in range(len(keys)):
            order[0, seen] = row
            is_drawn = _uniform(keys[row], number) < growth.share
            seen += is_drawn or keys[row] == 0
            unseen[tree, row] = not is_drawn or keys[row] == 0
        spans[0, 0], spans[0, 1], spans[0, 2], parent_ratio[0] = 0, seen, 0, 0.0
        node, n_nodes = -1, 1
        while (node := node + 1) < n_nodes:
            markers[tree, node] = -1
            start, end, depth = spans[node, 0], spans[node, 1], spans[node, 2]
            if n_nodes == _MAX_NODES or depth == _MAX_DEPTH:
                continue
            key = np.uint64(_uniform(np.uint64(number), node) * 2.0**53)
            for k in range(len(tried)):
                tried[k] = deck[int(_uniform(key, k + 1) * len(deck))]
            for at in range(len(flat)):
                flat[at] = 0.0
            for at in range(start, end):
                row = order[0, np.uint64(at)]
                residual, size = rows[row, 0], rows[row, 1]
                for k in range(len(tried)):
                    histogram[k, bins[row, tried[k]], 0] += residual
                    histogram[k, bins[row, tried[k]], 1] += size
            k, cut = _best_split(histogram, growth, key)
            if k < 0:
                continue

            residual, size = histogram[k, blank - 1, 0], histogram[k, blank - 1, 1]
            ratio = (residual + lean * parent_ratio[node]) / (size + lean)
            base = values[tree, node] - _logit_change(ratio, growth.prevalence)
            marker = tried[k]
            markers[tree, node], cuts[tree, node] = marker, cut
            children[tree, node] = n_nodes
            shares[tree, node] = histogram[k, cut, 1] / size
            middle, moved = start, 0
            for at in range(start, end):
                row = order[0, middle] = order[1, moved] = order[0, at]
                middle += bins[row, marker] <= cut
                moved += cut < bins[row, marker] < blank
            for at in range(moved):
                order[0, middle + at] = order[1, at]
            for side in range(2):
                own, own_size = histogram[k, cut, 0], histogram[k, cut, 1]
                if side:
                    own, own_size = residual - own, size - own_size
                change = (own + lean * ratio) / (own_size + lean)
                values[tree, n_nodes] = base + _logit_change(change, growth.prevalence)
                spans[n_nodes, 0] = middle if side else start
                spans[n_nodes, 1] = middle + moved if side else middle
                spans[n_nodes, 2], parent_ratio[n_nodes] = depth + 1, ratio
                n_nodes += 1
