"""Weights that average several logits, and calibrate the average."""

import numpy as np

from ..arrays import Bools, Floats
from .evidence import VAGUE, Posterior

# Of the weights' sum, and of each weight apart from that, before the data are seen.
_SUM_VARIANCE, _OWN_VARIANCE = 0.1, 0.04
# The ranking survives even where nothing predicts the held-out rows.
_LEAST_WEIGHT = 0.01


def stack(
    logits: Floats, expected: Floats, positive: Bools, weights: Floats
) -> tuple[float, Floats]:
    """Return an intercept, and a weight of at least 0 for each row of held-out logits.

    Averaging beats choosing, so the weights lean on the `expected` ones.
    """
    means = logits @ weights / weights.sum()
    odds = np.log(weights @ positive / (weights @ ~positive))
    used = np.ones(len(logits), bool)
    while True:
        centred = logits[used] - means[used, None]
        start, mean = expected[used] / expected[used].sum(), centred.mean(axis=0)
        design = np.column_stack([np.ones(len(weights)), mean, *(centred - mean)])
        fit = Posterior(design, positive, weights, odds + start @ centred)
        fit.converge(np.array([VAGUE, _SUM_VARIANCE, *[_OWN_VARIANCE] * len(start)]))
        intercept, total, *own = fit.coef
        mix = np.zeros(len(logits))
        mix[used] = start + (total - sum(own)) / len(own) + own
        if mix.min() >= 0 or len(own) == 1:
            break
        used[mix.argmin()] = False
    if mix.sum() < _LEAST_WEIGHT:
        intercept, mix = np.float64(0), _LEAST_WEIGHT * expected
    return float(odds + intercept - mix @ means), mix
