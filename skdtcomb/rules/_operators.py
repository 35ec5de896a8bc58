"""The scores of fixed form that dtComb and SLModels define, as expressions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._numerics import Floats
from ._arithmetic import Power, Product, Ranked, Sum
from ._expression import Expression, Input
from ._functions import Apply, Scale
from ._inputs import Marker, ranks
from ._on_paper import OnPaper

# Stands in for a zero of the origin where a distance would divide by it.
_EPSILON = 1e-5

Terms = Sequence[Expression]


def operator_score(
    operator: str, terms: Terms, transform: str | None, power: float
) -> Expression:
    """Transform each term, raise it to the power, and combine."""
    if transform:
        terms = _each(transform, terms)
    score = OPERATORS[operator](terms if power == 1 else _raised(terms, power))
    return score if isinstance(score, Input) else OnPaper(score)


def standardized(scaler: Any, column: int, grades: tuple[Any, ...] = ()) -> Expression:
    """Return a column of numbers or of `grades` as any `MarkerScaler` puts it out."""
    term = ranks(column, grades) if grades else Marker(column)
    if scaler is None:
        return term
    scaled = Scale(term, scaler.center_.item(column), scaler.scale_.item(column))
    return Sum((scaled,), (1.0,), scaler.offset_) if scaler.offset_ else scaled


def summary_weights(n_terms: int, extra: str | None) -> Floats:
    """Weigh sorted terms into their maximum, minimum, and any "median" or "iqr"."""
    places = np.array([1, 0, 0.25, 0.5, 0.75])[:, None] * (n_terms - 1)
    top, bottom, low, median, high = (1 - np.abs(places - np.arange(n_terms))).clip(0)
    third = {None: [], "median": [median], "iqr": [high - low]}[extra]
    return np.array([top, bottom, *third])


def summary_score(terms: Terms, extra: str | None, weights: Floats) -> Expression:
    """Weigh each row's maximum, minimum, and any "median" or "iqr"."""
    by_rank = weights @ summary_weights(len(terms), extra)
    return OnPaper(Ranked(tuple(terms), tuple(by_rank.tolist())))


def _each(function: str, terms: Terms) -> Terms:
    return [Apply(function, term) for term in terms]


def _raised(terms: Terms, power: float) -> Terms:
    return [Power(term, power) for term in terms]


def _total(terms: Terms, weight: float = 1.0) -> Expression:
    return Sum(tuple(terms), (weight,) * len(terms))


def _largest(terms: Terms) -> Expression:
    return Ranked(tuple(_each("abs", terms)), (0.0,) * (len(terms) - 1) + (1.0,))


OPERATORS: dict[str, Callable[[Terms], Expression]] = {
    "add": lambda x: _total(x) if len(x) > 1 else x[0],
    "subtract": lambda x: Sum(tuple(x), (1.0,) + (-1.0,) * (len(x) - 1)),
    "multiply": lambda x: Product(tuple(x)),
    "divide": lambda x: Product((x[0],), tuple(x[1:])),
    "baseinexp": lambda x: Power(x[0], x[1]),
    "expinbase": lambda x: Power(x[1], x[0]),
    "euclidean": lambda x: Apply("sqrt", _total(_raised(x, 2.0))),
    "manhattan": lambda x: _total(_each("abs", x)),
    "chebyshev": _largest,
    "lorentzian": lambda x: _total(_each("log1p", _each("abs", x))),
    "avg": lambda x: _total([_total(_each("abs", x)), _largest(x)], 0.5),
    "kulczynski_d": lambda x: Scale(_total(x), 0.0, len(x) * _EPSILON),
    "taneja": lambda x: _total(
        _each("xlogx", [Scale(term, 0.0, 4 * _EPSILON) for term in x]), _EPSILON
    ),
    "kumar-johnson": lambda x: Scale(_total(_raised(x, 2.5)), 0.0, 2 * _EPSILON**1.5),
}
