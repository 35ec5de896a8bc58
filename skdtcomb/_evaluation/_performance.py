"""How one rule did on one set of rows, and how far that can be trusted."""

import contextlib
import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import erf, erfinv, ndtri, stdtrit
from sklearn.exceptions import UndefinedMetricWarning

from .._numerics import Bools, Floats, Ints
from ..metrics import (
    auc_inference,
    confidence_limits,
    delong_auc,
    delong_test,
    tail_probability,
    tail_pvalue,
)
from ._auc import AUCEstimate, Folds, estimate_auc
from ._curves import average_curves, roc_band, roc_points
from ._scoring import Prediction, auc, call_rates

HELD_OUT, APPARENT = "held_out", "apparent"
_BY_GROUP = [
    "n_cases",
    "n_controls",
    "auc",
    "low",
    "high",
    "sensitivity",
    "specificity",
]


class Inference(NamedTuple):
    """An estimate with its interval and its test. NaN stands where none is valid."""

    estimate: float
    standard_error: float = math.nan
    low: float = math.nan
    high: float = math.nan
    statistic: float = math.nan
    pvalue: float = math.nan


@dataclass(frozen=True, eq=False)
class Performance:
    """What each fold's fit of a rule says of all rows, and the figures that follow.

    `final` is the prediction of the rule that is published. `screening` divides the
    error rate of the intervals of a marker that was picked from many. `fitted_here`
    says that the score was fitted to its test rows, so that no interval is valid.
    """

    folds: Folds
    fits: list[Prediction]
    final: Prediction
    sample: str = HELD_OUT
    screening: float = 1.0
    fitted_here: bool = False

    @cached_property
    def auc(self) -> AUCEstimate:
        """The mean of the folds' AUCs, with the terms of its error."""
        return estimate_auc(self.folds, [fit.score for fit in self.fits])

    def among(self, kept: Bools) -> Performance:
        """Assess the same fits on only some of the rows."""
        if kept[self.folds.tested].all():
            return self
        return replace(self, folds=self.folds.among(kept))

    def paired_with(self, other: Performance) -> tuple[Performance, Performance]:
        """Return both results on the rows that they share."""
        return self.among(other.folds.seen), other.among(self.folds.seen)

    def auc_test(self, confidence_level: float) -> Inference:
        """Return the AUC with its interval and its test against 0.5."""
        level = self.level(confidence_level)
        if self.fitted_here or self.folds.few_groups:
            return Inference(self.area())
        if self.folds.is_simple:
            result = _delong(delong_auc, "auc", level, self)
        elif (error := self.auc.error()) == 0 and 0 < self.auc.value < 1:
            return Inference(self.auc.value)  # a constant score
        else:
            value, tail = self.auc.value, tail_probability(level)
            test = auc_inference(value, error, self.auc.sizes, tail)
            result = Inference(value, error, *test)
        return result._replace(pvalue=np.minimum(result.pvalue * self.screening, 1))

    def auc_gain(self, other: Performance, confidence_level: float) -> Inference:
        """Return this AUC less the other's on the rows that they share, with its test.

        Picking the other from many only flatters it, so that is not allowed for.
        """
        try:
            first, second = self.paired_with(other)
        except ValueError:  # two markers that were measured in different patients
            return Inference(math.nan)
        if first.fitted_here or second.fitted_here or first.folds.few_groups:
            return Inference(first.area() - second.area())
        if first.folds.is_simple:
            return _delong(delong_test, "difference", confidence_level, first, second)
        gap, tail = first.auc.minus(second.auc), tail_probability(confidence_level)
        if (error := gap.error()) == 0:
            return Inference(gap.value, 0, pvalue=1 if gap.value == 0 else math.nan)
        low, high = confidence_limits(gap.value, error, gap.degrees, tail).clip(-1, 1)
        pvalue = tail_pvalue(gap.value / error, gap.degrees, "two-sided")
        return Inference(gap.value, error, low, high, gap.value / error, pvalue)

    def area(self) -> float:
        """Return the AUC alone."""
        if self.folds.is_whole:
            return self.final_auc(self.folds.seen)
        return self.auc.value

    def final_auc(self, rows: Bools | None = None) -> float:
        """Return the AUC of the final rule on some rows, or on all that it scores."""
        score, folds = self.final.score, self.folds
        rows = ~np.isnan(score) if rows is None else rows
        return auc(score[rows], folds.positive[rows], folds.weights_of(rows))

    def by_group(self, confidence_level: float) -> pd.DataFrame:
        """Tabulate the figures of each group, whose rows count as separate patients."""
        folds, (truth, called) = self.folds, self.calls()
        tested, rows = folds.tested, {}
        separate = replace(folds, patients=np.arange(len(folds.patients)))
        for group in np.unique(folds.patients[tested]).tolist():
            member, area = folds.patients == group, Inference(math.nan)
            with contextlib.suppress(ValueError):  # a group of one class has no AUC
                own = replace(self, folds=separate.among(member))
                area = own.auc_test(confidence_level)
            mine = member[tested]
            rates = call_rates(
                called[mine], truth[mine], folds.weights_of(tested[mine])
            )
            sizes = np.bincount(folds.positive[member & folds.seen], minlength=2)
            rows[group] = *sizes[::-1], area.estimate, area.low, area.high, *rates
        return pd.DataFrame.from_dict(rows, "index", columns=_BY_GROUP)

    def calls(self) -> tuple[Bools, Bools]:
        """Return the truth and the call of every test, in the order of `tested`."""
        called = [self.fits[k].called[test] for k, test in self.folds.tests.items()]
        return self.folds.positive[self.folds.tested], np.concatenate(called)

    def rates(self) -> tuple[float, float]:
        """Return the sensitivity and the specificity, at each fold's own cut-off."""
        truth, called = self.calls()
        return call_rates(called, truth, self.folds.weights_of(self.folds.tested))

    def cells(self) -> Floats:
        """Return tp, fp, tn and fn, averaged where rows are tested more than once."""
        (truth, called), weights = (
            self.calls(),
            self.folds.weights_of(self.folds.tested),
        )
        counts = np.bincount(2 * truth + called, weights, 4).reshape(2, 2)
        sizes = self.folds.class_sizes()[::-1, None]
        return (counts * sizes / counts.sum(axis=1, keepdims=True)).flat[[3, 1, 0, 2]]

    def level(self, confidence_level: float) -> float:
        """Return the level at which to compute intervals that are to have this one."""
        return 1 - (1 - confidence_level) / self.screening

    def rate_effect(self, confidence_level: float) -> float:
        """Return the variance of the rates of calls, relative to the binomial."""
        if self.folds.is_simple or self.fitted_here:
            return 1
        tail = tail_probability(confidence_level)
        truth, called = self.calls()
        return max(
            self._class_effect(case, own, called.take(own), tail)
            for case, own in enumerate(map(np.flatnonzero, (~truth, truth)))
        )

    def _class_effect(
        self, case: int, tests: Ints, called: Bools, tail: float
    ) -> float:
        folds, rows = self.folds, self.folds.tested.take(tests)
        share, size = folds.shares(rows), folds.class_sizes()[1 - case]
        rate, by_patient = share @ called, folds.by_patient(rows, share)
        effect, degrees = size * by_patient @ by_patient, np.sum(by_patient > 0) - 1
        if degrees and called.any() and not called.all():
            sums = folds.by_patient(rows, share * (called - rate))
            effect = sums @ sums / (rate * (1 - rate) / size)
            if degrees + 1 < size:  # a variance from few groups is itself uncertain
                student = stdtrit(degrees, tail) / ndtri(tail)
                effect *= (1 + 1 / degrees) * student**2
        # The rule that is published has its own cut-off, which no fold has tested.
        members = folds.seen & (folds.positive == case)
        counts = [
            np.count_nonzero(f.called & members) for f in [self.final, *self.fits]
        ]
        drift = (np.mean(counts[1:]) - counts[0]) / np.count_nonzero(members)
        smoothed = (rate * size + 1) / (size + 2)
        drift = abs(drift) / math.sqrt(smoothed * (1 - smoothed) / size)
        # It adds variance, but no more than widens the interval by the drift itself.
        spread = math.sqrt(max(effect, 1))
        return float(min(math.hypot(spread, drift), spread - drift / ndtri(tail)) ** 2)

    @property
    def curve_effect(self) -> float:
        """The variance of the AUC, relative to DeLong's."""
        if self.folds.is_simple or not self.auc.plain_variance:
            return 1
        return max(self.auc.error() ** 2 / self.auc.plain_variance, 1)

    def wilson_level(self, confidence_level: float) -> float:
        """Return the level at which Wilson's interval is as wide as this rule needs."""
        spread = math.sqrt(max(self.rate_effect(confidence_level), self.curve_effect))
        return float(erf(min(erfinv(confidence_level) * spread, 5)))  # 6 rounds to 1

    def curve(self) -> pd.DataFrame:
        """Return the ROC curve, whose area is the AUC."""
        positive, weights = self.folds.positive, self.folds.weights_of
        return average_curves(
            [
                roc_points(self.fits[k].score[test], positive[test], weights(test))
                for k, test in self.folds.tests.items()
            ]
        )

    def band(self, curve: pd.DataFrame, confidence_level: float) -> pd.DataFrame:
        """Return the pointwise limits of that curve."""
        n_cases, n_controls = self.folds.class_sizes() / self.curve_effect
        step = len(self.folds.tests) / np.sum(~self.folds.positive[self.folds.tested])
        return roc_band(curve, n_cases, n_controls, confidence_level, step)


def _delong(function: Any, field: str, level: float, *rules: Performance) -> Inference:
    rows = rules[0].folds.tested
    scores = [rule.fits[0].score[rows] for rule in rules]
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        result = function(
            rules[0].folds.positive[rows],
            *scores,
            direction="higher",
            confidence_level=level,
        )
    return Inference(*(getattr(result, n) for n in (field, *Inference._fields[1:])))
