"""How much each row says, and which rows must be held out together."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .scores import Ranks

# A pattern of values is common above this many observations and this share of them.
_COMMON_COUNT, _COMMON_SHARE = 10, 0.02
# Fewer groups than this are too few to hold some out of every tree.
_MIN_GROUPS = 10
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def evidence_weights(
    X: Floats, positive: Bools, weights: Floats, groups: Ints | None = None
) -> Floats:
    """Scale the weights so that their sum counts independent observations.

    Whole numbers count already. Other weights get Kish's effective size, and rows in
    groups are discounted by the design effect of the markers' class differences.
    """
    if (weights != np.rint(weights)).any():
        weights = weights / weights.max()
        weights *= weights.sum() / (weights @ weights)
    if groups is None:
        return weights
    groups = np.unique(groups, return_inverse=True)[1]
    classes = positive.astype(np.intp)
    totals = np.bincount(classes, weights)
    contrast = np.array([-1, 1])[classes] / totals[classes]
    together = apart = 0.0
    for x in X.T:
        z = Ranks(x, weights).normal_line()(x)
        influence = contrast * (
            z - (np.bincount(classes, weights * z) / totals)[classes]
        )
        together += np.square(np.bincount(groups, weights * influence)).sum()
        apart += weights @ influence**2
    return weights * (apart / together) if together > apart * (1 + 1e-9) else weights


def pattern_keys(columns: np.ndarray) -> np.ndarray:
    """Hash each row of a table of whole numbers, which is given as its columns."""
    keys = np.zeros(columns.shape[1], np.uint64)
    for column in columns:
        keys += column.astype(np.uint64) + np.uint64(1)
        keys *= _SCRAMBLE
        keys ^= keys >> np.uint64(29)
    return keys


def bag_keys(patterns: np.ndarray, weights: Floats, groups: Ints | None) -> np.ndarray:
    """Return keys that are equal for rows that a tree sees all or none of.

    These are the rows of a group, and rows that look alike, so that neither the order
    of the rows nor copies of them matter. A common pattern is many patients that tie,
    and gets the key 0, which puts a share of it in every tree.
    """
    pattern = np.unique(patterns, return_inverse=True)[1]
    limit = max(_COMMON_COUNT, _COMMON_SHARE * weights.sum()) * (1 + 1e-9)
    is_common = (np.bincount(pattern, weights) > limit)[pattern]
    if groups is not None:
        names, group = np.unique(groups, return_inverse=True)
        if len(names) >= _MIN_GROUPS:
            lowest = np.full(len(names), np.iinfo(np.uint64).max, np.uint64)
            np.minimum.at(lowest, group, patterns)
            patterns = lowest[group] * _SCRAMBLE
    return np.where(is_common, np.uint64(0), patterns)


def thinned(
    keys: np.ndarray, positive: Bools, weights: Floats, size: int
) -> tuple[Ints, float]:
    """Sample `size` rows evenly in the order of their keys, half from each class.

    Returns the rows, and what the sampling adds to the log odds.
    """
    classes = [np.flatnonzero(~positive), np.flatnonzero(positive)]
    chosen, rates = [], []
    for rows, others in (classes, classes[::-1]):
        count = min(len(rows), max(size // 2, size - len(others)))
        chosen.append(rows[keys[rows].argsort()][np.arange(count) * len(rows) // count])
        rates.append(weights[chosen[-1]].sum() / weights[rows].sum())
    return np.sort(np.concatenate(chosen)), float(np.log(rates[1] / rates[0]))
