"""The diagnostic report."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import check_fitted, marker_names
from .._public import public
from .._resampling import (
    check_classifier,
    check_cohort,
    check_repeats,
    draw_seed,
    held_out_splits,
    prepare,
    warn_once,
)
from .._validation import check_number, check_option
from ..metrics import check_prevalence, tail_probability
from ..rules import written_rule
from . import _figures, _render, _tables
from ._prefit import evaluate
from ._study import Settings, Study, run_folds

_FEW_ROWS = 100


@public("skdtcomb.report")
@dataclass(frozen=True, repr=False, eq=False)
class DiagnosticReport:
    """What `diagnostic_report` found. It prints as text, and as a page in a notebook.

    A table's index starts with the sample, "held_out" or "apparent", and then the
    name: "Combination" or a marker's. An interval or a p-value that would not be
    valid is NaN.

    Attributes
    ----------
    auc_table : DataFrame
        Each auc with its standard_error, its limits low and high, and the statistic
        and pvalue of the test against 0.5.
    comparisons : DataFrame
        The same for the difference between the AUCs of `first` and `second`.
    cutoffs : DataFrame
        The direction, cutoff and criterion of each final rule, by name.
    confusion_table : DataFrame
        The counts tp, fp, tn and fn, averaged over repeats of the folds.
    accuracy_table : DataFrame
        The estimate, low and high of the 18 measures of `metrics.accuracy_table`.
    predictive_values : DataFrame or None
        The same for ppv and npv at `prevalence`, if that was given.
    calibration : DataFrame or None
        The terms of `metrics.brier_decomposition` and the calibration_slope, by
        sample, if the estimator gives probabilities.
    formula : str or None
        The final rule, if it can be written. In a pipeline, its terms say what was
        done to a marker, as in ``log(x0)`` or ``StandardScaler(x0)``.
    estimator : estimator
        The final model: a clone fitted to all rows, or the one that was passed fitted.
    pos_label : label
        The diseased class.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner, diagnostic_report
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> report = diagnostic_report(LogisticCombiner(pos_label=0), X[:, :2], y)
    >>> report.cutoffs.cutoff.round(2).to_dict()
    {'Combination': 0.43, 'x0': 15.04, 'x1': 19.31}
    """

    auc_table: pd.DataFrame
    comparisons: pd.DataFrame
    cutoffs: pd.DataFrame
    confusion_table: pd.DataFrame
    accuracy_table: pd.DataFrame
    predictive_values: pd.DataFrame | None
    calibration: pd.DataFrame | None
    formula: str | None
    estimator: Any
    pos_label: Any
    _study: Study

    @cached_property
    def roc_coordinates(self) -> pd.DataFrame:
        """The cutoff, sensitivity and specificity at each point of each ROC curve.

        A cross-validated curve is an average over folds, and has no cut-offs.
        """
        return _tables.roc_coordinates(self._study)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The label, and the combination's score and call, by position of the row.

        Cross-validated scores are put on the scale of the final model. They suit a
        figure; an AUC computed from them is biased, unlike that in `auc_table`.
        """
        return _tables.scores(self._study)

    def plot(
        self, figure: str = "roc", *, sample: str | None = None, ax: Any = None
    ) -> Any:
        """Draw one of the report's figures.

        Parameters
        ----------
        figure : str, default="roc"
            "roc", "distribution", "trade_off", "boundary" (for two markers),
            "calibration" (for probabilities) or "decision_curve".
        sample : {"held_out", "apparent"}, default=None
            None means held out, where there are such figures.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        display
            One of the classes of `skdtcomb.plot`, with `figure_` and `ax_`.
        """
        figure = check_option("figure", figure, _figures.TITLES)
        samples = list(self._study.scores)
        sample = check_option("sample", sample or samples[0], samples)
        display = _figures.build(self._study, figure, sample)
        return display.plot(ax, title=_figures.title(self._study, figure, sample))

    def to_html(self, path: str | PathLike[str] | None = None) -> str | None:
        """Write the report as one page that holds its figures and loads nothing.

        Parameters
        ----------
        path : str or path, default=None
            The file to write.

        Returns
        -------
        str or None
            The page, if no `path` is given.
        """
        page = _render.html(self, self._study, whole_page=True)
        if path is None:
            return page
        Path(path).expanduser().write_text(page, encoding="utf-8")
        return None

    def __repr__(self) -> str:
        return _render.text(self, self._study)

    def _repr_html_(self) -> str | None:
        try:
            return _render.html(self, self._study, whole_page=False)
        except ImportError:  # the notebook then shows the text
            return None


