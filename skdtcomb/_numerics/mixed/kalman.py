"""The log density of profiles, visit by visit, in time linear in their length.

`times` is (visits, subjects) and `values` (markers, visits, subjects), with NaN where
nothing was measured.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..jit import jit, jit_inner

_BLOCK = 256
_PRODUCTS_PER_CALL = 100_000_000


class Process(NamedTuple):
    """A polynomial mean, plus random effects, plus residuals that fade with time.

    Each marker counts time from its own `origin`. `beta` is (markers, terms) and `D`
    holds 0, 1 or 2 effects a marker. Residuals have covariance `Sigma` at one visit,
    and their correlation decays at `rate`, which is infinite where they have none.
    """

    origin: Floats
    beta: Floats
    D: Floats
    Sigma: Floats
    rate: Floats


def add_log_density(
    process: Process, times: Floats, values: Floats, out: Floats
) -> None:
    """Add each visit's term to its row of `out`, or all of them to its only row.

    A profile whose covariance is not positive definite gets NaN.
    """
    n_markers, n_visits, n_subjects = values.shape
    origin, beta, D, Sigma, rate = process
    # Residuals that say nothing of other values need no place in the state.
    is_noise = rate.min() == np.inf and np.count_nonzero(Sigma) == n_markers
    size = len(D) + (0 if is_noise else n_markers)
    prior, quadratic = np.zeros((size, size)), np.zeros((n_markers, 3))
    prior[: len(D), : len(D)] = D
    if not is_noise:
        prior[len(D) :, len(D) :] = Sigma
    quadratic[:, : beta.shape[1]] = beta
    model = origin, quadratic, prior, Sigma, rate, len(D)
    step = max(1, _PRODUCTS_PER_CALL // (n_markers * n_visits * (size + 2) ** 2))
    for start in range(0, n_subjects, step):
        _filter(model, times, values, start, min(start + step, n_subjects), out)


@jit
def _filter(
    model: tuple, times: Floats, values: Floats, start: int, stop: int, out: Floats
) -> None:
    """Run a Kalman filter on blocks of subjects, who are the innermost loop."""
    _, _, prior, Sigma, rate, n_effects = model
    n_markers, n_visits, _ = values.shape
    size = len(prior)
    mean, covariance = np.empty((size, _BLOCK)), np.empty((size, size, _BLOCK))
    scratch, sums = np.empty((size + 4, _BLOCK)), np.empty((3, _BLOCK))
    squares, ratios, last_time = sums[0], sums[1], sums[2]
    for first in range(start, stop, _BLOCK):
        n = min(_BLOCK, stop - first)
        for a in range(size):
            for i in range(n):
                mean[a, i] = 0.0
            for b in range(size):
                for i in range(n):
                    covariance[a, b, i] = prior[a, b]
        for i in range(n):
            squares[i], ratios[i], last_time[i] = 0.0, 1.0, np.nan
        for j in range(n_visits):
            now = times[j, first : first + n]
            if size > n_effects:
                _fade(mean, covariance, Sigma, rate, now, last_time, scratch)
            for a in range(n_markers):
                y = values[a, j, first : first + n]
                _observe(model, a, now, y, mean, covariance, scratch, squares, ratios)
                # One logarithm serves as many values as a product can safely hold.
                left = (n_visits - j) * n_markers - a - 1
                if len(out) > 1 or left % 12 == 0:
                    row = out[min(j, len(out) - 1), first : first + n]
                    for i in range(n):
                        row[i] -= 0.5 * (squares[i] + np.log(ratios[i]))
                        squares[i], ratios[i] = 0.0, 1.0


@jit_inner
def _fade(
    mean: Floats,
    covariance: Floats,
    Sigma: Floats,
    rate: Floats,
    now: Floats,
    last_time: Floats,
    loss: Floats,
) -> None:
    """Carry the residuals, the last entries of the state, forward to `now`."""
    n, offset = len(now), len(mean) - len(rate)
    for a in range(len(rate)):
        for i in range(n):
            lag = now[i] - last_time[i]
            faded = -np.expm1(-rate[a] * lag) if lag > 0 else 0.0
            loss[a, i] = 1.0 if rate[a] == np.inf else faded
            mean[offset + a, i] *= 1 - loss[a, i]
        for b in range(len(mean)):
            for i in range(n):
                covariance[offset + a, b, i] *= 1 - loss[a, i]
                covariance[b, offset + a, i] *= 1 - loss[a, i]
    for a in range(len(rate)):
        for b in range(len(rate)):
            for i in range(n):
                renewed = loss[a, i] + loss[b, i] - loss[a, i] * loss[b, i]
                covariance[offset + a, offset + b, i] += Sigma[a, b] * renewed
    for i in range(n):
        last_time[i] = last_time[i] if np.isnan(now[i]) else now[i]


@jit_inner
def _observe(
    model: tuple,
    marker: int,
    now: Floats,
    y: Floats,
    mean: Floats,
    covariance: Floats,
    scratch: Floats,
    squares: Floats,
    ratios: Floats,
) -> None:
    """Score one marker at one visit, and condition the state on it."""
    origin, beta, _, Sigma, _, n_effects = model
    n, size, own = len(y), len(mean), n_effects // len(origin)
    t, error = scratch[size], scratch[size + 1]
    variance, gain = scratch[size + 2], scratch[size + 3]
    unit, zero = Sigma[marker, marker], origin[marker]
    noise, constant = unit if size == n_effects else 0.0, np.log(2 * np.pi * unit)
    b0, b1, b2 = beta[marker, 0], beta[marker, 1], beta[marker, 2]
    for i in range(n):
        t[i] = 0.0 if np.isnan(y[i]) else now[i] - zero
        error[i] = y[i] - b0 - t[i] * (b1 + t[i] * b2)
        variance[i] = noise
    # The value is its intercept, its slope times t, and its residual.
    n_parts = own + (size > n_effects)
    for part in range(n_parts):
        k = marker * own + part if part < own else n_effects + marker
        is_slope = part == 1 and own == 2
        for a in range(size):
            for i in range(n):
                term = covariance[a, k, i] * (t[i] if is_slope else 1.0)
                scratch[a, i] = term + (scratch[a, i] if part else 0.0)
    for part in range(n_parts):
        k = marker * own + part if part < own else n_effects + marker
        is_slope = part == 1 and own == 2
        for i in range(n):
            variance[i] += scratch[k, i] * (t[i] if is_slope else 1.0)
            error[i] -= mean[k, i] * (t[i] if is_slope else 1.0)
    for i in range(n):
        gain[i] = 0.0 if np.isnan(y[i]) else 1 / variance[i]
        error[i] = 0.0 if np.isnan(y[i]) else error[i]
    per_unit = 1 / unit
    for i in range(n):
        ratio = variance[i] * per_unit if variance[i] > 0 else np.nan
        squares[i] += error[i] * error[i] * gain[i] + (constant if gain[i] else 0.0)
        ratios[i] *= ratio if gain[i] else 1.0
    for a in range(size):
        for i in range(n):
            mean[a, i] += scratch[a, i] * gain[i] * error[i]
        for b in range(size):
            for i in range(n):
                covariance[a, b, i] -= scratch[a, i] * gain[i] * scratch[b, i]


def gaussian_terms(residuals: Floats, covariance: Floats) -> Floats:
    """Return the log density of each entry of each column, given the entries above it.

    Missing entries get 0. Columns that miss the same ones share a factorisation.
    """
    missing = np.isnan(residuals)
    if not missing.any():
        root = np.linalg.cholesky(covariance)
        terms = np.square(np.linalg.inv(root * np.sqrt(2)) @ residuals)
        log_scale = np.log(np.sqrt(2 * np.pi) * root.diagonal())
        return np.subtract(-log_scale[:, None], terms, out=terms)
    patterns = np.ascontiguousarray(missing.T).view(f"V{len(missing)}").ravel()
    kinds = np.unique(patterns, return_inverse=True)[1]
    terms = np.zeros(residuals.shape)
    for columns in np.split(kinds.argsort(), np.bincount(kinds).cumsum()[:-1]):
        kept = np.flatnonzero(~missing[:, columns[0]])
        block = np.ix_(kept, columns)
        terms[block] = gaussian_terms(residuals[block], covariance[np.ix_(kept, kept)])
    return terms
