"""The measures of 2x2 tables, each with its confidence limits.

A measure is an array whose first axis holds the estimate and its two limits.
"""

import numpy as np
from scipy.special import betaincinv, ndtri

from .._numerics import Floats
from .._validation import check_number, check_option


def tail_probability(confidence_level: float) -> float:
    """Check a confidence level, and return the probability beyond each limit."""
    return (
        1 - check_number("confidence_level", confidence_level, 0, 1, strict=True)
    ) / 2


def check_prevalence(prevalence: float | None) -> float | None:
    """Return a population prevalence, or None for the sample's."""
    if prevalence is None:
        return None
    return check_number("prevalence", prevalence, 0, 1, strict=True)


def check_resamples(n_resamples: int) -> int:
    """Return the size of a bootstrap, which is at most a million."""
    return check_number("n_resamples", n_resamples, 1, 1_000_000, integer=True)


class Intervals:
    """Checked settings for intervals. Undefined values are NaN, without a warning.

    An empty cell leaves the logarithm of a ratio without a variance, or with too
    small a one. `fill_limits` then takes its limits from the exact ones of the rates.
    """

    def __init__(
        self,
        interval: str,
        confidence_level: float,
        prevalence: float | None,
        *,
        fill_limits: bool = False,
    ) -> None:
        self.fill_limits = fill_limits
        kinds = ["exact", "wilson", "jeffreys", "wald"]
        self.kind = check_option("interval", interval, kinds)
        self.tail = tail_probability(confidence_level)
        self.z = -float(ndtri(self.tail))
        self.prevalence = check_prevalence(prevalence)

    def core_measures(
        self, tp: Floats, fp: Floats, tn: Floats, fn: Floats
    ) -> dict[str, Floats]:
        """Return the rates, predictive values and likelihood ratios."""
        sensitivity, specificity = self.proportion(tp, fn), self.proportion(tn, fp)
        positive_lr = self._likelihood_ratio(tp, fn, fp, tn)
        negative_lr = self._likelihood_ratio(fn, tp, tn, fp)
        if self.prevalence is None:
            ppv, npv = self.proportion(tp, fp), self.proportion(tn, fn)
        else:
            odds = self.prevalence / (1 - self.prevalence)
            rise, fall = positive_lr, negative_lr[[0, 2, 1]]
            with np.errstate(all="ignore"):
                ppv, npv = 1 / (1 + 1 / (odds * rise)), 1 / (1 + odds * fall)
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": ppv,
            "npv": npv,
            "positive_lr": positive_lr,
            "negative_lr": negative_lr,
        }

    def proportion(
        self, events: Floats | float, others: Floats | float, kind: str | None = None
    ) -> Floats:
        """Return events / (events + others) with its binomial interval."""
        trials, kind = events + others, kind or self.kind
        with np.errstate(all="ignore"):
            share = events / trials
            if kind in ("exact", "jeffreys"):
                prior = 0.5 if kind == "jeffreys" else 0
                low = betaincinv(events + prior, others + 1 - prior, self.tail)
                high = betaincinv(events + 1 - prior, others + prior, 1 - self.tail)
            else:
                pull = self.z**2 / trials if kind == "wilson" else 0
                spread = np.sqrt(
                    (share * (1 - share) * self.z**2) / trials + pull**2 / 4
                )
                center, spread = (share + pull / 2) / (1 + pull), spread / (1 + pull)
                low, high = center - spread, center + spread
        # The estimate is the limit at either end, and NaN where there are no trials.
        low = np.where(events > 0, np.maximum(low, 0), share)
        high = np.where(others > 0, np.minimum(high, 1), share)
        return np.array([share, low, high])

    def odds_ratio(self, tp: Floats, fp: Floats, tn: Floats, fn: Floats) -> Floats:
        """Return the diagnostic odds ratio."""
        with np.errstate(all="ignore"):
            ratio = self._ratio(tp * tn / (fp * fn), 1 / tp + 1 / fp + 1 / fn + 1 / tn)
            if not self.fill_limits or np.all(tp * fp * tn * fn):
                return ratio
            rates = self.proportion(tp, fn, "exact"), self.proportion(tn, fp, "exact")
            return _filled(ratio, np.prod([rate / (1 - rate) for rate in rates], 0))

    def _ratio(self, estimate: Floats, log_variance: Floats) -> Floats:
        """Return a ratio with its interval on the log scale."""
        defined = (estimate > 0) & (estimate < np.inf)
        factor = np.where(defined, np.exp(self.z * np.sqrt(log_variance)), np.nan)
        return np.array([estimate, estimate / factor, estimate * factor])

    def _likelihood_ratio(
        self,
        cases: Floats,
        other_cases: Floats,
        controls: Floats,
        other_controls: Floats,
    ) -> Floats:
        n1, n0 = cases + other_cases, controls + other_controls
        with np.errstate(all="ignore"):
            variance = other_cases / (n1 * cases) + other_controls / (n0 * controls)
            ratio = self._ratio(cases * n0 / (controls * n1), variance)
            empty = np.asarray(cases * other_cases * controls * other_controls == 0)
            if self.fill_limits and empty.any():
                cells = np.array([cases, other_cases, controls, other_controls])
                ratio[:, empty] = self._from_rates(ratio[:, empty], *cells[:, empty])
            return ratio

    def _from_rates(
        self,
        ratio: Floats,
        cases: Floats,
        other_cases: Floats,
        controls: Floats,
        other_controls: Floats,
    ) -> Floats:
        """Mend the limits of likelihood ratios with an empty cell."""
        top = self.proportion(cases, other_cases, "exact")
        bottom = self.proportion(controls, other_controls, "exact")
        # The variance takes a rate of 1 as certain, so reach at least its limit.
        low = np.where(other_cases > 0, np.inf, top[1] / bottom[0])
        high = np.where(other_controls > 0, 0, top[0] / bottom[1])
        ratio[1:] = np.minimum(ratio[1], low), np.maximum(ratio[2], high)
        # Zou and Donner's limits, where one of the two rates is zero.
        low = np.sqrt(top[1] * (2 * top[0] - top[1])) / bottom[2]
        high = top[2] / np.sqrt(bottom[1] * (2 * bottom[0] - bottom[1]))
        low, high = np.minimum(low, ratio[0]), np.maximum(high, ratio[0])
        return _filled(ratio, np.array([ratio[0], low, high]))


def _filled(ratio: Floats, stand_in: Floats) -> Floats:
    return np.where(np.isnan(ratio) & ~np.isnan(ratio[0]), stand_in, ratio)
