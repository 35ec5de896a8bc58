"""Additive logistic models of cubic smoothing splines with given degrees of freedom.

All curves are fitted at once by penalised Newton steps, which has the fixed point of
local scoring with backfitting. Before each step, a curve's penalty is set so that its
own weighted smoother has the trace df + 1. The step comes from conjugate gradients,
preconditioned by those smoothers and by an exact fit of the linear terms.
"""

import math

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg.lapack import dpotrs

from ..arrays import Bools, Floats, Ints
from ..glm.logistic import Step, WhitenedDesign, fit_logistic, newton
from ..jit import jit
from .banded import (
    add_gram,
    design_times,
    factorize,
    smoother_trace,
    solve_factored,
    times_design,
)
from .bases import Curve, clamped, to_curve

# A smoothing spline has a knot at every value, but is so smooth that this many per
# degree of freedom reproduce it.
_KNOTS_PER_DF = 30
# The penalties stay as they are after this many steps, in case they swing for ever.
_TUNED_STEPS = 50
_MAX_ROUNDS = 100
_GAUSS_POINTS = 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3)


class Smoother:
    """The B-splines and the roughness penalty of one marker with over two values."""

    def __init__(self, x: Floats, share: Floats, df: float) -> None:
        values, places = np.unique(x, return_inverse=True)
        # As many degrees of freedom as there are gaps would take a penalty of zero.
        self.df = min(df, len(values) - 1.01)
        shares = np.bincount(places, share).astype(np.float64, copy=False)
        breaks, self.first_penalty = _choose_breaks(values, shares, self.df)
        self.knots, self.size = clamped(breaks, 3), len(breaks) + 2
        pieces = breaks[1:-1].searchsorted(values, side="right")
        self.entries = self._splines(values, pieces, derivative=0).take(places, axis=0)
        self.first = pieces[places]
        # The second derivative is linear on a piece: two points integrate its square.
        self.bend_first = np.arange(len(breaks) - 1).repeat(2)
        widths = np.diff(breaks)
        points = breaks[:-1, None] + widths[:, None] * _GAUSS_POINTS
        self.bend_entries = self._splines(points.ravel(), self.bend_first, derivative=2)
        self.bend_entries *= np.sqrt(widths / 2).repeat(2)[:, None]

    def _splines(self, x: Floats, pieces: Ints, derivative: int) -> Floats:
        """Return the four B-splines that are not zero on the piece of each x."""
        # Every fourth B-spline can share a column, since no two of those overlap.
        shared = np.eye(4)[np.arange(self.size) % 4]
        values = BSpline.construct_fast(self.knots, shared, 3)(x, derivative)
        return np.take_along_axis(values, (pieces[:, None] + np.arange(4)) & 3, axis=1)


def fit_smoothers(
    smoothers: list[Smoother], linear: Floats, positive: Bools, weights: Floats
) -> tuple[list[Curve], Floats, float]:
    """Return the curves, the slopes of the `linear` columns, and the intercept.

    `linear` includes the smoothed markers. The curves add to their straight lines.
    """
    slopes, intercept = fit_logistic(linear, positive, weights)
    logit = linear @ slopes + intercept
    # Straight lines that separate the classes have neither loss nor roughness.
    if not smoothers or np.array_equal(logit > 0, positive):
        return [], slopes, intercept
    share = weights / weights.sum()
    model = _AdditiveModel(smoothers, WhitenedDesign(linear, share))
    start = np.concatenate([np.zeros(model.size), [intercept], slopes])
    *blocks, line = np.split(
        newton(model.step, positive, share, start, logit), model.edges[1:]
    )
    curves = [
        to_curve(smoother.knots, coef, 3, linear_ends=True)
        for smoother, coef in zip(smoothers, blocks, strict=True)
    ]
    return curves, line[1:], float(line[0])


