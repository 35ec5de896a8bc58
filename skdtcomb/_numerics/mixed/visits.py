"""Passes over one marker's visits, and the search for a correlation between them.

Times and values are (visits, subjects), with NaN where nothing was measured.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from ..arrays import Floats, Ints
from ..jit import jit


class Summary(NamedTuple):
    """Where one marker's times and values lie, in one class."""

    origin: float
    time_scale: float
    center: float
    scale: float
    n_values: float
    n_subjects: float
    most_visits: float
    shortest_gap: float
    longest_gap: float


@jit
def summarize(times: Floats, values: Floats, subjects: Ints) -> tuple[float, ...]:
    """Return the fields of a `Summary`."""
    count = seen = most = longest = 0.0
    shortest = np.inf
    # Sums around the first value keep their digits under a large offset.
    t0 = y0 = t_sum = y_sum = t_squares = y_squares = 0.0
    for i in subjects:
        visits = previous = 0.0
        for j in range(len(times)):
            t, y = times[j, i], values[j, i]
            if np.isnan(y):
                continue
            if visits:
                shortest = min(shortest, t - previous)
                longest = max(longest, t - previous)
            elif not count:
                t0, y0 = t, y
            t_sum += t - t0
            y_sum += y - y0
            t_squares += (t - t0) * (t - t0)
            y_squares += (y - y0) * (y - y0)
            visits += 1
            previous = t
        count += visits
        seen += visits > 0
        most = max(most, visits)
    t_mean, y_mean = t_sum / count, y_sum / count
    time_scale = np.sqrt(t_squares / count - t_mean * t_mean)
    return (
        t0 + t_mean,
        time_scale if time_scale > 0 else 1.0,
        y0 + y_mean,
        np.sqrt(y_squares / count - y_mean * y_mean),
        count,
        seen,
        most,
        shortest,
        longest,
    )


def cross_products(
    times: Floats,
    values: Floats,
    subjects: Ints,
    summary: Summary,
    rate: float = np.inf,
) -> tuple[Floats, Floats, float]:
    """Multiply the standardised columns W = (1, t, t², y) by each other.

    Residuals correlate by R = exp(-rate * lag). Returns the first two rows of W'R⁻¹W
    for each subject, (2, 4, subjects); all four rows in total; and the sum of log|R|.
    """
    sums, totals = np.empty((2, 4, len(subjects))), np.zeros((4, 4))
    log_det = _cross_products(times, values, subjects, summary[:4], rate, sums, totals)
    return sums, totals, log_det


@jit
def _cross_products(
    times: Floats,
    values: Floats,
    subjects: Ints,
    units: tuple[float, ...],
    rate: float,
    sums: Floats,
    totals: Floats,
) -> float:
    origin, per_time, center, per_value = units[0], 1 / units[1], units[2], 1 / units[3]
    log_det, product = 0.0, 1.0
    s22 = s23 = s33 = 0.0
    for place, i in enumerate(subjects):
        s00 = s01 = s02 = s03 = s11 = s12 = s13 = 0.0
        last_time = last_t = last_y = 0.0
        for j in range(len(times)):
            if np.isnan(values[j, i]):
                continue
            t, y = (
                (times[j, i] - origin) * per_time,
                (values[j, i] - center) * per_value,
            )
            w0, w1, w2, w3, weight = 1.0, t, t * t, y, 1.0
            if s00 and rate < np.inf:
                # The process is Markov: only the last visit predicts this one.
                loss = -np.expm1(rate * (last_time - times[j, i]))
                rho, variance = 1 - loss, loss * (2 - loss)
                w0, w1, w2 = loss, t - rho * last_t, w2 - rho * last_t * last_t
                w3, weight = y - rho * last_y, 1 / variance
                product *= variance
                if product < 1e-200:
                    log_det, product = log_det + np.log(product), 1.0
            last_time, last_t, last_y = times[j, i], t, y
            s00 += weight * w0 * w0
            s01 += weight * w0 * w1
            s02 += weight * w0 * w2
            s03 += weight * w0 * w3
            s11 += weight * w1 * w1
            s12 += weight * w1 * w2
            s13 += weight * w1 * w3
            s22 += weight * w2 * w2
            s23 += weight * w2 * w3
            s33 += weight * w3 * w3
        for k, total in enumerate((s00, s01, s02, s03, s01, s11, s12, s13)):
            sums[k // 4, k % 4, place] = total
            totals[k // 4, k % 4] += total
    for a in range(2):
        totals[2, a], totals[3, a] = totals[a, 2], totals[a, 3]
    totals[2, 2], totals[2, 3], totals[3, 2], totals[3, 3] = s22, s23, s23, s33
    return log_det + np.log(product)


def log_rates(summary: Summary) -> Floats:
    """Return a falling grid of the log of the rate at which correlation decays.

    The first leaves the closest visits uncorrelated. A deviance is flat out there, so
    a local search needs the grid to start from.
    """
    fastest, slowest = 25 / summary.shortest_gap, 0.04 / summary.time_scale
    return np.arange(np.log(fastest), np.log(min(slowest, fastest / 10)), -1.0)


def best_rate(deviance: Callable[[float], float], summary: Summary) -> float:
    """Minimise a deviance over the rate at which correlation decays with time."""
    grid = log_rates(summary)
    found = minimize_from_grid(lambda x: deviance(np.exp(x)), grid, grid[-1] - 20)
    return float(np.exp(found))


def minimize_from_grid(
    function: Callable[[float], float], grid: Floats, lowest: float
) -> float:
    """Refine each promising dip of a falling grid, continued as far as `lowest`."""
    function = cache(function)  # Brent's method starts from three points of the grid
    points = grid.tolist()
    values = [function(point) for point in points]
    while values[-1] < values[-2] and points[-1] > lowest:
        points.append(2 * points[-1] - points[-2])
        values.append(function(points[-1]))
    best = min(zip(values, points, strict=True))
    for k in range(1, len(points) - 1):
        if values[k] < min(values[k - 1] - 1e-9, values[k + 1], best[0] + 4):
            bracket = points[k - 1 : k + 2]
            with np.errstate(invalid="ignore"):  # a side may be infinite
                dip = minimize_scalar(function, bracket, tol=1e-7)
            best = min(best, (dip.fun, dip.x))
    return best[1]
