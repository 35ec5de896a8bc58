"""The search for a few items with small whole points.

Items are fitted to risks rather than to outcomes. Given the risks of a smooth model,
a limit then sits where the risk changes, and not beside a chance run of cases.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import logit

from ..arrays import Floats, Ints
from ..glm.logistic import Step, newton
from .items import Items

# The prior SD of an item's log odds ratio is about 0.8.
_PRECISION = 1.5
# The deviance that a finer limit must gain, and that smaller points may lose.
_FINER, _SMALLER = 0.5, 0.1
_MAX_SWEEPS = 5
# Beside more weight than this, the prior would be lost in rounding.
_MOST_WEIGHT = 1e9
# Gains closer than this for each row are ties, which go to the first item.
_TIE = 1e-9
_UNRELATED = np.exp(np.sqrt(np.arange(32)) / 4)


class Card(NamedTuple):
    """Items and their points, and the logit of the risk as a line in the total.

    Points below zero are given, as a positive number, for not meeting the item.
    """

    items: Ints
    points: Ints
    intercept: float
    slope: float


class _Fit(NamedTuple):
    items: list[int]
    design: Floats
    coef: Floats
    risk: Floats
    hessian: Floats
    deviance: float  # with the prior, and the charge for fine limits


def search_points(
    items: Items, target: Floats, weights: Floats, max_items: int, max_points: int
) -> Card:
    """Add items one by one, exchange each while that helps, and round their slopes."""
    weights = weights * min(_MOST_WEIGHT / weights.sum(), 1)
    search = _Search(items, target, weights)
    best = empty = search.fit([], np.array([logit(weights @ target / weights.sum())]))
    while len(best.items) < max_items:
        if (larger := search.extend(best)).deviance >= best.deviance - search.tie:
            break
        best = larger
    settled = 1  # the item that came last is the best one beside the others
    for _ in range(_MAX_SWEEPS * len(best.items)):
        if settled == len(best.items):
            break
        # The oldest item leaves, and it or a better one comes back as the newest.
        rival = search.extend(search.fit(best.items[1:], np.delete(best.coef, 1)))
        if rival.deviance < best.deviance - search.tie and len(rival.coef) == len(
            best.coef
        ):
            best, settled = rival, 1
        else:
            turned = np.append(best.coef[0], np.roll(best.coef[1:], -1))
            best = search.fit([*best.items[1:], best.items[0]], turned)
            settled += 1
    points = _whole_points(best, max_points)
    used = np.flatnonzero(points)
    total = best.design[:, 1:] @ points + np.maximum(-points, 0).sum()
    design = np.column_stack([empty.design, total])
    precision = np.array([0.0, 1e-3])
    line = search.solve(design, precision, np.append(empty.coef, 0.0))
    chosen = np.array(best.items, dtype=np.int64)[used]
    return Card(chosen, points[used], float(line[0]), float(line[1]))


class _Search:
    def __init__(self, items: Items, target: Floats, weights: Floats) -> None:
        self.items, self.target, self.weights = items, target, weights
        self.tie = _TIE * weights.sum()

    def fit(self, chosen: list[int], start: Floats) -> _Fit:
        """Fit the slopes of some items."""
        design = np.column_stack(
            [np.ones(len(self.target)), self.items.columns(chosen)]
        )
        precision = np.append(0.0, np.full(len(chosen), _PRECISION))
        coef = self.solve(design, precision, start)
        logits = design @ coef
        surprise = np.logaddexp(0, logits)
        risk = np.exp(logits - surprise)
        curvature = self.weights * risk * (1 - risk)
        hessian = (design.T * curvature) @ design + np.diag(precision)
        deviance = 2 * self.weights @ (surprise - self.target * logits)
        deviance += precision @ coef**2 + _FINER * self.items.fine[chosen].sum()
        return _Fit(chosen, design, coef, risk, hessian, float(deviance))

    def extend(self, fit: _Fit) -> _Fit:
        """Add the item with the largest score statistic, if any is left."""
        if len(fit.items) == len(self.items.marker):
            return fit
        curvature = self.weights * fit.risk * (1 - fit.risk)
        residual = self.weights * (self.target - fit.risk)
        sums, squares = self.items.sums(
            np.column_stack([fit.design * curvature[:, None], residual])
        )
        cross, score = sums[:, :-1], sums[:, -1]
        explained = np.einsum("ij,ij->i", cross @ np.linalg.inv(fit.hessian), cross)
        gain = score**2 / (squares + _PRECISION - explained)
        gain -= _FINER * self.items.fine
        gain[fit.items] = -np.inf
        item = int((gain >= gain.max() - self.tie).argmax())
        return self.fit([*fit.items, item], np.append(fit.coef, 0.0))

    def solve(self, design: Floats, precision: Floats, start: Floats) -> Floats:
        """Return the logistic coefficients under a normal prior."""
        # Few items make few kinds of row. Unrelated factors give each kind a number.
        kind = np.unique(design @ _UNRELATED[: len(start)], return_inverse=True)[1]
        kinds = np.empty((kind.max() + 1, len(start)))
        kinds[kind] = design
        # A row with a risk for its outcome is a case and a control that share it.
        shares = [
            np.bincount(kind, self.weights * t) for t in (self.target, 1 - self.target)
        ]
        is_case = np.arange(2 * len(kinds)) < len(kinds)
        rows, prior = np.vstack([kinds, kinds]), np.diag(precision)

        def step(coef: Floats, residual: Floats, curvature: Floats) -> Step:
            pull = precision * coef
            gradient = residual @ rows - pull
            hessian = (rows.T * curvature) @ rows + prior
            change = dposv(hessian, gradient)[1]
            bend = precision @ change**2 / 2
            return Step(change, rows @ change, change @ gradient, pull @ change, bend)

        return newton(step, is_case, np.concatenate(shares), start, rows @ start)


def _whole_points(fit: _Fit, max_points: int) -> Ints:
    """Round the slopes at every scale, and keep the coarsest that loses little."""
    slopes, hessian = fit.coef[1:], fit.hessian
    if not slopes.any():
        return np.zeros(len(slopes), np.int64)
    curvature = (
        hessian[1:, 1:] - np.outer(hessian[0, 1:], hessian[0, 1:]) / hessian[0, 0]
    )
    # Rounding changes only where a scaled slope passes a half.
    halves = np.arange(max_points)[:, None] + 0.5
    scales = np.sort(halves / np.abs(slopes[slopes != 0]), axis=None) * (1 + 1e-9)
    points = np.outer(scales, slopes).round().clip(-max_points, max_points)
    weighed = points @ curvature
    kept = (weighed @ slopes) ** 2 / (weighed * points).sum(axis=1)
    return points[(kept >= kept.max() - _SMALLER).argmax()].astype(np.int64)
