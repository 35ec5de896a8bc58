"""How a panel's held-out AUC grows with its size or its cost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import CrossValidated, Folds, cross_validate, marker_names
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
from ..combiners import PanelCombiner
from ..metrics import tail_probability

_USUAL_SIZE = 6
_MOST_REPEATED_ROWS = 2_000


@public("skdtcomb.model_selection")
@dataclass(frozen=True, eq=False)
class PanelCurveResult:
    """What `panel_curve` returns.

    Attributes
    ----------
    table : DataFrame
        A row for each size or budget. auc, auc_low and auc_high are held out; loss,
        loss_low and loss_high are the best row's AUC less this one's. markers and
        cost are those of the panel that is chosen from all rows.
    selection : DataFrame
        For each marker that was ever chosen, and each size or budget, the share of
        folds that chose it.
    best : int or float
        The size or budget with the highest AUC.
    smallest : int or float
        The least size or budget whose loss has an interval that reaches zero. It is
        not shown to be worse; loss_high says how much worse it could still be.
    estimators : dict
        The `PanelCombiner` of each size or budget, fitted to all rows.
    confidence_level : float
        The level of the intervals.

    Examples
    --------
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> from skdtcomb.model_selection import panel_curve
    >>> curve = panel_curve(*make_laboratory_table(random_state=0), max_markers=2)
    >>> curve.estimators[curve.smallest].exhaustive_
    True
    """

    table: pd.DataFrame
    selection: pd.DataFrame
    best: float
    smallest: float
    estimators: dict[Any, PanelCombiner]
    confidence_level: float

    def __repr__(self) -> str:
        shown = self.table.drop(columns=["loss_low", "loss_high"]).dropna(
            axis=1, how="all"
        )
        shown["markers"] = shown["markers"].map(", ".join)
        what = self.table.index.name
        return (
            f"{shown.round(3).to_string()}\n\nThe best {what} is {self.best:g}. The "
            f"smallest that is not shown to be worse is {self.smallest:g}."
        )


def panel_curve(
    X: Any,
    y: Any,
    max_markers: int | None = None,
    *,
    required: Any = None,
    costs: Any = None,
    budgets: Any = None,
    groups: Any = None,
    pos_label: Any = None,
    cv: Any = 5,
    n_repeats: int | None = None,
    confidence_level: float = 0.95,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> PanelCurveResult:
    """Cross-validate the best panel of each size, or within each budget.

    The markers are chosen anew in each fold's training rows, so the AUC is that of
    the whole procedure, and stays at 0.5 on noise however many markers there are.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_markers)
        Marker values. Blanks, detection limits and categories are read.
    y : array-like of shape (n_samples,)
        Labels of two classes.
    max_markers : int, default=None
        The largest panel. None means 6, or no limit if there are `budgets`.
    required : list of str or int, default=None
        Columns that are in every panel, and count towards neither size nor cost.
    costs : mapping or array-like of shape (n_markers,), default=None
        The cost of each marker, by name or in the order of the columns.
    budgets : list of float, default=None
        Trace the curve over these budgets, rather than over sizes.
    groups : array-like of shape (n_samples,), default=None
        The patient or centre of each row. A group stays on one side of every split.
    pos_label : label, default=None
        The diseased class. It is needed unless the labels are booleans, {0, 1} or
        {-1, 1}.
    cv : int, splitter or list of splits, default=5
        A number means that many folds of `PatientKFold`.
    n_repeats : int, default=None
        How often to repeat a number of folds. None means 3, or 1 above 2,000 rows.
    confidence_level : float, default=0.95
        The level of the intervals.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the folds.
    n_jobs : int, default=None
        Number of joblib workers. It changes no result.
    progress : bool, default=None
        Show a progress bar. None shows it on long runs in a terminal or notebook.

    Returns
    -------
    PanelCurveResult
        The curve, how often each marker was chosen, and the smallest panel that is
        not shown to be worse than the best.

    See Also
    --------
    skdtcomb.plot.PanelCurveDisplay : Draws the result.

    Examples
    --------
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> from skdtcomb.model_selection import panel_curve
    >>> X, y = make_laboratory_table(random_state=0)
    >>> curve = panel_curve(X, y, max_markers=3, required=["age"])
    >>> curve.table.auc.round(1).tolist()[1:], curve.smallest
    ([0.8, 0.8], 2)
    """
    tail_probability(confidence_level)
    seed = draw_seed(random_state)
    probe = PanelCombiner(1, required=required, costs=costs)
    cohort = check_cohort(X, y, groups, pos_label, [probe])
    limits = _limits(probe, cohort, max_markers, budgets)
    usual_repeats = 3 if len(cohort.y) <= _MOST_REPEATED_ROWS else 1
    n_repeats = check_repeats(n_repeats, cv, usual_repeats)
    folds = Folds.of(cohort, held_out_splits(cv, cohort, n_repeats, seed))
    templates = {
        key: prepare(probe, cohort.pos_label, seed).set_params(**limit)
        for key, limit in limits.items()
    }
    results, _ = cross_validate(
        templates,
        cohort,
        folds,
        strict=True,
        describe=_chosen,
        n_jobs=n_jobs,
        progress=progress,
    )
    warn_once([each for result in results.values() for each in result.outcomes])
    index = pd.Index(list(results), name="size" if budgets is None else "budget")
    best: Any = max(results, key=lambda key: results[key].performance.auc.value)
    rows = [_row(each, results[best], confidence_level) for each in results.values()]
    table = pd.DataFrame(rows, index)
    # Without an interval, as with very few groups, only the estimates can speak.
    is_worse = table["loss_low"].fillna(table["loss"]) > 0
    return PanelCurveResult(
        table=table,
        selection=_selection(list(results.values()), index),
        best=best,
        smallest=index[~is_worse].tolist()[0],
        estimators={key: result.model for key, result in results.items()},
        confidence_level=confidence_level,
    )


def _limits(
    probe: PanelCombiner, cohort: Any, max_markers: int | None, budgets: Any
) -> dict[Any, dict[str, Any]]:
    """Return the parameters of each point of the curve, in ascending order."""
    if max_markers is not None:
        check_number("max_markers", max_markers, 1, integer=True)
    if budgets is None:
        _, required = probe._limits(marker_names(cohort.X))
        largest = min(max_markers or _USUAL_SIZE, max(int(np.sum(~required)), 1))
        return {size: {"max_markers": size} for size in range(1, largest + 1)}
    if np.ndim(budgets) != 1 or not len(budgets):
        raise ValueError(f"budgets must be a list of numbers; got {budgets!r}.")
    amounts = {check_number("budgets", budget, 0) for budget in budgets}
    return {
        amount: {"max_markers": max_markers, "budget": amount}
        for amount in np.sort(list(amounts)).tolist()
    }


def _chosen(model: PanelCombiner) -> list[str]:
    return model.markers_


def _row(result: CrossValidated, best: CrossValidated, level: float) -> dict[str, Any]:
    area = result.performance.auc_test(level)
    loss = best.performance.auc_gain(result.performance, level)
    is_exact = loss.standard_error == 0
    return {
        "auc": area.estimate,
        "auc_low": area.low,
        "auc_high": area.high,
        "loss": loss.estimate,
        "loss_low": loss.estimate if is_exact else loss.low,
        "loss_high": loss.estimate if is_exact else loss.high,
        "cost": result.model.cost_,
        "markers": tuple(result.model.markers_),
    }


def _selection(results: list[CrossValidated], index: pd.Index) -> pd.DataFrame:
    shares = [
        pd.Series([name for fold in result.descriptions for name in fold], dtype=object)
        .value_counts()
        .div(len(result.descriptions))
        for result in results
    ]
    table = pd.concat(shares, axis=1).fillna(0.0).set_axis(index, axis=1)
    order = np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")
    return table.iloc[order].rename_axis("marker")
