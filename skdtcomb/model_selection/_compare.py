"""One call that compares methods and single markers on the same folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import (
    Baselines,
    CrossValidated,
    Folds,
    Performance,
    cross_validate,
    marker_names,
)
from .._public import public
from .._resampling import (
    check_cohort,
    check_repeats,
    draw_seed,
    held_out_splits,
    prepare,
    warn_once,
)
from .._validation import check_number
from ..combiners import LogisticCombiner
from ..cutoffs import depends_on_class, is_fixed
from ..exceptions import ConstantScoreWarning
from ..metrics import tail_probability
from ..rules import criterion_text, own_criterion, unwrap
from . import _methods
from ._choice import choose, rank, replay_choice

_COLUMNS = [
    *("kind", "auc", "auc_low", "auc_high", "sensitivity", "specificity", "youden"),
    *("apparent_auc", "gain", "gain_low", "gain_high", "brier", "bic"),
    *("fit_time", "n", "note"),
]
_MOST_REPEATED_ROWS = 2000
_MARKERS_SHOWN = 5
_MARKERS_COMPETING = 50


@public("skdtcomb.model_selection")
@dataclass(frozen=True, repr=False, eq=False)
class ComparisonResult:
    """What `compare_combiners` found.

    Attributes
    ----------
    table : DataFrame
        A row for each method and marker (`kind`), the best held-out `auc` first, with
        its interval `auc_low` to `auc_high`. `sensitivity`, `specificity` and `youden`
        are held out too, at each fold's own cut-off. `apparent_auc` is that of the fit
        to all rows, on those rows. `gain`, from `gain_low` to `gain_high`, is the
        paired difference from `best_marker`. `fit_time` is the median seconds of a
        fold's fit. `note` says why a row has no numbers, or has another cut-off
        criterion than the rest. A marker with blanks is assessed on the `n` rows that
        have it, and so is every gain over it. `brier` is the held-out Brier score of
        a method that gives risks. Longitudinal models add `bic`, of the final fit.
    best_method : str
        "auto", if it takes part and no method leads it by two paired standard errors.
        Otherwise the simplest within 0.005 and one standard error of the highest AUC.
    best_estimator : estimator
        That method, fitted to all rows.
    expected_auc : float
        The AUC to expect of it on new patients. Unlike its row in `table`, this allows
        for its having been picked as the winner.
    expected_auc_interval : tuple of float
        The interval of `expected_auc`, widened to hold that of the winner's row.
    best_marker : str or None
        The single marker with the highest held-out AUC, if X has any. Of very many,
        the 50 with the best apparent AUC compete.
    estimators : dict of str to estimator
        Every method that ran, fitted to all rows.
    confidence_level : float
        The level of all intervals.
    pos_label : label
        The diseased class.
    by_group : DataFrame or None
        With fewer than five `groups`, the figures to expect in each of them. So few
        cannot tell how much groups vary, so all other intervals are then NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import compare_combiners
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare_combiners(X[:, :2], y, ["logistic"], pos_label=0)
    >>> result.table.auc.round(2).to_dict()
    {'logistic': 0.95, 'x0': 0.94, 'x1': 0.78}
    """

    table: pd.DataFrame
    best_method: str
    best_estimator: Any
    expected_auc: float
    expected_auc_interval: tuple[float, float]
    best_marker: str | None
    estimators: dict[str, Any]
    confidence_level: float
    pos_label: Any
    by_group: pd.DataFrame | None = None

    def __repr__(self) -> str:
        is_marker = self.table.kind == "marker"
        hidden = is_marker & (is_marker.cumsum() > _MARKERS_SHOWN)
        shown = self.table[~hidden]
        columns = [*_COLUMNS[:6], "gain", *(["brier", "bic"] if "bic" in shown else [])]
        numbers = shown[columns].dropna(axis=1, how="all")
        low, high = self.expected_auc_interval
        limits = f"{100 * self.confidence_level:g}% interval {low:.3f} to {high:.3f}"
        lines = [
            f"Best method: {self.best_method}. Expected AUC on new patients: "
            f"{self.expected_auc:.3f}{'' if np.isnan(low) else f' ({limits})'}.",
            f"Held out, with {self.pos_label!r} as the positive class:",
            numbers.round(3).rename_axis(None).to_string(),
            *(f"{name}: {note}" for name, note in shown.note.items() if note),
        ]
        if hidden.any():
            lines.append(f"{hidden.sum()} more markers are in the table attribute.")
        if self.by_group is not None:
            lines.append(
                f"{len(self.by_group)} groups are too few to tell how much groups "
                "vary, so there are no overall intervals. Within each group:"
            )
            lines.append(self.by_group.round(3).to_string())
        if self.table.gain_low[self.best_method] <= 0:
            lines.append(
                f"{self.best_method} is not shown to beat {self.best_marker} alone."
            )
        return "\n".join(lines)


def compare_combiners(
    X: Any,
    y: Any,
    methods: Any = None,
    *,
    groups: Any = None,
    pos_label: Any = None,
    horizon: float | None = None,
    cutoff: Any = "youden",
    cutoff_params: dict[str, Any] | None = None,
    cv: Any = 5,
    n_repeats: int | None = None,
    max_markers: int | None = 50,
    confidence_level: float = 0.95,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ComparisonResult:
    """Cross-validate methods beside the single markers, and pick one honestly.

    All share the same folds, and every figure is computed within folds. The choice
    of the winner is replayed inside each fold's training rows, which gives
    `expected_auc`. By default each method is fitted 46 times, or 16 if it is alone.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_markers)
        Marker values, profiles from `longitudinal.to_profiles`, or anything that
        `methods` take. Given blanks, detection limits or categories, a named method
        that does not read them itself gets a `MarkerEncoder` in front.
    y : array-like of shape (n_samples,)
        Labels of two classes, or a censored outcome with the columns time and event.
    methods : list or dict, default=None
        Names from `available_methods` or of longitudinal structures, classifiers, or
        (label, method) pairs. None means "auto", "additive", and logistic regression
        with or without a penalty, as the shape of X suits. A method that cannot run
        gets a row with the reason.
    groups : array-like of shape (n_samples,), default=None
        The patient or centre of each row. A group stays on one side of every split.
    pos_label : label, default=None
        The diseased class. It is needed unless an estimator names it, or the labels
        are booleans, {0, 1} or {-1, 1}.
    horizon : float, default=None
        With a censored outcome, the time by which the event is predicted. Each method
        is put in a `survival.HorizonClassifier`. None takes that of such a method.
    cutoff : str or callable, default="youden"
        The criterion for single markers and for methods given by name. Estimators
        keep their own.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    cv : int, splitter or list of splits, default=5
        A number means that many folds of `PatientKFold`.
    n_repeats : int, default=None
        How often to repeat a number of folds. None means 3, or 1 above 2,000 rows.
    max_markers : int or None, default=50
        List at most so many of the best single markers. None lists all. It changes no
        figure, except that 0 leaves nothing to gain over.
    confidence_level : float, default=0.95
        The level of the intervals.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the folds, and of any part of an estimator that has none.
    n_jobs : int, default=None
        Number of joblib workers. It changes nothing but `fit_time`.
    progress : bool, default=None
        Show a progress bar. None shows it on long runs in a terminal or notebook.

    Returns
    -------
    ComparisonResult
        The table, the winner fitted to all rows, and the AUC to expect of it.

    References
    ----------
    .. [1] Varma and Simon (2006). Bias in error estimation when using cross-validation
       for model selection. BMC Bioinformatics 7, 91.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import compare_combiners
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare_combiners(X[:, :2], y, ["scoring", "logistic"], pos_label=0)
    >>> result.best_method, round(result.expected_auc, 2)
    ('logistic', 0.95)
    """
    tail_probability(confidence_level)
    seed = draw_seed(random_state)
    parallel: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress}
    rule = _check_rule(cutoff, cutoff_params)
    if max_markers is not None:
        check_number("max_markers", max_markers, 0, integer=True)
    if methods is None:
        probe, _ = _methods.build_methods(LogisticCombiner(), X, horizon)
        cohort = check_cohort(X, y, groups, pos_label, probe.values())
        methods = _methods.default_panel(cohort)
    built, unbuilt = _methods.build_methods(methods, X, horizon, **rule)
    panel = [*built, *unbuilt]
    cohort = check_cohort(X, y, groups, pos_label, built.values())
    usual_repeats = 3 if len(cohort.y) <= _MOST_REPEATED_ROWS else 1
    n_repeats = check_repeats(n_repeats, cv, usual_repeats)
    folds = Folds.of(cohort, held_out_splits(cv, cohort, n_repeats, seed))
    templates = {n: prepare(each, cohort.pos_label, seed) for n, each in built.items()}
    results, failures = cross_validate(templates, cohort, folds, **parallel)
    failures |= unbuilt
    if not results:
        reasons = {why: name for name, why in reversed(failures.items())}
        listed = "".join(f"\n{name}: {why}" for why, name in reasons.items())
        raise ValueError(f"No method could run on these data.{listed}")
    held_out = {name: result.performance for name, result in results.items()}
    models = {name: result.model for name, result in results.items()}
    ranks = {name: rank(model, len(marker_names(X))) for name, model in models.items()}
    winner = choose({name: each.auc for name, each in held_out.items()}, ranks)
    expected = replay_choice(templates, results, ranks, cohort, seed, **parallel)
    # The folds may have picked other methods, so the winner's own interval counts too.
    tests = [each.auc_test(confidence_level) for each in (expected, held_out[winner])]
    limits = np.array([(test.low, test.estimate, test.high) for test in tests])
    interval, by_group = (float(np.nanmin(limits)), float(np.nanmax(limits))), None
    if folds.few_groups:
        interval, by_group = (np.nan, np.nan), expected.by_group(confidence_level)
        if groups is not None:
            given = dict(zip(folds.patients, np.ravel(groups).tolist(), strict=True))
            by_group = by_group.rename(given)
    for name, result in results.items():
        # The table's note tells of constant scores, so only the winner's is a warning.
        ignored = () if name == winner else (ConstantScoreWarning,)
        warn_once(result.outcomes, name, ignored)

    # The same markers compete however few are listed, so that no gain depends on that.
    assessed = max_markers and max(max_markers, _MARKERS_COMPETING)
    criterion = cutoff, cutoff_params
    baselines = Baselines(cohort, models.values(), assessed, criterion, taken=panel)
    markers = baselines.cross_validate(folds)
    names = list(markers)
    first, rest = names[:_MARKERS_COMPETING], names[_MARKERS_COMPETING:]
    first.sort(key=lambda name: -markers[name].auc.value)
    markers = {name: markers[name] for name in [*first, *rest][:max_markers]}
    best_marker = next(iter(markers), None)
    best = None if best_marker is None else markers[best_marker]
    rows = {n: _row(p, best, confidence_level) for n, p in (held_out | markers).items()}
    for name, result in results.items():
        rows[name] |= _method_details(result, criterion_text(criterion))
    failures |= list(baselines.left_out.items())[:max_markers]
    rows |= {name: {"note": why} for name, why in failures.items()}
    table = pd.DataFrame(rows.values(), pd.Index(list(rows), name="name"), _COLUMNS)
    if table.bic.isna().all():
        del table["bic"]
    table["kind"] = np.where(table.index.isin(panel), "method", "marker")
    return ComparisonResult(
        table=table.sort_values("auc", ascending=False, kind="stable"),
        best_method=winner,
        best_estimator=results[winner].model,
        expected_auc=expected.auc.value,
        expected_auc_interval=interval,
        best_marker=best_marker,
        estimators=models,
        confidence_level=confidence_level,
        pos_label=cohort.pos_label,
        by_group=by_group,
    )


def _check_rule(cutoff: Any, cutoff_params: dict[str, Any] | None) -> dict[str, Any]:
    if is_fixed(cutoff):
        raise ValueError(
            f"cutoff must be a criterion, not {cutoff!r}: each method and marker has "
            "its own scale. Give a fixed cut-off to the estimator that it is meant for."
        )
    depends_on_class(cutoff, cutoff_params)  # a mistake here would fail every row
    return {"cutoff": cutoff, "cutoff_params": cutoff_params}


def _row(rule: Performance, best: Performance | None, level: float) -> dict[str, Any]:
    area, (sensitivity, specificity) = rule.auc_test(level), rule.rates()
    row: dict[str, Any] = {
        "auc": area.estimate,
        "auc_low": area.low,
        "auc_high": area.high,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "youden": sensitivity + specificity - 1,
        "apparent_auc": rule.final_auc(),
        "n": np.count_nonzero(~np.isnan(rule.final.score)),
        "note": "",
    }
    if row["n"] < (total := len(rule.final.score)):
        gains = ", as are the gains over it" if rule is best else ""
        row["note"] = f"On the {row['n']:,} of {total:,} rows that have it{gains}."
    if best is not None:
        gain = rule.auc_gain(best, level)
        exact = gain.standard_error == 0
        low, high = (gain.estimate,) * 2 if exact else (gain.low, gain.high)
        row |= {"gain": gain.estimate, "gain_low": low, "gain_high": high}
    return row


def _method_details(result: CrossValidated, criterion: str) -> dict[str, Any]:
    notes, fits = [], result.performance.fits
    if flat := sum(np.ptp(fit.score) == 0 for fit in fits):
        notes.append(f"Constant score in {flat} of {len(fits)} folds.")
    own = criterion_text(own_criterion(result.model))
    if own.lower() != criterion.lower():
        notes.append(f"Its cut-off criterion is {own}, not {criterion}.")
    # The median leaves out the compilation in a process's first fit.
    seconds = np.median([outcome.seconds for outcome in result.outcomes[1:]])
    bic = np.sum(getattr(unwrap(result.model, deep=True)[1], "bic_", np.nan))
    note = " ".join(notes)
    return {
        "brier": result.brier_score(),
        "bic": bic,
        "fit_time": seconds,
        "note": note,
    }
