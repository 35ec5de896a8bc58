"""Scores that differ by rounding error only are one value."""

import numpy as np

from ..arrays import Floats
from ..rounding import lowest_equal, repeated_values
from .counts import Counts


def merge_equal(counts: Counts) -> Counts:
    """Keep the lowest float of each value as its cut-off."""
    if not len(repeats := repeated_values(counts.cutoffs)):
        return counts
    return Counts(*(np.delete(column, repeats) for column in counts))


def counts_at(counts: Counts, cutoffs: Floats) -> Counts:
    """Count at any cut-offs, which need not be observed scores."""
    places = counts.cutoffs.searchsorted(cutoffs)
    # A cut-off between scores may be a decimal that the score below it stands for.
    between = counts.cutoffs.take(places, mode="clip") != cutoffs
    places[between] = counts.cutoffs.searchsorted(lowest_equal(cutoffs[between]))
    reached = places < len(counts.cutoffs)
    tp, fp = (column.take(places, mode="clip") * reached for column in counts[1:])
    return Counts(cutoffs, tp, fp)
