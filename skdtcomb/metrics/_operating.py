"""One measure where the other is fixed."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._public import public
from .._validation import check_number
from ._curve import Stretch
from ._result import EXACT, Result
from ._sample import SIGNS, Sample, check_sample


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class OperatingPoint(Result):
    """The result of `sensitivity_at_specificity` or `specificity_at_sensitivity`.

    Attributes
    ----------
    estimate : float
        The height of the ROC curve. Where tied scores straddle the fixed value, it is
        read off the straight line between two cut-offs, as in pROC.
    low, high : float
        Its confidence interval.
    confidence_level : float
        The interval's level.
    cutoff : float
        The best observed score that keeps the fixed measure in this sample. It is
        infinite if only calling nobody positive does.
    sensitivity, specificity : float
        What that cut-off gives in this sample.
    direction : {"higher", "lower"}
        The scores that point to disease.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import sensitivity_at_specificity
    >>> point = sensitivity_at_specificity([0, 0, 1, 1], [1, 3, 2, 4], 1)
    >>> point.estimate, point.cutoff
    (0.5, 4.0)
    """

    estimate: float
    low: float
    high: float
    confidence_level: float
    cutoff: float = field(metadata=EXACT)
    sensitivity: float
    specificity: float
    direction: str
    n_omitted: int = 0


def sensitivity_at_specificity(
    y_true: Any,
    y_score: Any,
    specificity: float = 0.9,
    *,
    pos_label: Any = None,
    direction: str | None = None,
    interval: str = "score",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> OperatingPoint:
    """Estimate the sensitivity at a given specificity, with its confidence interval.

    The interval allows for the cut-off having been estimated from the same controls.
    With too few of them to locate that cut-off, it reaches down to 0.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    specificity : float, default=0.9
        The specificity at which to read the ROC curve.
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
    OperatingPoint
        The sensitivity, its interval and the cut-off.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import sensitivity_at_specificity
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> point = sensitivity_at_specificity(y, X[:, 0], 0.9, pos_label=0)
    >>> print(f"{point.estimate:.2f} ({point.low:.2f} to {point.high:.2f})")
    0.82 (0.75 to 0.87)
    """
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        groups=groups,
    )
    settings = interval, confidence_level, n_resamples, random_state
    return _point(sample, direction, "specificity", specificity, settings)


def specificity_at_sensitivity(
    y_true: Any,
    y_score: Any,
    sensitivity: float = 0.9,
    *,
    pos_label: Any = None,
    direction: str | None = None,
    interval: str = "score",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> OperatingPoint:
    """Estimate the specificity at a given sensitivity, with its confidence interval.

    The interval allows for the cut-off having been estimated from the same cases.
    With too few of them to locate that cut-off, it reaches down to 0.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    sensitivity : float, default=0.9
        The sensitivity at which to read the ROC curve.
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
    OperatingPoint
        The specificity, its interval and the cut-off.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import specificity_at_sensitivity
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> point = specificity_at_sensitivity(y, X[:, 0], 0.95, pos_label=0)
    >>> print(f"{point.estimate:.2f} ({point.low:.2f} to {point.high:.2f})")
    0.62 (0.41 to 0.76)
    """
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        groups=groups,
    )
    settings = interval, confidence_level, n_resamples, random_state
    return _point(sample, direction, "sensitivity", sensitivity, settings)


def _point(
    sample: Sample,
    direction: str | None,
    focus: str,
    level: float,
    settings: tuple[str, float, int, Any],
) -> OperatingPoint:
    level = float(check_number(focus, level, 0, 1))
    stretch = Stretch(sample, 0, direction, focus, (level, level))
    low, high = stretch.interval(*settings)
    (x, y), place = stretch.curve, stretch.curve.last_within(1 - level)
    cutoffs = np.append(stretch.counts.cutoffs, np.inf)
    rates = float(y[place]), float(1 - x[place])
    if focus == "specificity":
        cutoffs = cutoffs[::-1]
    else:
        rates = rates[::-1]
    return OperatingPoint(
        stretch.value,
        low,
        high,
        settings[1],
        SIGNS[stretch.direction] * float(cutoffs[place]),
        *rates,
        stretch.direction,
        sample.n_omitted,
    )
