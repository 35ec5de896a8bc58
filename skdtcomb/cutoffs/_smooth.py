"""Smooth curves of sensitivity and specificity, and the grid that they are shown on.

A curve maps cut-offs to the shares of a class at or above them, and below them.
Both are computed, because one minus the other would lose the tail.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from .._numerics import (
    Floats,
    Random,
    as_typed,
    fit_network,
    network_logit,
    smooth_shares,
)
from .._numerics.ranks import TOLERANCE, Counts, weight_at
from .._validation import check_number
from ._search import InfeasibleCutoffError
from ._subjects import Subjects

type Curve = Callable[[Floats], Floats]

_SIDES = np.array([[-1.0], [1.0]])
_GRID_POINTS = 500
_MAX_GRID_POINTS = 1_000_000
_TRAINING_POINTS = 200
_TYPED_DECIMALS = 15


class _Scale(NamedTuple):
    """A scale without units: linear over the bulk of a marker, logarithmic beyond."""

    center: float
    spread: float

    @classmethod
    def of(cls, values: Floats) -> _Scale:
        """Take it from two or more distinct values, in ascending order."""
        quarter, half = (len(values) - 1) // 4, (len(values) - 1) // 2
        center = values[half] / 2 + values[-1 - half] / 2
        return cls(center, (values[-1 - quarter] - values[quarter]) / 2)

    def apply(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.center) / self.spread)

    def undo(self, scaled: Floats) -> Floats:
        return self.center + self.spread * np.sinh(scaled)


def make_grid(
    values: Floats, low: float | None, high: float | None, step: float | None
) -> Floats:
    """Return ascending cut-offs for a marker with these distinct, ascending values."""
    low = values.item(0) if low is None else check_number("grid_min", low)
    high = values.item(-1) if high is None else check_number("grid_max", high)
    if low >= high:
        raise ValueError(f"grid_min ({low}) must be below grid_max ({high}).")
    if step is None:
        scale = _Scale.of(values)
        start, stop = scale.apply(np.array([low, high]))
        inner = scale.undo(np.linspace(start, stop, _GRID_POINTS)[1:-1])
        return np.unique(np.concatenate([[low, high], inner.clip(low, high)]))
    steps = (high - low) / check_number("grid_step", step, 0, strict=True) + TOLERANCE
    if not 1 <= steps < _MAX_GRID_POINTS:
        raise ValueError(
            f"grid_step={step} makes {np.floor(steps) + 1:,.0f} points from {low} to "
            f"{high}; a grid has 2 to {_MAX_GRID_POINTS:,}. Change it, or leave it out "
            "for a grid that suits the marker."
        )
    grid = low + step * np.arange(int(steps) + 1.0)
    # Three steps of 0.1 make the decimal 0.3, which users look up and compare with.
    decimals = max(_decimals(low), _decimals(step))
    return grid.round(decimals) if decimals <= _TYPED_DECIMALS else grid


def _decimals(value: float) -> int:
    text = np.format_float_positional(as_typed(float(value)), trim="-")
    return len(text.partition(".")[2])


def smoothed_counts(counts: Counts, subjects: Subjects) -> Counts:
    """Share the subjects at each score between the classes, by a smooth risk."""
    n1, n0 = counts.n_positive, counts.n_negative
    size = 2 / (1 / subjects.cases + 1 / subjects.controls)
    cases, controls = smooth_shares(
        counts.cutoffs, counts.tp / n1, counts.fp / n0, size
    )
    return Counts(counts.cutoffs, n1 * cases, n0 * controls)


def fit_curves(
    method: str, counts: Counts, rng: Random
) -> Callable[[Floats], list[Floats]]:
    """Return the function from cut-offs to the fitted tp, fp, tn and fn."""
    fit = partial(_fit_neural, rng=rng) if method == "neural" else _fit_normal
    cases, controls = fit(counts, counts.tp), fit(counts, counts.fp)
    n1, n0 = counts.n_positive, counts.n_negative

    def cells(grid: Floats) -> list[Floats]:
        (found, missed), (alarmed, cleared) = cases(grid), controls(grid)
        return [n1 * found, n0 * alarmed, n0 * cleared, n1 * missed]

    return cells


def _fit_normal(counts: Counts, at_or_above: Floats) -> Curve:
    """Fit a normal distribution to one class."""
    weight, n = weight_at(at_or_above), at_or_above[0]
    if np.count_nonzero(weight) < 2:
        raise InfeasibleCutoffError(
            "A class has one subject, or one value for all, so no normal curve fits "
            "it. Use method='empirical'."
        )
    center, spread = _Scale.of(counts.cutoffs)
    values = (counts.cutoffs - center) / spread
    mean = weight @ values / n
    deviation = np.sqrt(weight @ (values - mean) ** 2 / (n - 1))
    return lambda grid: ndtr(_SIDES * ((grid - center) / spread - mean) / deviation)


def _fit_neural(counts: Counts, at_or_above: Floats, rng: Random) -> Curve:
    """Fit a monotone network to one class's empirical curve."""
    scale = _Scale.of(counts.cutoffs)
    below = 1 - at_or_above / at_or_above[0]
    rows = np.arange(len(below))
    if len(rows) > 2 * _TRAINING_POINTS:
        # Evenly spaced rows, and more of them where this class lies.
        levels = np.linspace(0, 1, _TRAINING_POINTS)
        spaced = (levels * rows[-1]).astype(np.intp)
        rows = np.union1d(spaced, below.searchsorted(levels * below[-1]))
    # Rounded, so that a change of units leaves the solver's path as it is.
    x = scale.apply(counts.cutoffs[rows]).round(6)
    network = fit_network(x, below[rows], rng)
    return lambda grid: expit(_SIDES * network_logit(network, scale.apply(grid)))
