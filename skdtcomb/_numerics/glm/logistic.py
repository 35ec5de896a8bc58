"""Logistic regression by Newton's method."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dsyevd, dtrtrs

from ..arrays import Bools, Floats

_EPSILON = np.finfo(np.float64).eps
_MAX_STEPS = 100
# Mean loss below which the classes count as separated, and the slopes stop growing.
_SEPARATED = 1e-8
# A step that moves no logit further changes no curvature enough to overshoot.
_SAFE_STEP = 0.5
# The loss is linear in the logit from here on.
_LINEAR = 30.0
# Long data starts from the fit of every so many rows, which halves the steps.
_THINNING = 16


class Step(NamedTuple):
    """Newton's step, and what it does."""

    coef: Floats
    logit: Floats  # the change in each row
    gain: float  # twice the expected fall of the objective
    # A share t of the step adds t * penalty_slope + t² * penalty_bend to the penalty.
    penalty_slope: float = 0.0
    penalty_bend: float = 0.0


# From the coefficients, and the log-likelihood's two derivatives in each row's logit.
Stepper = Callable[[Floats, Floats, Floats], Step]


def fit_logistic(X: Floats, positive: Bools, weights: Floats) -> tuple[Floats, float]:
    """Return the slopes and intercept of the unpenalised fit.

    Collinear columns share their slope, constant ones get none, and separable
    classes give large but finite slopes.
    """
    coef, _ = solve_logistic(X, positive, weights)
    return coef[1:], float(coef[0])


def solve_logistic(
    X: Floats, positive: Bools, weights: Floats
) -> tuple[Floats, WhitenedDesign | None]:
    """Return the intercept and slopes, and the design in which they were found."""
    share = weights / weights.sum()
    classes = np.array([share @ positive, share @ ~positive])
    coef = np.zeros(X.shape[1] + 1)
    coef[0] = np.log(classes[0] / classes[1])
    if not X.shape[1]:
        return coef, None
    logit = np.full(len(X), coef[0])
    thin = slice(None, None, _THINNING)
    if len(X) > 10_000 and _rarer_count(positive[thin]) > 30 * len(coef):
        slopes, intercept = fit_logistic(X[thin], positive[thin], weights[thin])
        pilot = X @ slopes + intercept
        null_loss = -classes @ np.log(classes)
        if _loss(np.where(positive, -pilot, pilot), share)[0] < null_loss:
            coef, logit = np.append(intercept, slopes), pilot
    basis = WhitenedDesign(X, share)
    return newton(basis.step, positive, share, coef, logit), basis


def newton(
    stepper: Stepper, positive: Bools, share: Floats, coef: Floats, logit: Floats
) -> Floats:
    """Minimise the mean loss plus the penalty, from `coef` and the logits it gives."""
    against = 1.0 - 2.0 * positive
    error, signed_share = against * logit, -against * share
    loss, odds = _loss(error, share)
    for _ in range(_MAX_STEPS):
        hit = 1 / (1 + odds)
        miss = odds * hit
        step = stepper(coef, signed_share * miss, share * miss * hit)
        longest = np.abs(step.logit).max()
        if step.gain < 1e-13 * loss:
            # A long step that gains nothing only pushes separated rows about.
            return coef + step.coef if longest < 0.01 else coef
        change, length, ceiling = against * step.logit, 1.0, loss * (1 + 1e-14)
        if longest < _SAFE_STEP:  # the loss, which is dear to compute, must fall
            coef, error = coef + step.coef, error + change
            odds = np.exp(np.minimum(error, _LINEAR))
            continue
        for _ in range(100):
            loss, odds = _loss(tried := error + change, share)
            added = length * (step.penalty_slope + length * step.penalty_bend)
            if loss + added <= ceiling:
                break
            change, length = change / 2, length / 2
        else:
            break
        coef, error = coef + length * step.coef, tried
        if loss < _SEPARATED:
            break
    return coef


def _rarer_count(positive: Bools) -> int:
    return min(count := int(positive.sum()), len(positive) - count)


def _loss(error: Floats, share: Floats) -> tuple[float, Floats]:
    """Return the mean loss and the odds of the wrong class, given their logarithm."""
    capped = np.minimum(error, _LINEAR)
    odds = np.exp(capped)
    return float(share @ np.log1p(odds) + share @ (error - capped)), odds


