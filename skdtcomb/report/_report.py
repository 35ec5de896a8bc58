"""The diagnostic report."""

from copy import deepcopy
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import check_fitted, class_labels, unused_name
from .._public import public
from .._resampling import (
    Cohort,
    check_classifier,
    check_cohort,
    check_repeats,
    draw_seed,
    held_out_splits,
    prepare,
)
from .._validation import check_number, check_option
from ..metrics import check_prevalence, tail_probability
from ..rules import Rule
from . import _render
from ._contents import SECTIONS
from ._excel import write_workbook
from ._folds import run_folds
from ._names import EXTERNAL, INTERNAL, Names, check_class_names, check_display_names
from ._prefit import evaluate
from ._reference import fit_reference
from ._section import Section
from ._study import Settings, Study
from ._subgroups import check_subgroups

_FEW_ROWS = 100
_TABLES = {name: kind for kind in SECTIONS for name in kind.tables}
_FIGURES = {name: kind for kind in SECTIONS for name in kind.figures}


@public("skdtcomb.report")
class DiagnosticReport:
    """What `diagnostic_report` found. It prints as text, and as a page in a notebook.

    Most tables are indexed by the sample, "held_out" or "apparent", and then by the
    name: "Combination" or a marker's. A table is computed when it is first read, and
    is None where it does not apply. An interval or a p-value that would not be valid
    is NaN.

    Parameters
    ----------
    study : object
        Made by `diagnostic_report`.

    Attributes
    ----------
    participants : DataFrame
        The quartiles or counts of each column, with its blanks and results beyond a
        limit, by sample and class.
    auc_table : DataFrame
        Each auc with its standard_error, its limits low and high, and the statistic
        and pvalue of the test against 0.5.
    comparisons : DataFrame
        The same for the difference between the AUCs of `first` and `second`.
    roc_coordinates : DataFrame
        The cutoff, sensitivity and specificity at each point of each ROC curve. A
        cross-validated curve is an average over folds, and has no cut-offs.
    cutoffs : DataFrame
        The direction, cutoff and criterion of each final rule, by name.
    coefficients : DataFrame or None
        The terms of a rule that is a sum: `LogisticCombiner.summary` where its tests
        hold, and otherwise each weight with its range over the folds.
    scores : DataFrame
        The label, score and call of each row. Cross-validated scores are put on the
        final model's scale. They suit a figure; an AUC computed from them is biased.
    confusion_table : DataFrame
        The counts tp, fp, tn and fn, averaged over repeats of the folds.
    accuracy_table : DataFrame
        The estimate, low and high of the 18 measures of `metrics.accuracy_table`.
    predictive_values : DataFrame or None
        The same for ppv and npv at `prevalence`.
    zone_table : DataFrame or None
        For a rule with two cut-offs, the cases and controls in each of its three zones.
    zone_accuracy : DataFrame or None
        The estimate, low and high of its measures, and of the inconclusive share.
    added_value : DataFrame or None
        The estimate, low, high and pvalue of the combination's gain over `reference`
        in auc, sensitivity at its own specificity, brier and net_benefit. The pvalue
        is two-sided for a gain, and 1 for a loss.
    reference_table : DataFrame or None
        Those four figures of the combination and of the reference.
    points_table, risk_table : DataFrame or None
        The card of a `PointsCombiner`: its items, and each total's risk and call.
    runners_up : DataFrame or None
        The panels that a `PanelCombiner` rated next best.
    subgroups : DataFrame or None
        The size, sensitivity, specificity and auc of each subgroup, with limits.
    risk_by_call : DataFrame or None
        With follow-up: n, n_events and the risk by the horizon, for each call.
    auc_by_horizon : DataFrame or None
        With follow-up: the auc of the same scores at other horizons, with limits.
    calibration_statistics : DataFrame or None
        The table of `metrics.calibration_statistics`, for each sample.
    calibration : DataFrame or None
        Its main estimates beside the terms of the Brier score, by sample.
    rule : Rule or None
        The final rule in the columns of X, if it can be written down.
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
    {'Combination': 0.43, 'x0': 15.05, 'x1': 19.32}
    """

    def __init__(self, study: Study) -> None:
        self.estimator, self.rule = study.model, study.rule
        self.pos_label, self._study = study.cohort.pos_label, study
        self._all = {kind: kind(study, self) for kind in SECTIONS}

    def __getattr__(self, name: str) -> Any:
        if name not in _TABLES:
            raise AttributeError(f"A DiagnosticReport has no attribute {name!r}.")
        section = self._all[_TABLES[name]]
        return getattr(section, name) if section.applies() else None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_TABLES]

    @property
    def _sections(self) -> list[Section]:
        return [section for section in self._all.values() if section.applies()]

    @cached_property
    def formula(self) -> str | None:
        """The formula of `rule`, or None if there is none."""
        return None if self.rule is None else self.rule.formula()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that the study has, by the name of its attribute."""
        found = {name: getattr(self, name) for name in _TABLES}
        return {name: table for name, table in found.items() if table is not None}

    def plot(
        self, figure: str = "roc", *, sample: str | None = None, ax: Any = None
    ) -> Any:
        """Draw one of the report's figures.

        Parameters
        ----------
        figure : str, default="roc"
            "roc", "distribution", "trade_off", "boundary" (for two markers),
            "marker_curves" (for a readable `AutoCombiner` or a `PanelCombiner`),
            "calibration" (for probabilities), "decision_curve" or "subgroups".
            With follow-up, also "kaplan_meier" and "horizons".
        sample : {"held_out", "apparent"}, default=None
            None means held out, where there are such figures. With `train`, they are
            also called "validation" and "development".
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        display
            One of the classes of `skdtcomb.plot`, with `figure_` and `ax_`.
        """
        figure = check_option("figure", figure, _FIGURES)
        study, section = self._study, self._all[_FIGURES[figure]]
        if not section.applies():
            raise ValueError(section.why_not)
        samples = {key: key for key in study.scores}
        if study.is_external:
            samples |= {text.lower(): key for key, text in EXTERNAL.items()}
        sample = check_option("sample", sample or study.combination.sample, samples)
        display, title, _ = getattr(section, f"draw_{figure}")(samples[sample])
        return display.plot(ax, title=title)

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
        page = _render.html(self._study.names.title, self._sections, whole_page=True)
        if path is None:
            return page
        Path(path).expanduser().write_text(page, encoding="utf-8")
        return None

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Write a workbook with the summary, and a sheet for each table.

        Numbers keep all their digits. Text stays text, even if it starts with "=".

        Parameters
        ----------
        path : str or path
            The .xlsx file to write.
        """
        file = Path(path).expanduser()
        write_workbook(file, self._study.names, self._sections)

    def __repr__(self) -> str:
        return _render.text(self._study.names.title, self._sections)

    def _repr_html_(self) -> str | None:
        try:
            return _render.html(
                self._study.names.title, self._sections, whole_page=False
            )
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
    reference: Any = None,
    subgroups: Any = None,
    prevalence: float | None = None,
    risk_threshold: float | None = None,
    max_markers: int | str | None = "auto",
    confidence_level: float = 0.95,
    title: str = "Diagnostic accuracy report",
    class_names: Any = None,
    display_names: Any = None,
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
        `estimator` takes. A marker with blanks is assessed on the rows that have it.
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
        as fitted, and X and y as its test set; a `Rule` is always taken so.
    n_repeats : int, default=None
        How often to repeat a number of folds. None means 1, or 10 below 100 rows.
    train : (X_train, y_train), default=None
        With "prefit", the development rows. They give the apparent figures, and each
        marker's direction and cut-off. Without them the markers' figures are apparent.
    reference : column names, columns or classifier, default=None
        What the combination should add to. Columns, such as age and sex, are given a
        logistic model. A classifier is fitted to X, on the same folds.
    subgroups : column names or columns, default=None
        Each divides the rows of X, as stage, sex or centre do.
    prevalence : float, default=None
        The population's, for `predictive_values` and net benefit.
    risk_threshold : float, default=None
        The risk at which `added_value` compares net benefit. None means the prevalence.
    max_markers : int, "auto" or None, default="auto"
        List at most so many single markers, those with the best apparent AUC; it
        changes no figure. "auto" lists the best five, and those that the rule uses if
        it uses at most ten. None lists all.
    confidence_level : float, default=0.95
        The level of the intervals.
    title : str, default="Diagnostic accuracy report"
        The heading of the page.
    class_names : dict or pair of str, default=None
        What to call each label, or the controls and then the cases.
    display_names : dict, default=None
        What to call some columns, with their units, or the "Combination". The page,
        figures and workbook use these names.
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

    References
    ----------
    Bossuyt et al. (2015). STARD 2015: an updated list of essential items for reporting
    diagnostic accuracy studies. *BMJ* 351, h5527.

    Collins et al. (2024). TRIPOD+AI statement. *BMJ* 385, e078378.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner, diagnostic_report
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> report = diagnostic_report(LogisticCombiner(), X[:, :2], y, pos_label=0)
    >>> report.auc_table.loc["held_out"].auc.round(2).to_dict()
    {'Combination': 0.95, 'x0': 0.94, 'x1': 0.78}
    """
    settings = _check_settings(
        confidence_level, prevalence, max_markers, risk_threshold
    )
    parallel = {"n_jobs": n_jobs, "progress": progress}
    if isinstance(cv, str):
        check_option("cv", cv, ["prefit"])
    # Folds cannot refit a rule, so they would pass its apparent figures for held out.
    if is_fitted := isinstance(cv, str) or isinstance(estimator, Rule):
        check_repeats(n_repeats, "prefit", 1)
        cohort = _own_copy(check_fitted(estimator, X, y, pos_label, groups))
    elif train is None:
        estimators = [check_classifier(estimator)]
        cohort = _own_copy(check_cohort(X, y, groups, pos_label, estimators))
    else:
        raise ValueError(
            "train is for a fitted model and its test set. Pass cv='prefit' too, or "
            "leave train out to cross-validate."
        )
    divisions = {} if subgroups is None else check_subgroups(X, subgroups)
    classes = check_class_names(class_names, class_labels(cohort))
    if cohort.weights is not None:
        classes = {0: "No event", 1: "Event"} | classes
    names = Names(str(title), INTERNAL if train is None else EXTERNAL, classes, {})

    if is_fitted:
        training = _check_training(estimator, train, cohort)
        study = evaluate(deepcopy(estimator), cohort, training, settings, names, X)
    else:
        seed = draw_seed(random_state)
        # In a small study, one split's luck is as large as that of the sample.
        n_repeats = check_repeats(n_repeats, cv, 10 if len(cohort.y) < _FEW_ROWS else 1)
        splits = held_out_splits(cv, cohort, n_repeats, seed)
        template = prepare(estimator, cohort.pos_label, seed)
        study = run_folds(template, cohort, splits, settings, names, **parallel)
        study.seed = seed
        if hasattr(estimator, "classes_"):
            study.design += (
                " The estimator came fitted, but that fit is not used: to assess it on "
                "a test set, pass cv='prefit'."
            )
    if groups is not None and study.folds.few_groups:
        name = str(getattr(groups, "name", None) or unused_name("Group", divisions))
        divisions.setdefault(name, check_subgroups(X, {name: np.ravel(groups)})[name])
    study.subgroups = divisions
    if reference is not None:
        study.reference = fit_reference(study, reference, **parallel)
    columns = [*study.table.labels, *divisions]
    columns += study.reference.columns if study.reference else []
    study.names = names._replace(columns=check_display_names(display_names, columns))
    report = DiagnosticReport(study)
    if is_fitted:
        report.estimator = estimator
    return report


def _check_settings(
    confidence_level: float, prevalence: Any, max_markers: Any, risk_threshold: Any
) -> Settings:
    tail_probability(confidence_level)
    if isinstance(max_markers, str):
        check_option("max_markers", max_markers, ["auto"])
    elif max_markers is not None:
        check_number("max_markers", max_markers, 0, integer=True)
    if risk_threshold is not None:
        check_number("risk_threshold", risk_threshold, 0, 1, strict=True)
    prevalence = check_prevalence(prevalence)
    return Settings(confidence_level, prevalence, max_markers, risk_threshold)


def _check_training(estimator: Any, train: Any, cohort: Cohort) -> Cohort | None:
    if train is None:
        return None
    if not isinstance(train, tuple | list) or len(train) != 2:
        raise ValueError("train must be the pair (X_train, y_train).")
    return _own_copy(check_fitted(estimator, train[0], train[1], cohort.pos_label))


def _own_copy(cohort: Cohort) -> Cohort:
    """Copy the rows, since the caller may change theirs before a table is read."""
    return cohort._replace(X=deepcopy(cohort.X), y=cohort.y.copy())
