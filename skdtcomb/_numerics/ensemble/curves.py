"""A logistic model with a shrunken curve for each marker, on its normal scores."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsyevd
from scipy.special import expit

from ..arrays import Bools, Floats, Ints
from .evidence import Posterior, Prior, fit_by_evidence
from .information import pattern_keys, thinned
from .scores import BrokenLine, Ranks

# Families of coefficients, and their prior variances in squared logits. A trend moves
# the slopes of correlated markers together. The bow bends every curve the same way,
# since cases tend to spread more widely than controls.
_SLOPE, _BEND, _LEVEL, _PRODUCT, _TREND, _BOW, _FOUND = range(7)
_START = np.array([0.07, 0.025, 0.2, 0.005, 0.3, 0.05, 0.1])
_TRENDS = 10
_MARKERS_IN_PRODUCTS = 8
_MARKERS_SEARCHED, _MOST_FOUND = 200, 30
# Limits on the design: its cells, and the multiplications of one Newton step.
_MAX_CELLS, _MAX_WORK = 3e7, 2e10
_MAX_SLOPES, _MAX_BENT = 1000, 50
# Beyond so many rows, a sample of them is better than fewer columns.
_AMPLE_ROWS = 60_000


class CurveFit(NamedTuple):
    """The logit is the intercept, the curves, and weighted products of two scores."""

    intercept: float
    curves: list[BrokenLine]
    scores: list[BrokenLine]
    products: dict[tuple[int, int], float]
    strength: Floats  # each marker's own chi-squared
    logit: Floats
    held_out: Floats


def fit_curves(
    X: Floats,
    positive: Bools,
    weights: Floats,
    nominal: Bools | None = None,
    *,
    products: bool = False,
) -> CurveFit:
    """Fit the curves. A blank is NaN, and a nominal column holds level numbers.

    Every column of the design has mean 0 over the rows in which its marker was
    measured, and is 0 elsewhere, so that the fit cannot learn from being blank.
    """
    nominal = np.zeros(X.shape[1], bool) if nominal is None else nominal
    scores, slopes, strength = _screen(X, positive, weights, nominal)
    n_bends = int(np.clip(round(weights.sum() ** 0.25) - 1, 3, 7))
    bases = _bases(scores, nominal, strength, n_bends, min(len(X), _AMPLE_ROWS))
    strongest = [j for j in _descending(strength) if j in bases and not nominal[j]]
    in_products = sorted(strongest[: _MARKERS_IN_PRODUCTS * products])
    pairs = dict.fromkeys(combinations(in_products, 2), _PRODUCT)

    width = sum(map(len, bases.values())) + 1
    rows: slice | Ints = slice(None)
    shift = 0.0
    if not _affordable(len(X), width):
        keys = pattern_keys(np.array([X[:, j].view(np.uint64) for j in strongest[:8]]))
        size = int(min(_MAX_CELLS / width, _MAX_WORK / width**2))
        kept, shift = thinned(keys, positive, weights, size)
        rows = np.flatnonzero(kept)
    cases, kept = positive[rows], weights[rows]
    offset = float(np.log(kept @ cases / (kept @ ~cases)))
    markers = _Markers(scores, bases, nominal, slopes)
    design = _Design(X[rows], kept, markers, pairs)
    fit = fit_by_evidence(design.matrix, design.prior, cases, kept, offset)
    if products and (found := _interactions(design, fit, cases, strongest)):
        del design, fit  # makes room
        design = _Design(X[rows], kept, markers, pairs | dict.fromkeys(found, _FOUND))
        fit = fit_by_evidence(design.matrix, design.prior, cases, kept, offset)
        for pair, statistic in found.items():
            strength[list(pair)] += statistic

    curves, terms, constant = design.terms(fit.coef)
    intercept = constant + offset - shift
    logit = fit.logit
    if isinstance(rows, np.ndarray):
        logit = intercept + sum(curves[j](X[:, j]) for j in bases)
        for (a, b), weight in terms.items():
            logit += weight * scores[a](X[:, a]) * scores[b](X[:, b])
    held_out = logit.copy()
    held_out[rows] = fit.held_out() - shift
    return CurveFit(intercept, curves, scores, terms, strength, logit, held_out)


def _screen(
    X: Floats, positive: Bools, weights: Floats, nominal: Bools
) -> tuple[list[BrokenLine], Floats, Floats]:
    """Return each marker's scores, their correlation with disease, and a chi-squared.

    That is for a difference in mean or in spread, or between levels.
    """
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
            tests[1, j] = np.sqrt(max(squares - len(sums) + 3, 0))
        else:
            square = line._replace(heights=line.heights**2).centred()
            tests[:, j] = residual @ line(x), residual @ square(x) / np.sqrt(2)
    # Rounding makes equal markers tie, whatever the order of the rows.
    return scores, tests[0] / np.sqrt(total), (tests**2).sum(axis=0).round(8)


def _descending(strength: Floats) -> list[int]:
    return np.argsort(-strength, kind="stable").tolist()


def _affordable(n_rows: int, width: int) -> bool:
    cells = n_rows * width
    return cells <= _MAX_CELLS and cells * min(n_rows, width) <= _MAX_WORK


def _bases(
    scores: list[BrokenLine],
    nominal: Bools,
    strength: Floats,
    n_bends: int,
    n_rows: int,
) -> dict[int, Floats]:
    """Return the heights of each used marker's basis functions, a row for each.

    A table that is too large keeps bends, and then slopes, only for the markers
    that are stronger than chance would make any. A laxer choice would flatter noise.
    """
    used = bent = [j for j in _descending(strength) if len(scores[j].knots) > 1]
    if not _affordable(n_rows, len(used) * (1 + n_bends)):
        clear = used[: max(1, (strength > 2 * np.log(len(used))).sum())]
        bent = clear[:_MAX_BENT]
        if not _affordable(n_rows, len(used) + len(bent) * n_bends):
            used = clear[:_MAX_SLOPES]
    counts = dict.fromkeys(used, 0) | dict.fromkeys(bent, n_bends)
    return {
        j: np.eye(len(scores[j].knots)) - scores[j].shares[:, None]
        if nominal[j]
        else _slope_and_bends(scores[j], counts[j])
        for j in sorted(counts)
    }


def _slope_and_bends(score: BrokenLine, count: int) -> Floats:
    """Return the score, then the main ways in which a smooth curve departs from it."""
    z, shares = score.heights, score.shares
    if (count := min(count, len(z) - 2)) < 1:
        return z[None]
    apart = np.abs(z - z[:, None])
    beyond_line = np.eye(len(z)) - shares - np.outer(z, shares * z / (shares @ z**2))
    # Matérn's kernel levels off in the tails, and the parabola does not.
    kernel = (1 + apart) * np.exp(-apart) + 0.03 * np.outer(z**2, z**2)
    kernel = beyond_line @ kernel @ beyond_line.T
    root = np.sqrt(shares)
    sizes, shapes, _ = dsyevd(kernel * root * root[:, None])
    sizes = np.maximum(sizes[-count:], 0)
    bends = shapes[:, -count:] * np.sqrt(sizes / sizes.sum()) / root[:, None]
    return np.concatenate([z[None], bends.T])


class _Markers(NamedTuple):
    scores: list[BrokenLine]
    bases: dict[int, Floats]
    nominal: Bools
    slopes: Floats


def _interactions(
    design: "_Design", fit: Posterior, positive: Bools, strongest: list[int]
) -> dict[tuple[int, int], float]:
    """Find products that the residuals clearly call for, with their chi-squared."""
    columns = sorted(strongest[:_MARKERS_SEARCHED])
    z = design.matrix.T[[design.first[j] for j in columns]]
    risk = expit(fit.logit)
    slope = (z * (fit.weights * (positive - risk))) @ z.T
    z *= z
    spread = (z * (fit.weights * risk * (1 - risk))) @ z.T
    statistics = np.triu(slope**2 / (spread + 1), 1).round(8)
    # Chance passes this in about one study of a hundred.
    a, b = np.nonzero(statistics > 4 * np.log(len(columns) + 1) + 5)
    best = _descending(statistics[a, b])[:_MOST_FOUND]
    return {(columns[a[k]], columns[b[k]]): statistics[a[k], b[k]] for k in best}


class _Design:
    """The columns of the model, and the way back from their coefficients to curves."""

    def __init__(
        self,
        X: Floats,
        weights: Floats,
        markers: _Markers,
        pairs: dict[tuple[int, int], int],
    ) -> None:
        """`pairs` gives the family of each product."""
        scores, bases, nominal, slopes = markers
        self.scores, self.bases, self.pairs = scores, bases, pairs
        shares = weights / weights.sum()
        ends = np.cumsum([1, *map(len, bases.values())]).tolist()
        self.first = dict(zip(bases, ends, strict=False))
        self.own = ends[-1]
        numeric = [j for j in bases if not nominal[j]]
        n_trends = min(_TRENDS, len(numeric)) if len(numeric) > 1 else 0
        columns = np.empty((self.own + n_trends + 1 + len(pairs), len(X)))
        columns[0] = 1
        # Columns that are sums of the markers' own, as weights on those.
        self.shared = np.zeros((n_trends + 1, self.own))
        groups: list[tuple[int, int]] = []  # family and size
        for j, basis in bases.items():
            at, score = self.first[j], scores[j]
            _interpolate(X[:, j], score.knots, basis, columns[at : at + len(basis)])
            if nominal[j]:
                groups.append((_LEVEL, len(basis)))
                continue
            groups += [(_SLOPE, 1), (_BEND, len(basis) - 1)]
            bends = basis[1:] * score.shares
            squares = (
                bends @ score.heights**2 / ((bends * basis[1:]).sum(axis=1) + 1e-12)
            )
            self.shared[-1, at + 1 : at + len(basis)] = abs(slopes[j]) * squares
        if n_trends:
            lines = [self.first[j] for j in numeric]
            self.shared[:-1, lines] = _trends(
                columns[lines] * np.sqrt(shares), n_trends
            )
        shared = columns[self.own : self.own + n_trends + 1]
        np.matmul(self.shared, columns[: self.own], out=shared)
        size = np.sqrt(shares @ shared[-1] ** 2) + 1e-6
        shared[-1] /= size
        self.shared[-1] /= size
        products = columns[len(columns) - len(pairs) :]
        for product, (a, b) in zip(products, pairs, strict=True):
            np.multiply(columns[self.first[a]], columns[self.first[b]], out=product)
        self.matrix = columns.T
        groups += [(_TREND, n_trends), (_BOW, 1), *((f, 1) for f in pairs.values())]
        family, sizes = np.transpose(groups)
        self.prior = Prior(np.repeat(np.arange(len(groups)), sizes), family, _START)

    def terms(
        self, coef: Floats
    ) -> tuple[list[BrokenLine], dict[tuple[int, int], float], float]:
        """Return the curves, the products' weights and the constant."""
        end = self.own + len(self.shared)
        own = coef[: self.own] + coef[self.own : end] @ self.shared
        curves = [score._replace(heights=0 * score.heights) for score in self.scores]
        for j, basis in self.bases.items():
            curves[j].heights[:] = own[self.first[j] :][: len(basis)] @ basis
        return curves, dict(zip(self.pairs, coef[end:].tolist(), strict=True)), own[0]


def _interpolate(x: Floats, knots: Floats, basis: Floats, out: Floats) -> None:
    for row, heights in zip(out, basis, strict=True):
        row[:] = np.interp(x, knots, heights)
    out[:, np.isnan(x)] = 0


def _trends(scores: Floats, count: int) -> Floats:
    """Return the main components of the rows, scaled as their covariance would be.

    The first has variance 1.
    """
    if len(scores) <= scores.shape[1]:
        variances, axes = np.linalg.eigh(scores @ scores.T)
        axes = axes * np.sqrt(np.maximum(variances, 0))
    else:
        variances, axes = np.linalg.eigh(scores.T @ scores)
        axes = scores @ axes[:, -count:]
    trends = np.zeros((count, len(scores)))
    trends[: axes.shape[1]] = axes.T[-count:] / (variances[-1] + 1e-12)
    return trends
