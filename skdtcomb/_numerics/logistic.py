"""Logistic regression by Newton's method."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dposv, dsyevd

from .arrays import Bools, Floats

_MAX_STEPS = 100
# Mean loss below which the classes count as separated, and the slopes stop growing.
_SEPARATED = 1e-8
# Long data starts from the fit of every so many rows, which halves the steps.
_THINNING = 16


class Step(NamedTuple):
    """A change of the coefficients, that of each logit, and twice the expected gain."""

    coef: Floats
    logit: Floats
    gain: float


class Model(Protocol):
    """A logit that is linear in its coefficients, with a penalty on them."""

    def step(self, coef: Floats, residual: Floats, curvature: Floats) -> Step:
        """Return Newton's step, given the log-likelihood's derivatives in each row."""

    def penalty(self, coef: Floats) -> float:
        """Return the penalty that the last step was computed for."""


def fit_logistic(X: Floats, positive: Bools, weights: Floats) -> tuple[Floats, float]:
    """Return the slopes and intercept of the unpenalised fit.

    Collinear columns share their slope, constant ones get none, and separable
    classes give large but finite slopes.
    """
    share = weights / weights.sum()
    coef = null_coef(X.shape[1], positive, share)
    logit = np.full(len(X), coef[0])
    thin = slice(None, None, _THINNING)
    if len(X) > 10_000 and _rarer_count(positive[thin]) > 30 * len(coef):
        slopes, intercept = fit_logistic(X[thin], positive[thin], weights[thin])
        pilot = X @ slopes + intercept
        null_loss = _loss(np.array([-coef[0], coef[0]]), _totals(positive, share))[0]
        if _loss(np.where(positive, -pilot, pilot), share)[0] < null_loss:
            coef, logit = np.append(intercept, slopes), pilot
    coef = newton(_Whitened(X, share), positive, share, coef, logit)
    return coef[1:], float(coef[0])


def null_coef(n_columns: int, positive: Bools, share: Floats) -> Floats:
    """Return the intercept that fits the prevalence, followed by slopes of zero."""
    cases, controls = _totals(positive, share)
    coef = np.zeros(n_columns + 1)
    coef[0] = np.log(cases / controls)
    return coef


def newton(
    model: Model, positive: Bools, share: Floats, coef: Floats, logit: Floats
) -> Floats:
    """Minimise the mean loss plus the penalty, from `coef` and the logits it gives."""
    against = 1.0 - 2.0 * positive
    error, signed_share = against * logit, -against * share
    loss, odds = _loss(error, share)
    for _ in range(_MAX_STEPS):
        hit = 1 / (1 + odds)
        miss = odds * hit
        step, change, gain = model.step(coef, signed_share * miss, share * miss * hit)
        if gain < 1e-13 * loss:
            # A long step that gains nothing only pushes separated rows about.
            return coef + step if np.abs(change).max() < 0.01 else coef
        change *= against
        ceiling = (loss + model.penalty(coef)) * (1 + 1e-14)
        for _ in range(100):
            loss, odds = _loss(moved := error + change, share)
            if loss + model.penalty(coef + step) <= ceiling:
                break
            step, change = step / 2, change / 2
        else:
            break
        coef, error = coef + step, moved
        if loss < _SEPARATED:
            break
    return coef


def _totals(positive: Bools, share: Floats) -> Floats:
    return np.array([share @ positive, share @ ~positive])


def _rarer_count(positive: Bools) -> int:
    return min(count := int(positive.sum()), len(positive) - count)


def _loss(error: Floats, share: Floats) -> tuple[float, Floats]:
    """Return the mean loss and the odds of the wrong class, given their logarithm."""
    capped = np.minimum(error, 30.0)  # the loss is linear from here on
    odds = np.exp(capped)
    return float(share @ np.log1p(odds) + share @ (error - capped)), odds


class _Whitened:
    """Steps in an orthonormal basis, where units and collinearity do no harm."""

    def __init__(self, X: Floats, share: Floats) -> None:
        self.columns = X.T
        self._whiten(share)

    def step(self, coef: Floats, residual: Floats, curvature: Floats) -> Step:
        gradient = self.design @ residual
        factor, step, failed = dposv(_gram(self.design, curvature), gradient)
        pivots = factor.diagonal().tolist()
        if failed or min(pivots) < 1e-5 * max(pivots):
            # The rows that shaped the basis, such as outliers, no longer matter.
            total = curvature.sum()
            self._whiten(curvature / total)
            gradient = self.design @ residual
            step = gradient / total
        return Step(self.to_coef @ step, step @ self.design, step @ gradient)

    def penalty(self, coef: Floats) -> float:
        return 0.0

    def _whiten(self, share: Floats) -> None:
        # Subtracting one row first makes constant columns exactly zero.
        origin = self.columns[:, share.argmax()]
        centred = np.subtract(self.columns, origin[:, None], order="C")
        shift = centred @ share
        centred -= shift[:, None]
        to_slopes = _whitening(centred, share)
        self.design = np.ones((to_slopes.shape[1] + 1, len(share)))
        np.matmul(to_slopes.T, centred, out=self.design[1:])
        self.to_coef = np.zeros((len(centred) + 1, len(self.design)))
        self.to_coef[0, 0] = 1
        self.to_coef[0, 1:] = -(origin + shift) @ to_slopes
        self.to_coef[1:, 1:] = to_slopes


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


def _whitening(centred: Floats, share: Floats) -> Floats:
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
    kept = values > 1e-10 * values[0]
    return inverse_sd[:, None] * vectors[:, kept] / values[kept]
