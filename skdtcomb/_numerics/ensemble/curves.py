"""Logistic models with a shrunken curve for each marker."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..arrays import Bools, Floats, Ints
from .design import (
    Design,
    Family,
    Interaction,
    Markers,
    Pair,
    curved_basis,
    level_basis,
    straight_basis,
)
from .evidence import Posterior
from .information import pattern_keys, thinned
from .scores import BrokenLine, Ranks
from .stacking import stack

# The expected weights of the curved model and the straight one.
CURVE_WEIGHTS = np.array([0.62, 0.38])
_MARKERS_IN_PRODUCTS = 8
_MARKERS_SEARCHED, _MOST_INTERACTIONS = 200, 30
# Limits on a design: its cells, and the multiplications of one Newton step.
_MAX_CELLS, _MAX_WORK = 3e7, 2e10
_MAX_SLOPES, _MAX_BENT = 1000, 50
# Beyond so many rows, a sample of them is better than fewer columns.
_AMPLE_ROWS = 60_000


class CurveFit(NamedTuple):
    """The logit is the intercept, the curves, and weighted products of two scores."""

    intercept: float
    curves: list[BrokenLine]
    products: dict[Pair, Interaction]
    markers: Markers
    logit: Floats
    held_out: Floats  # each row's logit, roughly as if it had been left out


def fit_curves(
    X: Floats, positive: Bools, weights: Floats, nominal: Bools | None = None
) -> CurveFit:
    """Fit a curve to each marker. A blank is NaN, and a level is its number."""
    fits = curved_and_straight(X, positive, weights, nominal, products=False)
    held_out = np.array([fit.held_out for fit in fits])
    return mixed(fits, *stack(held_out, CURVE_WEIGHTS, positive, weights))


def mixed(fits: Sequence[CurveFit], intercept: float, mix: Floats) -> CurveFit:
    """Add up weighted models of the same markers. Only the first may have products."""
    first = fits[0]
    return CurveFit(
        intercept + float(mix @ [fit.intercept for fit in fits]),
        [
            same[0]._replace(heights=mix @ [curve.heights for curve in same])
            for same in zip(*(fit.curves for fit in fits), strict=True)
        ],
        {
            pair: Interaction(float(mix[0]) * weight, mean)
            for pair, (weight, mean) in first.products.items()
        },
        first.markers,
        intercept + mix @ [fit.logit for fit in fits],
        intercept + mix @ [fit.held_out for fit in fits],
    )


def curved_and_straight(
    X: Floats, positive: Bools, weights: Floats, nominal: Bools | None, products: bool
) -> tuple[CurveFit, CurveFit]:
    """Fit curves on the normal scores, and slopes on the markers' own scales."""
    markers = _screen(X, positive, weights, nominal)
    n_bends = int(np.clip(round(weights.sum() ** 0.25) - 1, 3, 7))
    used, bent = _afforded(markers, n_bends, min(len(X), _AMPLE_ROWS))
    curved, straight = {}, {}
    for j in sorted(used):
        score = markers.scores[j]
        if markers.nominal[j]:
            curved[j] = straight[j] = level_basis(score)
        else:
            curved[j] = curved_basis(score, n_bends * (j in bent))
            straight[j] = straight_basis(score)
    sample = _Sample(X, positive, weights, markers, sum(map(len, curved.values())))
    factors = [j for j in used if not markers.nominal[j]] if products else []
    strongest = combinations(sorted(factors[:_MARKERS_IN_PRODUCTS]), 2)
    pairs = dict.fromkeys(strongest, Family.PRODUCT)
    design, fit = sample.fit(curved, pairs)
    searched = sorted(factors[:_MARKERS_SEARCHED])
    if searched and (found := _interactions(design, fit, sample.positive, searched)):
        pairs |= dict.fromkeys(found, Family.INTERACTION)
        start = fit.coef
        del design, fit  # two designs at once would double the memory
        design, fit = sample.fit(curved, pairs, start)
        for pair, statistic in found.items():
            markers.strength[list(pair)] += statistic
    return sample.curves(design, fit), sample.curves(*sample.fit(straight, {}))


