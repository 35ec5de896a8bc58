"""DeLong's variance, from each subject's place among the other class.

Placements are kept as twice a count of subjects. Those are whole numbers, so a
variance that should be zero is exactly zero.
"""

import numpy as np

from ..arrays import Bools, Floats
from .counts import Counts, weight_at


def variance_parts(counts: Counts) -> list[float]:
    """Return what the cases and the controls each add to the variance of the AUC."""
    return [
        _variance_of_mean(twice_above(other), weight_at(own)) / (2 * other.item(0)) ** 2
        for own, other in [(counts.tp, counts.fp), (counts.fp, counts.tp)]
    ]


def paired_variance_parts(
    scores: list[Floats], tables: list[Counts], positive: Bools, weights: Floats | None
) -> list[float]:
    """Return the same for the difference between the AUCs of two scores."""
    parts = []
    for member, others in [
        (positive, [table.fp for table in tables]),
        (~positive, [table.tp for table in tables]),
    ]:
        member = member if weights is None else member & (weights > 0)
        first, second = (
            twice_above(other)[cutoff_places(score.compress(member), table.cutoffs)]
            for score, table, other in zip(scores, tables, others, strict=True)
        )
        own = np.ones(len(first)) if weights is None else weights.compress(member)
        variance = _variance_of_mean(first - second, own)
        parts.append(variance / (2 * others[0].item(0)) ** 2)
    return parts


def twice_above(at_or_above: Floats) -> Floats:
    """Count twice the subjects above each cut-off, and once those at it."""
    twice = at_or_above.copy()
    twice[:-1] += at_or_above[1:]
    return twice


def cutoff_places(values: Floats, cutoffs: Floats) -> np.ndarray:
    """Return the position of each value among the ascending cut-offs."""
    # Searching in sorted order stays in the cache, which more than pays for the sort.
    order = values.argsort()
    places = np.empty_like(order)
    places[order] = cutoffs.searchsorted(values[order])
    return places


def _variance_of_mean(values: Floats, weights: Floats) -> float:
    """Return NaN for a single subject. `values` is overwritten."""
    n = float(weights.sum())
    values -= values[weights.argmax()]
    values -= values @ weights / n
    values *= values
    return float(values @ weights) / (n * (n - 1)) if n > 1 else np.nan
