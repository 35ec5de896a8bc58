"""Scores and calls of any fitted classifier, and of a single marker."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics import Bools, Floats, Ints
from .._numerics.ranks import count_table
from .._resampling import Cohort, parameters_named
from .._validation import check_vector
from ..cutoffs import fit_threshold
from ..longitudinal import is_profile_frame, last_values
from ..rules import ScoreRule

_FORESTS = {"RandomForestClassifier", "ExtraTreesClassifier"}


class Prediction(NamedTuple):
    """Scores that rise with disease, and the rows that the rule calls positive."""

    score: Floats
    called: Bools


def predict_rows(model: Any, cohort: Cohort, rows: Ints | None = None) -> Prediction:
    """Apply a fitted classifier, pipeline or search to some rows, or to all."""
    X = cohort.markers(rows)
    second = model.classes_[1] == cohort.pos_label
    if hasattr(model, "decision_function"):
        # Probabilities saturate at 0 and 1, which would tie the extreme rows.
        score = np.asarray(model.decision_function(X), float).ravel()
        score = score if second else -score
    elif hasattr(model, "predict_proba"):
        proba = np.asarray(model.predict_proba(X), float)
        score = proba[:, int(second)]
        if type(model).__name__ in _FORESTS:  # predict would poll every tree again
            return Prediction(score, proba.argmax(axis=1) == second)
    else:
        raise ValueError(
            f"{type(model).__name__} has neither decision_function nor predict_proba, "
            "so it gives no score to draw an ROC curve from."
        )
    if np.isnan(score).any():
        raise ValueError(f"{type(model).__name__} gives some rows a score of NaN.")
    score = np.clip(score, -1e300, 1e300)  # the logit of a certain call is infinite
    if isinstance(model, ScoreRule):
        return Prediction(score, score > 0)
    return Prediction(score, np.asarray(model.predict(X)) == cohort.pos_label)


def keep_model(model: Any, cohort: Cohort) -> tuple[Any, Prediction]:
    """Assess the fit to all rows: return it with its apparent prediction."""
    return model, predict_rows(model, cohort)


def auc(score: Floats, positive: Bools) -> float:
    """Compute the AUC of a score that rises with disease."""
    return count_table(score, positive, None).auc()


def call_rates(called: Bools, positive: Bools) -> tuple[float, float]:
    """Return the sensitivity and the specificity of some calls."""
    n_cases, hits = np.count_nonzero(positive), np.count_nonzero(called & positive)
    false_alarms = np.count_nonzero(called) - hits
    return hits / n_cases, 1 - false_alarms / (len(positive) - n_cases)


class MarkerRule(NamedTuple):
    """A cut-off on one marker, in the marker's own units."""

    direction: str
    threshold: float

    def predict(self, values: Floats) -> Prediction:
        """Score and call values of the marker."""
        sign = 1 if self.direction == "higher" else -1
        return Prediction(sign * values, sign * values >= sign * self.threshold)


def fit_marker(
    values: Floats,
    positive: Bools,
    cutoff: Any = "youden",
    cutoff_params: dict[str, Any] | None = None,
) -> MarkerRule:
    """Learn a marker's direction and cut-off from training rows."""
    direction = "higher" if auc(values, positive) >= 0.5 else "lower"
    threshold = fit_threshold(values, positive, None, cutoff, cutoff_params, direction)
    return MarkerRule(direction, threshold)


def marker_table(X: Any, estimators: Iterable[Any]) -> Any:
    """Return X, or for profiles the last values that the estimators get to see."""
    if not is_profile_frame(X):
        return X
    limits = [
        limit
        for estimator in estimators
        for _, limit in parameters_named("max_visits", estimator.get_params())
    ]
    return last_values(X, None if None in limits else max(limits, default=None))


def marker_names(X: Any) -> list[str]:
    """Name the columns of a table of markers. Any other X has none."""
    if is_profile_frame(X):
        return []
    if hasattr(X, "columns"):
        return [str(name) for name in X.columns]
    if hasattr(X, "shape"):
        width = X.shape[1] if len(X.shape) == 2 else 0
    else:
        is_table = all(np.ndim(row) == 1 and len(row) == len(X[0]) for row in X[:100])
        width = len(X[0]) if is_table else 0
    return [f"x{column}" for column in range(width)]


def marker_values(X: Any, column: int, name: str) -> Floats:
    """Return a column as finite numbers, or raise why it cannot serve as a marker."""
    if isinstance(X, list | tuple):
        values = [row[column] for row in X]
    elif sparse.issparse(X):
        values = X[:, [column]].toarray()
    else:
        values = X.iloc[:, column] if isinstance(X, pd.DataFrame) else X[:, column]
    return np.ascontiguousarray(check_vector(f"Marker {name!r}", values))