class WhitenedDesign:
    """An orthonormal basis of the intercept and X, where collinearity does no harm.

    `design` has a row for each basis vector, and `to_coef` turns their coefficients
    into the intercept and the slopes.
    """

    def __init__(self, X: Floats, share: Floats) -> None:
        self.columns = X.T
        self._sizes: Floats | None = None
        # The Hessian's factor at the last two steps, each with its `to_coef`.
        self._recent: deque[tuple[Floats, Floats]] = deque(maxlen=2)
        self._whiten(share)

    def step(self, coef: Floats, residual: Floats, curvature: Floats) -> Step:
        """Return Newton's step without a penalty."""
        factor = self.factor(curvature)
        self._recent.append((factor, self.to_coef))
        gradient = self.design @ residual
        step, _ = dpotrs(factor, gradient)
        change, gain = self.to_coef @ step, step @ gradient
        if self._sizes is not None and np.abs(coef + change)[1:] @ self._sizes > 1e13:
            gain = 0.0  # the terms would cancel to noise in the rows that matter
        return Step(change, step @ self.design, gain)

    def variances(self, origin: Floats | None = None) -> Floats:
        """Return each coefficient's variance at a total weight of 1, after the steps.

        It is infinite where the classes separate: each step then multiplies it by
        about e, whereas at a maximum the last step leaves it as it was.
        """
        before, last = (
            np.square(dtrtrs(factor, moved(to_coef, origin).T, trans=1)[0]).sum(axis=0)
            for factor, to_coef in (self._recent[0], self._recent[-1])
        )
        last[last > 1.5 * before] = np.inf
        return last

    def identified(self, share: Floats) -> Bools:
        """Return which coefficients no mixture of the others can stand in for."""
        if len(self.design) > len(self.columns):
            return np.ones(len(self.design), dtype=bool)
        # Regress each column on the design: it must get all of its own coefficient.
        columns = np.vstack([np.ones(len(share)), self.columns])
        weighted = self.design * share
        loadings = np.linalg.lstsq(
            weighted @ self.design.T, weighted @ columns.T, rcond=None
        )[0]
        return np.abs(np.einsum("jk,kj->j", self.to_coef, loadings) - 1) < 1e-6

    def factor(self, curvature: Floats) -> Floats:
        """Return the Hessian's upper Cholesky factor, in a new basis if need be."""
        factor, failed = dpotrf(_gram(self.design, curvature))
        pivots = factor.diagonal().tolist()
        if not failed and min(pivots) > 1e-5 * max(pivots):
            return factor
        # The rows that shaped the basis, such as outliers, no longer matter.
        share = curvature / curvature.sum()
        self._whiten(share)
        self._sizes = np.abs(self.columns) @ share
        return np.eye(len(self.design)) * np.sqrt(curvature.sum())

    def _whiten(self, share: Floats) -> None:
        # Subtracting one row first makes constant columns exactly zero.
        origin = self.columns[:, share.argmax()]
        centred = np.subtract(self.columns, origin[:, None], order="C")
        shift = centred @ share
        centred -= shift[:, None]
        to_slopes = whitening(centred, origin + shift, share)
        self.design = np.ones((to_slopes.shape[1] + 1, len(share)))
        np.matmul(to_slopes.T, centred, out=self.design[1:])
        self.to_coef = np.zeros((len(centred) + 1, len(self.design)))
        self.to_coef[0, 0] = 1
        self.to_coef[0, 1:] = -(origin + shift) @ to_slopes
        self.to_coef[1:, 1:] = to_slopes


def moved(to_coef: Floats, origin: Floats | None) -> Floats:
    """Make the first coefficient the logit at `origin`, rather than at zero."""
    if origin is None:
        return to_coef
    return np.vstack([to_coef[0] + origin @ to_coef[1:], to_coef[1:]])


def _gram(columns: Floats, weights: Floats) -> Floats:
    """Return the weighted products of all pairs of columns, stored as rows."""
    rows = max(2**16 // len(columns), 1024)  # a block that stays in the cache
    if len(weights) <= rows:
        return (columns * weights) @ columns.T
    gram = np.zeros((len(columns), len(columns)))
    for start in range(0, len(weights), rows):
        block = slice(start, start + rows)
        gram += _gram(columns[:, block], weights[block])
    return gram


def whitening(centred: Floats, mean: Floats, share: Floats) -> Floats:
    """Return the map from an orthonormal basis of the columns back to the columns."""
    sd = np.sqrt(centred**2 @ share)
    inverse_sd = (sd > 0) / np.maximum(sd, 1e-150)
    scaled = centred * inverse_sd[:, None]
    if len(scaled) < len(share):
        squares, vectors, _ = dsyevd(_gram(scaled, share))
        if squares[0] > 1e-9 * squares[-1]:
            return inverse_sd[:, None] * vectors / np.sqrt(squares)
    # Products of columns lose half the digits, which collinear columns cannot spare.
    scaled *= np.sqrt(share)
    if len(scaled) < len(share):
        scaled = np.transpose(np.linalg.qr(scaled.T, mode="r"))
    vectors, values, _ = np.linalg.svd(scaled, full_matrices=False)
    # Far from zero, a column's own rounding can pass for a direction that varies.
    rounding = np.abs(vectors.T) @ (_EPSILON * np.abs(mean) * inverse_sd)
    kept = values > np.clip(rounding, 1e-10 * values[0], 1e-5)
    return inverse_sd[:, None] * vectors[:, kept] / values[kept]
