"""Curves and a forest, averaged on the logit scale, then boosted while that helps."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from ..arrays import Bools, Floats, Ints
from .curves import CURVE_WEIGHTS, CurveFit, curved_and_straight, mixed
from .growing import Grove, Growth
from .scores import BrokenLine
from .stacking import stack
from .trees import Trees

# The expected weights of the two models of curves, and of the forest.
_WEIGHTS = np.append(0.7 * CURVE_WEIGHTS, 0.3)
_FOREST = Growth(share=0.75, cuts=1, min_size=3.0, min_gain=1e-9, shrinkage=2.0)
_MOST_TREES, _FEWEST_TREES = 64, 24
_BOOSTING = Growth(share=0.9, cuts=32, min_size=4.0, min_gain=3.0, shrinkage=30.0)
_STEP, _MOST_BOOSTS, _PATIENCE = 0.25, 300, 20
# A boosted tree gains little from seeing more rows than this.
_AMPLE = 40_000
# Boosting sets aside this share of the rows, which must hold so many of each class.
_ASIDE, _MIN_ASIDE = 0.125, 40
# Its trees are kept if they gain so many standard errors there.
_CLEARLY = 1.5


class Blend(NamedTuple):
    """The logit is that of the curves plus the sum of the trees."""

    curves: CurveFit
    trees: Trees
    # The trees test a nominal marker's effect, which puts its levels in order.
    level_effects: dict[int, BrokenLine]
    held_out: Floats  # each row's logit from the curves and the forest without it


def fit_blend(
    X: Floats, positive: Bools, weights: Floats, nominal: Bools, groups: Ints | None
) -> Blend:
    """Fit the curves and the trees, and weigh each by what it does on held-out rows."""
    curved, straight = curved_and_straight(X, positive, weights, nominal, products=True)
    columns, effects = X.T.copy() if nominal.any() else np.ascontiguousarray(X.T), {}
    for j in np.flatnonzero(nominal).tolist():
        # Rounding makes equal levels tie, whatever the order of the rows.
        effects[j] = curved.curves[j]._replace(
            heights=curved.curves[j].heights.round(8)
        )
        columns[j] = np.where(np.isnan(X[:, j]), np.nan, effects[j](X[:, j]))
    grove = Grove(columns, weights, groups, curved.markers.strength)
    forest, forest_logit = _forest(grove, positive, weights)
    held_out = np.array([curved.held_out, straight.held_out, forest_logit])
    intercept, mix = stack(held_out, _WEIGHTS, positive, weights)
    logit, boosted = intercept + mix @ held_out, []
    if boost := _boost(grove, logit, positive, weights):
        intercept, mix = boost.intercept + boost.factor * intercept, boost.factor * mix
        logit, boosted = boost.logit, boost.trees
    trees = Trees.joined([forest.scaled(mix[2]), *boosted] if mix[2] else boosted)
    curves = mixed([curved, straight], intercept, mix[:2])
    return Blend(curves, trees, effects, logit)


def _forest(grove: Grove, positive: Bools, weights: Floats) -> tuple[Trees, Floats]:
    """Grow extremely randomised trees, and return their out-of-bag logits too."""
    total = weights.sum()
    prevalence = float(weights @ positive / total)
    growth = _FOREST._replace(prevalence=prevalence)
    # Trees on many rows agree more, so fewer are needed.
    count = int(np.clip(1e6 / total, _FEWEST_TREES, _MOST_TREES))
    trees, unseen = grove.grow(
        count, weights * (positive - prevalence), weights, growth
    )
    return trees, grove.score(trees, unseen) * count / np.maximum(unseen.sum(axis=0), 1)


class _Boost(NamedTuple):
    """A better logit: the intercept, the former one times a factor, and the trees."""

    intercept: float
    factor: float
    trees: list[Trees]
    logit: Floats


def _boost(
    grove: Grove, logit: Floats, positive: Bools, weights: Floats
) -> _Boost | None:
    """Improve a logit by boosting, if that clearly helps some rows that are set aside.

    One run starts from the logit. Another starts from nothing, since sharp steps are
    easier to find than to carve out of smooth curves. The two are then averaged.
    """
    aside, remaining = grove.set_aside(_ASIDE, weights)
    cases, counts = positive[aside], weights[aside]
    if np.bincount(cases, counts, 2).min() < _MIN_ASIDE:
        return None

    share = float(np.clip(_AMPLE / weights.sum(), 0.25, _BOOSTING.share))
    growth = _BOOSTING._replace(share=share)

    def fit(logit: Floats) -> Floats:
        return log_expit(np.where(cases, logit[aside], -logit[aside]))

    def run(logit: Floats) -> tuple[list[Trees], Floats]:
        trees: list[Trees] = []
        best, best_count, best_logit = counts @ fit(logit), 0, logit
        while len(trees) < min(best_count + _PATIENCE, _MOST_BOOSTS):
            risk = expit(logit)
            residuals, sizes = (
                remaining * (positive - risk),
                remaining * risk * (1 - risk),
            )
            trees.append(grove.grow(1, residuals, sizes, growth)[0].scaled(_STEP))
            logit = logit + grove.score(trees[-1])
            if (reached := counts @ fit(logit)) > best * (1 - 1e-9):
                best, best_count, best_logit = reached, len(trees), logit
        return trees[:best_count], best_logit

    odds = np.log(weights @ positive / (weights @ ~positive))
    runs = run(logit), run(np.full(len(logit), odds))
    logits = np.array([end for _, end in runs])
    intercept, mix = stack(logits[:, aside], np.array([0.7, 0.3]), cases, counts)
    gains = fit(better := intercept + mix @ logits) - fit(logit)
    if counts @ gains <= _CLEARLY * np.sqrt(counts @ gains**2):
        return None
    trees = [
        tree.scaled(weight)
        for weight, (trees, _) in zip(mix, runs, strict=True)
        for tree in trees
        if weight
    ]
    return _Boost(float(intercept + mix[1] * odds), float(mix[0]), trees, better)
