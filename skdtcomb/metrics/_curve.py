"""The height of an ROC curve at a point or over a range, with its limits."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_ndtr

from .._numerics import Floats, make_rng
from .._numerics.ranks import TOLERANCE, Counts, cutoff_places, merge_equal
from .._validation import check_option
from ._inference import Estimate, moderated, wilson_limit
from ._intervals import check_resamples, tail_probability
from ._sample import SIGNS, Sample
from ._variance import effective_size

_MIDPOINTS = (np.arange(64) + 0.5) / 64
_SHUFFLED = _MIDPOINTS[np.arange(64) * 27 % 64] - 0.5


class Curve(NamedTuple):
    """An ROC curve from (0, 0) to (1, 1), with a straight segment for each score.

    `x` is the error rate of the class whose measure is fixed, and `y` the measure of
    the other class, so both axes serve alike.
    """

    x: Floats
    y: Floats

    @classmethod
    def of(cls, counts: Counts, focus: str) -> Curve:
        """Draw the curve on which the measure `focus` is fixed."""
        own, other = counts.fp[::-1], counts.tp[::-1]
        x, y = np.zeros((2, len(own) + 1))
        np.divide(own, own[-1], out=x[1:])
        np.divide(other, other[-1], out=y[1:])
        return cls(x, y) if focus == "specificity" else cls(1 - y[::-1], 1 - x[::-1])

    def last_within(self, rate: float) -> int:
        """Find the highest point whose error rate is at most `rate`."""
        return int(self.x.searchsorted(rate + TOLERANCE, "right")) - 1

    def height(self, low: float, high: float) -> float:
        """Average `y` between two rates. At one rate, take the top of any step."""
        x, y = self
        if low == high:
            k = self.last_within(low)
            return float(np.interp(low, x[k : k + 2], y[k : k + 2]))
        # The points strictly inside, and each end on the segment that crosses it.
        start, stop = x.searchsorted(low, "right"), x.searchsorted(high, "left")
        first = np.interp(low, x[start - 1 : start + 1], y[start - 1 : start + 1])
        last = np.interp(high, x[stop - 1 : stop + 1], y[stop - 1 : stop + 1])
        x = np.concatenate([[low], x[start:stop], [high]])
        y = np.concatenate([[first], y[start:stop], [last]])
        return float((x[1:] - x[:-1]) @ (y[1:] + y[:-1])) / 2 / (high - low)


def _reached(points: Floats, low: float, high: float) -> Floats:
    """Return, for each segment, the chance that a rate in the range lies past it."""
    start, width = points[:-1], points[1:] - points[:-1]
    if low == high:
        flat = np.where(start <= low + TOLERANCE, 1.0, 0.0)
        passed = np.minimum(points, low)
    else:
        inside = np.minimum(np.maximum(points, low), high) - low
        flat = 1 - inside[:-1] / (high - low)
        passed = np.minimum(points, low) + inside * (1 - inside / (2 * (high - low)))
    return np.divide(passed[1:] - passed[:-1], width, out=flat, where=width > 0)


def _sample_rates(rates: Floats, errors: Floats, z: float) -> Floats:
    """Return a quantile of the rates that a sample shows where these are the truth.

    The count of a rare event is nearly normal at the power 2/3. Where that is below
    zero, the result lies off the curve.
    """
    rare, sign = np.minimum(rates, 1 - rates), np.where(rates <= 0.5, 1, -1)
    power = 1 + 2 / 3 * sign * z * errors / rare
    skewed = np.where(power > 0, rare * np.abs(power) ** 1.5, -1)
    return np.where(sign > 0, skewed, 1 - skewed)


class Stretch:
    """The curve of one score of a sample, where the measure `focus` lies in a range."""

    def __init__(
        self,
        sample: Sample,
        column: int,
        direction: str | None,
        focus: str,
        bounds: tuple[float, float],
    ) -> None:
        self.counts, self.direction = sample.counts(direction, column)
        if bounds[0] == bounds[1]:  # a point is a cut-off, which parts no equal values
            self.counts = merge_equal(self.counts)
        self.sample, self.column, self.focus = sample, column, focus
        self.curve = Curve.of(self.counts, focus)
        self.rates = 1 - bounds[1], 1 - bounds[0]
        self.value = min(self.curve.height(*self.rates), 1.0)

    def interval(
        self, kind: str, confidence_level: float, n_resamples: int, random_state: Any
    ) -> tuple[float, float]:
        """Return the limits of the mean height, by a method that the user named."""
        tail = tail_probability(confidence_level)
        if check_option("interval", kind, ["score", "bootstrap"]) == "score":
            return self.estimate(tail).interval(tail)
        return self._bootstrap(tail, n_resamples, random_state)

    def estimate(self, tail: float) -> Estimate:
        """Give the mean height limits that allow for both classes.

        The measured class gives Wilson's limits. The fixed class leaves the cut-offs
        uncertain, so its limits are carried along the curve, which needs no estimate
        of the slope. The two distances add in quadrature.
        """
        (x, y), (low, high), value = self.curve, self.rates, self.value
        n_fixed, n_measured = self._sizes(tail)
        first = max(x.searchsorted(low) - 1, 0)
        x_near, y_near = (a[first : self.curve.last_within(high) + 2] for a in (x, y))
        squares = _reached(x_near, low, high) ** 2
        middle, binomial = (low + high) / 2, value * (1 - value)
        variance = y_near[0] + squares @ (y_near[1:] - y_near[:-1]) - value**2
        n_measured /= moderated(variance, binomial, 1, n_measured * binomial)
        # Ties and the averaging over a range both steady the fixed class's rate.
        untied = middle * (1 - middle) - (high - low) / 6
        variance = x_near[0] + squares @ (x_near[1:] - x_near[:-1]) - middle**2
        untied *= moderated(variance, untied, 1, n_fixed * untied)
        rates = np.clip(low + (high - low) * _MIDPOINTS, TOLERANCE, 1 - TOLERANCE)
        spread = np.sqrt(rates * (1 - rates))
        spread *= math.sqrt((untied + TOLERANCE) / n_fixed) * len(rates) / spread.sum()
        # Averaging over one subject's width interpolates between the curve's steps.
        window = _SHUFFLED * max(1 / n_fixed - (high - low) / 4, 0)
        offset = np.interp(rates, x, y).mean() - value if low < high else 0.0

        def limit(z: float) -> float:
            if z < 0 and n_fixed * math.log1p(-min(high, 0.5)) > log_ndtr(z):
                return 0.0  # every cut-off of the range may lie beyond the sample
            moved = _sample_rates(rates, spread, z) + window
            shift = np.interp(moved, x, y, left=0).mean() - offset - value
            own = wilson_limit(value, n_measured, z) - value
            distance = math.hypot(own, shift if shift * z > 0 else 0)
            return min(max(value + math.copysign(distance, z), 0.0), 1.0)

        return Estimate(value, limit)

    def terms(self) -> Floats:
        """Return each row's term of the mean height, as `covariance_parts` takes it."""
        (low, high), places = self.rates, self._segments()
        bottom, top = (self.curve.height(rate, rate) for rate in self.rates)
        slope = (top - bottom) / (high - low)
        fixed = -slope * _reached(self.curve.y, bottom, top)
        measured = _reached(self.curve.x, low, high)
        return np.where(self._is_fixed(), fixed[places], measured[places])

    def _bootstrap(
        self, tail: float, n_resamples: int, random_state: Any
    ) -> tuple[float, float]:
        """Return percentile limits from resampling each class, as pROC does."""
        check_resamples(n_resamples)
        if self.sample.units is not None:
            raise ValueError(
                "interval='bootstrap' takes neither groups nor sampling weights. Use "
                "the default interval."
            )
        # Neighbouring segments of one class are one segment in every resample.
        moves = np.diff(self.curve, axis=1) > 0
        turns = (moves[:, 1:] != moves[:, :-1]).any(axis=0) | moves[:, 1:].all(axis=0)
        shares = np.diff(np.array(self.curve)[:, np.r_[True, turns, True]], axis=1)
        sizes = np.array(self._sizes(tail), np.int64)
        rng, heights = make_rng(random_state), np.empty(n_resamples)
        points = np.zeros((2, shares.shape[1] + 1))
        for resample in range(n_resamples):
            drawn = rng.multinomial(sizes, shares)
            points[:, 1:] = drawn.cumsum(axis=1) / sizes[:, None]
            heights[resample] = Curve(*points).height(*self.rates)
        low, high = np.quantile(heights, [tail, 1 - tail]).tolist()
        return low, high

    def _is_fixed(self) -> np.ndarray:
        return self.sample.positive == (self.focus == "sensitivity")

    def _segments(self) -> np.ndarray:
        """Find each row's segment. A row without weight gets any."""
        score = SIGNS[self.direction] * self.sample.columns[self.column]
        last = len(self.counts.cutoffs) - 1
        places = np.maximum(cutoff_places(score, self.counts.cutoffs), 0)
        return places if self.focus == "sensitivity" else last - places

    def _sizes(self, tail: float) -> tuple[float, float]:
        """Count the independent subjects of the fixed class, and of the other."""
        if self.sample.units is None:
            sizes = self.counts.n_positive, self.counts.n_negative
            return sizes if self.focus == "sensitivity" else sizes[::-1]
        reached = _reached(self.curve.x, *self.rates).round(9)[self._segments()]
        fixed, measured = (
            effective_size(self.sample, rows, reached, tail)
            for rows in (self._is_fixed(), ~self._is_fixed())
        )
        return fixed, measured
