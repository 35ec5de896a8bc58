"""Logistic regression by Newton's method."""

import numpy as np
from scipy.special import expit

from .arrays import Bools, Floats
from .moments import weighted_mean

_MAX_STEPS = 100
# Mean loss below which the classes count as separated, and the slopes stop growing.
_SEPARATED = 1e-8


def fit_logistic(X: Floats, positive: Bools, weights: Floats) -> tuple[Floats, float]:
    """Return the slopes and intercept of the unpenalised fit.

    Collinear columns share their slope, constant ones get none, and separable
    classes give large but finite slopes.
    """
    share = weights / weights.sum()
    mean = weighted_mean(X, share)
    centred = X - mean
    to_slopes = _whitening(centred, share)
    design = np.vstack([np.ones(len(X)), to_slopes.T @ centred.T])
    solution = _newton(design, positive, share)
    slopes = to_slopes @ solution[1:]
    return slopes, float(solution[0] - mean @ slopes)


def _whitening(centred: Floats, share: Floats) -> Floats:
    """Return the map from an orthonormal basis of the columns back to the columns."""
    sd = np.sqrt(share @ centred**2)
    inverse_sd = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 0)
    triangle = np.linalg.qr(centred * inverse_sd * np.sqrt(share)[:, None], mode="r")
    _, values, vectors = np.linalg.svd(triangle, full_matrices=False)
    kept = values > 1e-10 * values[0]
    return inverse_sd[:, None] * vectors[kept].T / values[kept]


def _newton(design: Floats, positive: Bools, share: Floats) -> Floats:
    signed = design * np.where(positive, 1.0, -1.0)
    solution = np.zeros(len(design))
    margin, loss = np.zeros(len(share)), np.log(2)
    for _ in range(_MAX_STEPS):
        miss = expit(-margin)
        gradient = signed @ (share * miss)
        hessian = (signed * (share * miss * (1 - miss))) @ signed.T
        hessian.flat[:: len(hessian) + 1] += 1e-14 * hessian.trace()
        step = np.linalg.solve(hessian, gradient)
        change, gain = step @ signed, step @ gradient
        if gain < 1e-13 * loss:
            return solution + step
        while (trial := share @ np.logaddexp(0, -margin - change)) > loss:
            step, change = step / 2, change / 2
        solution, margin, loss = solution + step, margin + change, trial
        if loss < _SEPARATED:
            break
    return solution
