"""Intervals and tests for an AUC, and for the difference between two measures."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from .._numerics import Floats

ALTERNATIVES = ["two-sided", "greater", "less"]
# With so many subjects in each class, Wald's 95% interval of a difference covers 93%.
_ENOUGH_FOR_WALD = 30
# Beyond this many standard errors a p-value underflows.
_LARGEST_Z = 40.0


class Inference(NamedTuple):
    """An interval, and the test that agrees with it."""

    low: float = math.nan
    high: float = math.nan
    statistic: float = math.nan
    pvalue: float = math.nan


class Estimate(NamedTuple):
    """A value, and its confidence limit at any signed normal quantile."""

    value: float
    limit: Callable[[float], float]

    def interval(self, tail: float) -> tuple[float, float]:
        """Return the limits that leave `tail` beyond each."""
        z = float(ndtri(tail))
        return self.limit(z), self.limit(-z)


def wilson_limit(share: float, size: float, z: float) -> float:
    """Return the true share from which the observed one is -z standard errors away."""
    pull = z * z / size
    spread = math.copysign(math.sqrt(pull * (share * (1 - share) + pull / 4)), z)
    if share == (z > 0):  # the limit at either end is that end, without rounding
        return share
    return (share + pull / 2 + spread) / (1 + pull)


def moderated(variance: float, model: float, prior: float, evidence: float) -> float:
    """Return a variance as a multiple of a model's, raised towards `prior`.

    A few subjects often miss the rare scores that make most of a variance. So the
    prior counts as one observation beside `evidence`, but never lowers the result.
    """
    ratio = variance / model if model > 0 and variance > 0 else 0.0
    return ratio + max(prior - ratio, 0) / (1 + evidence)


def _pairs_worth(auc: float, sizes: tuple[float, float]) -> float:
    """Return the number of trials whose binomial variance is Newcombe's of the AUC."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return sizes[0] * sizes[1] / (1 + ((sizes[0] + sizes[1]) / 2 - 1) * shape)


def _inflation(auc: float, error: float, sizes: tuple[float, float]) -> float:
    """Return the multiple of Newcombe's variance that an interval is to allow for."""
    binomial = auc * (1 - auc)
    # Newcombe shares the variance evenly; the smaller class may hold nine tenths.
    prior = 1 + 0.8 * abs(sizes[0] - sizes[1]) / (sizes[0] + sizes[1])
    model = binomial / _pairs_worth(auc, sizes)
    return moderated(error**2, model, prior, min(sizes) * binomial)


def auc_estimate(auc: float, error: float, sizes: tuple[float, float]) -> Estimate:
    """Give an AUC its score limits: the variance is that at the limit itself."""
    auc = min(max(auc, 0.0), 1.0)
    inflation = _inflation(auc, error, sizes)

    def limit(z: float) -> float:
        # The worth of the pairs changes so slowly that each step gains a digit or two.
        new, old = auc, math.inf
        while abs(new - old) > 1e-10:
            size = _pairs_worth(new, sizes) / inflation
            new, old = wilson_limit(auc, size, z), new
        return new

    return Estimate(auc, limit)


def auc_inference(
    auc: float,
    error: float,
    sizes: tuple[float, float],
    tail: float,
    interval: str = "score",
) -> Inference:
    """Return the interval of an AUC, and the two-sided test against 0.5.

    `sizes` counts the independent cases and controls. `error` may be zero or NaN.
    """
    if interval == "wald" and error > 0:
        low, high, *test = wald_inference(auc, error, tail, null=0.5)
        return Inference(max(low, 0.0), min(high, 1.0), *test)
    estimate = auc_estimate(auc, error, sizes)
    own, perfect = (
        abs(value - 0.5)
        * math.sqrt(4 * _pairs_worth(0.5, sizes) / _inflation(value, error, sizes))
        for value in (estimate.value, 1.0)
    )
    # No marker is better evidence than one that separates the classes.
    statistic = math.copysign(min(own, perfect), auc - 0.5)
    pvalue = tail_pvalue(statistic, math.inf, "two-sided")
    return Inference(*estimate.interval(tail), statistic, pvalue)


def auc_comparison(
    aucs: Sequence[float],
    covariance: Floats,
    sizes: Sequence[tuple[float, float]],
    tail: float,
    interval: str,
    alternative: str,
    degrees: float = math.inf,
) -> Inference:
    """Return the interval of the first AUC minus the second, and its test."""
    smallest = min(*sizes[0], *sizes[1])
    if interval == "auto":
        interval = "wald" if smallest >= _ENOUGH_FOR_WALD else "score"
    if interval == "wald" and (error := difference_error(covariance)) > 0:
        return wald_inference(
            aucs[0] - aucs[1], error, tail, degrees=degrees, alternative=alternative
        )
    errors = np.sqrt(np.abs(covariance.diagonal())).tolist()
    first, second = map(auc_estimate, aucs, errors, sizes, strict=True)
    return difference_inference(
        first, second, covariance, smallest - 1, tail, alternative
    )


def difference_error(covariance: Floats) -> float:
    """Return the standard error of the first of two estimates minus the second."""
    (first, shared), (_, second) = covariance.tolist()
    variance = first + second - 2 * shared
    return 0.0 if variance <= 1e-13 * (first + second) else math.sqrt(variance)


def wald_inference(
    center: float,
    error: float,
    tail: float,
    *,
    null: float = 0.0,
    degrees: float = math.inf,
    alternative: str = "two-sided",
) -> Inference:
    """Return a symmetric interval and its test, for an error above zero."""
    low, high = confidence_limits(center, error, degrees, tail).tolist()
    statistic = (center - null) / error
    return Inference(low, high, statistic, tail_pvalue(statistic, degrees, alternative))


def difference_inference(
    first: Estimate,
    second: Estimate,
    covariance: Floats,
    evidence: float,
    tail: float,
    alternative: str = "two-sided",
) -> Inference:
    """Combine the limits of two estimates into those of the first minus the second.

    This is Zou and Donner's recovery of variances. Their correlation is shrunk
    towards zero, which counts as one observation beside `evidence`.
    """
    product = covariance[0, 0] * covariance[1, 1]
    correlation = covariance[0, 1] / math.sqrt(product) if product > 0 else 0.0
    correlation = min(correlation, correlation * evidence / (evidence + 1))
    difference = first.value - second.value

    def limit(z: float) -> float:
        a, b = first.limit(z) - first.value, second.value - second.limit(-z)
        distance = math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0))
        return difference + math.copysign(distance, z)

    far = -math.copysign(_LARGEST_Z, difference)
    if difference == 0:
        statistic = 0.0
    elif limit(far) * difference > 0:
        statistic = -far
    else:
        statistic = -brentq(limit, 0.0, far)
    pvalue = tail_pvalue(statistic, math.inf, alternative)
    return Inference(*Estimate(difference, limit).interval(tail), statistic, pvalue)


def confidence_limits(
    center: float, error: float, degrees: float, tail: float
) -> Floats:
    """Return a symmetric interval: Student's, or normal for infinite `degrees`."""
    quantile = ndtri(tail) if degrees == math.inf else stdtrit(degrees, tail)
    return center + np.array([quantile, -quantile]) * error


def tail_pvalue(statistic: float, degrees: float, alternative: str) -> float:
    """Refer a statistic to Student's t, or to the normal for infinite `degrees`."""
    edge = {"less": statistic, "greater": -statistic}.get(alternative, -abs(statistic))
    tail = float(ndtr(edge) if degrees == math.inf else stdtr(degrees, edge))
    return 2 * tail if alternative == "two-sided" else tail
