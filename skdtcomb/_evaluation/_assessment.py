"""How one rule did on one set of rows, and how far that can be trusted."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import erf, erfinv, logit, ndtri, stdtrit
from sklearn.exceptions import UndefinedMetricWarning

from .._numerics import Bools, Floats, Ints
from ..metrics import delong_auc, delong_test, tail_probability, tail_pvalue
from ._curves import average_curves, roc_band, roc_points
from ._evidence import Evidence, Fold, Weigher, placements
from ._scoring import Prediction, auc

HELD_OUT, APPARENT = "held_out", "apparent"
INFERENCE = ["standard_error", "low", "high", "statistic", "pvalue"]
_NO_INFERENCE = [math.nan] * len(INFERENCE)


class Rows(NamedTuple):
    """The test rows of each fold. Without a `weigher`: one fold of independent rows."""

    positive: Bools
    tests: list[Ints]
    weigher: Weigher | None = None

    @property
    def tested(self) -> Ints:
        """All test rows, fold after fold."""
        return np.concatenate(self.tests)

    @property
    def is_whole(self) -> bool:
        """Whether one fit is applied to all rows."""
        return len(self.tests[0]) == len(self.positive)

    def class_sizes(self) -> Floats:
        """Count the cases and the controls that are tested at least once."""
        seen = np.bincount(self.tested, minlength=len(self.positive)) > 0
        return np.bincount(self.positive[seen], minlength=2)[::-1].astype(float)


class Assessment(NamedTuple):
    """A rule's predictions for each fold's test rows.

    `screening` is the number of markers looked at for each one shown, by which the
    error rate of its intervals is divided. `fitted_here` says that the score was
    fitted to these rows, so that no interval or test is valid.
    """

    sample: str
    rows: Rows
    predictions: list[Prediction]
    screening: float = 1.0
    fitted_here: bool = False
    evidence: Evidence | None = None
    rate_effect: float = 1.0  # variance of its rates, relative to the binomial
    curve_effect: float = 1.0  # variance of its AUC, relative to DeLong's

    def calls(self) -> tuple[Bools, Bools]:
        """Return the truth and the call of every test."""
        called = np.concatenate([each.called for each in self.predictions])
        return self.rows.positive[self.rows.tested], called

    def cells(self) -> Floats:
        """Return tp, fp, tn and fn, averaged where rows are tested more than once."""
        truth, called = self.calls()
        counts = np.bincount(2 * truth + called, minlength=4).reshape(2, 2)
        sizes = self.rows.class_sizes()[::-1, None]
        return (counts * sizes / counts.sum(axis=1, keepdims=True)).flat[[3, 1, 0, 2]]

    def level(self, confidence_level: float) -> float:
        """Return the level at which to compute intervals that are to have this one."""
        return 1 - (1 - confidence_level) / self.screening

    def wilson_level(self, confidence_level: float) -> float:
        """Return the level at which Wilson's interval is as wide as this rule needs."""
        spread = math.sqrt(max(self.rate_effect, self.curve_effect))
        return float(erf(min(erfinv(confidence_level) * spread, 5)))  # 6 rounds to 1

    def curve(self) -> pd.DataFrame:
        """Return the ROC curve, whose area is the AUC."""
        return average_curves(
            [
                roc_points(each.score, self.rows.positive[test])
                for each, test in zip(self.predictions, self.rows.tests, strict=True)
            ]
        )

    def band(self, curve: pd.DataFrame, confidence_level: float) -> pd.DataFrame:
        """Return the pointwise limits of that curve."""
        n_cases, n_controls = self.rows.class_sizes() / self.curve_effect
        step = len(self.rows.tests) / np.sum(~self.rows.positive[self.rows.tested])
        return roc_band(curve, n_cases, n_controls, confidence_level, step)


def assess(
    sample: str,
    rows: Rows,
    fits: list[Prediction],
    final: Prediction,
    confidence_level: float,
    screening: float = 1.0,
) -> Assessment:
    """Assess a rule from what each fold's fit, and the final one, say of all rows."""
    own = [
        Prediction(fit.score[test], fit.called[test])
        for fit, test in zip(fits, rows.tests, strict=True)
    ]
    result = Assessment(sample, rows, own, screening)
    if rows.weigher is None:
        return result
    folds = _folds(rows, fits)
    evidence = rows.weigher.weigh(folds)
    truth, called = result.calls()
    placed = np.concatenate([fold.placements for fold in folds])
    sizes = rows.class_sizes()
    independent = placed[truth].var() / sizes[0] + placed[~truth].var() / sizes[1]
    # The rule that is published has its own cut-off, which no fold has tested.
    drift = np.array([fit.called for fit in fits], np.int8) - final.called
    patients, tail = rows.weigher.patients[rows.tested], (1 - confidence_level) / 2
    effects = [
        _rate_effect(called[tests], patients[tests], drift[:, members], size, tail)
        for tests, members, size in zip(
            (truth, ~truth), (rows.positive, ~rows.positive), sizes, strict=True
        )
    ]
    return result._replace(
        evidence=evidence,
        rate_effect=max(effects),
        curve_effect=max(evidence.error() ** 2 / independent, 1) if independent else 1,
    )


