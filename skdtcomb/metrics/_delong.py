"""The AUC with DeLong's variance, and the test between two AUCs."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, stdtr, stdtrit
from sklearn.exceptions import UndefinedMetricWarning

from .._numerics import Floats
from .._numerics.ranks import paired_variance_parts, variance_parts
from .._public import public
from .._validation import check_option
from ._intervals import tail_probability
from ._result import Result
from ._sample import SIGNS, Sample, check_sample

_ONE_SUBJECT = (
    "A class has one subject, so the variance cannot be estimated. There is no "
    "interval and no test."
)


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class AUCResult(Result):
    """The result of `delong_auc`.

    Attributes
    ----------
    auc : float
        The chance that a case outranks a control, with ties counted as one half.
    standard_error : float
        DeLong's, on the scale of the AUC.
    low, high : float
        The confidence interval; NaN where `note` says that there is none.
    confidence_level : float
        Its level.
    statistic, pvalue : float
        The two-sided test against 0.5 that agrees with the interval.
    direction : {"higher", "lower"}
        The scores that point to disease.
    note : str
        Why the usual interval does not apply; otherwise empty.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import delong_auc
    >>> result = delong_auc([0] * 20 + [1] * 20, range(40))
    >>> result.auc, round(result.low, 2), result.note
    (1.0, 0.83, "The classes are perfectly separated...")
    """

    auc: float
    standard_error: float
    low: float
    high: float
    confidence_level: float
    statistic: float
    pvalue: float
    direction: str
    note: str = ""
    n_omitted: int = 0


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class AUCComparison(Result):
    """The result of `delong_test`.

    Attributes
    ----------
    aucs : tuple of float
        The AUC of each score.
    difference : float
        The first minus the second.
    standard_error : float
        Of the difference.
    low, high : float
        Its two-sided interval, whatever the alternative.
    confidence_level : float
        The interval's level.
    statistic, pvalue : float
        The test of no difference.
    alternative : str
        The alternative hypothesis.
    paired : bool
        Whether both scores are of the same subjects.
    directions : tuple of str
        The direction of each score.
    note : str
        Why there is no interval; otherwise empty.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import delong_test
    >>> delong_test([0, 0, 1, 1], [1, 3, 2, 4], [4, 2, 3, 1]).aucs
    (0.75, 0.25)
    """

    aucs: tuple[float, float]
    difference: float
    standard_error: float
    low: float
    high: float
    confidence_level: float
    statistic: float
    pvalue: float
    alternative: str
    paired: bool
    directions: tuple[str, str]
    note: str = ""
    n_omitted: int = 0


def delong_auc(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    direction: str = "higher",
    interval: str = "logit",
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    nan_policy: str = "raise",
) -> AUCResult:
    """Estimate the area under the ROC curve, with its confidence interval.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"}, default="higher"
        The scores that point to disease. An AUC below 0.5 is reported as it is.
        "auto" takes the direction with the larger AUC, which biases it upwards.
    interval : {"logit", "wald"}, default="logit"
        "logit" works on the logit of the AUC, with Student's t quantile. "wald" is
        pROC's interval, which covers too rarely in small samples with a high AUC.
    confidence_level : float, default=0.95
        The level of the interval.
    sample_weight : array-like of shape (n_samples,), default=None
        The whole number of subjects that each row stands for.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.

    Returns
    -------
    AUCResult
        The AUC, its standard error and interval, and the test against 0.5.

    Warns
    -----
    UndefinedMetricWarning
        If there is no interval, as with a constant score or a class of one subject.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import delong_auc
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = delong_auc(y, X[:, 0], pos_label=0)
    >>> print(f"{result.auc:.3f} ({result.low:.3f} to {result.high:.3f})")
    0.938 (0.913 to 0.955)
    """
    on_logit = check_option("interval", interval, ["logit", "wald"]) == "logit"
    tail = tail_probability(confidence_level)
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        frequencies=True,
    )
    counts, direction = sample.counts(direction)
    auc, parts = counts.auc(), variance_parts(counts)
    sizes = counts.n_positive, counts.n_negative
    error, note = math.sqrt(sum(parts)), ""
    low = high = statistic = pvalue = math.nan
    if error > 0 and on_logit:
        degrees, spread = _degrees_of_freedom(parts, sizes), error / (auc * (1 - auc))
        low, high = expit(confidence_limits(logit(auc), spread, degrees, tail)).tolist()
        statistic = float(logit(auc)) / spread
        pvalue = tail_pvalue(statistic, degrees, "two-sided")
    elif error > 0:
        low, high = np.clip(
            confidence_limits(auc, error, math.inf, tail), 0, 1
        ).tolist()
        statistic = (auc - 0.5) / error
        pvalue = tail_pvalue(statistic, math.inf, "two-sided")
    elif min(sizes) < 2:
        note = _warn(_ONE_SUBJECT)
    elif len(counts.cutoffs) == 1:
        note = _warn("Every subject has the same score, so the variance is zero.")
    elif on_logit:
        # Separation needs min(sizes) independent pairs in order: chance <= AUC ** that.
        bound = tail ** (1 / min(sizes))
        low, high = (bound, 1.0) if auc > 0.5 else (0.0, 1 - bound)
        pvalue = 2 * 0.5 ** min(sizes)
        note = (
            "The classes are perfectly separated, so DeLong's variance is zero. The "
            "interval and p-value are conservative bounds, set by the smaller class."
        )
    else:
        note = _warn(
            "The classes are perfectly separated, so the variance is zero and there "
            "is no Wald interval. interval='logit' gives a bound."
        )
    return AUCResult(
        auc=auc,
        standard_error=error,
        low=low,
        high=high,
        confidence_level=confidence_level,
        statistic=statistic,
        pvalue=pvalue,
        direction=direction,
        note=note,
        n_omitted=sample.n_omitted,
    )


def delong_test(
    y_true: Any,
    y_score: Any,
    other_score: Any,
    *,
    other_true: Any = None,
    pos_label: Any = None,
    direction: str | tuple[str, str] = "higher",
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    other_weight: Any = None,
    nan_policy: str = "raise",
) -> AUCComparison:
    """Test whether two scores have the same AUC.

    The test is not valid for a score that was fitted to these rows.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score, other_score : array-like of shape (n_samples,)
        The scores to compare.
    other_true : array-like, default=None
        The labels of `other_score`, if it is of other subjects. The test is then
        unpaired, and uses Student's t as pROC does.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"} or a pair of them, default="higher"
        The scores that point to disease.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        "greater" means that `y_score` has the larger AUC.
    confidence_level : float, default=0.95
        The level of the difference's interval.
    sample_weight, other_weight : array-like, default=None
        The whole number of subjects that each row of `y_true`, and of `other_true`,
        stands for.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops incomplete rows; in a paired test, from both scores.

    Returns
    -------
    AUCComparison
        The signed difference with its interval, and the test.

    Warns
    -----
    UndefinedMetricWarning
        If the difference has no variance, or a class has one subject.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import delong_test
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = delong_test(y, X[:, 0], X[:, 1], pos_label=0)
    >>> round(result.difference, 3), result.pvalue < 0.001
    (0.162, True)
    """
    options = ["two-sided", "greater", "less"]
    alternative = check_option("alternative", alternative, options)
    tail = tail_probability(confidence_level)
    asked = direction if isinstance(direction, tuple | list) else (direction,) * 2
    if len(asked) != 2:
        raise ValueError(f"direction must be one name or two; got {direction!r}.")

    def check(labels: Any, weights: Any, **scores: Any) -> Sample:
        return check_sample(
            labels, scores, pos_label, weights, nan_policy, frequencies=True
        )

    if paired := other_true is None:
        if other_weight is not None:
            raise ValueError(
                "other_weight belongs to an unpaired test: pass other_true."
            )
        samples = [
            check(y_true, sample_weight, y_score=y_score, other_score=other_score)
        ]
    else:
        samples = [
            check(y_true, sample_weight, y_score=y_score),
            check(other_true, other_weight, other_score=other_score),
        ]
    first, first_direction = samples[0].counts(asked[0], 0)
    second, second_direction = samples[-1].counts(asked[1], -1)
    directions = first_direction, second_direction
    if paired:
        (sample,) = samples
        scores = [SIGNS[d] * s for d, s in zip(directions, sample.columns, strict=True)]
        parts = paired_variance_parts(
            scores, [first, second], sample.positive, sample.weights
        )
    else:
        parts = [sum(variance_parts(counts)) for counts in (first, second)]
    aucs = first.auc(), second.auc()
    difference, error, note = aucs[0] - aucs[1], math.sqrt(sum(parts)), ""
    low = high = statistic = pvalue = math.nan
    if error > 0:
        sizes = tuple(c.n_positive + c.n_negative for c in (first, second))
        degrees = math.inf if paired else _degrees_of_freedom(parts, sizes)
        low, high = confidence_limits(difference, error, degrees, tail).tolist()
        statistic = difference / error
        pvalue = tail_pvalue(statistic, degrees, alternative)
    elif math.isnan(error):
        note = _warn(_ONE_SUBJECT)
    else:
        note = _warn(
            "The difference has zero variance, so there is no interval: the scores "
            "rank the classes alike, or each is constant or separates them perfectly."
        )
        if difference == 0:
            statistic, pvalue = 0.0, tail_pvalue(0, math.inf, alternative)
    return AUCComparison(
        aucs=aucs,
        difference=difference,
        standard_error=error,
        low=low,
        high=high,
        confidence_level=confidence_level,
        statistic=statistic,
        pvalue=pvalue,
        alternative=alternative,
        paired=paired,
        directions=directions,
        note=note,
        n_omitted=sum(sample.n_omitted for sample in samples),
    )


def _degrees_of_freedom(parts: list[float], sizes: tuple[float, ...]) -> float:
    """Welch and Satterthwaite's, for a sum of variances of means."""
    shares = np.divide(parts, sum(parts))
    return float(1 / (shares**2 / np.subtract(sizes, 1)).sum())


def confidence_limits(
    center: float, error: float, degrees: float, tail: float
) -> Floats:
    """Return a symmetric interval: Student's, or normal for infinite `degrees`."""
    quantile = ndtri(tail) if degrees == math.inf else stdtrit(degrees, tail)
    return center + np.array([quantile, -quantile]) * error


def tail_pvalue(statistic: float, degrees: float, alternative: str) -> float:
    """Refer a statistic to Student's t, or to the normal for infinite `degrees`."""
    edge = {"less": statistic, "greater": -statistic}.get(alternative, -abs(statistic))
    tail = float(ndtr(edge) if degrees == math.inf else stdtr(degrees, edge))
    return 2 * tail if alternative == "two-sided" else tail


def _warn(note: str) -> str:
    warnings.warn(note, UndefinedMetricWarning, stacklevel=3)
    return note
