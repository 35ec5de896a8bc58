"""Cut-offs, the ROC curve and the Brier score at a horizon."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from .._numerics import Bools, Floats, as_typed, lowest_equal
from .._validation import check_number
from ..cutoffs import CutoffResult, optimal_cutoff
from ..metrics import (
    Intervals,
    all_measures,
    confidence_limits,
    kish_size,
    measure_table,
    tail_probability,
    warn_of_reversed_risks,
)
from ._auc import horizon_table, score_sign
from ._follow_up import FollowUp, Status, check_follow_up

# A patient with a competing event is tested like any other, whoever the controls are.
_OF_NEGATIVES = ["npv", "false_omission_rate"]
_OF_ALL = [
    "ppv",
    "accuracy",
    "false_discovery_rate",
    "true_prevalence",
    "apparent_prevalence",
    "ruled_in",
    "ruled_out",
]


def horizon_labels(
    outcome: Any,
    horizon: float,
    *,
    cause: Any = None,
    controls: str = "event_free_or_competing",
) -> tuple[np.ndarray, Floats]:
    """Turn an outcome into labels and weights, for any function that takes both.

    Parameters
    ----------
    outcome : DataFrame or structured array
        The columns time and event. An event of 0, False or "censored" is censored.
    horizon : float
        Cases have the event by this time, in the unit of the outcome's.
    cause : int or str, default=None
        The event of interest, if there are competing ones.
    controls : {"event_free_or_competing", "event_free"}, default=the first
        Whether a patient with a competing event is a control, or is left out.

    Returns
    -------
    y : ndarray of shape (n_samples,)
        1 for the event by the horizon, else 0.
    sample_weight : ndarray of shape (n_samples,)
        One over the chance of being followed until the status is known, and 0 for a
        patient who was censored before that.

    Examples
    --------
    >>> from skdtcomb.survival import horizon_labels
    >>> outcome = {"time": [1, 2, 3] + [9] * 10, "event": [1, 0, 1] + [0] * 10}
    >>> y, weights = horizon_labels(outcome, 5)
    >>> y[:4], weights[:4].round(2)
    (array([1, 0, 1, 0]), array([1.  , 0.  , 1.09, 1.09]))
    """
    status = check_follow_up(outcome, cause)[0].status(horizon, controls)
    return status.positive.astype(np.int64), status.weights


def time_dependent_roc(
    outcome: Any,
    y_score: Any,
    horizon: float,
    *,
    cause: Any = None,
    controls: str = "event_free_or_competing",
    direction: str | None = None,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Compute the ROC curve for having the event by a horizon.

    Parameters
    ----------
    outcome : DataFrame or structured array
        The columns time and event. An event of 0, False or "censored" is censored.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    horizon : float
        Cases have the event by this time, in the unit of the outcome's.
    cause : int or str, default=None
        The event of interest, if there are competing ones.
    controls : {"event_free_or_competing", "event_free"}, default=the first
        Whether a patient with a competing event is a control, or is left out.
    direction : {"higher", "lower"}, default=None
        The scores that point to the event. None is "higher", with a warning if the
        AUC is clearly below 0.5.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a score.

    Returns
    -------
    DataFrame
        The columns cutoff, fpr and tpr, from nobody positive to everybody.

    References
    ----------
    Uno, Cai, Tian and Wei (2007). Evaluating prediction rules for t-year survivors with
    censored regression models. *JASA* 102, 527-537.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import time_dependent_roc
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> time_dependent_roc(outcome, X["crp"], 1826).iloc[0].to_dict()
    {'cutoff': inf, 'fpr': 0.0, 'tpr': 0.0}
    """
    sign = score_sign(direction)
    follow_up, scores = check_follow_up(outcome, cause, nan_policy, y_score=y_score)
    counts, _ = follow_up.status(horizon, controls).sample(*scores).counts(direction)
    return pd.DataFrame(
        {
            "cutoff": sign * np.append(np.inf, counts.cutoffs[::-1]),
            "fpr": np.append(0, counts.fp[::-1]) / counts.n_negative,
            "tpr": np.append(0, counts.tp[::-1]) / counts.n_positive,
        }
    )


