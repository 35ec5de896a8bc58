"""Boosting of one marker's line or spline at a time."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.linalg import eigh
from scipy.optimize import brentq
from scipy.special import expit, logit

from ..._numerics import Floats, weighted_mean
from ..._numerics.splines import to_curve
from ..._validation import check_flag, number
from ...combiners import TrainingData
from ...rules import Clip, Curve, Expression, ProbabilityRule, Sum
from ._base import Model

# mboost measures its loss in bits, and its score in half logits.
_LOGIT_STEP = 4 / np.log(2)
_KNOTS, _DEGREE, _FREEDOM = 20, 3, 4


@dataclass(repr=False, eq=False)
class ComponentwiseBoosting(ProbabilityRule, Model):
    """Gradient boosting of the logit, which adds the best-fitting term at each step.

    A term is the intercept or a marker's line, or if `smooth` a marker's P-spline with
    4 degrees of freedom, which is level beyond the training range.

    References
    ----------
    Bühlmann and Hothorn (2007). Boosting algorithms: regularization, prediction and
    model fitting. Statist. Sci. 22(4).
    """

    n_steps: int = 100
    learning_rate: float = 0.1
    smooth: bool = False
    _checks: ClassVar = {
        "n_steps": number(1, integer=True),
        "learning_rate": number(0, 1),
        "smooth": check_flag,
    }

    def _fit_score(self, data: TrainingData) -> Expression:
        start = float(logit(np.average(data.positive, weights=data.weights)))
        varied = np.flatnonzero(np.ptp(data.markers, axis=0))
        terms, markers = [data.terms[j] for j in varied], data.markers[:, varied].T
        if not (self.smooth and terms):
            mean = weighted_mean(markers.T, data.weights)
            lines = np.vstack([np.ones(len(data.weights)), markers - mean[:, None]])
            grams = (lines**2 @ data.weights)[:, None, None]
            coef = self._boost(lines, grams, 1 / grams, start, data).ravel()
            return Sum.of(terms, coef[1:], start + coef[0] - mean @ coef[1:])
        steps = np.arange(-_DEGREE, _KNOTS + _DEGREE + 2) / (_KNOTS + 1)
        knots = [x.min() + np.ptp(x) * steps for x in markers]
        bases = [
            BSpline.design_matrix(x, t, _DEGREE, extrapolate=True).T
            for x, t in zip(markers, knots, strict=True)
        ]
        grams = np.array([(b.multiply(data.weights) @ b.T).toarray() for b in bases])
        inverses = np.linalg.inv([_penalized(gram) for gram in grams])
        coefs = self._boost(sparse.vstack(bases, "csr"), grams, inverses, start, data)
        curves = [
            Curve(
                Clip(term, float(x.min()), float(x.max())),
                *to_curve(t, coef, _DEGREE, linear_ends=True),
            )
            for term, x, t, coef in zip(terms, markers, knots, coefs, strict=True)
            if coef.any()
        ]
        return Sum.of(curves, [1.0] * len(curves), start)

    def _boost(
        self,
        bases: Any,
        grams: Floats,
        inverses: np.ndarray,
        start: float,
        data: TrainingData,
    ) -> Floats:
        """Return each term's coefficients. `bases` has a row for each coefficient."""
        size = grams.shape[1]
        blocks = [bases[k : k + size].T for k in range(0, bases.shape[0], size)]
        coefs, score = np.zeros(grams.shape[:2]), np.full(len(data.weights), start)
        for _ in range(self.n_steps):
            pulls = (bases @ (data.weights * (data.positive - expit(score)))).reshape(
                -1, size
            )
            fits = np.einsum("tij,tj->ti", inverses, pulls)
            gains = fits * (2 * pulls - np.einsum("tij,tj->ti", grams, fits))
            best = gains.sum(axis=1).argmax()
            step = _LOGIT_STEP * self.learning_rate * fits[best]
            coefs[best] += step
            score += blocks[best] @ step
        return coefs


def _penalized(gram: Floats) -> Floats:
    """Add the penalty on second differences that leaves the wanted freedom."""
    differences = np.diff(np.eye(len(gram)), 2, axis=0)
    penalty = differences.T @ differences * gram.trace()
    shares = eigh(gram, gram + penalty, eigvals_only=True).clip(0, 1)

    def excess(log_weight: Any) -> float:
        kept = shares / (shares + np.exp(log_weight) * (1 - shares))
        return float(kept @ (2 - kept) - _FREEDOM)

    # A marker with few values has less freedom even with hardly any penalty.
    return gram + penalty * np.exp(brentq(excess, -15, 15) if excess(-15) > 0 else -15)
