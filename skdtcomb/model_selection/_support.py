"""Which of the input's markers a fitted estimator uses."""

from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from .._numerics.arrays import Ints
from ..combiners._base import BaseCombiner, LinearCombiner


def used_markers(model: Any, columns: Ints) -> Ints | None:
    """Return those of `columns` that reach the score, or None if untraceable."""
    if hasattr(model, "steps"):
        for _, step in model.steps[:-1]:
            if (passed := _passed_on(step, columns)) is None:
                return None
            columns = passed
        return used_markers(model.steps[-1][1], columns)
    if hasattr(model, "get_support"):
        support = model.get_support()
        return columns[support] if len(support) == len(columns) else None
    if hasattr(model, "best_estimator_"):
        return used_markers(model.best_estimator_, columns)
    if hasattr(getattr(model, "estimator_", None), "classes_"):
        return used_markers(model.estimator_, columns)
    if isinstance(model, BaseCombiner) and not isinstance(model, LinearCombiner):
        return columns  # any coefficients are those of derived features
    if np.size(getattr(model, "coef_", [])) == len(columns):
        return columns[np.ravel(model.coef_) != 0]
    return columns


def _passed_on(step: Any, columns: Ints) -> Ints | None:
    """Return the marker behind each column that a pipeline step puts out."""
    if (
        not hasattr(step, "transform")  # "passthrough", or a sampler
        or isinstance(step, OneToOneFeatureMixin)
        or isinstance(getattr(step, "func", None), np.ufunc)
    ):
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
    except (AttributeError, KeyError):
        return None
