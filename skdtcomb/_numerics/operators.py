"""Arithmetic on the markers of a row, with a second way for scores that overflow."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .arrays import Floats

# Stands in for a zero of the origin where a distance would divide by it.
EPSILON = 1e-5
# Scores beyond it, or beyond its inverse, continue on a logarithmic scale.
LIMIT = 1e300

TRANSFORMS = {"log": np.log, "exp": np.exp, "sin": np.sin, "cos": np.cos}


class Logs(NamedTuple):
    """Numbers as their signs and the logarithms of their sizes."""

    sign: Floats
    log: Floats


class Operator(NamedTuple):
    """A score of `x`, which has a row per marker, and the power `k`.

    `degree` is the power of a common factor of the markers that the score takes on.
    Operators without one have their own way `in_logs`.
    """

    plain: Callable[[Floats, float], Floats]
    degree: float | None = None
    in_logs: Callable[[Logs], Logs] | None = None


def operate(name: str, markers: Floats, transform: str | None, power: float) -> Floats:
    """Score markers that lie in the operator's domain, keeping ranks past overflow."""
    operator = OPERATORS[name]
    with np.errstate(all="ignore"):
        x = TRANSFORMS[transform](markers.T) if transform else markers.T
        score = operator.plain(x, power)
        size = np.abs(score)
        if not (size.min() >= 1 / LIMIT and size.max() <= LIMIT):
            extreme = ~((size >= 1 / LIMIT) & (size <= LIMIT))
            x = x[:, extreme]
            logs = _logs(x)
            if transform == "exp":
                logs = Logs(np.ones_like(x), markers[extreme].T)
            in_logs = operator.in_logs or partial(_factor_out, operator, power)
            score[extreme] = _continued(in_logs(logs))
    return score


def _logs(x: Floats) -> Logs:
    return Logs(np.sign(x), np.log(np.abs(x)))


def _continued(score: Logs) -> Floats:
    edge = np.log(LIMIT)
    beyond = 1 + np.log1p(np.maximum(np.abs(score.log) - edge, 0))
    inside = np.exp(score.log.clip(-edge, edge))
    return score.sign * np.where(score.log > 0, inside * beyond, inside / beyond)


def _total(rows: Floats) -> Floats:
    # NumPy's sum adds in an order that depends on the layout and size of the batch.
    return sum(rows[1:], rows[0].copy())


def _factor_out(operator: Operator, power: float, x: Logs) -> Logs:
    factor = np.nan_to_num(x.log.max(axis=0) if power > 0 else x.log.min(axis=0))
    reduced = _logs(operator.plain(x.sign * np.exp(x.log - factor), power))
    return Logs(reduced.sign, reduced.log + (operator.degree or power) * factor)


def _product(x: Logs, later_power: int) -> Logs:
    return Logs(x.sign.prod(axis=0), x.log[0] + later_power * x.log[1:].sum(axis=0))


def _raised(x: Logs, base: int) -> Logs:
    exponent = x.sign[1 - base] * np.exp(x.log[1 - base])
    return Logs(x.sign[base], exponent * x.log[base])


def _taneja_term(x: Floats, log: Floats) -> Floats:
    return np.where(x > 0, x / 2 * (log / 2 - np.log(2 * np.sqrt(EPSILON))), 0.0)


def _taneja(x: Logs) -> Logs:
    factor = np.nan_to_num(x.log.max(axis=0))
    reduced = _logs(_total(_taneja_term(np.exp(x.log - factor), x.log)))
    return Logs(reduced.sign, reduced.log + factor)


def _subtract(x: Floats, k: float) -> Floats:
    first, *others = x**k
    return first - sum(others)


OPERATORS = {
    "add": Operator(lambda x, k: _total(x**k)),
    "subtract": Operator(_subtract),
    "multiply": Operator(
        lambda x, _: x.prod(axis=0), in_logs=partial(_product, later_power=1)
    ),
    "divide": Operator(
        lambda x, _: x[0] / x[1:].prod(axis=0),
        in_logs=partial(_product, later_power=-1),
    ),
    "baseinexp": Operator(lambda x, _: x[0] ** x[1], in_logs=partial(_raised, base=0)),
    "expinbase": Operator(lambda x, _: x[1] ** x[0], in_logs=partial(_raised, base=1)),
    "euclidean": Operator(lambda x, _: np.sqrt(_total(x**2)), 1),
    "manhattan": Operator(lambda x, _: _total(abs(x)), 1),
    "chebyshev": Operator(lambda x, _: abs(x).max(axis=0), 1),
    "lorentzian": Operator(
        lambda x, _: _total(np.log1p(abs(x))),
        in_logs=lambda x: _logs(_total(np.logaddexp(0, x.log))),
    ),
    "avg": Operator(lambda x, _: (_total(abs(x)) + abs(x).max(axis=0)) / 2, 1),
    "kulczynski_d": Operator(lambda x, _: _total(x) / (len(x) * EPSILON), 1),
    "taneja": Operator(
        lambda x, _: _total(_taneja_term(x, np.log(x))), in_logs=_taneja
    ),
    "kumar-johnson": Operator(lambda x, _: _total(x**2.5) / (2 * EPSILON**1.5), 2.5),
}
