"""How good predicted probabilities are: the Brier score's parts, and correlations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.metrics import make_scorer

from .._numerics import Bools, Floats
from .._public import public
from .._validation import check_labels, check_number, check_option
from ._result import Result
from ._sample import Sample, check_sample, warn_of_reversed_risks

_MAX_BINS = 1_000_000
_GREATER_IS_BETTER = {
    "brier": False,
    "reliability": False,
    "resolution": True,
    "refinement": False,
    "slope": True,
    "scatter": False,
    "point_biserial": True,
    "biserial": True,
}


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class BrierDecomposition(Result):
    """The Brier score, and the terms of three ways to split it.

    - Sanders: ``reliability + refinement + within_bin``
    - Murphy: ``reliability - resolution + uncertainty + within_bin``
    - Yates: ``uncertainty + bias**2 + min_variance + scatter
      - 2 * slope * uncertainty``

    Attributes
    ----------
    brier : float
        Mean squared difference between probability and outcome.
    uncertainty : float
        Variance of the outcome: the Brier score of always predicting the prevalence.
    reliability : float
        Mean squared gap between a bin's mean probability and its share of cases.
    resolution : float
        Variance of the share of cases between bins.
    refinement : float
        Variance of the outcome within bins.
    within_bin : float
        What replacing each probability by its bin's mean takes off the score.
    bias : float
        Mean probability minus prevalence.
    slope : float
        Mean probability of cases minus that of controls.
    min_variance : float
        Variance of the probabilities between the two classes.
    scatter : float
        Variance of the probabilities within the two classes.
    spiegelhalter_z : float
        Standard normal if the probabilities are calibrated. NaN if the score cannot
        vary under that hypothesis and is as expected, as when all are one half.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import brier_decomposition
    >>> parts = brier_decomposition([0, 0, 1, 1], [0.1, 0.6, 0.6, 0.9])
    >>> round(parts.reliability + parts.refinement + parts.within_bin, 3)
    0.135
    """

    brier: float
    uncertainty: float
    reliability: float
    resolution: float
    refinement: float
    within_bin: float
    bias: float
    slope: float
    min_variance: float
    scatter: float
    spiegelhalter_z: float
    n_omitted: int = 0


def brier_decomposition(
    y_true: Any,
    y_proba: Any,
    *,
    pos_label: Any = None,
    n_bins: int = 10,
    sample_weight: Any = None,
    nan_policy: str = "raise",
) -> BrierDecomposition:
    """Split the Brier score as Murphy, Sanders and Yates do.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_proba : array-like of shape (n_samples,)
        Predicted probability of `pos_label`.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    n_bins : int, default=10
        Bins of equal width for Murphy's and Sanders' terms. Each holds its lower
        edge, and the last holds 1 as well.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights equal repeated rows.
    nan_policy : {"raise", "omit"}, default="raise"
        Whether to refuse rows with a missing value, or to drop them.

    Returns
    -------
    BrierDecomposition
        The score and its terms.

    Examples
    --------
    >>> from skdtcomb.metrics import brier_decomposition
    >>> parts = brier_decomposition([0, 0, 1, 1], [0.1, 0.6, 0.6, 0.9])
    >>> round(parts.brier, 3), round(parts.resolution, 3), round(parts.slope, 3)
    (0.135, 0.125, 0.4)
    """
    check_number("n_bins", n_bins, 1, _MAX_BINS, integer=True)
    sample = check_sample(
        y_true, {"y_proba": y_proba}, pos_label, sample_weight, nan_policy
    )
    positive, proba, weights = _columns(sample)
    if proba.min() < 0 or proba.max() > 1:
        raise ValueError(
            f"y_proba must lie in [0, 1]; it runs from {proba.min():g} to "
            f"{proba.max():g}. Pass a column of predict_proba, not a score."
        )
    # A cell is one class in one bin. Its weight and sum give all the binned terms.
    cell = 2 * np.minimum((n_bins * proba).astype(np.intp), n_bins - 1) + positive
    total = weights.sum()
    mass, sums = (
        np.bincount(cell, values, 2 * n_bins).reshape(-1, 2) / total
        for values in (weights, weights * proba)
    )
    used = mass.any(axis=1)
    share = mass[used].sum(axis=1)
    observed, expected = mass[used, 1] / share, sums[used].sum(axis=1) / share
    prevalence = mass[:, 1].sum()
    class_means = sums.sum(axis=0) / mass.sum(axis=0)

    error, lean = positive - proba, 1 - 2 * proba
    brier = weights @ error**2 / total
    uncertainty = prevalence * (1 - prevalence)
    reliability = share @ (expected - observed) ** 2
    refinement = share @ (observed * (1 - observed))
    slope = class_means[1] - class_means[0]
    if slope < 0:
        warn_of_reversed_risks(sample, sample.counts("higher")[0].auc())
    spread = proba - class_means.take(positive.view(np.int8))
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (
            weights
            @ (error * lean)
            / np.sqrt(weights @ (lean**2 * proba * (1 - proba)))
        )
    return BrierDecomposition(
        brier=float(brier),
        uncertainty=float(uncertainty),
        reliability=float(reliability),
        resolution=float(share @ (observed - prevalence) ** 2),
        refinement=float(refinement),
        within_bin=float(brier - reliability - refinement),
        bias=float(sums.sum() - prevalence),
        slope=float(slope),
        min_variance=float(slope**2 * uncertainty),
        scatter=float(weights @ spread**2 / total),
        spiegelhalter_z=float(z),
        n_omitted=sample.n_omitted,
    )


def biserial_correlation(
    y_true: Any,
    y_score: Any,
    *,
    kind: str = "point",
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
) -> float:
    """Correlate a score or a probability with the outcome.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        Scores. They must not all be equal.
    kind : {"point", "latent"}, default="point"
        "point" is the point-biserial correlation: Pearson's, with the 0/1 outcome.
        "latent" is the biserial correlation proper, with a normal variable of which
        the outcome is the upper part. It can exceed 1.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights equal repeated rows.
    nan_policy : {"raise", "omit"}, default="raise"
        Whether to refuse rows with a missing value, or to drop them.

    Returns
    -------
    float
        The correlation, above 0 if cases score higher.

    Examples
    --------
    >>> from skdtcomb.metrics import biserial_correlation
    >>> round(biserial_correlation([0, 0, 1, 1], [0.1, 0.6, 0.6, 0.9]), 3)
    0.696
    """
    kind = check_option("kind", kind, ["point", "latent"])
    positive, score, weights = _columns(
        check_sample(y_true, {"y_score": y_score}, pos_label, sample_weight, nan_policy)
    )
    width = np.ptp(score if sample_weight is None else score[weights > 0])
    if width == 0:
        raise ValueError(
            "y_score is the same in every row, so its correlation is undefined."
        )
    share = weights / weights.sum()
    prevalence = share @ positive
    centered = (score - share @ score) / width
    covariance = share @ (centered * (positive - prevalence))
    if kind == "point":
        divisor = np.sqrt(prevalence * (1 - prevalence))
    else:
        divisor = np.exp(-(ndtri(prevalence) ** 2) / 2) / np.sqrt(2 * np.pi)
    return float(covariance / np.sqrt(share @ centered**2) / divisor)


def probability_scorer(measure: str) -> Any:
    """Make a scikit-learn scorer of `predict_proba`, for which higher is better.

    None of these measures depends on which class is the diseased one, so the scorer
    takes any labels.

    Parameters
    ----------
    measure : str
        "resolution", "slope", "point_biserial" or "biserial"; or, with their sign
        reversed, "brier", "reliability", "refinement" or "scatter".

    Returns
    -------
    callable
        A value for the `scoring` parameter of `cross_validate` or `GridSearchCV`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_val_score
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.metrics import probability_scorer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> scorer = probability_scorer("point_biserial")
    >>> scores = cross_val_score(LogisticCombiner(), X[:, :2], y, scoring=scorer)
    >>> print(scores.mean().round(1))
    0.8
    """
    measure = check_option("measure", measure, _GREATER_IS_BETTER)
    return make_scorer(
        _measure,
        response_method="predict_proba",
        greater_is_better=_GREATER_IS_BETTER[measure],
        measure=measure,
    )


def _measure(
    y_true: Any, y_proba: Any, *, measure: str, sample_weight: Any = None
) -> float:
    # A scorer passes the probability of the class that sorts last.
    positive = check_labels(y_true, None, need_pos_label=False).positive
    if measure.endswith("biserial"):
        kind = "latent" if measure == "biserial" else "point"
        return biserial_correlation(
            positive, y_proba, kind=kind, sample_weight=sample_weight
        )
    parts = brier_decomposition(positive, y_proba, sample_weight=sample_weight)
    return getattr(parts, measure)


def _columns(sample: Sample) -> tuple[Bools, Floats, Floats]:
    (column,), weights = sample.columns, sample.weights
    return sample.positive, column, np.ones(len(column)) if weights is None else weights
