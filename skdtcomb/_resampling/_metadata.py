"""Per-row metadata, such as weights and groups, on its way to an inner estimator."""

from typing import Any

from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from .._numerics import Ints


def take_rows(value: Any, rows: Ints, n_rows: int) -> Any:
    """Take the rows of a value that has one entry a row; leave others as they are."""
    shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", ())
    return _safe_indexing(value, rows) if shape[:1] == (n_rows,) else value


def fit_keywords(estimator: Any, name: str) -> list[str]:
    """Return the keywords by which `fit` takes per-row metadata with routing off."""
    if isinstance(estimator, GridSearchCV | RandomizedSearchCV):
        return [name] if name == "groups" else fit_keywords(estimator.estimator, name)
    if not hasattr(estimator, "steps"):
        return [name] if has_fit_parameter(estimator, name) else []
    # After a sampler the rows are no longer those that the metadata describes.
    resamples = any(hasattr(step, "fit_resample") for _, step in estimator.steps)
    if resamples or not fit_keywords(estimator.steps[-1][1], name):
        return []
    return [
        f"{label}__{keyword}"
        for label, step in estimator.steps
        for keyword in fit_keywords(step, name)
    ]
