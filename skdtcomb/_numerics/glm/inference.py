"""Standard errors, likelihood-ratio tests and profile limits of a logistic fit."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv
from scipy.special import expit

from ..arrays import Bools, Floats
from .firth import FirthPenalty
from .logistic import Step, WhitenedDesign, moved, newton, solve_logistic


class Estimates(NamedTuple):
    """The intercept and slopes, with their standard errors.

    An error is infinite where the classes separate along that coefficient, and NaN
    where other columns can stand in for it.
    """

    coef: Floats
    errors: Floats


def estimate_logistic(
    X: Floats,
    positive: Bools,
    weights: Floats,
    *,
    firth: bool = False,
    origin: Floats | None = None,
) -> Estimates:
    """Fit by maximum likelihood, or with Firth's correction. Weights count subjects.

    With `origin`, the first error is that of the logit at this point.
    """
    if firth:
        fit = Likelihood(X, positive, weights, firth=True)
        return fit.estimates._replace(errors=fit.errors_at(origin))
    coef, basis = solve_logistic(X, positive, weights)
    total = weights.sum()
    if basis is None:
        return Estimates(coef, 2 * np.cosh(coef / 2) / np.sqrt(total))
    errors = np.sqrt(basis.variances(origin) / total)
    if len(basis.design) < len(coef):
        errors[~basis.identified(weights / total)] = np.nan
    return Estimates(coef, errors)


def fit_intercept(offset: Floats, positive: Bools, weights: Floats) -> float:
    """Return what to add to some logits, so that they expect the cases that occur."""

    def step(coef: Floats, residual: Floats, curvature: Floats) -> Step:
        change = residual.sum() / curvature.sum()
        return Step(
            np.array([change]), np.full(len(offset), change), change * residual.sum()
        )

    return float(
        newton(step, positive, weights / weights.sum(), np.zeros(1), offset)[0]
    )


class Likelihood:
    """The log-likelihood about its maximum, with or without Firth's penalty.

    Coefficient 0 is the intercept. The work is done in an orthonormal basis, in
    which a point's logits are ``point @ design``.
    """

    def __init__(
        self, X: Floats, positive: Bools, weights: Floats, *, firth: bool = False
    ) -> None:
        self.positive, self.weights, self.total = positive, weights, weights.sum()
        self.share = weights / self.total
        self.design, self.to_coef = np.ones((1, len(X))), np.ones((1, 1))
        self._identified = np.ones(1, dtype=bool)
        if X.shape[1]:
            basis = WhitenedDesign(X, self.share)
            self.design, self.to_coef = basis.design, basis.to_coef
            self._identified = basis.identified(self.share)
        self.penalty = FirthPenalty(self.design, weights) if firth else None
        if firth:
            size = len(self.design)
            self.best = self._maximise(np.zeros(size), np.eye(size))
        else:
            self.estimates = estimate_logistic(X, positive, weights)
            logit = X @ self.estimates.coef[1:] + self.estimates.coef[0]
            self.best = self.design @ (self.share * logit)
        logit, self._top = self.best @ self.design, self._value(self.best)
        self._free: dict[int, Floats] = {}
        spread = weights * expit(logit) * expit(-logit)
        self._information = (self.design * spread) @ self.design.T
        # Column j says how the point moves with coefficient j, all else refitted.
        self._paths = _solve(self._information, self.to_coef.T)
        if firth:
            self.estimates = Estimates(self.to_coef @ self.best, self.errors_at(None))

    def errors_at(self, origin: Floats | None) -> Floats:
        """Return the errors of the logit at a point and of the slopes, by inversion."""
        rows = moved(self.to_coef, origin)
        variances = np.einsum("jk,kj->j", rows, _solve(self._information, rows.T))
        return np.where(self._identified, np.sqrt(variances), np.nan)

    def ratio_statistic(self, j: int) -> float:
        """Return twice the log-likelihood that is lost if coefficient j is zero."""
        return self._loss_at(self._refit(j, np.zeros(len(self.design))))

    def limits(self, j: int, z: float) -> tuple[float, float]:
        """Return where the root of that loss reaches z, on each side of the estimate.

        The coefficient must have a finite standard error.
        """
        low, high = (
            self.estimates.coef[j] + self._reach(j, side * z) for side in (-1, 1)
        )
        return float(low), float(high)

    def _reach(self, j: int, z: float) -> float:
        """Move a coefficient until the signed root of the loss is z.

        That root is nearly linear in the move, so secants from Wald's limit find it.
        """
        scale = z * self.estimates.errors[j]
        path = scale * self._paths[:, j] / (self.to_coef[j] @ self._paths[:, j])
        point, near, far = self.best, 0.0, np.inf
        last, last_root, move = 0.0, 0.0, 1.0
        for _ in range(60):
            # The last point, stretched, is close to where this one will be.
            start = self.best + ((point - self.best) * move / last if last else path)
            point = self._refit(j, start)
            root = np.sqrt(self._loss_at(point)) / abs(z)
            near, far = (move, far) if root < 1 else (near, move)
            slope = (root - last_root) / (move - last)
            last, last_root = move, root
            move += (1 - root) / slope if slope > 0 else np.inf
            if abs(move - last) < 1e-5 * last:
                return float(move * scale)
            if not near < move < min(far, 3 * last):
                move = min((near + far) / 2, 3 * last)
        return float(np.inf * z if far == np.inf else move * scale)

    def cluster_errors(self, clusters: np.ndarray) -> Floats:
        """Return the sandwich standard errors, for rows numbered by their cluster."""
        residual = self.weights * (self.positive - expit(self.best @ self.design))
        effects = self._paths.T @ (self.design * residual)
        sums = np.array([np.bincount(clusters, each) for each in effects])
        n = len(np.unique(clusters))
        errors = np.sqrt(np.square(sums).sum(axis=1) * n / max(n - 1, 1))
        return np.where(
            np.isfinite(self.estimates.errors), errors, self.estimates.errors
        )

    def _refit(self, j: int, start: Floats) -> Floats:
        """Maximise with coefficient j held where `start` has it."""
        if j not in self._free:
            self._free[j] = np.linalg.svd(self.to_coef[j : j + 1])[2][1:]
        return self._maximise(start, self._free[j]) if len(self._free[j]) else start

    def _loss_at(self, point: Floats) -> float:
        """Return twice the fall of the log-likelihood from its maximum."""
        return max(2 * (self._top - self._value(point)), 0.0)

    def _value(self, point: Floats) -> float:
        logit = point @ self.design
        loss = self.weights @ np.logaddexp(0, np.where(self.positive, -logit, logit))
        return (self.penalty.value(logit) if self.penalty else 0) - float(loss)

    def _maximise(self, start: Floats, free: Floats) -> Floats:
        """Climb from `start`, along the directions in the rows of `free`."""
        step = partial(self._step, free)
        return newton(step, self.positive, self.share, start, start @ self.design)

    def _step(
        self, free: Floats, point: Floats, residual: Floats, curvature: Floats
    ) -> Step:
        gradient = self.design @ residual
        hessian = (self.design * curvature) @ self.design.T
        if self.penalty:
            logit = point @ self.design
            pull, upward, rest = (
                d / self.total for d in self.penalty.derivatives(logit)
            )
            gradient, hessian = gradient + pull, hessian + upward
            if np.linalg.eigvalsh(free @ (hessian - rest) @ free.T)[0] > 0:
                hessian -= rest
        change = _solve(free @ hessian @ free.T, free @ gradient) @ free
        shift = change @ self.design
        if not self.penalty:
            return Step(change, shift, float(change @ gradient))
        # The penalty is no parabola, so the step is shortened until it truly gains.
        gain, here = float(change @ gradient), self._value(point)
        for _ in range(50):
            if gain < 1e-12 or self._value(point + change) > here:
                break
            change, shift = change / 2, shift / 2
        lost = self.penalty.value(logit) - self.penalty.value(logit + shift)
        return Step(change, shift, gain, lost / self.total)


def _solve(hessian: Floats, right: Floats) -> Floats:
    """Solve with a trace of ridge, as separated rows leave directions without bend."""
    bent = hessian.copy()
    bent.flat[:: len(bent) + 1] += 1e-13 * hessian.trace() + 1e-200
    return np.asarray(dgesv(bent, right)[2])
