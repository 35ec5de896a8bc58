"""Multivariate adaptive regression splines."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..._numerics import Floats, weighted_mean
from ..._numerics.glm import fit_logistic
from ..._validation import number, one_of, optional
from ...combiners import TrainingData
from ...rules import Clip, Expression, ProbabilityRule, Product, Sum
from ._base import Model, counts_of, discriminant_line

# The factors max(sign * (x - knot), 0) of a term, each as (marker, knot, sign).
Term = tuple[tuple[int, float, float], ...]
_LEAST_GAIN = 0.001  # in R squared
_COLLINEAR = 1e-9
_RISK = 0.05  # that a run of noise attracts a knot


@dataclass(repr=False, eq=False)
class AdaptiveSplines(ProbabilityRule, Model):
    """Products of up to `degree` hinges, grown by least squares and pruned by GCV.

    Up to `n_pairs` mirrored pairs are grown, and at most `max_terms` stay, counting the
    intercept. Logistic regression or flexible discriminant analysis then turns them
    into a probability.

    References
    ----------
    Friedman (1991). Multivariate adaptive regression splines. Ann. Statist. 19(1).
    Hastie, Tibshirani and Buja (1994). Flexible discriminant analysis by optimal
    scoring. J. Amer. Statist. Assoc. 89(428).
    """

    degree: int = 1
    max_terms: int | None = None
    link: str = "logistic"
    n_pairs: int = 10
    _checks: ClassVar = {
        "degree": number(1, integer=True),
        "n_pairs": number(1, integer=True),
        "max_terms": optional(number(2, integer=True)),
        "link": one_of("logistic", "discriminant"),
    }

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Fit the rows of a bag, or all rows if the bag has missed a rare class."""
        if sample_weight is not None and len(set(np.compress(sample_weight, y))) < 2:
            sample_weight = None
        return super().fit(X, y, sample_weight, groups)

    def _fit_score(self, data: TrainingData) -> Expression:
        counts, label = counts_of(data), data.positive.astype(float)
        terms, columns = _grow(data.markers, label, counts, self.degree, self.n_pairs)
        if not terms:
            return Sum((), (), discriminant_line(0 * label, data)[1])
        mean = weighted_mean(columns, counts)
        kept, slopes = self._prune(columns - mean, label, counts)
        if self.link.lower() == "logistic":
            slopes, intercept = fit_logistic(columns[:, kept], data.positive, counts)
        else:
            stretch, intercept = discriminant_line(columns[:, kept] @ slopes, data)
            slopes = stretch * slopes
        hinges = [[_hinge(data, *factor) for factor in terms[k]] for k in kept]
        products = [Product(tuple(h)) if len(h) > 1 else h[0] for h in hinges]
        return Sum.of(products, slopes, float(intercept))

    def _prune(
        self, centred: Floats, label: Floats, counts: Floats
    ) -> tuple[list[int], Floats]:
        """Drop the least useful term in turn. Return the best set, with its slopes."""
        n_rows, knot_cost = counts.sum(), 2 if self.degree == 1 else 3
        norms = np.sqrt(counts @ centred**2)
        unit, label = centred / norms, label - np.average(label, weights=counts)
        gram, pull = (unit.T * counts) @ unit, (counts * label) @ unit
        kept, candidates = list(range(len(pull))), []
        while kept:
            inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
            slopes = inverse @ pull[kept]
            if len(kept) < (self.max_terms or np.inf):
                error = float(counts @ label**2 - slopes @ pull[kept])
                error = max(error, 1e-12 * n_rows)
                left = n_rows - 1 - len(kept) * (1 + knot_cost / 2)
                gcv = error / left**2 if left > 0 else np.inf
                candidates.append((gcv, kept.copy(), slopes / norms[kept]))
            del kept[(slopes**2 / inverse.diagonal()).argmin()]
        return min(reversed(candidates), key=lambda candidate: candidate[0])[1:]


