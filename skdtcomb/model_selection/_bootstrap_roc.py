"""Bootstrap ROC curves and the correction for optimism."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from .._evaluation import call_rates, keep_model, marker_names, predict_rows
from .._numerics import Floats, Ints
from .._public import public
from .._resampling import (
    Cohort,
    Job,
    Outcome,
    check_classifier,
    check_cohort,
    draw_seed,
    prepare,
    run_job,
    run_jobs,
    warn_once,
)
from .._validation import check_option, check_vector
from ..rules import used_markers
from . import _curves
from ._bootstrap import Bootstrap

_MEASURES = ["auc", "sensitivity", "specificity"]
_SAMPLES = ["in_bag", "out_of_bag", "original"]
_MOST_LEVELS = 500
_MOST_FAILURES = 0.2


@public("skdtcomb.model_selection")
@dataclass(frozen=True, repr=False, eq=False)
class BootstrapROCResult:
    """What `bootstrap_roc` found.

    Attributes
    ----------
    auc, sensitivity, specificity : dict of str to float
        Each under the keys "apparent" (the fit to all rows, on those rows), "in_bag",
        "out_of_bag", "632", "632+" and "optimism_corrected" (Harrell's). Sensitivity
        and specificity are at each fit's own cut-off.
    optimism : float
        What Harrell's correction takes off the apparent AUC.
    curves : dict of str to DataFrame
        The first five of those ROC curves. Each has a row per `level`, with the
        `cutoff` that the level means for `score`, and `fpr` and `tpr`.
    selection_frequency : Series or None
        The share of resamples whose fit uses each marker. None if the markers cannot
        be traced through the estimator, as after a PCA.
    resamples : DataFrame
        A row per successful resample. Its columns pair "in_bag", "out_of_bag" and
        "original" (all rows) with "auc", "sensitivity" and "specificity".
    estimator : estimator
        A clone fitted to all rows.
    score : ndarray of shape (n_samples,)
        Its decision function, or else its probability, rising with disease.
    pos_label : label
        The diseased class.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.model_selection import bootstrap_roc
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = bootstrap_roc(LogisticCombiner(), X[:, :2], y, n_resamples=20)
    >>> list(result.curves["632+"])
    ['level', 'cutoff', 'fpr', 'tpr']
    """

    auc: dict[str, float]
    sensitivity: dict[str, float]
    specificity: dict[str, float]
    optimism: float
    curves: dict[str, pd.DataFrame]
    selection_frequency: pd.Series | None
    resamples: pd.DataFrame
    estimator: Any
    score: Floats
    pos_label: Any

    @property
    def table(self) -> pd.DataFrame:
        """The AUC, sensitivity and specificity, with a row for each estimate."""
        return pd.DataFrame({name: getattr(self, name) for name in _MEASURES})

    def __repr__(self) -> str:
        return (
            f"Bootstrap ROC over {len(self.resamples)} resamples, with "
            f"{self.pos_label!r} as the positive class\n{self.table.round(3)}"
        )


def bootstrap_roc(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_resamples: int = 200,
    groups: Any = None,
    pos_label: Any = None,
    stratify: bool = True,
    levels: Any = None,
    quantiles: str = "empirical",
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> BootstrapROCResult:
    """Estimate a classifier's ROC curve on new patients by the bootstrap.

    Everything is refitted in each resample: scaling, selection, tuning, direction and
    cut-off. Every `cv` inside the estimator is made to keep the copies of a patient,
    and the rows of a group, on one side.

    Parameters
    ----------
    estimator : classifier, pipeline or search
        It needs `decision_function` or `predict_proba`. It is cloned, not changed.
    X : array-like of length n_samples
        Anything that the estimator takes.
    y : array-like of shape (n_samples,)
        Labels of two classes; for a `survival.HorizonClassifier`, time and event.
    n_resamples : int, default=200
        Number of bootstrap samples. Those whose fit fails are left out with a
        warning; more than a fifth is an error.
    groups : array-like of shape (n_samples,), default=None
        The patient or centre of each row. Whole groups are then resampled. Without
        it, rows are separate patients, unless `PatientKFold`'s test finds copies.
    pos_label : label, default=None
        The diseased class. It is needed unless the estimator names it, or the labels
        are booleans, {0, 1} or {-1, 1}.
    stratify : bool, default=True
        Keep the class sizes in every sample.
    levels : array-like, default=None
        The shares of patients, between 0 and 1, that the curves' cut-offs call
        negative. None takes a step for each row, up to 500.
    quantiles : {"empirical", "normal"}, default="empirical"
        How a level becomes a cut-off in a resample: as that quantile of the scores of
        all rows, or of a normal distribution fitted in bag, as ROC632 has it.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the samples, and of any part of the estimator that has none.
    n_jobs : int, default=None
        Number of joblib workers. It does not change the result.
    progress : bool, default=None
        Show a progress bar. None shows it on long runs in a terminal or notebook.

    Returns
    -------
    BootstrapROCResult
        The curves, their AUCs, and the corrected sensitivity and specificity.

    References
    ----------
    Efron and Tibshirani (1997). Improvements on cross-validation: the .632+ bootstrap
    method. *JASA* 92, 548-560.

    Foucher and Danger (2012). Time dependent ROC curves for the estimation of true
    prognostic capacity of microarray data. *Statistical Applications in Genetics and
    Molecular Biology* 11(6).

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.model_selection import bootstrap_roc
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = bootstrap_roc(LogisticCombiner(), X[:, :2], y, pos_label=0)
    >>> round(result.auc["632+"], 2)
    0.95
    """
    cohort = check_cohort(X, y, groups, pos_label, [check_classifier(estimator)])
    rows, patients = np.arange(len(cohort.y)), cohort.patients()
    if patients.max() < rows[-1]:
        cohort = cohort._replace(groups=patients)
    weights = np.ones(len(rows)) if cohort.weights is None else cohort.weights
    levels = _check_levels(levels, len(cohort.y))
    quantiles = check_option("quantiles", quantiles, ["empirical", "normal"])
    seed = draw_seed(random_state)
    bootstrap = Bootstrap(n_resamples, stratify=stratify, random_state=seed)
    samples = bootstrap._copies(cohort.strata(), cohort.y, cohort.groups)

    template = prepare(estimator, cohort.pos_label, seed)
    full = run_job(cohort, Job(template, None, keep_model))
    model, (score, called) = full.value
    names = marker_names(cohort.X)
    assess = partial(_assess, levels, quantiles, len(names))
    jobs = (Job(template, rows.repeat(n), partial(assess, n)) for n in samples)
    outcomes = run_jobs(cohort, jobs, n_resamples, n_jobs=n_jobs, progress=progress)
    resamples = _successes(outcomes)
    warn_once([full, *outcomes])

    whole = _curves.Samples(score, cohort.positive, [weights, weights])
    curves = {"apparent": whole.errors(levels, quantiles)[0]}
    in_bag, out_of_bag = np.mean([each.errors for each in resamples], axis=0)
    curves |= _curves.blend(in_bag, out_of_bag, _curves.no_information(levels))
    apparent = [whole.aucs()[0], *call_rates(called, cohort.positive, weights)]
    table = _estimates(np.array(apparent), curves, resamples)
    cutoffs = whole.cutoffs(levels, quantiles)
    return BootstrapROCResult(
        **table.to_dict(),
        optimism=float(table.auc["apparent"] - table.auc["optimism_corrected"]),
        curves={name: _curve(levels, cutoffs, e) for name, e in curves.items()},
        selection_frequency=_selection_frequency(resamples, names),
        resamples=pd.DataFrame(
            [each.measures.ravel() for each in resamples],
            columns=pd.MultiIndex.from_product([_SAMPLES, _MEASURES]),
        ),
        estimator=model,
        score=score,
        pos_label=cohort.pos_label,
    )


class _Resample(NamedTuple):
    errors: Floats  # in and out of bag: FNR and FPR at each level
    measures: Floats  # _SAMPLES by _MEASURES
    negative_share: float
    used: Ints | None


def _assess(
    levels: Floats,
    quantiles: str,
    n_markers: int,
    copies: Ints,
    model: Any,
    cohort: Cohort,
) -> _Resample:
    (score, called), positive = predict_rows(model, cohort), cohort.positive
    original = np.ones(len(score)) if cohort.weights is None else cohort.weights
    weights = [original, original * copies, original * (copies == 0)]
    samples = _curves.Samples(score, positive, weights)
    rates = [call_rates(called, positive, each) for each in weights]
    return _Resample(
        samples.errors(levels, quantiles),
        np.column_stack([samples.aucs(), rates])[[1, 2, 0]],
        1 - float(original @ called / original.sum()),
        used_markers(model, np.arange(n_markers)) if n_markers else None,
    )


def _check_levels(levels: Any, n_rows: int) -> Floats:
    if levels is None:
        steps = min(n_rows, _MOST_LEVELS)
        return np.arange(1, steps) / steps
    shares = np.unique(check_vector("levels", levels))
    if not (len(shares) and shares[0] > 0 and shares[-1] < 1):
        raise ValueError(f"levels must lie strictly between 0 and 1; got {levels!r}.")
    return shares


def _successes(outcomes: list[Outcome]) -> list[_Resample]:
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        failed = f"The fit failed in {len(errors)} of {len(outcomes)} resamples"
        if len(errors) > _MOST_FAILURES * len(outcomes):
            raise ValueError(f"{failed}, too many to leave out. First: {errors[0]}")
        message = f"{failed}, which are left out. First: {errors[0]}"
        warnings.warn(message, FitFailedWarning, stacklevel=3)
    return [outcome.value for outcome in outcomes if not outcome.error]


def _estimates(
    apparent: Floats, curves: dict[str, Floats], resamples: list[_Resample]
) -> pd.DataFrame:
    """Tabulate every estimate of the AUC, the sensitivity and the specificity."""
    in_bag, out_of_bag, original = np.mean([r.measures for r in resamples], axis=0)
    chance = _curves.no_information(np.mean([r.negative_share for r in resamples]))
    rows = {"apparent": apparent}
    for name, errors in _curves.blend(
        1 - in_bag[1:], 1 - out_of_bag[1:], chance
    ).items():
        rows[name] = np.r_[_curves.area(curves[name]), 1 - errors]
    rows["optimism_corrected"] = (apparent - (in_bag - original)).clip(0, 1)
    return pd.DataFrame.from_dict(rows, orient="index", columns=_MEASURES)


def _curve(levels: Floats, cutoffs: Floats, errors: Floats) -> pd.DataFrame:
    """List the points from (0, 0) to (1, 1)."""
    return pd.DataFrame(
        {
            "level": np.r_[1, levels[::-1], 0],
            "cutoff": np.r_[np.inf, cutoffs[::-1], -np.inf],
            "fpr": np.r_[0, errors[1, ::-1], 1],
            "tpr": np.r_[0, 1 - errors[0, ::-1], 1],
        }
    )


def _selection_frequency(
    resamples: list[_Resample], names: list[str]
) -> pd.Series | None:
    counts = np.zeros(len(names))
    for resample in resamples:
        if resample.used is None:
            return None
        counts[resample.used] += 1
    return pd.Series(counts / len(resamples), names, name="selection_frequency")
