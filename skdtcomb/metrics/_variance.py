"""Variances that follow a study's design: copies, groups and sampling weights."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from .._numerics import Bools, Floats
from ._sample import Sample, kish_size


def covariance_parts(sample: Sample, terms: list[Floats]) -> Floats:
    """Return the covariances of statistics that vary as two means do.

    Each entry of `terms` has a value for each row; its statistic varies as the cases'
    mean plus the controls'. The three matrices are what the cases add, what the
    controls add, and what units with both add (Obuchowski 1997). They are NaN for a
    class of one unit.
    """
    parts, sums = np.zeros((3, len(terms), len(terms))), []
    for part, weights in zip(parts[:2], sample.class_weights(), strict=True):
        member = weights > 0
        weights = weights.compress(member)
        own = np.array([values.compress(member) for values in terms])
        own -= own[:, :1]  # so that equal values have a variance of exactly zero
        total = weights.sum()
        own -= own @ weights[:, None] / total
        if sample.units is None:
            part += (own * weights) @ own.T / total**2 * _bessel(total)
        else:
            units, n = sample.units.compress(member), len(member)
            own *= weights / total
            sums.append(np.array([np.bincount(units, row, n) for row in own]))
            n_units = np.count_nonzero(np.bincount(units))
            part += sums[-1] @ sums[-1].T * _bessel(n_units)
    if sample.units is not None:
        n_units = np.count_nonzero(np.bincount(sample.units, sample.weights))
        cross = sums[0] @ sums[1].T
        parts[2] = (cross + cross.T) * _bessel(n_units)
    return parts


def standard_error(sample: Sample, terms: Floats) -> float:
    """Return the standard error of one statistic of `covariance_parts`."""
    return math.sqrt(max(covariance_parts(sample, [terms]).sum(), 0.0))


def _bessel(n: float | np.integer) -> float:
    return float(n / (n - 1)) if n > 1 else math.nan


def effective_size(
    sample: Sample, rows: Bools, values: np.ndarray, tail: float
) -> float:
    """Count the independent subjects whose mean is as precise as that of some rows.

    As in Korn and Graubard (1998), but Student's t has a degree of freedom for each
    unit with a value off the commonest. Without any, a unit's rows count as one.
    """
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights
    rows = rows & (weights > 0)
    weights, values = weights.compress(rows), values.compress(rows)
    if sample.units is None or not rows.any():
        return float(weights.sum())
    units = sample.units.compress(rows)
    totals, shares = np.bincount(units, weights), weights / weights.sum()
    distinct, copies = np.unique(values, return_counts=True)
    unusual = np.bincount(units, values != distinct[copies.argmax()])
    n_units = np.count_nonzero(totals)
    degrees = min(np.count_nonzero(unusual), n_units) - 1
    if degrees < 1:
        return kish_size(totals)
    centred = values - values @ shares
    sums = np.bincount(units, shares * centred)
    measured = max(sums @ sums / (shares @ centred**2), 1 / kish_size(weights))
    allowance = _bessel(n_units) * (stdtrit(degrees, tail) / ndtri(tail)) ** 2
    return float(1 / min(measured * allowance, max(measured, 1 / kish_size(totals))))