def diagnostic_report(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    pos_label: Any = None,
    cv: Any = 5,
    n_repeats: int | None = None,
    train: tuple[Any, Any] | None = None,
    prevalence: float | None = None,
    max_markers: int | None = 5,
    confidence_level: float = 0.95,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> DiagnosticReport:
    """Assess a classifier and each of its markers, on rows that they have not seen.

    AUCs are computed within folds, as in `compare_combiners`. By default the estimator
    is fitted six times, or 51 times below 100 rows.

    Parameters
    ----------
    estimator : classifier
        A combiner, threshold classifier, pipeline or search, or any classifier with
        `decision_function` or `predict_proba`.
    X : array-like of shape (n_samples, n_markers)
        Marker values, profiles from `longitudinal.to_profiles`, or anything that
        `estimator` takes. Columns with missing values or text are not assessed alone.
    y : array-like of shape (n_samples,)
        Labels of two classes.
    groups : array-like of shape (n_samples,), default=None
        The patient or centre of each row. A group stays on one side of every split,
        and is the unit of the intervals.
    pos_label : label, default=None
        The diseased class. It is needed unless the estimator names it, or the labels
        are booleans, {0, 1} or {-1, 1}.
    cv : int, splitter, list of splits or "prefit", default=5
        A number means that many folds of `PatientKFold`. "prefit" takes `estimator`
        as fitted, and X and y as its test set.
    n_repeats : int, default=None
        How often to repeat a number of folds. None means 1, or 10 below 100 rows.
    train : (X_train, y_train), default=None
        With "prefit", the training rows. They give the apparent figures, and each
        marker's direction and cut-off. Without them the markers' figures are apparent.
    prevalence : float, default=None
        The population's, for `predictive_values` and the decision curve.
    max_markers : int or None, default=5
        Assess so many single markers, those with the best apparent AUC. None means all.
    confidence_level : float, default=0.95
        The level of the intervals.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the folds, and of any part of the estimator that has none.
    n_jobs : int, default=None
        Number of joblib workers. It changes no result.
    progress : bool, default=None
        Show a progress bar. None shows it on long runs in a terminal or notebook.

    Returns
    -------
    DiagnosticReport
        Tables as DataFrames, figures, text and HTML.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner, diagnostic_report
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> report = diagnostic_report(LogisticCombiner(), X[:, :2], y, pos_label=0)
    >>> report.auc_table.loc["held_out"].auc.round(2).to_dict()
    {'Combination': 0.95, 'x0': 0.94, 'x1': 0.78}
    """
    tail_probability(confidence_level)
    if max_markers is not None:
        check_number("max_markers", max_markers, 0, integer=True)
    settings = Settings(confidence_level, check_prevalence(prevalence), max_markers)
    if isinstance(cv, str):
        check_option("cv", cv, ["prefit"])
        check_repeats(n_repeats, cv, 1)
        cohort, training = check_fitted(estimator, X, y, pos_label, groups), None
        if train is not None:
            if not isinstance(train, tuple | list) or len(train) != 2:
                raise ValueError("train must be the pair (X_train, y_train).")
            training = check_fitted(estimator, train[0], train[1], cohort.pos_label)
        return _report(evaluate(estimator, cohort, training, settings))
    if train is not None:
        raise ValueError(
            "train is for a fitted model and its test set. Pass cv='prefit' too, or "
            "leave train out to cross-validate."
        )
    cohort = check_cohort(X, y, groups, pos_label, [check_classifier(estimator)])
    seed = draw_seed(random_state)
    # In a small study, one split's luck is as large as that of the sample.
    n_repeats = check_repeats(n_repeats, cv, 10 if len(cohort.y) < _FEW_ROWS else 1)
    study, outcomes = run_folds(
        prepare(estimator, cohort.pos_label, seed),
        cohort,
        held_out_splits(cv, cohort, n_repeats, seed),
        settings,
        n_jobs=n_jobs,
        progress=progress,
    )
    if hasattr(estimator, "classes_"):
        study.design += (
            " The estimator came fitted, but that fit is not used: to assess it on a "
            "test set, pass cv='prefit'."
        )
    warn_once(outcomes)
    return _report(study)


def _report(study: Study) -> DiagnosticReport:
    prevalence = study.settings.prevalence
    # Only the boundary reads X again, and the caller may change theirs meanwhile.
    X = study.cohort.X
    kept = deepcopy(X) if len(marker_names(X)) == 2 else np.empty((0, 0))
    study.cohort = study.cohort._replace(X=kept)
    return DiagnosticReport(
        auc_table=_tables.auc_table(study),
        comparisons=_tables.comparisons(study),
        cutoffs=_tables.cutoffs(study),
        confusion_table=_tables.confusion_table(study),
        accuracy_table=_tables.accuracy_table(study),
        predictive_values=_tables.accuracy_table(study, prevalence)
        if prevalence
        else None,
        calibration=_tables.calibration(study),
        formula=written_rule(study.model),
        estimator=study.model,
        pos_label=study.cohort.pos_label,
        _study=study,
    )
