"""Weighted means, spreads and quantiles, in which a weight counts copies of a row."""

import numpy as np

from .arrays import Floats


def weighted_mean(X: Floats, weights: Floats) -> Floats:
    """Return the mean of each column; that of a constant column is exact."""
    return X[0] + weights @ (X - X[0]) / weights.sum()


def unless_equal(weights: Floats) -> Floats | None:
    """Return None for equal weights, with which rates are quicker to count."""
    return None if weights.min() == weights.max() else weights


def one_observation(weights: Floats) -> float:
    """Return the weight that stands for one observation.

    It is 1 for counts. Weights below 1, such as shares, cannot be counts, so the
    lightest row stands for one observation there.
    """
    return min(1.0, float(weights.min()))


def sample_divisor(weights: Floats) -> float:
    """Return the weighted counterpart of n - 1, or n for a single observation."""
    total = float(weights.sum())
    return total - one_observation(weights) or total


def sample_sd(centred: Floats, weights: Floats) -> Floats:
    """Return the sample standard deviation of each centred column."""
    return np.sqrt(weights @ centred**2 / sample_divisor(weights))


def weighted_quantiles(x: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return the linearly interpolated quantiles of `x` repeated `weights` times."""
    if unless_equal(weights) is None:  # sorting is several times as fast as argsort
        x = np.sort(x)
    else:
        order = x.argsort()
        x, weights = x[order], weights[order]
    ends = weights.cumsum() / one_observation(weights)
    position = levels * (ends[-1] - 1)
    below = np.floor(position)
    low = x.take(ends.searchsorted(below + 0.5), mode="clip")
    high = x.take(ends.searchsorted(below + 1.5), mode="clip")
    return low + (position - below) * (high - low)
