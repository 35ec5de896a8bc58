"""Parts of the ROC curve."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._numerics.ranks import TOLERANCE, Counts
from .._public import public
from .._validation import check_number, check_option
from ._curve import Curve, Stretch
from ._delong import AUCComparison
from ._inference import ALTERNATIVES, difference_error, difference_inference
from ._intervals import tail_probability
from ._result import Result
from ._sample import check_sample, each_direction
from ._variance import covariance_parts


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class PartialAUC(Result):
    """The result of `partial_auc`.

    Attributes
    ----------
    raw : float
        The area, at most the width of `bounds`.
    low, high : float
        Its confidence interval.
    mcclish : float
        The area rescaled so that chance is 0.5 and a perfect test is 1. It is NaN
        for an area below chance.
    mcclish_low, mcclish_high : float
        The interval on that scale, on which a limit below chance is below 0.5.
    confidence_level : float
        The level of the intervals.
    focus : {"specificity", "sensitivity"}
        The axis of `bounds`.
    bounds : tuple of float
        The range of the area.
    direction : {"higher", "lower"}
        The scores that point to disease.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import partial_auc
    >>> partial_auc([0, 0, 1, 1], [1, 3, 2, 4], (0.5, 1)).raw
    0.25
    """

    raw: float
    low: float
    high: float
    mcclish: float
    mcclish_low: float
    mcclish_high: float
    confidence_level: float
    focus: str
    bounds: tuple[float, float]
    direction: str
    n_omitted: int = 0


def partial_auc(
    y_true: Any,
    y_score: Any,
    bounds: tuple[float, float] = (0.9, 1),
    *,
    focus: str = "specificity",
    pos_label: Any = None,
    direction: str | None = None,
    interval: str = "score",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> PartialAUC:
    """Compute the area under the ROC curve over a range of one axis.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker or a model's score.
    bounds : pair of float, default=(0.9, 1)
        The range of `focus`, in either order.
    focus : {"specificity", "sensitivity"}, default="specificity"
        The measure to integrate the other one over.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"}, default=None
        The scores that point to disease. None is "higher", with a warning if the AUC
        is clearly below 0.5. "auto" takes the larger AUC.
    interval : {"score", "bootstrap"}, default="score"
        "score" combines Wilson's limits of both classes, and holds its level from 5
        cases upwards. "bootstrap" is pROC's percentile interval, which is too narrow
        with few cases.
    confidence_level : float, default=0.95
        The level of the interval.
    n_resamples : int, default=2000
        For "bootstrap".
    random_state : int, Generator or None, default=None
        For "bootstrap".
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Any others are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row. Any weights are then sampling weights.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack any value.

    Returns
    -------
    PartialAUC
        The raw area and McClish's standardised one, each with its interval.

    References
    ----------
    .. [1] McClish (1989). Medical Decision Making 9, 190-195.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import partial_auc
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> area = partial_auc(y, X[:, 0], (0.9, 1), pos_label=0)
    >>> round(area.raw, 3), round(area.mcclish, 2)
    (0.074, 0.86)
    """
    bounds, focus = check_range(bounds, focus)
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        groups=groups,
    )
    stretch = Stretch(sample, 0, direction, focus, bounds)
    limits = stretch.interval(interval, confidence_level, n_resamples, random_state)
    raw = [height * (bounds[1] - bounds[0]) for height in (stretch.value, *limits)]
    scaled, low, high = (standardized_area(area, bounds) for area in raw)
    return PartialAUC(
        raw=raw[0],
        low=raw[1],
        high=raw[2],
        mcclish=max(scaled, 0.5) if scaled >= 0.5 - TOLERANCE else math.nan,
        mcclish_low=low,
        mcclish_high=high,
        confidence_level=confidence_level,
        focus=focus,
        bounds=bounds,
        direction=stretch.direction,
        n_omitted=sample.n_omitted,
    )


def partial_auc_test(
    y_true: Any,
    y_score: Any,
    other_score: Any,
    bounds: tuple[float, float] = (0.9, 1),
    *,
    focus: str = "specificity",
    pos_label: Any = None,
    direction: str | tuple[str, str] | None = None,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> AUCComparison:
    """Test whether two scores of the same subjects have the same partial AUC.

    The two areas' intervals are combined with their correlation [1]_. The test is not
    valid for a score that was fitted to these rows.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score, other_score : array-like of shape (n_samples,)
        The scores to compare.
    bounds : pair of float, default=(0.9, 1)
        The range of `focus`, in either order.
    focus : {"specificity", "sensitivity"}, default="specificity"
        The measure to integrate the other one over.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"} or a pair of them, default=None
        The scores that point to disease. None is "higher", with a warning if the AUC
        is clearly below 0.5. "auto" takes the larger AUC.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        "greater" means that `y_score` has the larger area.
    confidence_level : float, default=0.95
        The level of the interval.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Any others are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row. Any weights are then sampling weights.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack any value.

    Returns
    -------
    AUCComparison
        The raw areas, their difference with its interval, and the test.

    References
    ----------
    .. [1] Zou and Donner (2008). Statistics in Medicine 27, 1693-1702.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import partial_auc_test
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = partial_auc_test(y, X[:, 0], X[:, 1], pos_label=0)
    >>> round(result.difference, 3), result.pvalue < 0.001
    (0.062, True)
    """
    bounds, focus = check_range(bounds, focus)
    alternative = check_option("alternative", alternative, ALTERNATIVES)
    tail, width = tail_probability(confidence_level), bounds[1] - bounds[0]
    scores = {"y_score": y_score, "other_score": other_score}
    sample = check_sample(
        y_true, scores, pos_label, sample_weight, nan_policy, groups=groups
    )
    first, second = (
        Stretch(sample, column, way, focus, bounds)
        for column, way in enumerate(each_direction(direction, 2))
    )
    covariance = covariance_parts(sample, [first.terms(), second.terms()]).sum(axis=0)
    n_cases, n_controls = sample.sizes()
    sizes = [n_cases, n_controls] if focus == "specificity" else [n_controls, n_cases]
    # Of the fixed class, only the subjects up to the range's end show a correlation.
    evidence = min(sizes[0] - 1, sizes[1] * (1 - bounds[0]))
    low, high, statistic, pvalue = difference_inference(
        first.estimate(tail),
        second.estimate(tail),
        covariance,
        evidence,
        tail,
        alternative,
    )
    return AUCComparison(
        aucs=(first.value * width, second.value * width),
        difference=(first.value - second.value) * width,
        standard_error=difference_error(covariance) * width,
        low=low * width,
        high=high * width,
        confidence_level=confidence_level,
        statistic=statistic,
        pvalue=pvalue,
        alternative=alternative,
        paired=True,
        directions=(first.direction, second.direction),
        n_omitted=sample.n_omitted,
    )


def check_range(bounds: Any, focus: str) -> tuple[tuple[float, float], str]:
    """Return the bounds in ascending order, and the axis that they lie on."""
    if np.shape(bounds) != (2,) or bounds[0] == bounds[1]:
        raise ValueError(
            f"bounds must be two different numbers, such as (0.9, 1); got {bounds!r}."
        )
    low, high = sorted(float(check_number("Each bound", end, 0, 1)) for end in bounds)
    return (low, high), check_option("focus", focus, ["specificity", "sensitivity"])


def partial_area(counts: Counts, bounds: tuple[float, float], focus: str) -> float:
    """Integrate the straight-line ROC curve over `bounds`."""
    height = Curve.of(counts, focus).height(1 - bounds[1], 1 - bounds[0])
    return height * (bounds[1] - bounds[0])


def standardized_area(raw: float, bounds: tuple[float, float]) -> float:
    """Apply McClish's formula, which goes below 0.5 for an area below chance."""
    width = bounds[1] - bounds[0]
    chance = width * (1 - sum(bounds) / 2)
    return (1 + (raw - chance) / (width - chance)) / 2
