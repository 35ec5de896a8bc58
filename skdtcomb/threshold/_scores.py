"""The score of a fitted classifier from any library."""

from typing import Any

import numpy as np
from sklearn.utils import InputTags, get_tags

from .._numerics import Floats
from .._validation import check_vector
from ..rules import TINY

_ROUNDS_TO_ONE = -np.log(np.finfo(np.float32).eps)


def input_tags(model: Any) -> InputTags:
    """Say what a classifier takes as X, also if it has no scikit-learn tags."""
    has_tags = hasattr(model, "__sklearn_tags__")
    return get_tags(model).input_tags if has_tags else InputTags()


def probabilities(model: Any, X: Any) -> Floats:
    """Return a column for each class. pyGAM gives one, and glmnet flattens one row."""
    given = np.asarray(model.predict_proba(X), np.float64)
    if given.ndim == 1 and len(given) == (getattr(X, "shape", None) or [len(X)])[0]:
        return np.column_stack([1 - given, given])
    return given.reshape(-1, 2)


def log_odds(model: Any, X: Any) -> Floats:
    """Return the log odds of the second class, distinct even where it is certain."""
    # Each column is precise near 0, where the other has rounded to 1.
    logs = np.log(np.maximum(probabilities(model, X), TINY))
    odds = finite(logs[:, 1] - logs[:, 0])
    lost = np.abs(odds) >= -np.log(TINY) - 1e-9
    for method in "predict_log_proba", "decision_function":
        if lost.any() and hasattr(model, method):
            with np.errstate(divide="ignore"):
                finer = np.reshape(getattr(model, method)(X), (len(odds), -1))
            finer = np.diff(finer, prepend=0)[:, -1]
            # A value that is not beyond rounding is on some other scale.
            found = lost & np.isfinite(finer) & (finer * np.sign(odds) > _ROUNDS_TO_ONE)
            odds, lost = np.where(found, finer, odds), lost & ~found
    return odds


def finite(score: Any) -> Floats:
    """Refuse scores that are missing or infinite."""
    return check_vector("The estimator's score", np.atleast_1d(score).astype(float))
