"""Scores of one model, carried to the same ranks under another."""

import numpy as np

from .arrays import Floats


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
    # The margin keeps rounding from choosing between two values.
    heights = values[at_or_below.searchsorted(middles * (1 - 1e-9))]
    inside = score.clip(knots[0], knots[-1])
    slope = np.ptp(heights) / np.ptp(knots) if len(knots) > 1 else 1.0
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