def _folds(rows: Rows, fits: list[Prediction]) -> list[Fold]:
    """Place each fold's test rows under its own model and those of its repeat.

    Those models leave out one fold each, so they are a jackknife that needs no more
    fits. The others have trained on these rows, which errs towards wide intervals.
    """
    run = round(len(rows.positive) * len(rows.tests) / len(rows.tested))
    folds = []
    for number, test in enumerate(rows.tests):
        first, positive = number - number % run, rows.positive[test]
        placed = [
            placements(f.score[test], positive) for f in fits[first : first + run]
        ]
        folds.append(Fold(test, placed[number - first], tuple(placed)))
    return folds


def _rate_effect(
    called: Bools, patients: Ints, drift: np.ndarray, size: float, tail: float
) -> float:
    """Return the variance of one class's rate of calls, relative to the binomial."""
    rate, n_patients = called.mean(), np.count_nonzero(np.bincount(patients))
    clustering = size / n_patients
    if 0 < rate < 1 and 1 < n_patients < len(called):
        sums = np.bincount(patients, called - rate) / len(called)
        clustering = sums @ sums / (rate * (1 - rate) / size)
        if n_patients < size:  # a variance from few groups is itself uncertain
            degrees = n_patients - 1
            clustering *= (1 + 1 / degrees) * (
                stdtrit(degrees, tail) / ndtri(tail)
            ) ** 2
    smoothed = (rate * size + 1) / (size + 2)
    binomial = smoothed * (1 - smoothed) / size
    return max(clustering, 1) + drift.mean() ** 2 / binomial


def auc_inference(rule: Assessment, confidence_level: float) -> list[float]:
    """Return the AUC, then the values of `INFERENCE` for the test against 0.5."""
    level, score = rule.level(confidence_level), rule.predictions[0].score
    if rule.fitted_here:
        return [auc(score, rule.rows.positive), *_NO_INFERENCE]
    if (evidence := rule.evidence) is None:
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
            result = delong_auc(rule.rows.positive, score, confidence_level=level)
        return _screened([result.auc, *(getattr(result, n) for n in INFERENCE)], rule)
    value, error = evidence.value, evidence.error()
    if value in (0, 1):
        statistic, pvalue = math.nan, 0.5**evidence.degrees
    elif error > 0:
        statistic = logit(value) * value * (1 - value) / error
        pvalue = tail_pvalue(statistic, evidence.degrees, "two-sided")
    else:
        return [value, *_NO_INFERENCE]
    limits = evidence.auc_interval(tail_probability(level))
    return _screened([value, error, *limits, statistic, pvalue], rule)


def paired_inference(
    first: Assessment, second: Assessment, confidence_level: float
) -> list[float]:
    """Return the values of `INFERENCE` for the difference between two AUCs."""
    if first.fitted_here or second.fitted_here:
        return _NO_INFERENCE
    level = second.level(confidence_level)
    if first.evidence is None or second.evidence is None:
        scores = first.predictions[0].score, second.predictions[0].score
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
            result = delong_test(first.rows.positive, *scores, confidence_level=level)
        return _screened([getattr(result, name) for name in INFERENCE], second)
    gap = first.evidence.minus(second.evidence)
    if (error := gap.error()) == 0:
        return [0, *_NO_INFERENCE[1:-1], 1 if gap.value == 0 else math.nan]
    limits, statistic = (
        gap.difference_interval(tail_probability(level)),
        gap.value / error,
    )
    pvalue = tail_pvalue(statistic, gap.degrees, "two-sided")
    return _screened([error, *limits, statistic, pvalue], second)


def _screened(values: list[float], rule: Assessment) -> list[float]:
    """Adjust the p-value, which comes last, as the interval was."""
    return [*values[:-1], np.minimum(values[-1] * rule.screening, 1)]
