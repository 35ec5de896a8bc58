"""A marker's ranks as normal scores, which removes its units, skew and outliers."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..arrays import Floats
from ..moments import unless_equal

_KNOTS = np.linspace(-1, 1, 9)
# Keeps a quantile that falls between two rows on one side, whatever the rounding.
_NUDGE = 1 + 1e-9


class BrokenLine(NamedTuple):
    """A function of one marker that is flat beyond its knots, and 0 at a blank."""

    knots: Floats
    heights: Floats
    shares: Floats  # of the measured rows, each divided between its two knots

    def __call__(self, x: Floats) -> Floats:
        """Return the height at each value."""
        heights = np.interp(x, self.knots, self.heights)
        heights[np.isnan(x)] = 0
        return heights

    def centred(self) -> BrokenLine:
        """Shift the line so that a blank gets the mean of the measured rows."""
        return self._replace(heights=self.heights - self.shares @ self.heights)

    def standardized(self) -> BrokenLine:
        """Centre and scale the line, stopping short of making a rare value huge."""
        heights = self.centred().heights
        spread = np.maximum(np.sqrt(self.shares @ heights**2), np.ptp(heights) / 8)
        return self._replace(heights=heights / spread)


FLAT = BrokenLine(np.zeros(1), np.zeros(1), np.ones(1))


class Ranks:
    """The measured values of a marker in ascending order, with their weights."""

    def __init__(self, x: Floats, weights: Floats) -> None:
        if unless_equal(weights) is None:  # sorting is several times as fast as argsort
            x = np.sort(x)
        else:
            order = x.argsort()
            x, weights = x[order], weights[order]
        measured = x.searchsorted(np.nan)
        self.values, self.weights = x[:measured], weights[:measured]
        self.varies = bool(measured and x[0] < x[measured - 1])
        self._below = np.concatenate([[0], self.weights.cumsum()])
        self._total = self._below[-1]

    def normal_line(self) -> BrokenLine:
        """Return the centred normal score, as a line through up to nine quantiles."""
        if not self.varies:
            return FLAT
        knots = np.unique(self._quantiles(_KNOTS))
        if len(knots) == 1:  # the other values are rare
            knots = np.unique([self.values[0], knots[0], self.values[-1]])
        first, end = self._tied(knots)
        middle = (self._below[first] + self._below[end]) / (2 * self._total)
        return BrokenLine(knots, ndtri(middle), self._shares(knots)).standardized()

    def levels(self) -> BrokenLine:
        """Return a flat line with a knot at each value."""
        if not self.varies:
            return FLAT
        knots = np.unique(self.values)
        return BrokenLine(knots, np.zeros(len(knots)), self._shares(knots))

    def cuts(self, count: int) -> Floats:
        """Return points between neighbouring values, evenly spaced in normal scores.

        A wide block of ties repeats the cuts at its edges.
        """
        if not self.varies:
            return np.zeros(count)
        grid = np.linspace(-1, 1, count)
        first, end = self._tied(self._quantiles(grid))
        is_low = 2 * self._targets(grid) < self._below[first] + self._below[end]
        at = np.where((is_low & (first > 0)) | (end == len(self.values)), first, end)
        low, high = self.values[at - 1], self.values[at]
        # Just off centre, where no new value lies for a change of units to flip.
        middle = low + (high - low) * 0.5001
        return np.where(middle > low, middle, high)

    def _targets(self, grid: Floats) -> Floats:
        # The grid ends at the most extreme rows, or at three standard deviations.
        reach = min(-ndtri(0.7 / max(self._total, 3)), 3.0)
        return ndtr(reach * grid) * self._total * _NUDGE

    def _quantiles(self, grid: Floats) -> Floats:
        return self.values[self._below.searchsorted(self._targets(grid)) - 1]

    def _tied(self, values: Floats) -> tuple[np.ndarray, np.ndarray]:
        return self.values.searchsorted(values), self.values.searchsorted(
            values, "right"
        )

    def _shares(self, knots: Floats) -> Floats:
        place = np.interp(self.values, knots, np.arange(len(knots)))
        left = place.astype(np.intp)
        to_right = self.weights * (place - left)
        shares = np.bincount(left, self.weights - to_right)
        shares[1:] += np.bincount(left, to_right)[:-1]
        return shares / self._total


def normal_scores(X: Floats, weights: Floats) -> Floats:
    """Return each column's centred normal scores, with 0 for a blank."""
    return np.transpose([Ranks(x, weights).normal_line()(x) for x in X.T])
