"""The questions that a points card may ask: "at least this?" and "of this level?"."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import ndtr

from ..arrays import Bools, Floats, Ints

# Bands of a marker's distribution, as normal scores. Each gives its roundest number.
_WIDE = np.linspace(-2, 2, 17) + np.array([[-0.25], [0.25]])
_NARROW = np.linspace(-2.2, 2.2, 23) + np.array([[-0.1], [0.1]])
_LEVELS = ndtr(np.hstack([_WIDE, _NARROW]))
# Steps to round to, in units of the power of ten below a band's width.
_STEPS = (0.5, 1.0, 5.0, 10.0, 50.0, 100.0)


class Items(NamedTuple):
    """Candidate items, each of which is a run of one marker's bins.

    A blank counts as the `share` of the measured rows that meet the item, so that
    the item says nothing about who was measured.
    """

    marker: Ints
    value: Floats  # the limit to reach, or the level to have
    is_level: Bools
    fine: Bools  # whether a rounder limit lies close by
    share: Floats
    start: Ints
    stop: Ints
    blank: Ints  # the bin of the marker's blanks
    bins: np.ndarray  # the bin of each row and marker
    in_bin: csc_array

    def columns(self, chosen: list[int]) -> Floats:
        """Return a column for each item: 1 if met, 0 if not, its share if blank."""
        bins = self.bins[:, self.marker[chosen]]
        met = (bins >= self.start[chosen]) & (bins < self.stop[chosen])
        return np.where(bins == self.blank[chosen], self.share[chosen], met)

    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        """Sum each column times each item, and the first column times its square."""
        totals = self.in_bin @ values
        below = totals.cumsum(axis=0) - totals
        met = below[self.stop] - below[self.start]
        blank = totals[self.blank] * self.share[:, None]
        return met + blank, met[:, 0] + blank[:, 0] * self.share


def make_items(X: Floats, nominal: Bools, weights: Floats) -> Items:
    """List the items that some measured rows meet and others do not.

    Blanks are NaN, and `nominal` columns hold level numbers from 0.
    """
    low, high = np.stack([_band_edges(x, weights) for x in X.T], axis=1)
    limits = roundest(low, high)
    wide, narrow = np.split(limits, [_WIDE.shape[1]], axis=1)
    narrow[~_is_short(narrow)] = np.nan
    bins = np.empty(X.shape, np.int32)
    parts, first = [], 0
    for j, x in enumerate(X.T):
        # Sorting puts NaN last, so that the last bin is that of the blanks.
        if nominal[j]:
            edges = np.unique(np.append(x, np.nan))
        else:
            edges = np.unique(np.append(limits[j], np.nan))
        bins[:, j] = first + edges.searchsorted(x, side="right")
        parts.append(edges[:-1])
        first += len(edges) + 1
    counts = np.array([len(part) for part in parts])
    marker, value = np.repeat(np.arange(len(parts)), counts), np.concatenate(parts)
    start = np.arange(len(marker)) + 2 * marker + 1
    blank = (np.cumsum(counts + 2) - 1)[marker]
    stop = np.where(nominal[marker], start + 1, blank)
    fine = ~nominal[marker] & (wide[marker] != value[:, None]).all(axis=1)
    ends = np.arange(len(X) + 1) * X.shape[1]
    in_bin = csc_array((np.ones(bins.size), bins.ravel(), ends), (first, len(X)))
    totals = in_bin @ weights
    below = totals.cumsum() - totals
    measured = below[blank] - below[blank - counts[marker] - 1]
    share = (below[stop] - below[start]) / measured
    kept = (share > 1e-9) & (share < 1 - 1e-9)
    fields = (marker, value, nominal[marker], fine, share, start, stop, blank)
    return Items._make([*(field[kept] for field in fields), bins, in_bin])


def _band_edges(x: Floats, weights: Floats) -> Floats:
    """Return the measured values at both ends of each band."""
    order = x.argsort()[: np.count_nonzero(x == x) or 1]
    below = weights[order].cumsum()
    # A hair less, lest rounding choose between two rows at the median.
    return x[order[below.searchsorted(_LEVELS * (below[-1] * (1 - 1e-12)))]]


def roundest(low: Floats, high: Floats) -> Floats:
    """Return the roundest number above each `low` and up to `high`, or NaN if none.

    Of equally round ones it is that nearest the middle. Each is the float that its
    decimal digits give, so a typed value that equals a limit reaches it.
    """
    found = np.full(low.shape, np.nan)
    some = high - low > np.maximum(1e-14 * np.abs(high), 1e-305)
    low, high = low[some], high[some]
    power = np.floor(np.log10(high - low))
    up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
    best, middle = high, (low + high) / 2 / up * down
    for step in _STEPS:
        nearest = np.floor(middle / step + 0.5 + 1e-9) * step * up / down
        best = np.where((low < nearest) & (nearest <= high), nearest, best)
    found[some] = best + 0.0  # adding 0 turns -0.0 into 0.0
    return found


def _is_short(values: Floats) -> Bools:
    """Say which numbers have at most two digits before their trailing zeros."""
    size = np.maximum(np.abs(values), 1e-300)
    digits = size / 10 ** (np.floor(np.log10(size)) - 1)
    return np.abs(digits - digits.round()) < 1e-9
