"""The AUC at a horizon, and the test between two scores."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Floats
from .._numerics.ranks import dense_ranks, placements
from .._validation import check_option
from ..metrics import (
    ALTERNATIVES,
    SIGNS,
    auc_comparison,
    auc_inference,
    covariance_parts,
    difference_error,
    each_direction,
    kish_size,
    tail_probability,
)
from ._follow_up import FollowUp, Status, check_follow_up, check_horizons


def time_dependent_auc(
    outcome: Any,
    y_score: Any,
    horizons: Any,
    *,
    cause: Any = None,
    controls: str = "event_free_or_competing",
    direction: str | None = None,
    interval: str = "score",
    confidence_level: float = 0.95,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Estimate the AUC for having the event by each horizon, allowing for censoring.

    Patients whose status is known are weighted to stand for those censored earlier.
    That assumes that censoring has nothing to do with the risk or with the score.

    Parameters
    ----------
    outcome : DataFrame or structured array
        The columns time and event. An event of 0, False or "censored" is censored.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    horizons : float or array-like
        Cases have the event by these times, in the unit of the outcome's.
    cause : int or str, default=None
        The event of interest, if there are competing ones.
    controls : {"event_free_or_competing", "event_free"}, default=the first
        Whether a patient with a competing event is a control, or is left out.
    direction : {"higher", "lower"}, default=None
        The scores that point to the event. None is "higher", with a warning if the
        AUC is clearly below 0.5.
    interval : {"score", "wald"}, default="score"
        As in `metrics.delong_auc`. "wald" is riskRegression's.
    confidence_level : float, default=0.95
        The level of the intervals.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a score.

    Returns
    -------
    DataFrame
        A row for each horizon, with the columns auc, standard_error, low, high,
        pvalue (against 0.5), n_cases and n_controls.

    References
    ----------
    .. [1] Blanche, Dartigues and Jacqmin-Gadda (2013). Statistics in Medicine 32,
       5381-5397.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import time_dependent_auc
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> table = time_dependent_auc(outcome, X["crp"], [365, 1826])
    >>> table[["auc", "low", "high"]].round(2)
              auc   low  high
    horizon
    365.0    0.61  0.49  0.71
    1826.0   0.63  0.56  0.69
    """
    interval = check_option("interval", interval, ["score", "wald"])
    tail = tail_probability(confidence_level)
    follow_up, scores = check_follow_up(outcome, cause, nan_policy, y_score=y_score)
    rows = {}
    for status, (auc,), covariance in _areas(
        follow_up, scores, horizons, controls, [direction]
    ):
        error = math.sqrt(covariance.item())
        low, high, _, pvalue = auc_inference(auc, error, _sizes(status), tail, interval)
        rows[status.horizon] = auc, error, low, high, pvalue, *_counts(status)
    return horizon_table(rows, ["auc", *_INFERENCE])


