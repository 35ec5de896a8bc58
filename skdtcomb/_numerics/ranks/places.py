"""DeLong's variance, from each subject's place among the other class."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .counts import Counts, weight_at


def dense_ranks(score: Floats) -> Ints:
    """Return the place of each value among the ascending distinct values."""
    order = score.argsort()
    ascending = score[order]
    steps = np.zeros(len(score), np.int64)
    np.not_equal(ascending[1:], ascending[:-1], out=steps[1:])
    ranks = np.empty_like(steps)
    ranks[order] = steps.cumsum(out=steps)
    return ranks


def placements(ranks: Ints, positive: Bools, weights: Floats | None) -> Floats:
    """Return the share of each row's pairs with the other class that are in order.

    Their mean in either class is the AUC. Ranks need one sort for any labels.
    """
    cells = 2 * ranks + positive
    at = np.bincount(cells, weights, 2 * ranks.max() + 2).reshape(-1, 2)
    below = at.cumsum(axis=0)
    shares = np.empty(at.shape)
    shares[:, 1] = (below[:, 0] - at[:, 0] / 2) / below[-1, 0]
    shares[:, 0] = 1 - (below[:, 1] - at[:, 1] / 2) / below[-1, 1]
    return shares.take(cells)


def variance_parts(counts: Counts) -> list[float]:
    """Return what the cases and the controls each add to the variance of the AUC.

    This needs no pass over the rows. It works with twice a count of subjects, a whole
    number, so a variance that should be zero is exactly zero.
    """
    return [
        _variance_of_mean(twice_above(other), weight_at(own)) / (2 * other.item(0)) ** 2
        for own, other in [(counts.tp, counts.fp), (counts.fp, counts.tp)]
    ]


def twice_above(at_or_above: Floats) -> Floats:
    """Count twice the subjects above each cut-off, and once those at it."""
    twice = at_or_above.copy()
    twice[:-1] += at_or_above[1:]
    return twice


def cutoff_places(values: Floats, cutoffs: Floats) -> np.ndarray:
    """Return the position of the last ascending cut-off that each value reaches."""
    # Searching in sorted order stays in the cache, which more than pays for the sort.
    order = values.argsort()
    places = np.empty_like(order)
    places[order] = cutoffs.searchsorted(values[order], "right") - 1
    return places


def _variance_of_mean(values: Floats, copies: Floats) -> float:
    """Return NaN for a single subject. `values` is overwritten."""
    n = float(copies.sum())
    values -= values[copies.argmax()]
    values -= values @ copies / n
    values *= values
    return float(values @ copies) / (n * (n - 1)) if n > 1 else np.nan
