"""Firth's penalty: half the logarithm of the information's determinant."""

import numpy as np
from scipy.special import expit

from ..arrays import Floats


class FirthPenalty:
    """What the correction adds to the log-likelihood.

    `design` has a row for each coefficient, and `weights` count subjects.
    """

    def __init__(self, design: Floats, weights: Floats) -> None:
        self.design, self.weights = design, weights

    def value(self, logit: Floats) -> float:
        """Return the penalty, which is very low where the information vanishes."""
        squares = np.linalg.eigvalsh(self._information(logit)[1])
        return float(np.log(np.maximum(squares, 1e-300)).sum()) / 2

    def derivatives(self, logit: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the gradient, and two parts whose difference is minus the Hessian.

        The first part is positive definite, so it alone always gives a way up.
        """
        spread, information = self._information(logit)
        squares, vectors = np.linalg.eigh(information)
        squares = np.maximum(squares, 1e-14 * squares[-1] + 1e-300)
        rows = (vectors / np.sqrt(squares)).T @ self.design
        rows *= np.sqrt(self.weights * spread)
        leverage, tilt = np.square(rows).sum(axis=0), -np.tanh(logit / 2)
        tilted = self.design * tilt
        turns = np.array([((rows * each) @ rows.T).ravel() for each in tilted])
        upward = (self.design * leverage * spread) @ self.design.T
        rest = ((tilted * leverage) @ tilted.T - turns @ turns.T) / 2
        return tilted @ leverage / 2, upward, rest

    def _information(self, logit: Floats) -> tuple[Floats, Floats]:
        spread = expit(logit) * expit(-logit)
        return spread, (self.design * (self.weights * spread)) @ self.design.T
