"""Arithmetic as it comes out on paper: without rounding error, and without overflow."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._numerics import Floats, as_on_paper
from .._public import public
from ._arithmetic import Power, Product, Ranked, Sum
from ._expression import Expression, Input, Values, walk
from ._functions import Apply, Scale

# Values beyond it, or beyond its inverse, continue on a logarithmic scale.
_LIMIT = 1e300


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class OnPaper(Expression):
    """An expression whose values tie and rank as they do on paper.

    Rounding error is cleared. Values beyond 1e300, or nearer to 0 than 1e-300,
    continue on a logarithmic scale.

    Attributes
    ----------
    of : Expression
        Plain arithmetic on typed numbers.

    Examples
    --------
    >>> from skdtcomb.rules import Marker, OnPaper, Sum
    >>> difference = Sum((Marker(0), Marker(1)), (1.0, -1.0))
    >>> OnPaper(difference).evaluate([[2.2, 1.9], [2.5, 2.2]]).tolist()
    [0.3, 0.3]
    """

    of: Expression

    def _compute(self, values: Values) -> Floats:
        result, sizes = value_and_size(self.of, values)
        size = np.abs(result)
        if not (size.min() >= 1 / _LIMIT and size.max() <= _LIMIT):
            rows = np.flatnonzero(~((size >= 1 / _LIMIT) & (size <= _LIMIT)))
            result = result.copy()
            result[rows] = _continued(_in_logs(self.of, values.take(rows)))
        return as_on_paper(result, sizes)

    def _check(self) -> None:
        if any(isinstance(part, OnPaper) for part in walk(self.of)):
            raise ValueError("it lies inside another OnPaper")


def value_and_size(expression: Expression, values: Values) -> tuple[Floats, Floats]:
    """Compute a value, and the size of the terms whose rounding error it carries."""
    match expression:
        case OnPaper(of):
            return value_and_size(of, values)
        case Input():
            return expression._compute(values), np.zeros(values.n_rows)
        case Sum(terms, weights, constant):
            total, size = np.zeros((2, values.n_rows))
            for term, weight in zip(terms, weights, strict=True):
                x = term._compute(values)
                total += (x := x if weight == 1 else weight * x)
                size += np.abs(x)
            if constant:
                total += constant
                size += abs(constant)
            return total, size
    result = expression._compute(values)
    return result, np.abs(result)


class _Logs(NamedTuple):
    """Numbers as their signs and the logarithms of their sizes."""

    sign: Floats
    log: Floats


def _logs(x: Floats) -> _Logs:
    return _Logs(np.sign(x), np.log(np.abs(x)))


def _continued(x: _Logs) -> Floats:
    edge = math.log(_LIMIT)
    beyond = 1 + np.log1p(np.maximum(np.abs(x.log) - edge, 0))
    inside = np.exp(x.log.clip(-edge, edge))
    return x.sign * np.where(x.log > 0, inside * beyond, inside / beyond)


def _in_logs(expression: Expression, values: Values) -> _Logs:
    def each(*parts: Expression) -> _Logs:
        return _Logs(*np.stack([_in_logs(part, values) for part in parts], axis=1))

    match expression:
        case Sum(terms, weights, 0) | Ranked(terms, weights) if terms:
            x = each(*terms)
            factor = np.nan_to_num(x.log.max(axis=0))
            reduced = x.sign * np.exp(x.log - factor)
            if isinstance(expression, Ranked):
                reduced.sort(axis=0)
            total = _logs(sum(map(np.multiply, weights, reduced, strict=True)))
            return _Logs(total.sign, total.log + factor)
        case Scale(of, 0, scale):
            return _in_logs(Sum((of,), (1 / scale,)), values)
        case Product(factors, divisors):
            x = each(*factors, *divisors)
            x.log[len(factors) :] *= -1
            return _Logs(x.sign.prod(axis=0), sum(x.log[1:], x.log[0]))
        case Power(base, power):
            x = _in_logs(base, values)
            k = power._compute(values) if isinstance(power, Expression) else power
            return _Logs(x.sign**k, k * x.log)
        case Apply("exp", of):
            return _Logs(np.ones(values.n_rows), of._compute(values))
        case Apply("sqrt", of):
            return _in_logs(Power(of, 0.5), values)
        case Apply("abs", of):
            x = _in_logs(of, values)
            return _Logs(np.abs(x.sign), x.log)
        case Apply("log1p", Apply("abs") as of):
            return _logs(np.logaddexp(0, _in_logs(of, values).log))
        case Apply("xlogx", of):
            x = _in_logs(of, values)
            log = _logs(np.where(x.sign == 0, 1, x.log))
            return _Logs(np.sqrt(x.sign) * log.sign, x.log + log.log)
    return _logs(expression._compute(values))