def time_dependent_accuracy(
    outcome: Any,
    y_score: Any,
    horizon: float,
    cutoff: float,
    *,
    cause: Any = None,
    controls: str = "event_free_or_competing",
    direction: str | None = None,
    confidence_level: float = 0.95,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Tabulate sensitivity, specificity, predictive values and more at a horizon.

    Parameters
    ----------
    outcome : DataFrame or structured array
        The columns time and event. An event of 0, False or "censored" is censored.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    horizon : float
        Cases have the event by this time, in the unit of the outcome's.
    cutoff : float
        A score at or past it is positive.
    cause : int or str, default=None
        The event of interest, if there are competing ones.
    controls : {"event_free_or_competing", "event_free"}, default=the first
        Whether a patient with a competing event is a control, or is left out.
    direction : {"higher", "lower"}, default=None
        The scores that point to the event. None is "higher", with a warning if the
        AUC is clearly below 0.5.
    confidence_level : float, default=0.95
        The level of the intervals.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a score.

    Returns
    -------
    DataFrame
        As `metrics.accuracy_table`. Each proportion has the exact interval of as
        many patients as would give its variance without censoring. Predictive values
        are the shares of cases among all who test positive, and of controls among all
        who test negative.

    References
    ----------
    Uno, Cai, Tian and Wei (2007). Evaluating prediction rules for t-year survivors with
    censored regression models. *JASA* 102, 527-537.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import time_dependent_accuracy
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> table = time_dependent_accuracy(outcome, X["age"], 1826, cutoff=65)
    >>> table.loc[["sensitivity", "npv"]].round(2)
                 estimate   low  high
    measure
    sensitivity      0.29  0.21  0.38
    npv              0.68  0.62  0.74
    """
    intervals = Intervals("exact", confidence_level, None, fill_limits=True)
    sign, cutoff = score_sign(direction), check_number("cutoff", cutoff)
    follow_up, (score,) = check_follow_up(outcome, cause, nan_policy, y_score=y_score)
    status = follow_up.status(horizon, controls)
    status.sample(score).counts(direction)  # warns of a score that falls
    called = sign * score >= lowest_equal(as_typed(sign * cutoff))
    measures = _measures(follow_up, status, called, intervals)
    everybody = follow_up.status(horizon, flag=False)
    if (left_out := everybody.weights != status.weights).any():
        any_event = everybody._replace(positive=status.positive | left_out)
        for view, names in [(everybody, _OF_ALL), (any_event, _OF_NEGATIVES)]:
            whole = _measures(follow_up, view, called, intervals)
            measures |= {name: whole[name] for name in names}
    return measure_table(measures)


def _measures(
    follow_up: FollowUp, status: Status, called: Bools, intervals: Intervals
) -> dict[str, Floats]:
    codes = 2 * status.positive + called

    def size(events: list[int], others: list[int]) -> float:
        weights = status.weights * np.isin(codes, events + others)
        shares, hits = weights / weights.sum(), np.isin(codes, events)
        if np.ptp(1 * hits[weights > 0]) == 0:
            return kish_size(weights)
        rate = shares @ hits
        influence = follow_up.influence(status, shares * (hits - rate))
        return float(rate * (1 - rate) / (influence @ influence))

    cells: Floats = np.bincount(codes, status.weights, 4)
    tn, fp, fn, tp = cells
    return all_measures(intervals, tp, fp, tn, fn, size)


def time_dependent_brier(
    outcome: Any,
    y_prob: Any,
    horizon: float,
    *,
    cause: Any = None,
    confidence_level: float = 0.95,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Estimate the mean squared error of predicted risks at a horizon.

    Parameters
    ----------
    outcome : DataFrame or structured array
        The columns time and event. An event of 0, False or "censored" is censored.
    y_prob : array-like of shape (n_samples,)
        Predicted risks of the event by the horizon.
    horizon : float
        Cases have the event by this time, in the unit of the outcome's.
    cause : int or str, default=None
        The event of interest, if there are competing ones.
    confidence_level : float, default=0.95
        The level of the intervals.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a score.

    Returns
    -------
    DataFrame
        One row, with the columns brier, standard_error, low and high (from the logit
        scale); null, the Brier score of giving everybody the mean risk; and scaled,
        which is one minus their ratio.

    References
    ----------
    Gerds and Schumacher (2006). Consistent estimation of the expected Brier score in
    general survival models with right-censored event times. *Biometrical Journal* 48,
    1029-1040.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import time_dependent_brier
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> table = time_dependent_brier(outcome, [0.5] * len(X), 1826)
    >>> round(table["brier"].item(), 2)
    0.25
    """
    tail = tail_probability(confidence_level)
    follow_up, (risk,) = check_follow_up(outcome, cause, nan_policy, y_prob=y_prob)
    if risk.min() < 0 or risk.max() > 1:
        raise ValueError(
            f"y_prob must hold probabilities, but spans {risk.min():g} to "
            f"{risk.max():g}. Use the second column of predict_proba."
        )
    status, n = follow_up.status(horizon), len(risk)
    sample = status.sample(risk)
    warn_of_reversed_risks(sample, sample.counts("higher")[0].auc())
    terms = status.weights * (status.positive - risk) ** 2 / n
    brier, influence = terms.sum(), follow_up.influence(status, terms)
    error = math.sqrt(influence @ influence * n / (n - 1))
    limits = np.array([brier, brier])
    if 0 < brier < 1:
        spread = error / (brier * (1 - brier))
        limits = expit(confidence_limits(logit(brier), spread, n - 1, tail))
    share = status.weights @ status.positive / n
    null = share * (1 - share)
    return horizon_table(
        {status.horizon: (brier, error, *limits, null, 1 - brier / null)},
        ["brier", "standard_error", "low", "high", "null", "scaled"],
    )


def time_dependent_cutoff(
    outcome: Any,
    y_score: Any,
    horizon: float,
    criterion: Any = "youden",
    *,
    cause: Any = None,
    controls: str = "event_free_or_competing",
    nan_policy: str = "raise",
    **params: Any,
) -> CutoffResult:
    """Find the best cut-off for having the event by a horizon.

    Parameters
    ----------
    outcome : DataFrame or structured array
        The columns time and event. An event of 0, False or "censored" is censored.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    horizon : float
        Cases have the event by this time, in the unit of the outcome's.
    criterion : str or callable, default="youden"
        As in `cutoffs.optimal_cutoff`.
    cause : int or str, default=None
        The event of interest, if there are competing ones.
    controls : {"event_free_or_competing", "event_free"}, default=the first
        Whether a patient with a competing event is a control, or is left out.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a score.
    **params
        The criterion's parameters, `direction` and `method`.

    Returns
    -------
    CutoffResult
        The cut-off with its weighted 2x2 table.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import time_dependent_cutoff
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> result = time_dependent_cutoff(outcome, X["age"], 1826)
    >>> round(result.sensitivity, 2), round(result.specificity, 2)
    (0.96, 0.21)
    """
    follow_up, (score,) = check_follow_up(outcome, cause, nan_policy, y_score=y_score)
    _, positive, weights, _ = follow_up.status(horizon, controls)
    return optimal_cutoff(positive, score, criterion, sample_weight=weights, **params)
