"""Scores of one model, carried to the same ranks under another."""

import numpy as np

from .arrays import Floats

# Its multiples fill the unit interval evenly, however many are taken.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def match_ranks(
    score: Floats, source: Floats, target: Floats, weights: Floats | None
) -> Floats:
    """Map `score` by the rising curve that takes the ranks of `source` to `target`.

    Those are two models' scores of the same rows. Unlike a straight line, the curve
    takes a score that many rows share to the score that they share under the other
    model, and follows a model that is more sure of itself in one tail.
    """
    if np.array_equal(source, target):
        return score
    knots, _, middles = _distribution(source, weights)
    values, at_or_below, _ = _distribution(target, weights)
    if len(knots) == 1:
        # A constant score ranks at random. The median for all would hide the tails.
        places = np.arange(1, len(score) + 1) * _GOLDEN_RATIO % 1
        return values[at_or_below.searchsorted(places * at_or_below[-1])]
    # The margin keeps rounding from choosing between two values.
    heights = values[at_or_below.searchsorted(middles * (1 - 1e-9))]
    inside = score.clip(knots[0], knots[-1])
    slope = np.ptp(heights) / np.ptp(knots)
    return np.interp(inside, knots, heights) + slope * (score - inside)


def _distribution(
    score: Floats, weights: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Return the distinct scores, the weight up to each, and that up to its middle."""
    if weights is not None:
        score, weights = score[weights > 0], weights[weights > 0]
    values, places = np.unique(score, return_inverse=True)
    weight = np.bincount(places, weights).astype(float)
    total = weight.cumsum()
    return values, total, total - weight / 2
