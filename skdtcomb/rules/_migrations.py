"""Bringing the state of a pickled estimator up to the present format."""

import inspect
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from ._arithmetic import Product, Sum
from ._expression import Expression
from ._functions import Curve, Scale
from ._on_paper import OnPaper
from ._operators import operator_score, standardized, summary_score

#: Release 0.1.0 saved no number, and counts as format 1.
FORMAT = 2
_WRITTEN_TWICE = [
    *("_weights", "_constant", "coef_", "intercept_", "_decimals", "_slack"),
    *("_largest_markers", "_largest_terms", "_extra"),
    *("_curves", "_pair_coef", "_centres", "_extremes"),
]

# Boosted trees that were saved under scikit-learn 1.6 look for their loss in "_loss".
with suppress(ImportError):
    sys.modules.setdefault("_loss", import_module("sklearn._loss._loss"))


def migrate(estimator: Any, saved_format: int) -> None:
    """Update an estimator that was just unpickled."""
    if saved_format > FORMAT:
        raise ValueError(
            f"This {type(estimator).__name__} was saved in format {saved_format}, and "
            f"this release reads up to {FORMAT}. Upgrade skdtcomb."
        )
    if saved_format < 2:
        _from_format_1(estimator, vars(estimator))


def _from_format_1(estimator: Any, state: dict[str, Any]) -> None:
    if "max_rows" in state:
        state["max_columns"] = state.pop("max_markers")
    for name, parameter in inspect.signature(type(estimator)).parameters.items():
        # Curves ran on beyond the training range.
        state.setdefault(name, "continue" if name == "beyond" else parameter.default)
    if "threshold_" not in state:
        return
    if "scaler_" in state:
        estimator.expression_ = _expression(state)
    for name in _WRITTEN_TWICE:
        state.pop(name, None)
    estimator.threshold_ = state.pop("threshold_")


def _expression(state: dict[str, Any]) -> Expression:
    """Write down the score that each family kept in attributes of its own."""
    scaler = state["scaler_"]
    terms = [standardized(scaler, j) for j in range(state["n_features_in_"])]
    if "_operator" in state:
        return operator_score(
            state["_operator"], terms, state["_transform"], state["power_"]
        )
    if "_extra" in state:
        return summary_score(terms, state["_extra"], state["weights_"])
    if "_curves" not in state:
        score = Sum.of(terms, state["_weights"], state["_constant"])
        return OnPaper(score) if "_decimals" in state else score
    curves = [Curve(terms[j], *curve) for j, curve in state["_curves"].items()]
    centred = list(
        map(Scale, terms, np.asarray(state["_centres"]).tolist(), strict=True)
    )
    products = [Product((centred[i], centred[j])) for i, j in state["_pair_coef"]]
    weights = [1.0] * len(curves) + list(state["_pair_coef"].values())
    return Sum.of([*curves, *products], weights, state["_constant"])