class _AdditiveModel:
    """Newton's steps for the B-splines' coefficients, followed by the linear ones."""

    def __init__(self, smoothers: list[Smoother], linear: WhitenedDesign) -> None:
        self.linear, self.n_steps = linear, 0
        self.edges = np.cumsum([0, *(s.size for s in smoothers)])
        self.size = self.edges[-1]
        placed = list(zip(smoothers, self.edges, strict=False))
        self.splines = (
            np.array([s.entries for s in smoothers]),
            np.array([s.first + start for s, start in placed]),
        )
        # The roughness is the sum of squares of these rows.
        self.bends = (
            np.concatenate([s.bend_entries for s in smoothers])[None],
            np.concatenate([s.bend_first + start for s, start in placed])[None],
        )
        self.bend_counts = [len(s.bend_first) for s in smoothers]
        self.roughness, self.factor = np.zeros((2, self.size, 4))
        add_gram(*self.bends, np.ones(sum(self.bend_counts)), self.roughness)
        self.dfs = np.array([s.df for s in smoothers], dtype=np.float64)
        self.penalties = np.array([s.first_penalty for s in smoothers])
        self.floors = 1e-14 * self.penalties

    def step(self, coef: Floats, residual: Floats, curvature: Floats) -> Step:
        self.n_steps += 1
        gram, tries = np.zeros((self.size, 4)), 40 * (self.n_steps <= _TUNED_STEPS)
        add_gram(*self.splines, curvature, gram)
        targets = self.edges, self.dfs, self.floors, tries
        _tune(gram, self.roughness, *targets, self.penalties, self.factor)
        stiffness = self.penalties.repeat(self.bend_counts)
        linear_factor = self.linear.factor(curvature)
        pull = stiffness * self._bend(coef)
        gradient = self._gather(residual, -pull)
        step = self._solve(gradient, curvature, stiffness, linear_factor)
        line, bend = self.linear.to_coef @ step[self.size :], self._bend(step)
        return Step(
            np.concatenate([step[: self.size], line]),
            self._logit(step),
            float(step @ gradient),
            float(bend @ pull),
            float(bend**2 @ stiffness) / 2,
        )

    def _solve(
        self, gradient: Floats, curvature: Floats, stiffness: Floats, factor: Floats
    ) -> Floats:
        """Run conjugate gradients until little is left for the next step."""
        step, direction = np.zeros((2, len(gradient)))
        left, last, enough = gradient, np.inf, 0.0
        for _ in range(_MAX_ROUNDS):
            guess = left.copy()
            solve_factored(self.factor, guess)
            guess[self.size :] = dpotrs(factor, left[self.size :])[0]
            size = float(guess @ left)
            if size <= enough:
                break
            enough = enough or max(1e-3 * size, 1e-24)
            direction = guess + size / last * direction
            image = self._gather(
                curvature * self._logit(direction), stiffness * self._bend(direction)
            )
            length = size / (direction @ image)
            step += length * direction
            left, last = left - length * image, size
        return step

    def _logit(self, coef: Floats) -> Floats:
        logit = coef[self.size :] @ self.linear.design
        design_times(*self.splines, coef, logit)
        return logit

    def _bend(self, coef: Floats) -> Floats:
        bend = np.zeros(self.bends[1].size)
        design_times(*self.bends, coef, bend)
        return bend

    def _gather(self, by_row: Floats, by_bend: Floats) -> Floats:
        total = np.zeros(self.size + len(self.linear.design))
        total[self.size :] = self.linear.design @ by_row
        times_design(*self.splines, by_row, total)
        times_design(*self.bends, by_bend, total)
        return total


@jit
def _tune(
    gram: Floats,
    roughness: Floats,
    edges: Ints,
    dfs: Floats,
    floors: Floats,
    tries: int,
    penalties: Floats,
    factor: Floats,
) -> None:
    """Give each smoother its trace by the secant method, and leave it factorised."""
    for j in range(len(dfs)):
        own = slice(edges[j], edges[j + 1])
        slope, move, last = 0.4, 0.0, 0.0
        for attempt in range(tries + 1):
            factorize(gram[own], roughness[own], penalties[j], factor[own])
            # On logarithmic scales, the freedom beyond a line falls nearly straight.
            beyond = max(smoother_trace(factor[own], gram[own]) - 2, 1e-9)
            excess = math.log(beyond / (dfs[j] - 1))
            at_floor = excess < 0 and penalties[j] < floors[j]
            if abs(beyond + 1 - dfs[j]) < 1e-6 or at_floor or attempt == tries:
                break
            if attempt:
                slope = min(max((last - excess) / move, 1e-4), 1.0)
            move, last = min(max(excess / slope, -3.0), 3.0), excess
            penalties[j] *= math.exp(move)


def _choose_breaks(values: Floats, shares: Floats, df: float) -> tuple[Floats, float]:
    """Return the values to use as knots, and a first guess of the penalty.

    Half go where the spline would bend if all rows counted alike, which favours the
    tails, and half to quantiles, since rows in the tails often end up with no say.
    """
    between = (shares[1:] + shares[:-1]) / 2
    # A gap takes degrees of freedom in proportion to this, but at most one.
    span = between**0.25 * np.diff(values) ** 0.75
    unit = span.sum() / df
    while (wide := span > unit).any():
        unit, last = span[~wide].sum() / (df - wide.sum()), unit
        if not unit < last:
            break
    freedom, half = span / unit, _KNOTS_PER_DF / 2
    # Knots far closer than the spline can bend would only ruin the conditioning.
    claims = half * freedom + np.minimum(half * df * between, 300 * freedom)
    return values[_place_knots(claims)], unit**4 / 256


@jit
def _place_knots(claims: Floats) -> Bools:
    """Mark both ends, and each value by which the gaps have claimed a whole knot."""
    chosen = np.zeros(len(claims) + 1, np.bool_)
    total, last = 0.0, 0
    for gap in range(len(claims)):
        total += claims[gap]
        if total >= 1:
            total, last = 0.0, gap + 1
            chosen[last] = True
    chosen[last] = total > 0.1
    chosen[0] = chosen[-1] = True
    return chosen
