"""The accuracy of a test that says positive or negative."""

from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats
from .._validation import check_labels, check_number, check_option
from ._intervals import Intervals
from ._sample import SIGNS, Sample, check_sample


def accuracy_table(
    y_true: Any,
    y_score: Any,
    cutoff: float | None = None,
    *,
    pos_label: Any = None,
    direction: str = "higher",
    prevalence: float | None = None,
    interval: str = "exact",
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Tabulate the 18 measures of a 2x2 table, with confidence intervals.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        Scores if `cutoff` is given. Otherwise predicted labels, or booleans that are
        true where the test is positive.
    cutoff : float, default=None
        A score at or past it is positive.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}, default="higher"
        The side of `cutoff` that is positive.
    prevalence : float, default=None
        The population's, if the sample's differs. The predictive values, accuracy
        and shares of subjects are then those of the population.
    interval : {"exact", "wilson", "jeffreys", "wald"}, default="exact"
        The interval for proportions. Ratios have theirs on the log scale.
    confidence_level : float, default=0.95
        The level of the intervals.
    sample_weight : array-like of shape (n_samples,), default=None
        The whole number of subjects that each row stands for.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.

    Returns
    -------
    DataFrame
        A row for each measure, and the columns estimate, low and high. What is
        undefined is NaN. ``attrs`` holds tp, fp, tn, fn and n_omitted.

    Examples
    --------
    >>> from skdtcomb.metrics import accuracy_table
    >>> y, test = [1, 1, 0, 0], [1, 0, 1, 0]
    >>> table = accuracy_table(y, test, sample_weight=[66, 30, 15, 30])
    >>> table.loc[["sensitivity", "positive_lr"]].round(2)
                 estimate   low  high
    measure
    sensitivity      0.69  0.58  0.78
    positive_lr      2.06  1.34  3.19
    """
    intervals = Intervals(interval, confidence_level, prevalence)
    sign = SIGNS[check_option("direction", direction, SIGNS)]
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        numeric=cutoff is not None,
        frequencies=True,
    )
    if cutoff is not None:
        called = sign * sample.columns[0] >= sign * check_number("cutoff", cutoff)
    elif sign > 0:
        called = _called_positive(sample, " If they are scores, pass a cutoff.")
    else:
        raise ValueError("direction='lower' applies to scores: pass a cutoff too.")
    cells = _cells(sample, called)
    measures = all_measures(intervals, *cells)
    table = pd.DataFrame(
        np.array(list(measures.values())),
        index=pd.Index(measures, name="measure"),
        columns=["estimate", "low", "high"],
    )
    table.attrs = dict(zip(["tp", "fp", "tn", "fn"], map(int, cells), strict=True))
    table.attrs["n_omitted"] = sample.n_omitted
    return table


def youden_score(
    y_true: Any, y_pred: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> float:
    """Compute Youden's index: sensitivity plus specificity minus one.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_pred : array-like of shape (n_samples,)
        Predicted labels, or booleans that are true where the test is positive.
    pos_label : label, default=None
        The diseased class. It matters only if `y_pred` is boolean and `y_true` is not.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights equal repeated rows.

    Returns
    -------
    float
        From -1 to 1; 0 for a test that tells nothing.

    Examples
    --------
    >>> from skdtcomb.metrics import youden_score
    >>> youden_score(["ill", "ill", "well", "well"], ["ill", "well", "well", "well"])
    0.5
    """
    sample = check_sample(
        y_true,
        {"y_pred": y_pred},
        pos_label,
        sample_weight,
        None,
        numeric=False,
        need_pos_label=False,
    )
    if sample.columns[0].dtype == bool:
        check_labels(sample.labels.classes, pos_label, need_pos_label=True)
    tp, fp, tn, fn = _cells(sample, _called_positive(sample))
    return float(tp / (tp + fn) - fp / (fp + tn))


def _called_positive(sample: Sample, remedy: str = "") -> Bools:
    predicted, labels = sample.columns[0], sample.labels
    if predicted.dtype == bool and labels.classes.dtype != bool:
        return predicted
    low, high = labels.classes.tolist()
    is_low, is_high = predicted == low, predicted == high
    if not (known := is_low | is_high).all():
        row = int(known.argmin())
        raise ValueError(
            f"Predictions must be the labels {low!r} or {high!r}, but row {row} has "
            f"{predicted.item(row)!r}.{remedy}"
        )
    return is_high if labels.pos_label == high else is_low


def _cells(sample: Sample, called: Bools) -> Floats:
    """Return tp, fp, tn and fn."""
    codes = 2 * sample.positive.view(np.int8) + called
    return np.bincount(codes, sample.weights, 4).astype(np.float64)[[3, 1, 0, 2]]


def all_measures(
    intervals: Intervals, tp: Floats, fp: Floats, tn: Floats, fn: Floats
) -> dict[str, Floats]:
    """Return the 18 measures, each as its estimate and two limits."""
    core = intervals.core_measures(tp, fp, tn, fn)
    sensitivity, specificity = core["sensitivity"], core["specificity"]
    if (p := intervals.prevalence) is None:
        diseased = intervals.proportion(tp + fn, fp + tn)
        called = intervals.proportion(tp + fp, fn + tn)
        accuracy = intervals.proportion(tp + tn, fp + fn)
    else:
        diseased = np.array([p, np.nan, np.nan])
        called = _sum(p * sensitivity, (1 - p) * _complement(specificity))
        accuracy = _sum(p * sensitivity, (1 - p) * specificity)
    youden = sensitivity + specificity - 1
    with np.errstate(all="ignore"):
        odds = intervals.ratio(tp * tn / (fp * fn), 1 / tp + 1 / fp + 1 / fn + 1 / tn)
        needed = 1 / np.maximum(youden[[0, 2, 1]], 0)
    return {
        **core,
        "odds_ratio": odds,
        "accuracy": accuracy,
        "youden": youden,
        "number_needed_to_diagnose": needed if tp * tn > fp * fn else needed * np.nan,
        "false_negative_rate": _complement(sensitivity),
        "false_positive_rate": _complement(specificity),
        "false_discovery_rate": _complement(core["ppv"]),
        "false_omission_rate": _complement(core["npv"]),
        "true_prevalence": diseased,
        "apparent_prevalence": called,
        "ruled_in": called,
        "ruled_out": _complement(called),
    }


def _complement(measure: Floats) -> Floats:
    return 1 - measure[[0, 2, 1]]


def _sum(first: Floats, second: Floats) -> Floats:
    """Add independent measures; the distances to their limits add in quadrature."""
    distances = np.hypot(first - first[0], second - second[0])
    return first[0] + second[0] + np.array([0, -1, 1]) * distances
