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


class Intervals:
    """Checked settings for intervals. Undefined values are NaN, without a warning.

    At a stated prevalence, an empty cell leaves a predictive value without limits.
    `fill_limits` then takes its values at the limits of sensitivity and specificity.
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
                if self.fill_limits:
                    rise = _filled(rise, sensitivity / (1 - specificity))
                    fall = _filled(fall, (1 - sensitivity) / specificity)
                ppv, npv = 1 / (1 + 1 / (odds * rise)), 1 / (1 + odds * fall)
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": ppv,
            "npv": npv,
            "positive_lr": positive_lr,
            "negative_lr": negative_lr,
        }

    def proportion(self, events: Floats, others: Floats) -> Floats:
        """Return events / (events + others) with its binomial interval."""
        trials = events + others
        with np.errstate(all="ignore"):
            share = events / trials
            if self.kind in ("exact", "jeffreys"):
                prior = 0.5 if self.kind == "jeffreys" else 0
                low = betaincinv(events + prior, others + 1 - prior, self.tail)
                high = betaincinv(events + 1 - prior, others + prior, 1 - self.tail)
            else:
                pull = self.z**2 / trials if self.kind == "wilson" else 0
                spread = np.sqrt(
                    (share * (1 - share) * self.z**2) / trials + pull**2 / 4
                )
                center, spread = (share + pull / 2) / (1 + pull), spread / (1 + pull)
                low, high = center - spread, center + spread
        # The estimate is the limit at either end, and NaN where there are no trials.
        low = np.where(events > 0, np.maximum(low, 0), share)
        high = np.where(others > 0, np.minimum(high, 1), share)
        return np.array([share, low, high])

    def ratio(self, estimate: Floats, log_variance: Floats) -> Floats:
        """Return a ratio with its interval on the log scale."""
        with np.errstate(all="ignore"):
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
            return self.ratio(cases * n0 / (controls * n1), variance)


def _filled(ratio: Floats, at_rate_limits: Floats) -> Floats:
    return np.where(np.isnan(ratio) & ~np.isnan(ratio[0]), at_rate_limits, ratio)
