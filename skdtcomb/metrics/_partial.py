"""Parts of the ROC curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._numerics.ranks import TOLERANCE, Counts
from .._public import public
from .._validation import check_number, check_option
from ._result import Result
from ._sample import check_sample


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class PartialAUC(Result):
    """The result of `partial_auc`.

    Attributes
    ----------
    raw : float
        The area, at most the width of `bounds`.
    mcclish : float
        The area rescaled so that chance is 0.5 and a perfect test is 1. It is NaN
        for an area below chance.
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
    mcclish: float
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
    sample_weight: Any = None,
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
    direction : {"higher", "lower", "auto"}, default="higher"
        The scores that point to disease. "auto" takes the larger whole AUC.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights equal repeated rows.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.

    Returns
    -------
    PartialAUC
        The raw area and McClish's standardised one.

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
        y_true, {"y_score": y_score}, pos_label, sample_weight, nan_policy
    )
    counts, direction = sample.counts(direction)
    raw = partial_area(counts, bounds, focus)
    scaled = standardized_area(raw, bounds)
    mcclish = max(scaled, 0.5) if scaled >= 0.5 - TOLERANCE else np.nan
    return PartialAUC(raw, mcclish, focus, bounds, direction, sample.n_omitted)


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
    sensitivity = np.append(counts.tp, 0) / counts.n_positive
    specificity = 1 - np.append(counts.fp, 0) / counts.n_negative
    x, y = (
        (specificity, sensitivity)
        if focus == "specificity"
        else (sensitivity[::-1], specificity[::-1])
    )
    # The points strictly inside, and each end on the segment that crosses it.
    low, high = bounds
    start, stop = x.searchsorted(low, "right"), x.searchsorted(high, "left")
    first = np.interp(low, x[start - 1 : start + 1], y[start - 1 : start + 1])
    last = np.interp(high, x[stop - 1 : stop + 1], y[stop - 1 : stop + 1])
    x = np.concatenate([[low], x[start:stop], [high]])
    y = np.concatenate([[first], y[start:stop], [last]])
    return float(np.diff(x) @ (y[1:] + y[:-1])) / 2


def standardized_area(raw: float, bounds: tuple[float, float]) -> float:
    """Apply McClish's formula, which goes below 0.5 for an area below chance."""
    width = bounds[1] - bounds[0]
    chance = width * (1 - sum(bounds) / 2)
    return (1 + (raw - chance) / (width - chance)) / 2
