"""Which methods and markers a comparison holds, and which of them are simpler."""

import warnings
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from .._inputs import check_option
from .._numerics.arrays import Bools, Floats
from .._rule import ProbabilityRule
from ..catalog import available_methods, make_combiner
from ..combiners._base import BaseCombiner, LinearLogitCombiner
from ..longitudinal import LongitudinalQDA
from ..longitudinal._layout import is_profile_frame, last_values
from ..longitudinal._structures import STRUCTURES
from ._cohort import Cohort
from ._loop import describe
from ._refit import check_classifier
from ._scoring import auc, marker_names, marker_values

_FEW_MARKERS = 10
_FEWEST_IDS = 20
_MOST_SEARCHED_VALUES = 10_000


def name_methods(methods: Any, n_markers: int, **rule: Any) -> dict[str, Any]:
    """Map distinct names to estimators, or to the reason why one cannot be built."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    named: dict[str, Any] = {}
    known = [*available_methods().index, "quadratic", *STRUCTURES]
    for entry in methods.items() if isinstance(methods, Mapping) else methods:
        is_pair = isinstance(entry, tuple) and len(entry) == 2
        label, method = entry if is_pair else (None, entry)
        if isinstance(method, str):
            name = check_option("method", method, known)
            try:
                estimator = _build(name, n_markers, **rule)
            except ImportError as error:
                estimator = describe(error)
        else:
            estimator = check_classifier(method)
            name = type(_core(estimator)).__name__
        named[unused_name(name if label is None else str(label), named)] = estimator
    if not named:
        raise ValueError("methods is empty. Leave it at None for the default panel.")
    return named


def _build(name: str, n_markers: int, **rule: Any) -> Any:
    """Make a method of the catalogue, or one that only the default panels name."""
    if name in STRUCTURES:
        return LongitudinalQDA(name, **rule)
    if name == "quadratic":
        kind = "polyreg" if n_markers <= 3 else "ridgereg"
        return make_combiner(kind, degree=2, interaction=True, **rule)
    return make_combiner(name, **rule)


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name`, with a number after it if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def default_panel(cohort: Cohort, **rule: Any) -> dict[str, Any]:
    """Pick one method of each kind that the rows and markers can support."""
    if is_profile_frame(cohort.X):
        joint = ["MVRI", "MVRIS", "KRON_CAR1"] * (last_values(cohort.X).shape[1] > 1)
        structures = ["RI", "RIS", "RICAR1", *joint]
        return {name: LongitudinalQDA(name, **rule) for name in structures}
    n_markers = len(marker_names(cohort.X))
    if not n_markers:
        raise ValueError(
            "The default methods need X as a table with a column for each marker. "
            "Reshape one marker with X.reshape(-1, 1), or pass your own methods."
        )
    events = min(cohort.positive.sum(), (~cohort.positive).sum())
    few = n_markers <= _FEW_MARKERS
    narrow = n_markers <= max(2, events / 2)
    curved = few and events >= max(10, 4 * n_markers)
    searchable = few and narrow and len(cohort.y) * n_markers <= _MOST_SEARCHED_VALUES
    suits = {
        "logistic": narrow,
        "lasso": n_markers > 2,
        "ridge": n_markers > 2,
        "elasticnet": n_markers > 2 and not (few and narrow),
        "SL": n_markers > 1 and narrow,
        "PT": n_markers > 1 and searchable,
        "minmax": n_markers > 1 and searchable,
        "sgam": curved,
        "quadratic": curved,  # as the true logit is under unequal covariances
    }
    return {name: _build(name, n_markers, **rule) for name in suits if suits[name]}


def rank_markers(table: Any, positive: Bools) -> tuple[list[int], dict[int, str]]:
    """Order the columns by apparent AUC, and say why some others are no markers."""
    strength, unusable = {}, {}
    for column, name in enumerate(marker_names(table)):
        try:
            values = marker_values(table, column, name)
        except (TypeError, ValueError):
            unusable[column] = "Some values are missing, or are not numbers."
            continue
        if values.min() == values.max():
            unusable[column] = "All values are the same."
            continue
        strength[column] = abs(auc(values, positive) - 0.5)
        if _counts_rows(values):
            warnings.warn(
                f"Column {name!r} holds consecutive whole numbers, like a row number "
                "or an id. If it is one, drop it: in a table that was sorted by "
                "outcome, it predicts perfectly.",
                stacklevel=4,
            )
    return sorted(strength, key=lambda column: -strength[column]), unusable


def _counts_rows(values: Floats) -> bool:
    if len(values) < _FEWEST_IDS or np.ptp(values) != len(values) - 1:
        return False
    return bool((np.diff(np.sort(values)) == 1).all())


def strongest_markers(table: Any, positive: Bools, limit: int | None) -> dict[int, str]:
    """Map columns to names, keeping the `limit` with the best apparent AUC."""
    names, (ranked, unusable) = marker_names(table), rank_markers(table, positive)
    return {column: names[column] for column in sorted([*ranked, *unusable][:limit])}


def complexity(model: Any, n_markers: int) -> float:
    """Rank a fitted model: logistic, other formulas, curved logistic, all else."""
    core = _core(model)
    if isinstance(core, LongitudinalQDA):
        return 3 - 1 / core.n_parameters_  # curved, and ordered among themselves
    if isinstance(core, LinearLogitCombiner):
        return 0
    if isinstance(core, BaseCombiner):
        return 2 if isinstance(core, ProbabilityRule) else 1
    if hasattr(core, "coef_"):
        return 1 if np.size(core.coef_) <= n_markers else 2
    return 3


def _core(model: Any) -> Any:
    """Look through pipelines, searches and cut-off wrappers."""
    if hasattr(model, "steps"):
        return _core(model.steps[-1][1])
    if hasattr(model, "cv") and hasattr(getattr(model, "estimator", None), "fit"):
        fitted = getattr(model, "best_estimator_", getattr(model, "estimator_", None))
        return _core(model.estimator if fitted is None else fitted)
    return model
