"""The accuracy of a test that says positive or negative."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats, as_typed, lowest_equal
from .._validation import check_labels, check_number, check_option
from ._intervals import Intervals
from ._sample import SIGNS, Sample, check_sample
from ._variance import effective_size

# The cells of a 2x2 table, numbered as twice the label plus the call.
TN, FP, FN, TP = range(4)


def accuracy_table(
    y_true: Any,
    y_score: Any,
    cutoff: float | None = None,
    *,
    pos_label: Any = None,
    direction: str | None = None,
    prevalence: float | None = None,
    interval: str = "exact",
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Tabulate the 18 measures of a 2x2 table, with confidence intervals.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels. With cases only, or controls only, the measures that need the other
        class are NaN.
    y_score : array-like of shape (n_samples,)
        Scores if `cutoff` is given. Otherwise predicted labels, or booleans that are
        true where the test is positive.
    cutoff : float, default=None
        A score at or past it is positive.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}, default=None
        The side of `cutoff` that is positive. None is "higher", with a warning if the
        AUC is clearly below 0.5.
    prevalence : float, default=None
        The population's, if the sample's differs. The predictive values, accuracy
        and shares of subjects are then those of the population.
    interval : {"exact", "wilson", "jeffreys", "wald"}, default="exact"
        The interval for proportions. Ratios have theirs on the log scale, or with an
        empty cell from the exact limits of sensitivity and specificity.
    confidence_level : float, default=0.95
        The level of the intervals.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Any others are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row. Intervals then allow for the likeness of
        a group's rows, and any weights are sampling weights.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score, a weight or a group.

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
    intervals = Intervals(interval, confidence_level, prevalence, fill_limits=True)
    sign = (
        1 if direction is None else SIGNS[check_option("direction", direction, SIGNS)]
    )
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        groups=groups,
        numeric=cutoff is not None,
        one_class=True,
    )
    if cutoff is not None:
        cutoff = check_number("cutoff", cutoff)
        called = sign * sample.columns[0] >= lowest_equal(as_typed(sign * cutoff))
    elif sign > 0:
        called = called_positive(sample, remedy=" If they are scores, pass a cutoff.")
    else:
        raise ValueError("direction='lower' applies to scores: pass a cutoff too.")
    tp, fp, tn, fn = cells = _cells(sample, called)
    if direction is None and cutoff is not None and tp * tn < fp * fn:
        sample.counts(None)  # only a test that is worse than chance needs the sort
    if sample.units is None:
        measures = all_measures(intervals, *cells)
    else:
        codes = 2 * sample.positive + called

        def size(events: list[int], others: list[int]) -> float:
            rows, hits = np.isin(codes, events + others), np.isin(codes, events)
            return effective_size(sample, rows, 1.0 * hits, intervals.tail)

        measures = all_measures(intervals, tp, fp, tn, fn, size)
    table = measure_table(measures)
    counts = cells.tolist() if (cells % 1).any() else map(int, cells)
    table.attrs = dict(zip(["tp", "fp", "tn", "fn"], counts, strict=True))
    table.attrs["n_omitted"] = sample.n_omitted
    return table


def measure_table(measures: dict[str, Floats]) -> pd.DataFrame:
    """Tabulate measures with their limits."""
    return pd.DataFrame(
        np.array(list(measures.values())),
        index=pd.Index(measures, name="measure"),
        columns=["estimate", "low", "high"],
    )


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

    References
    ----------
    Youden (1950). Index for rating diagnostic tests. *Cancer* 3, 32-35.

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
    tp, fp, tn, fn = _cells(sample, called_positive(sample))
    return float(tp / (tp + fn) - fp / (fp + tn))


def called_positive(sample: Sample, column: int = 0, remedy: str = "") -> Bools:
    """Read a column of predicted labels, or of booleans for a positive test."""
    predicted, labels = sample.columns[column], sample.labels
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
    return np.bincount(codes, sample.weights, 4).astype(np.float64)[[TP, FP, TN, FN]]


def all_measures(
    intervals: Intervals,
    tp: Floats,
    fp: Floats,
    tn: Floats,
    fn: Floats,
    size: Callable[[list[int], list[int]], float] | None = None,
) -> dict[str, Floats]:
    """Return the 18 measures, each as its estimate and two limits.

    ``size(events, others)`` gives the effective number of trials of the proportion
    of some cells against others. None means that the cells count separate subjects.
    """
    cells = {TP: tp, FP: fp, TN: tn, FN: fn}

    def trials(events: list[int], others: list[int]) -> list[Any]:
        pair: list[Any] = [sum(cells[c] for c in part) for part in (events, others)]
        if size is None or not (total := sum(pair)):
            return pair
        return list(np.divide(pair, total) * size(events, others))

    (tp, fn), (tn, fp) = trials([TP], [FN]), trials([TN], [FP])
    core = intervals.core_measures(tp, fp, tn, fn)
    sensitivity, specificity = core["sensitivity"], core["specificity"]
    if (p := intervals.prevalence) is None:
        diseased = intervals.proportion(*trials([TP, FN], [FP, TN]))
        called = intervals.proportion(*trials([TP, FP], [FN, TN]))
        accuracy = intervals.proportion(*trials([TP, TN], [FP, FN]))
        if not (tp + fn) * (tn + fp):  # one class alone says nothing of these
            core["ppv"] = core["npv"] = np.full(3, np.nan)
        elif size is not None:
            core["ppv"] = intervals.proportion(*trials([TP], [FP]))
            core["npv"] = intervals.proportion(*trials([TN], [FN]))
    else:
        diseased = np.array([p, np.nan, np.nan])
        called = _sum(p * sensitivity, (1 - p) * _complement(specificity))
        accuracy = _sum(p * sensitivity, (1 - p) * specificity)
    youden = sensitivity + specificity - 1
    with np.errstate(all="ignore"):
        needed = 1 / np.maximum(youden[[0, 2, 1]], 0)
    return {
        **core,
        "odds_ratio": intervals.odds_ratio(tp, fp, tn, fn),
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
