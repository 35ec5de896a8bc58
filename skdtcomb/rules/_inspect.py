"""Looking inside a fitted estimator: its steps, its rule and the markers it uses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing

from .._numerics import Ints
from ..cutoffs import is_fixed
from ._classifier import ScoreRule
from ._expression import used_columns


def unwrap(model: Any, *, deep: bool = False) -> tuple[list[Any], Any]:
    """Return the transformers and the classifier inside pipelines and searches.

    That classifier makes the calls. `deep` goes on to the one that makes the score,
    through wrappers that add a cut-off or select markers, be they fitted or not.
    """
    steps: list[Any] = []
    if isinstance(model, FrozenEstimator):
        inner = model.estimator
    elif getattr(model, "_delegates", False):
        inner = getattr(model, "estimator_", model.estimator)
    elif hasattr(model, "best_estimator_"):
        inner = model.best_estimator_
    elif hasattr(model, "steps"):
        *steps, inner = (step for _, step in model.steps)
    elif deep and hasattr(getattr(model, "estimator_", None), "classes_"):
        steps, inner = [model] * hasattr(model, "get_support"), model.estimator_
    elif (
        deep and hasattr(model, "cv") and hasattr(getattr(model, "estimator", 0), "fit")
    ):
        inner = model.estimator
    else:
        return [], model
    later, core = unwrap(inner, deep=deep)
    # Samplers and "passthrough" do nothing to new rows.
    return [step for step in steps if hasattr(step, "transform")] + later, core


def steps_with_columns(model: Any, n_columns: int) -> list[tuple[Any, Ints]]:
    """Return each step of a fitted model with the columns of X that can reach it.

    The branches of a leading ColumnTransformer are steps, and the classifier is last.
    """
    steps, core = unwrap(model, deep=True)
    columns, branches = np.arange(n_columns), []
    if n_columns and steps and hasattr(steps[0], "transformers_"):
        first, *steps = steps
        branches = [(part, own) for _, part, own in branches_of(first, n_columns)]
        columns = np.unique(np.concatenate([own for _, own in branches]))
    pairs = [*branches, *((step, columns) for step in [*steps, core])]
    return [pair for pair in pairs if pair[0] != "passthrough"]


def branches_of(step: Any, n_columns: int) -> Iterator[tuple[str, Any, Ints]]:
    """Generate the name, transformer and columns of a ColumnTransformer's branches."""
    names = getattr(step, "feature_names_in_", None)
    places = pd.DataFrame([range(n_columns)], columns=names)
    for name, inner, key in step.transformers_:
        if inner != "drop" and (isinstance(key, slice) or np.size(key)):
            columns = np.ravel(_safe_indexing(places, key, axis=1)).astype(np.intp)
            if len(columns):
                yield name, inner, columns


def own_criterion(model: Any) -> tuple[Any, Any] | None:
    """Return the criterion that chose a model's cut-off, with its parameters."""
    core = unwrap(model)[1]
    if isinstance(core, ScoreRule) and not is_fixed(core._cutoff_rule()[0]):
        return core._cutoff_rule()
    return None


def criterion_text(rule: tuple[Any, Any] | None) -> str:
    """Name a criterion with its parameters."""
    if rule is None:
        return "the estimator's"
    criterion, params = rule
    settings = ", ".join(f"{key}={value}" for key, value in (params or {}).items())
    name = getattr(criterion, "__name__", str(criterion))
    return f"{name} ({settings})" if settings else name


def used_markers(model: Any, columns: Ints) -> Ints | None:
    """Return those of `columns` that reach the score, or None if untraceable."""
    steps, model = unwrap(model, deep=True)
    for step in steps:
        if (passed := _passed_on(step, columns)) is None:
            return None
        columns = passed
    if hasattr(model, "get_support"):
        support = model.get_support()
        return columns[support] if len(support) == len(columns) else None
    if hasattr(model, "expression_"):
        return columns[used_columns(model.expression_)]
    if np.size(getattr(model, "coef_", [])) == len(columns):
        return columns[np.ravel(model.coef_) != 0]
    return columns


def _passed_on(step: Any, columns: Ints) -> Ints | None:
    """Return the marker behind each column that a pipeline step puts out."""
    function = getattr(step, "func", None)
    if isinstance(step, OneToOneFeatureMixin) or isinstance(function, np.ufunc):
        return columns
    if hasattr(step, "get_support"):
        return columns[step.get_support()]
    names = getattr(step, "feature_names_in_", [f"x{j}" for j in range(len(columns))])
    source = dict(zip(names, columns, strict=True))
    try:
        # A ColumnTransformer puts the name of its branch in front.
        return np.array(
            [
                source[name if name in source else name.partition("__")[2]]
                for name in step.get_feature_names_out()
            ]
        )
    except AttributeError, KeyError:
        return None
