"""The score of a fitted classifier from any library."""

from typing import Any

import numpy as np

from .._numerics import Floats
from .._validation import check_vector


def probabilities(model: Any, X: Any) -> Floats:
    """Return a column for each class. pyGAM gives one, and glmnet flattens one row."""
    given = np.asarray(model.predict_proba(X), np.float64)
    if given.ndim == 1 and len(given) == (getattr(X, "shape", None) or [len(X)])[0]:
        return np.column_stack([1 - given, given])
    return given.reshape(-1, 2)


def finite(score: Any) -> Floats:
    """Refuse scores that are missing or infinite."""
    return check_vector("The estimator's score", np.atleast_1d(score).astype(float))
