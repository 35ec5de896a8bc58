"""Which methods a comparison holds, and which of them are simpler."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._evaluation import marker_names, unused_name
from .._resampling import Cohort, check_classifier, describe
from ..catalog import available_methods, make_combiner
from ..combiners import BaseCombiner, LinearLogitCombiner
from ..longitudinal import STRUCTURES, LongitudinalQDA, is_profile_frame, last_values
from ..rules import ProbabilityRule, unwrap

_FEW_MARKERS = 10
_MOST_SEARCHED_VALUES = 10_000


def name_methods(methods: Any, n_markers: int, **rule: Any) -> dict[str, Any]:
    """Map distinct names to estimators, or to the reason why one cannot be built."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    named: dict[str, Any] = {}
    known = {n.lower(): n for n in [*available_methods().index, *STRUCTURES]}
    for entry in methods.items() if isinstance(methods, Mapping) else methods:
        is_pair = isinstance(entry, tuple) and len(entry) == 2
        label, method = entry if is_pair else (None, entry)
        if isinstance(method, str):
            name = known.get(method.lower(), method.lower())
            try:
                estimator = _build(name, n_markers, **rule)
            except ImportError as error:
                estimator = describe(error)
        else:
            estimator = check_classifier(method)
            name = type(unwrap(estimator, deep=True)[1]).__name__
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


def complexity(model: Any, n_markers: int) -> float:
    """Rank a fitted model: logistic, other formulas, curved logistic, all else."""
    core = unwrap(model, deep=True)[1]
    if isinstance(core, LongitudinalQDA):
        return 3 - 1 / core.n_parameters_  # curved, and ordered among themselves
    if isinstance(core, LinearLogitCombiner):
        return 0
    if isinstance(core, BaseCombiner):
        return 2 if isinstance(core, ProbabilityRule) else 1
    if hasattr(core, "coef_"):
        return 1 if np.size(core.coef_) <= n_markers else 2
    return 3
