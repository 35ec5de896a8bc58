"""Which methods a comparison holds, and how each is built."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import make_pipeline

from .._evaluation import marker_names, unused_name
from .._resampling import Cohort, check_classifier, describe, parts
from .._validation import as_table, check_vector, plain_numbers, table_columns
from ..catalog import available_methods, make_combiner
from ..longitudinal import STRUCTURES, LongitudinalQDA, is_profile_frame, last_values
from ..preprocessing import MarkerEncoder
from ..rules import unwrap
from ..survival import HorizonClassifier

_FEW_MARKERS = 10


def build_methods(
    methods: Any, X: Any, horizon: float | None, **rule: Any
) -> tuple[dict[str, Any], dict[str, str]]:
    """Map distinct names to estimators, and others to why they cannot be built.

    A method that is given by name is made to suit the table and the outcome.
    """
    entries = _labelled(methods)
    timed = [each for _, method in entries for each in _at_horizons(method)]
    settings: dict[str, Any] = {"horizon": horizon}
    if timed and horizon is None:
        settings = {"horizon": timed[0].horizon, "cause": timed[0].cause}
    encode = any(isinstance(m, str) for _, m in entries) and _needs_encoder(X)
    built: dict[str, Any] = {}
    failures: dict[str, str] = {}
    for label, method in entries:
        name = unused_name(label, built | failures)
        estimator, first = method, []
        if isinstance(method, str):
            try:
                make = LongitudinalQDA if method in STRUCTURES else make_combiner
                estimator = make(method, **rule)
            except ImportError as error:
                failures[name] = describe(error)
                continue
            if encode and not getattr(estimator, "_reads_tables", False):
                first = [MarkerEncoder()]
        if settings["horizon"] is not None and not _at_horizons(estimator):
            estimator = HorizonClassifier(estimator, **settings)
        built[name] = make_pipeline(*first, estimator) if first else estimator
    return built, failures


def _labelled(methods: Any) -> list[tuple[str, Any]]:
    """Pair each name or classifier with the label of its row."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    entries = []
    for entry in methods.items() if isinstance(methods, Mapping) else methods:
        is_pair = isinstance(entry, tuple) and len(entry) == 2
        label, method = entry if is_pair else (None, entry)
        if isinstance(method, str):
            name = method = _spelling(method)
        else:
            name = type(unwrap(check_classifier(method), deep=True)[1]).__name__
        entries.append((name if label is None else str(label), method))
    if not entries:
        raise ValueError("methods is empty. Leave it at None for the default panel.")
    return entries


def _spelling(name: str) -> str:
    known = {each.lower(): each for each in [*available_methods().index, *STRUCTURES]}
    return known.get(name.lower(), name.lower())


def _at_horizons(method: Any) -> list[HorizonClassifier]:
    return [each for each, *_ in parts(method) if isinstance(each, HorizonClassifier)]


def _needs_encoder(X: Any) -> bool:
    """Say whether X is a table with blanks, limits or words."""
    if sparse.issparse(X) or not marker_names(X):
        return False
    if (numbers := plain_numbers(as_table(X))) is not None:
        return bool(np.isnan(numbers).any())
    try:
        for column in table_columns(X):
            check_vector("", column)
    except TypeError, ValueError:
        return True
    return False


def default_panel(cohort: Cohort) -> list[str]:
    """Name the methods that have a chance of being the best on such data."""
    if is_profile_frame(cohort.X):
        joint = ["MVRI", "MVRIS", "KRON_CAR1"] * (last_values(cohort.X).shape[1] > 1)
        return ["RI", "RIS", "RICAR1", *joint]
    n_markers = len(marker_names(cohort.X))
    if not n_markers:
        raise ValueError(
            "The default methods need X as a table with a column for each marker. "
            "Reshape one marker with X.reshape(-1, 1), or pass your own methods."
        )
    known = None if cohort.weights is None else cohort.weights > 0
    events = np.bincount(cohort.positive, known).min()
    plain = bool(n_markers <= max(2, events / 2))
    penalized = n_markers > _FEW_MARKERS or not plain
    return ["auto", "additive", *["logistic"] * plain, *["lasso", "ridge"] * penalized]
