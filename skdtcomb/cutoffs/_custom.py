"""A user's function of the four counts as a criterion."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._numerics import Floats
from ._candidates import Candidates
from ._criteria import Steps

# The first argument of scikit-learn's metrics and scorers.
_NOT_A_COUNT = {"y_true", "y1", "estimator"}


def check_function(function: Callable[..., Any], name: str, params: dict) -> None:
    """Refuse a function that cannot be called with four counts and `params`."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # compiled code need not have one
        return
    try:
        if next(iter(signature.parameters), None) in _NOT_A_COUNT:
            raise TypeError("it is a metric of labels or a scorer")
        signature.bind(0, 0, 0, 0, **params)
    except TypeError as error:
        raise ValueError(
            f"{name} cannot be a cut-off criterion: {error}. A criterion is a function "
            "of the counts (tp, fp, tn, fn). F1, for example, is "
            "lambda tp, fp, tn, fn: 2 * tp / (2 * tp + fp + fn)."
        ) from None


def user_steps(
    function: Callable[..., Any], at: Candidates, params: dict[str, Any]
) -> Steps:
    """Call a user's function on one sample's own cut-offs at a time."""
    cells = np.stack([at.tp, at.fp, at.tn, at.fn], axis=-2)
    present = at.weight > 0
    values = np.full(present.shape, np.nan)
    for sample in np.ndindex(present.shape[:-1]):
        kept = present[sample]
        values[sample][kept] = _user_values(function, cells[sample][:, kept], params)
    return [values]


def _user_values(
    function: Callable[..., Any], cells: Floats, params: dict[str, Any]
) -> Floats:
    try:
        values = np.asarray(function(*cells.copy(), **params), dtype=float)
    except TypeError, ValueError:  # written for numbers, with `if`, `min` or `math`
        values = np.array([function(*table, **params) for table in cells.T], float)
    if values.shape != cells.shape[1:]:
        raise ValueError(
            "A criterion takes the arrays (tp, fp, tn, fn) and returns one number for "
            f"each of the {cells.shape[1]} cut-offs; it returned shape {values.shape}."
        )
    # Values in tiny units must not all be within the tolerance of each other.
    size = np.abs(values).max(initial=0, where=np.isfinite(values))
    return values / size if 0 < size < 1 else values
