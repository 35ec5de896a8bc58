"""Scores and calls of any fitted classifier."""

from typing import Any, NamedTuple

import numpy as np

from .._numerics import Bools, Floats, Ints
from .._numerics.ranks import count_table
from .._resampling import Cohort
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


def auc(score: Floats, positive: Bools, weights: Floats | None = None) -> float:
    """Compute the AUC of a score that rises with disease."""
    return count_table(score, positive, weights).auc()


def call_rates(
    called: Bools, positive: Bools, weights: Floats | None = None
) -> tuple[float, float]:
    """Return the sensitivity and the specificity of some calls, NaN for no rows."""
    tn, fp, fn, tp = np.bincount(2 * positive + called, weights, 4).tolist()
    return tp / (tp + fn or np.nan), tn / (tn + fp or np.nan)
