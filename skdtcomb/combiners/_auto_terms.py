"""The automatic score's curves and trees, written as an expression."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._numerics import Bools, Floats
from .._numerics.ensemble import (
    Blend,
    BrokenLine,
    CurveFit,
    evidence_weights,
    fit_blend,
    fit_curves,
)
from ..rules import Category, Curve, Expression, Fill, Forest, Product, Scale, Sum
from ._data import TrainingData

# A curve's heights keep so many decimals, or as many digits of a small curve.
_DIGITS = 3
_DECIMALS = 6


class FittedScore(NamedTuple):
    """A logit, and what else its fit found."""

    expression: Sum
    curves: dict[int, BrokenLine]  # by column, for their knots and shares
    held_out: Floats  # each row's logit, roughly as if it had not been fitted


def fit_readable(
    data: TrainingData, columns: Sequence[int] | None = None
) -> FittedScore:
    """Fit a curve to each of some columns."""
    chosen = slice(None) if columns is None else list(columns)
    used = np.arange(len(data.names))[chosen].tolist()
    X = data.markers[:, chosen]
    weights = evidence_weights(X, data.positive, data.weights, data.groups)
    fit = fit_curves(X, data.positive, weights, nominal_columns(data)[chosen])
    curves = dict(zip(used, fit.curves, strict=True))
    terms = _curve_terms(data, curves)
    score = Sum(terms, (1.0,) * len(terms), round(fit.intercept, _DIGITS))
    return FittedScore(score, curves, fit.held_out)


def fit_full(data: TrainingData) -> FittedScore:
    """Fit curves, products and trees to all columns."""
    weights = evidence_weights(data.markers, data.positive, data.weights, data.groups)
    blend = fit_blend(
        data.markers, data.positive, weights, nominal_columns(data), data.groups
    )
    curves = dict(enumerate(blend.curves.curves))
    terms = dict.fromkeys(_curve_terms(data, curves), 1.0)
    terms |= _product_terms(data, blend.curves)
    if (blend.trees.markers >= 0).any():
        terms[_forest(data, blend)] = 1.0
    constant = round(blend.curves.intercept, _DECIMALS)
    score = Sum(tuple(terms), tuple(terms.values()), constant)
    return FittedScore(score, curves, blend.held_out)


def nominal_columns(data: TrainingData) -> Bools:
    """Mark the columns whose levels have no order."""
    if data.columns is None:
        return np.zeros(len(data.names), bool)
    return np.array([column.kind == "nominal" for column in data.columns])


def _curve_terms(
    data: TrainingData, curves: dict[int, BrokenLine]
) -> tuple[Expression, ...]:
    return tuple(
        _line(data, column, curve)
        for column, curve in curves.items()
        if np.abs(curve.heights).max() > 1e-9
    )


def _line(
    data: TrainingData, column: int, line: BrokenLine, blank: float = 0.0
) -> Expression:
    """Write a function of one column, with printable heights."""
    levels = data.levels.get(column)
    heights = _at_levels(data, column, line) if levels else line.heights
    decimals = _DIGITS - min(int(np.ceil(np.log10(np.abs(heights).max()))), 0)
    heights = heights.round(decimals) + 0.0
    if levels:
        return Category(column, levels, tuple(heights.tolist()), blank)
    curve = Curve.through(data.terms[column], line.knots, heights)
    return curve if np.isnan(blank) else Fill(curve, blank)


def _at_levels(data: TrainingData, column: int, line: BrokenLine) -> Floats:
    """Return the height at each level. One that no row has is like a blank."""
    places = np.arange(len(data.levels[column]), dtype=np.float64)
    if data.columns is not None and data.columns[column].kind == "nominal":
        places[~np.isin(places, line.knots)] = np.nan
    return line(places)


def _product_terms(data: TrainingData, fit: CurveFit) -> dict[Expression, float]:
    columns = {column for pair in fit.products for column in pair}
    scores = {j: _line(data, j, fit.markers.scores[j], np.nan) for j in columns}
    return {
        Fill(Scale(Product((scores[a], scores[b])), round(mean, _DIGITS)), 0.0): rounded
        for (a, b), (weight, mean) in fit.products.items()
        if (rounded := round(weight, _DECIMALS))
    }


def _forest(data: TrainingData, blend: Blend) -> Forest:
    def term(column: int) -> Expression:
        if column not in blend.level_effects:
            return data.terms[column]
        effects = _at_levels(data, column, blend.level_effects[column])
        return Category(column, data.levels[column], tuple(effects.tolist()))

    roots, markers, numbers, children, shares = blend.trees
    used = np.unique(markers[markers >= 0])
    tests = np.where(markers < 0, -1, used.searchsorted(markers))
    numbers = np.where(markers < 0, numbers.round(_DECIMALS), numbers)
    terms = tuple(map(term, used.tolist()))
    return Forest(terms, roots, tests, numbers, children, shares.round(_DECIMALS))