def _hinge(data: TrainingData, j: int, knot: float, sign: float) -> Expression:
    """Level a hinge off at the training range, beyond which a tail's slope misleads."""
    highest = float((sign * (data.markers[:, j] - knot)).max())
    return Clip(Sum.of([data.terms[j]], [sign], -sign * knot), 0.0, highest)


def _grow(
    X: Floats, label: Floats, counts: Floats, degree: int, n_pairs: int
) -> tuple[list[Term], Floats]:
    """Add the best mirrored pair of hinges in turn. Return terms and their columns."""
    root, orders = np.sqrt(counts), np.argsort(-X, axis=0)
    terms: list[Term] = [()]
    columns, basis = [np.ones(len(X))], root[:, None] / np.linalg.norm(root)
    residual = _outside(basis, label * root)
    least = _LEAST_GAIN * residual @ residual
    for _ in range(n_pairs):
        known = np.column_stack([basis, residual])
        (gain, knot), parent, j = max(
            (_best_knot(X, j, orders[:, j], columns[parent], root, known), parent, j)
            for parent, term in enumerate(terms)
            for j in range(X.shape[1])
            if len(term) < degree and all(j != factor[0] for factor in term)
        )
        if gain < least:
            break
        for sign in 1.0, -1.0:
            column = columns[parent] * np.maximum(sign * (X[:, j] - knot), 0)
            if (new := _direction(basis, column * root)).any():
                terms.append((*terms[parent], (j, knot, sign)))
                columns.append(column)
                basis = np.column_stack([basis, new])
        residual = _outside(basis, residual)
    return terms[1:], np.column_stack(columns)[:, 1:]


def _best_knot(
    X: Floats, j: int, order: np.ndarray, parent: Floats, root: Floats, known: Floats
) -> tuple[float, float]:
    """Return the largest fall in squared error that marker j offers, and its knot.

    `known` is an orthonormal basis of the terms so far, and then the residual. A pair
    of hinges spans a line and one hinge, and running sums rate all knots at once.
    """
    rows = order[parent[order] > 0]
    x, scale = X[rows, j] - (middle := X[rows[len(rows) // 2], j]), parent * root
    line = _direction(known[:, :-1], scale * (X[:, j] - middle))
    along = line @ known[:, -1]
    vectors = np.column_stack([known[:, :-1], line, known[:, -1] - along * line])
    # Friedman's spacing keeps knots from the ends, and from each other.
    ends = (root[rows] ** 2).cumsum()
    margin = int(3 - np.log2(_RISK / X.shape[1]))
    span = max(int(-np.log2(-np.log(1 - _RISK) / X.shape[1] / ends[-1]) / 2.5), 1)
    places = np.arange(margin, ends[-1] - margin, max(span, ends[-1] // len(rows)))
    at = np.append(len(rows) - 1, ends.searchsorted(places + 0.5))
    weighted, knots = vectors[rows] * scale[rows, None], x[at, None]
    products = (weighted * x[:, None]).cumsum(0)[at] - knots * weighted.cumsum(0)[at]
    moments = (scale[rows, None] ** 2 * x[:, None] ** [0, 1, 2]).cumsum(0)[at]
    length = (moments * knots ** [2, 1, 0]) @ [1, -2, 1]
    free = length - (products[:, :-1] ** 2).sum(axis=1)
    is_new = free > 100 * _COLLINEAR * length + 1e-12 * moments[:, 2]
    gains = products[:, -1] ** 2 / np.where(is_new, free, np.inf)
    best = gains.argmax()
    return along**2 + gains[best], float(X[rows[at[best]], j])


def _outside(basis: Floats, vector: Floats) -> Floats:
    return vector - basis @ (vector @ basis)


def _direction(basis: Floats, vector: Floats) -> Floats:
    """Return the unit vector that `vector` adds to a basis, or zeros."""
    rest = _outside(basis, _outside(basis, vector))
    is_new = rest @ rest > _COLLINEAR * (vector @ vector)
    return rest / np.linalg.norm(rest) if is_new else 0 * rest
