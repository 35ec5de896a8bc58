"""Smooth curves of sensitivity and specificity, and the grid that they are shown on.

A curve maps cut-offs to the shares of a class at or above them, and below them.
Both are computed, because one minus the other would lose the tail.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from .._numerics import Floats, Random, fit_network, network_logit
from .._numerics.ranks import TOLERANCE, Counts, weight_at
from .._validation import check_number

_GRID_POINTS = 500
_MAX_GRID_POINTS = 1_000_000
_TRAINING_POINTS = 200


class _Scale(NamedTuple):
    """A scale without units: linear over the bulk of a marker, logarithmic beyond."""

    center: float
    spread: float

    @classmethod
    def of(cls, values: Floats) -> "_Scale":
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
    return low + step * np.arange(int(steps) + 1.0)


def binormal_curve(
    counts: Counts, at_or_above: Floats, grid: Floats
) -> tuple[Floats, Floats]:
    """Fit a normal distribution to one class."""
    weight, n = weight_at(at_or_above), at_or_above[0]
    if np.count_nonzero(weight) < 2:
        raise ValueError(
            "A class has one subject, or one value for all, so no normal curve fits "
            "it. Use method='empirical'."
        )
    center, spread = _Scale.of(counts.cutoffs)
    values = (counts.cutoffs - center) / spread
    mean = weight @ values / n
    deviation = np.sqrt(weight @ (values - mean) ** 2 / (n - 1))
    z = ((grid - center) / spread - mean) / deviation
    return ndtr(-z), ndtr(z)


def neural_curve(
    counts: Counts, at_or_above: Floats, grid: Floats, rng: Random
) -> tuple[Floats, Floats]:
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
    logit = network_logit(fit_network(x, below[rows], rng), scale.apply(grid))
    return expit(-logit), expit(logit)
