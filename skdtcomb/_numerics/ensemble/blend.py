"""Curves and a forest, averaged on the logit scale, then boosted while that helps."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from ..arrays import Bools, Floats, Ints
from .curves import CurveFit, fit_curves
from .evidence import VAGUE, Posterior
from .growing import Grove, Growth
from .trees import Trees

# The weights of the curves and the forest before the data are seen, and the variances
# of a change to both, and of a move from one to the other.
_WEIGHTS = np.array([0.58, 0.45])
_WEIGHT_VARIANCES = np.array([VAGUE, 1 / 40, 1 / 30])
_LEAST_WEIGHT = 0.01
_FOREST = Growth(share=0.8, cuts=1, min_size=3.0, min_gain=1e-9, shrinkage=2.0)
_MOST_TREES, _FEWEST_TREES = 100, 25
_BOOSTING = Growth(share=0.5, cuts=32, min_size=4.0, min_gain=2.0, shrinkage=10.0)
# Boosting adds the mean of a batch of trees, times a step.
_BATCH, _STEP, _MAX_BATCHES, _PATIENCE = 3, 0.4, 150, 6
# It sets aside this share of the rows, which must hold so many of each class.
_ASIDE, _MIN_ASIDE = 0.125, 40


class Blend(NamedTuple):
    """The logit is the intercept, the curves' terms times a weight, and the trees."""

    intercept: float
    curves: CurveFit
    weight: float
    trees: Trees  # they test a nominal marker's curve, not its level number
    held_out: Floats  # each row's logit from the curves and the forest without it


def fit_blend(
    X: Floats, positive: Bools, weights: Floats, nominal: Bools, groups: Ints | None
) -> Blend:
    """Fit the curves and the trees, and weigh each by what it does on held-out rows."""
    curves = fit_curves(X, positive, weights, nominal, products=True)
    columns = [
        level_effects(curves.curves[j](x)) + 0 * x if nominal[j] else x
        for j, x in enumerate(X.T)
    ]
    grove = Grove(columns, weights, groups, curves.strength)
    forest, forest_logit = _forest(grove, positive, weights)
    held_out = np.array([curves.held_out, forest_logit])
    intercept, mix = _stack(held_out, positive, weights)
    boosts, logit = _boost(grove, intercept + mix @ held_out, positive, weights)
    trees = Trees.joined([forest.scaled(mix[1]), *boosts])
    return Blend(
        intercept + mix[0] * curves.intercept, curves, float(mix[0]), trees, logit
    )


def level_effects(heights: Floats) -> Floats:
    """Return the numbers by which trees order the levels of a nominal marker."""
    return heights.round(8)  # equal levels tie, whatever the order of the rows


def _forest(grove: Grove, positive: Bools, weights: Floats) -> tuple[Trees, Floats]:
    """Grow extremely randomised trees, and return their out-of-bag logits too."""
    total = weights.sum()
    prevalence = float(weights @ positive / total)
    growth = _FOREST._replace(prevalence=prevalence, out_of_bag=True)
    # Trees on many rows agree more, so fewer are needed.
    count = int(np.clip(1e6 / total, _FEWEST_TREES, _MOST_TREES))
    return grove.grow(count, weights * (positive - prevalence), weights, growth)


def _stack(logits: Floats, positive: Bools, weights: Floats) -> tuple[float, Floats]:
    """Return the intercept and the positive weights that calibrate two logits."""
    means = logits @ weights / weights.sum()
    first, second = centred = logits - means[:, None]
    odds = np.log(weights @ positive / (weights @ ~positive))
    design = np.column_stack([np.ones(len(weights)), first + second, first - second])
    fit = Posterior(design, positive, weights, odds + _WEIGHTS @ centred)
    fit.converge(_WEIGHT_VARIANCES)
    intercept, both, move = fit.coef
    mix = _WEIGHTS + both + np.array([move, -move])
    if mix.min() < _LEAST_WEIGHT:  # the other logit alone, then
        best = mix.argmax()
        mix = np.where(np.arange(2) == best, _WEIGHTS.sum(), _LEAST_WEIGHT)
        design = np.column_stack([design[:, 0], centred[best]])
        fit = Posterior(design, positive, weights, odds + mix @ centred)
        fit.converge(_WEIGHT_VARIANCES[:2] * [1, 4])
        intercept = fit.coef[0]
        mix[best] = max(mix[best] + fit.coef[1], _LEAST_WEIGHT)
    return float(odds + intercept - mix @ means), mix


def _boost(
    grove: Grove, logit: Floats, positive: Bools, weights: Floats
) -> tuple[list[Trees], Floats]:
    """Add trees on the residuals, if they clearly help some rows that are set aside."""
    aside, fitted_weights = grove.set_aside(_ASIDE, weights)
    aside_weights, sign = weights[aside], np.where(positive[aside], 1.0, -1.0)
    if np.bincount(positive[aside], aside_weights, 2).min() < _MIN_ASIDE:
        return [], logit
    start = log_expit(sign * logit[aside])
    batches: list[Trees] = []
    best_gain, best_count, best_logit = 0.0, 0, logit
    while len(batches) < min(best_count + _PATIENCE, _MAX_BATCHES):
        risk = expit(logit)
        sizes = fitted_weights * risk * (1 - risk)
        trees, change = grove.grow(
            _BATCH, fitted_weights * (positive - risk), sizes, _BOOSTING
        )
        batches.append(trees.scaled(_STEP))
        logit = logit + _STEP * change
        gains = log_expit(sign * logit[aside]) - start
        # The gain in log-likelihood, less a standard error.
        gain = aside_weights @ gains - np.sqrt(aside_weights @ gains**2)
        if gain > best_gain:
            best_gain, best_count, best_logit = gain, len(batches), logit
    return batches[:best_count], best_logit
