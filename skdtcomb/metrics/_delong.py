"""The AUC with DeLong's variance, and the test between two AUCs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import UndefinedMetricWarning

from .._numerics.ranks import variance_parts
from .._public import public
from .._validation import check_option
from ._inference import (
    ALTERNATIVES,
    Inference,
    auc_comparison,
    auc_inference,
    difference_error,
    wald_inference,
)
from ._intervals import tail_probability
from ._result import Result
from ._sample import Sample, check_sample, each_direction, warn_caller
from ._variance import covariance_parts

_ONE_SUBJECT = "A class has one subject or group, so there is no variance to estimate."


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
        The confidence interval.
    confidence_level : float
        Its level.
    statistic, pvalue : float
        The two-sided test against 0.5 that agrees with the interval.
    direction : {"higher", "lower"}
        The scores that point to disease.
    note : str
        Why the data give no variance, if they do not; otherwise empty.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import delong_auc
    >>> result = delong_auc([0] * 20 + [1] * 20, range(40))
    >>> result.auc, round(result.low, 2), result.note
    (1.0, 0.9, "The classes are perfectly separated...")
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
    """The result of `delong_test` or `partial_auc_test`.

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
        Why the data give no variance, if they do not; otherwise empty.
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
    direction: str | None = None,
    interval: str = "score",
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    groups: Any = None,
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
    direction : {"higher", "lower", "auto"}, default=None
        The scores that point to disease. None is "higher", with a warning if the AUC
        is clearly below 0.5. "auto" takes the larger AUC, which biases it upwards.
    interval : {"score", "logit", "wald"}, default="score"
        "score" lets the variance change with the AUC as in Newcombe [2]_, scaled to
        DeLong's [1]_, and holds its level from 5 cases upwards. "logit" and "wald"
        (pROC's) are symmetric on their scales, and too narrow with few cases. Where
        the variance is zero, they give way to "score".
    confidence_level : float, default=0.95
        The level of the interval.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Any others are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row, for Obuchowski's variance [3]_. Any
        weights are then sampling weights.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score, a weight or a group.

    Returns
    -------
    AUCResult
        The AUC, its standard error and interval, and the test against 0.5.

    Warns
    -----
    UndefinedMetricWarning
        If the score is constant, or a class has one subject.

    References
    ----------
    .. [1] DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44, 837-845.
    .. [2] Newcombe (2006). Statistics in Medicine 25, 559-573.
    .. [3] Obuchowski (1997). Biometrics 53, 567-578.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import delong_auc
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = delong_auc(y, X[:, 0], pos_label=0)
    >>> print(f"{result.auc:.3f} ({result.low:.3f} to {result.high:.3f})")
    0.938 (0.913 to 0.955)
    """
    interval = check_option("interval", interval, ["score", "logit", "wald"])
    tail = tail_probability(confidence_level)
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        groups=groups,
    )
    auc, parts, direction = _auc_and_variance(sample, direction)
    error, note = math.sqrt(max(sum(parts), 0.0)), ""
    if math.isnan(error):
        note = warn_caller(_ONE_SUBJECT, UndefinedMetricWarning)
    elif error == 0 and auc in (0, 1):
        note = "The classes are perfectly separated, so DeLong's variance is zero."
    elif error == 0 and np.ptp(sample.columns[0]) == 0:
        note = warn_caller("Every subject has the same score.", UndefinedMetricWarning)
    if interval == "logit" and error > 0:
        degrees = _degrees_of_freedom(parts[:2], sample.sizes())
        spread = error / (auc * (1 - auc))
        low, high, *test = wald_inference(logit(auc), spread, tail, degrees=degrees)
        inference = Inference(*map(float, [expit(low), expit(high), *test]))
    else:
        inference = auc_inference(auc, error, sample.sizes(), tail, interval)
    return AUCResult(
        auc=auc,
        standard_error=error,
        confidence_level=confidence_level,
        direction=direction,
        note=note,
        n_omitted=sample.n_omitted,
        **inference._asdict(),
    )


def delong_test(
    y_true: Any,
    y_score: Any,
    other_score: Any,
    *,
    other_true: Any = None,
    pos_label: Any = None,
    direction: str | tuple[str, str] | None = None,
    alternative: str = "two-sided",
    interval: str = "auto",
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    other_weight: Any = None,
    groups: Any = None,
    other_groups: Any = None,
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
    direction : {"higher", "lower", "auto"} or a pair of them, default=None
        The scores that point to disease. None is "higher", with a warning if an AUC
        is clearly below 0.5.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        "greater" means that `y_score` has the larger AUC.
    interval : {"auto", "wald", "score"}, default="auto"
        "wald" is DeLong's test, as in pROC, which rejects too often with few cases.
        "score" combines the two AUCs' score intervals, and stands in for "wald" where
        the variance is zero. "auto" is "wald" from 30 subjects in each class.
    confidence_level : float, default=0.95
        The level of the difference's interval.
    sample_weight, other_weight : array-like, default=None
        For the rows of `y_true`, and of `other_true`. Whole numbers count subjects.
        Any others are sampling weights.
    groups, other_groups : array-like, default=None
        The patient or cluster of those rows. Any weights are then sampling weights.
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

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more
    correlated receiver operating characteristic curves. *Biometrics* 44, 837-845.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import delong_test
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = delong_test(y, X[:, 0], X[:, 1], pos_label=0)
    >>> round(result.difference, 3), result.pvalue < 0.001
    (0.162, True)
    """
    alternative = check_option("alternative", alternative, ALTERNATIVES)
    interval = check_option("interval", interval, ["auto", "wald", "score"])
    tail = tail_probability(confidence_level)
    asked = each_direction(direction, 2)

    def check(labels: Any, weights: Any, units: Any, **scores: Any) -> Sample:
        return check_sample(
            labels, scores, pos_label, weights, nan_policy, groups=units
        )

    if paired := other_true is None:
        if other_weight is not None or other_groups is not None:
            raise ValueError(
                "other_weight and other_groups belong to an unpaired test: pass "
                "other_true."
            )
        samples = [
            check(
                y_true, sample_weight, groups, y_score=y_score, other_score=other_score
            )
        ]
        placed, directions = samples[0].each_placed(asked)
        aucs = tuple(map(samples[0].mean_of_cases, placed))
        covariance = covariance_parts(samples[0], placed).sum(axis=0)
        degrees = math.inf
    else:
        samples = [
            check(y_true, sample_weight, groups, y_score=y_score),
            check(other_true, other_weight, other_groups, other_score=other_score),
        ]
        aucs, parts, directions = zip(
            *map(_auc_and_variance, samples, asked, strict=True), strict=True
        )
        variances = [sum(each) for each in parts]
        covariance = np.diag(variances)
        degrees = _degrees_of_freedom(variances, [sum(s.sizes()) for s in samples])
    error, note = difference_error(covariance), ""
    if math.isnan(error):
        note = warn_caller(_ONE_SUBJECT, UndefinedMetricWarning)
    elif error == 0:
        note = warn_caller(
            "The difference has zero variance: the scores rank the classes alike, or "
            "each is constant or separates them perfectly.",
            UndefinedMetricWarning,
        )
    sizes = samples[0].sizes(), samples[-1].sizes()
    inference = auc_comparison(
        aucs, covariance, sizes, tail, interval, alternative, degrees
    )
    return AUCComparison(
        aucs=(aucs[0], aucs[1]),
        difference=aucs[0] - aucs[1],
        standard_error=error,
        confidence_level=confidence_level,
        alternative=alternative,
        paired=paired,
        directions=(directions[0], directions[1]),
        note=note,
        n_omitted=sum(sample.n_omitted for sample in samples),
        **inference._asdict(),
    )


def _auc_and_variance(
    sample: Sample, direction: str | None
) -> tuple[float, list[float], str]:
    if sample.units is None:
        counts, direction = sample.counts(direction)
        return counts.auc(), variance_parts(counts), direction
    placed, direction = sample.placed(direction)
    parts = covariance_parts(sample, [placed]).ravel().tolist()
    return sample.mean_of_cases(placed), parts, direction


def _degrees_of_freedom(parts: list[float], sizes: Sequence[float]) -> float:
    """Welch and Satterthwaite's, for a sum of variances of means."""
    with np.errstate(all="ignore"):
        shares = np.divide(parts, sum(parts))
        return float(1 / (shares**2 / np.subtract(sizes, 1)).sum())
