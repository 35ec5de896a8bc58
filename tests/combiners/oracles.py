"""Slow and plain searches to compare with."""

from fractions import Fraction
from itertools import pairwise, permutations

import numpy as np


def all_directions(X, sick):
    """An integer direction inside each stretch between two crossings."""
    dx, dy = (X[sick][:, None] - X[~sick]).reshape(-1, 2).T.tolist()
    slopes = sorted({Fraction(-a, b) for a, b in zip(dx, dy, strict=True) if b} | {0})
    inside = [(a + b) / 2 for a, b in pairwise(slopes)]
    inside += [slopes[0] - 1, slopes[-1] + 1]
    half = np.array([[s.denominator, s.numerator] for s in map(Fraction, inside)])
    return np.vstack([half, -half])


def exact_values(X, sick, weights, objective, floor=None):
    """The objective in every direction, from integer markers, weights and scores."""
    scores = all_directions(X, sick) @ X.T
    n1, n0 = weights[sick].sum(), weights[~sick].sum()
    if objective == "auc":
        signs = np.sign(scores[:, sick, None] - scores[:, None, ~sick])
        return (signs + 1) @ weights[~sick] @ weights[sick] / (2 * n1 * n0)
    called = scores[:, None, :] >= scores[:, :, None]
    sensitivity = called @ (weights * sick) / n1
    specificity = 1 - called @ (weights * ~sick) / n0
    if objective == "youden":
        return (sensitivity + specificity - 1).max(axis=1)
    if objective == "specificity":
        sensitivity, specificity = specificity, sensitivity
    return (sensitivity * (specificity >= floor - 1e-10)).max(axis=1)


def youden_counts(scores, sick):
    """The best TP * n0 - FP * n1 of each row of scores."""
    order = np.argsort(-scores, axis=1)
    running = np.where(sick, (~sick).sum(), -sick.sum())[order].cumsum(axis=1)
    ends = np.diff(np.take_along_axis(scores, order, axis=1), append=-np.inf) != 0
    return (running * ends).max(axis=1)


def grid_stepwise_youden(X, sick, max_kept=40):
    """SLModels' procedure: 201 slopes a step, extending the tied best candidates.

    Ties multiply without bound, so an even sample of `max_kept` goes on.
    """
    slopes = np.arange(-100, 101)[:, None] / 100
    columns = range(X.shape[1])
    steps = [
        (sign * X[:, u], {u}, v)
        for sign in (1, -1)
        for u, v in permutations(columns, 2)
    ]
    while steps:
        best, kept = -1, []
        for score, used, added in steps:
            candidates = score + slopes * X[:, added]
            values = youden_counts(candidates, sick)
            if values.max() > best:
                best, kept = values.max(), []
            kept += [(row, used | {added}) for row in candidates[values == best]]
        kept = kept[:: -(-len(kept) // max_kept)]
        steps = [(s, used, v) for s, used in kept for v in columns if v not in used]
    return best / (sick.sum() * (~sick).sum())


def panel_problem(seed):
    """Three to six correlated markers, some skewed, some rounded."""
    rng = np.random.default_rng(seed)
    n_rows, n_markers = rng.integers(50, 150), 3 + seed % 4
    sick = rng.permutation(n_rows) < n_rows * rng.uniform(0.3, 0.6)
    X = rng.normal(size=(n_rows, n_markers)) + rng.random() * rng.normal(
        size=(n_rows, 1)
    )
    X += np.outer(sick, rng.uniform(-1, 1, n_markers))
    X = np.exp(X / 2) if seed % 3 == 0 else X
    return (X.round(1) if seed % 5 == 0 else X), sick
