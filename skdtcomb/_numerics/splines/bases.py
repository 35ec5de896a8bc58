"""Spline bases, and fitted curves as pieces of polynomials."""

import math

import numpy as np
from scipy.interpolate import BSpline

from ..arrays import Floats
from ..moments import weighted_quantiles

# The joints between the pieces, each piece's origin, and for each power of x - origin
# a row of coefficients. The first and the last piece run on without end.
type Curve = tuple[Floats, Floats, Floats]


def evaluate(curve: Curve, x: Floats) -> Floats:
    """Return the curve at `x`, such that equal values get equal bits in any batch."""
    joints, origins, coefs = curve
    piece = joints.searchsorted(x, side="right") if len(joints) else 0
    offset = x - origins[piece]
    # Steps have no slope, but a blank must stay one.
    total = (coefs[-1][piece] if len(coefs) > 1 else 0) * offset
    for row in coefs[-2:0:-1]:
        total += row[piece]
        total *= offset
    total += coefs[0][piece]
    return total


def held_flat(curve: Curve, low: float, high: float, levels: Floats) -> Curve:
    """Return the curve between `low` and `high`, and two `levels` beyond them.

    It runs straight from each end to that level, over a tenth of the range.
    """
    joints, origins, coefs = curve
    first, last = joints.searchsorted(low, side="right"), joints.searchsorted(high)
    ends, ramp = evaluate(curve, np.array([low, high])), (high - low) / 10
    held = np.zeros((len(coefs), last - first + 5))
    held[:, 2:-2] = coefs[:, first : last + 1]
    held[0, [0, -1]], held[0, [1, -2]] = levels, ends
    held[1, [1, -2]] = (levels - ends) / (-ramp, ramp)
    starts = np.concatenate(
        [[low - ramp, low], joints[first:last], [high, high + ramp]]
    )
    origins = np.concatenate([[low, low], origins[first : last + 1], [high, high]])
    kept = np.ones(len(origins), bool)
    kept[[0, -1]] = levels != ends
    return starts[kept[:-1] & kept[1:]], origins[kept], held[:, kept]


def polynomial(origin: float, coefs: list[float]) -> Curve:
    """Return the curve with these slopes for x - origin, its square, and so on."""
    return np.empty(0), np.array([origin]), np.array([0.0, *coefs])[:, None]


def to_curve(knots: Floats, coef: Floats, degree: int, *, linear_ends: bool) -> Curve:
    """Convert a sum of B-splines. Beyond the knots it goes straight on if asked."""
    spline, breaks = BSpline.construct_fast(knots, coef, degree), knots[degree:-degree]
    powers = range(degree + 1)
    at_breaks = np.array([spline(breaks, k) / math.factorial(k) for k in powers])
    starts, origins, coefs = breaks[:-1], breaks[:-1], at_breaks[:, :-1]
    # A piece that reaches out to an outlier swings so far that its other end would
    # drown in rounding. Its second half is measured from that end.
    widths = breaks[1:] - starts
    swing = (np.abs(coefs) * widths ** np.array(powers)[:, None]).max(axis=0)
    if (wide := np.flatnonzero(swing > 1e6)).size:
        halves = at_breaks[:, wide + 1]
        halves[-1] = coefs[-1, wide]  # the highest derivative jumps at a knot
        starts = np.insert(starts, wide + 1, starts[wide] + widths[wide] / 2)
        origins = np.insert(origins, wide + 1, breaks[wide + 1])
        coefs = np.insert(coefs, wide + 1, halves, axis=1)
    if not linear_ends:
        return starts[1:], origins, coefs
    coefs = np.hstack([at_breaks[:, :1], coefs, at_breaks[:, -1:]])
    coefs[2:, 0] = coefs[2:, -1] = 0
    origins = np.concatenate([breaks[:1], origins, breaks[-1:]])
    return np.append(starts, breaks[-1]), origins, coefs


def clamped(breaks: Floats, degree: int) -> Floats:
    """Return the knots of the B-splines that span `breaks`, the ends repeated."""
    return np.concatenate(
        [breaks[:1].repeat(degree), breaks, breaks[-1:].repeat(degree)]
    )


class RegressionSpline:
    """R's `bs` or `ns` basis of one marker that is not constant.

    A marker with k distinct values supports at most k - 1 columns.
    """

    def __init__(
        self, x: Floats, weights: Floats, degree: int, df: int, natural: bool
    ) -> None:
        if len(set(x[: 4 * df].tolist())) <= df:
            df = min(df, len(np.unique(x)) - 1)
        self.natural, self.degree = natural, 3 if natural else min(degree, df)
        n_pieces = df if natural else df - self.degree + 1
        self.breaks = _quantile_breaks(x, weights, n_pieces)
        self.knots = clamped(self.breaks, self.degree)
        n_splines = n_pieces + self.degree
        spans = _natural_ends(self.knots) if natural else np.eye(n_splines)
        self._to_splines = spans[:, 1:].copy()  # the intercept stands for the first

    def columns(self, x: Floats) -> Floats:
        """Return the basis at `x`."""
        return BSpline.construct_fast(self.knots, self._to_splines, self.degree)(x)

    def curve(self, coef: Floats) -> Curve:
        """Return the sum of the columns, each times its coefficient."""
        coef = self._to_splines @ coef
        return to_curve(self.knots, coef, self.degree, linear_ends=self.natural)


def _quantile_breaks(x: Floats, weights: Floats, n_pieces: int) -> Floats:
    levels = np.arange(n_pieces + 1) / n_pieces
    breaks = weighted_quantiles(x, weights, levels)
    breaks[-1] = x.max()  # weights that are not whole can stop short of it
    if (breaks[1:] > breaks[:-1]).all():
        return breaks
    # Ties, as at a detection limit, would leave pieces of no width.
    return np.quantile(np.unique(x), levels)


def _natural_ends(t: Floats) -> Floats:
    """Return the combinations of cubic B-splines that do not bend at either end."""
    spans = np.eye(len(t) - 4, len(t) - 6, k=-1)
    left, right = (t[4] - t[0]) / (t[5] - t[0]), (t[-1] - t[-5]) / (t[-1] - t[-6])
    spans[0, :2] = 1 + left, -left
    spans[-1, -2:] = -right, 1 + right
    return spans