def _screen(
    X: Floats, positive: Bools, weights: Floats, nominal: Bools | None
) -> Markers:
    """Score each marker, and test it for a difference in mean, spread or levels."""
    nominal = np.zeros(X.shape[1], bool) if nominal is None else nominal
    total = weights.sum()
    prevalence = weights @ positive / total
    residual = weights * (positive - prevalence)
    residual /= np.sqrt(total * prevalence * (1 - prevalence))
    scores, tests = [], np.zeros((2, X.shape[1]))
    for j, x in enumerate(X.T):
        ranks = Ranks(x, weights)
        scores.append(line := ranks.levels() if nominal[j] else ranks.normal_line())
        if not ranks.varies:
            continue
        if nominal[j]:
            sums = np.bincount(line.knots.searchsorted(x), residual)[: len(line.knots)]
            squares = (sums - line.shares * sums.sum()) ** 2 @ (1 / line.shares)
            tests[1, j] = np.sqrt(max(float(squares) - len(sums) + 3, 0))
        else:
            square = line._replace(heights=line.heights**2).centred()
            tests[:, j] = residual @ line(x), residual @ square(x) / np.sqrt(2)
    # Rounding makes equal markers tie, whatever the order of the rows.
    strength = (tests**2).sum(axis=0).round(8)
    return Markers(scores, nominal, tests[0] / np.sqrt(total), strength)


def _descending(strength: Floats) -> list[int]:
    return np.argsort(-strength, kind="stable").tolist()


def _affordable(n_rows: int, width: int) -> bool:
    cells = n_rows * width
    return cells <= _MAX_CELLS and cells * min(n_rows, width) <= _MAX_WORK


def _afforded(
    markers: Markers, n_bends: int, n_rows: int
) -> tuple[list[int], set[int]]:
    """Return the markers that get a slope, strongest first, and those that may bend.

    A table that is too large keeps bends, and then slopes, only for the markers
    that are stronger than chance would make any. A laxer choice would flatter noise.
    """
    used = [
        j for j in _descending(markers.strength) if len(markers.scores[j].knots) > 1
    ]
    if _affordable(n_rows, len(used) * (1 + n_bends)):
        return used, set(used)
    clear = used[: max(1, int(markers.clear().sum()))]
    bent = set(clear[:_MAX_BENT])
    if _affordable(n_rows, len(used) + len(bent) * n_bends):
        return used, bent
    return clear[:_MAX_SLOPES], bent


class _Sample:
    """The rows that models of some width are fitted to: all, if that is affordable."""

    def __init__(
        self, X: Floats, positive: Bools, weights: Floats, markers: Markers, width: int
    ) -> None:
        self._table, self._markers = X, markers
        self._rows: slice | Ints = slice(None)
        self._shift = 0.0
        if not _affordable(len(X), width):
            size = int(min(_MAX_CELLS / width, _MAX_WORK / width**2))
            keys = pattern_keys(X.view(np.uint64).T)
            self._rows, self._shift = thinned(keys, positive, weights, size)
        self._X = X[self._rows]
        self.positive, self._weights = positive[self._rows], weights[self._rows]
        controls, cases = np.bincount(self.positive, self._weights)
        self._odds = float(np.log(cases / controls))

    def fit(
        self,
        bases: dict[int, Floats],
        pairs: dict[Pair, Family],
        start: Floats | None = None,
    ) -> tuple[Design, Posterior]:
        """Fit a model, from the coefficients of one with fewer products if given."""
        design = Design(self._X, self._weights, self._markers, bases, pairs)
        fit = Posterior(design.matrix, self.positive, self._weights, self._odds, start)
        fit.choose_priors(design.prior)
        return design, fit

    def curves(self, design: Design, fit: Posterior) -> CurveFit:
        """Turn a fit into curves, and score all rows of the table."""
        constant, curves, products = design.terms(fit.coef)
        intercept, logit = float(constant + self._odds - self._shift), fit.logit
        if isinstance(self._rows, np.ndarray):
            X, scores = self._table, self._markers.scores
            logit = np.full(len(X), intercept)
            for j in design.first:
                logit += curves[j](X[:, j])
            for (a, b), (weight, mean) in products.items():
                product = scores[a](X[:, a]) * scores[b](X[:, b]) - mean
                logit += weight * product * ~np.isnan(X[:, a] + X[:, b])
        held_out = logit.copy()
        held_out[self._rows] = fit.held_out() - self._shift
        return CurveFit(intercept, curves, products, self._markers, logit, held_out)


def _interactions(
    design: Design, fit: Posterior, positive: Bools, columns: Sequence[int]
) -> dict[Pair, float]:
    """Find products that the residuals clearly call for, with their chi-squared."""
    z = design.matrix.T[[design.first[j] for j in columns]]
    risk = expit(fit.logit)
    slope = (z * (fit.weights * (positive - risk))) @ z.T
    z *= z
    spread = (z * (fit.weights * risk * (1 - risk))) @ z.T
    statistics = np.triu(slope**2 / (spread + 1), 1).round(8)
    # Chance passes this in about one study of a hundred.
    a, b = np.nonzero(statistics > 4 * np.log(len(columns) + 1) + 5)
    best = _descending(statistics[a, b])[:_MOST_INTERACTIONS]
    return {(columns[a[k]], columns[b[k]]): statistics[a[k], b[k]] for k in best}