def time_dependent_test(
    outcome: Any,
    y_score: Any,
    other_score: Any,
    horizons: Any,
    *,
    cause: Any = None,
    controls: str = "event_free_or_competing",
    direction: str | tuple[str, str] | None = None,
    alternative: str = "two-sided",
    interval: str = "auto",
    confidence_level: float = 0.95,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Test whether two scores of the same patients have the same AUC at each horizon.

    Parameters
    ----------
    outcome : DataFrame or structured array
        The columns time and event. An event of 0, False or "censored" is censored.
    y_score, other_score : array-like of shape (n_samples,)
        The scores to compare. Neither may have been fitted to these rows.
    horizons : float or array-like
        Cases have the event by these times, in the unit of the outcome's.
    cause : int or str, default=None
        The event of interest, if there are competing ones.
    controls : {"event_free_or_competing", "event_free"}, default=the first
        Whether a patient with a competing event is a control, or is left out.
    direction : {"higher", "lower"} or a pair of them, default=None
        The scores that point to the event. None is "higher", with a warning if the
        AUC is clearly below 0.5.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        "greater" means that `y_score` has the larger AUC.
    interval : {"auto", "wald", "score"}, default="auto"
        As in `metrics.delong_test`. "wald" is riskRegression's.
    confidence_level : float, default=0.95
        The level of the intervals.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a score.

    Returns
    -------
    DataFrame
        A row for each horizon, with the columns auc, other_auc, difference (the first
        minus the second), standard_error, low, high, pvalue, n_cases and n_controls.

    References
    ----------
    Blanche, Dartigues and Jacqmin-Gadda (2013). Estimating and comparing time-dependent
    areas under receiver operating characteristic curves for censored event times with
    competing risks. *Statistics in Medicine* 32, 5381-5397.

    Examples
    --------
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import time_dependent_test
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> table = time_dependent_test(outcome, X["crp"], X["sodium"], 1826)
    >>> table[["difference", "low", "high"]].round(2)
             difference   low  high
    horizon
    1826.0         0.07 -0.02  0.17
    """
    alternative = check_option("alternative", alternative, ALTERNATIVES)
    interval = check_option("interval", interval, ["auto", "wald", "score"])
    tail = tail_probability(confidence_level)
    follow_up, scores = check_follow_up(
        outcome, cause, nan_policy, y_score=y_score, other_score=other_score
    )
    rows = {}
    for status, aucs, covariance in _areas(
        follow_up, scores, horizons, controls, each_direction(direction, 2)
    ):
        low, high, _, pvalue = auc_comparison(
            aucs, covariance, [_sizes(status)] * 2, tail, interval, alternative
        )
        inference = difference_error(covariance), low, high, pvalue, *_counts(status)
        rows[status.horizon] = *aucs, aucs[0] - aucs[1], *inference
    return horizon_table(rows, ["auc", "other_auc", "difference", *_INFERENCE])


_INFERENCE = ["standard_error", "low", "high", "pvalue", "n_cases", "n_controls"]


def _areas(
    follow_up: FollowUp,
    scores: list[Floats],
    horizons: Any,
    controls: str,
    directions: list[str | None],
) -> Iterator[tuple[Status, list[float], Floats]]:
    """Yield the scores' AUCs at each horizon, and their covariances."""
    ranks = [
        dense_ranks(score_sign(direction) * score)
        for direction, score in zip(directions, scores, strict=True)
    ]
    for horizon in check_horizons(horizons):
        status = follow_up.status(horizon, controls)
        sample, (_, positive, weights, _) = status.sample(), status
        placed = [placements(each, positive, weights) for each in ranks]
        aucs = [sample.mean_of_cases(each) for each in placed]
        for direction, auc in zip(directions, aucs, strict=True):
            sample.settle(direction, auc)
        if status.is_complete:
            yield status, aucs, covariance_parts(sample, placed).sum(axis=0)
            continue
        shares = weights / np.bincount(positive, weights).take(positive)
        influence = np.array(
            [
                follow_up.influence(status, shares * (each - auc))
                for each, auc in zip(placed, aucs, strict=True)
            ]
        )
        yield status, aucs, influence @ influence.T * len(shares) / (len(shares) - 1)


def score_sign(direction: str | None) -> int:
    """Return the factor that makes a score rise with the risk."""
    return (
        1 if direction is None else SIGNS[check_option("direction", direction, SIGNS)]
    )


def _sizes(status: Status) -> tuple[float, float]:
    weights, positive = status.weights, status.positive
    return kish_size(weights * positive), kish_size(weights * ~positive)


def _counts(status: Status) -> tuple[int, int]:
    n_cases = np.count_nonzero(status.positive)
    return int(n_cases), int(np.count_nonzero(status.weights) - n_cases)


def horizon_table(rows: dict[float, Any], columns: list[str]) -> pd.DataFrame:
    """Tabulate a row for each horizon."""
    index = pd.Index(rows, name="horizon")
    return pd.DataFrame(list(rows.values()), index=index, columns=columns)
