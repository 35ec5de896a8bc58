"""The estimators inside an estimator: finding, checking and seeding them."""

from collections.abc import Iterator
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from .._numerics import make_rng
from .._validation import check_number
from ._kfold import PatientKFold

# These fit their members on 0 and 1 in place of the sorted labels.
_COMMITTEES = ("VotingClassifier", "StackingClassifier")
_RECODERS = (
    *_COMMITTEES,
    *("BaggingClassifier", "OneVsRestClassifier", "OneVsOneClassifier"),
)


class Part(NamedTuple):
    """An estimator, its own parameters, and whether its labels arrive recoded."""

    estimator: Any
    params: dict[str, Any]
    recoded: bool


def is_kind(estimator: Any, *names: str) -> bool:
    """Say whether it is of one of some classes, without importing them."""
    return any(cls.__name__ in names for cls in type(estimator).__mro__)


def parts(value: Any, recoded: bool = False) -> Iterator[Part]:
    """Find the estimators that a fit would fit, at any depth and in a search's grid."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts(item, recoded)
    elif hasattr(value, "get_params") and not isinstance(value, type | FrozenEstimator):
        yield Part(value, params := value.get_params(deep=False), recoded)
        yield from parts(params, recoded or is_kind(value, *_RECODERS))


def values_of(name: str, estimators: Any) -> list[Any]:
    """List the values of a parameter, at any depth of some estimators."""
    return [part.params[name] for part in parts(estimators) if name in part.params]


def check_classifier(estimator: Any) -> Any:
    """Refuse what cannot be cloned, refitted on other rows and asked for a class."""
    if isinstance(estimator, type):
        raise ValueError(f"Pass an instance, {estimator.__name__}(), not the class.")
    if hasattr(estimator, "best_estimator"):
        raise ValueError("A comparison is not a classifier. Pass its best_estimator.")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise ValueError(
            f"{estimator!r} is not a scikit-learn classifier. make_combiner turns a "
            "method's name into one."
        )
    if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
        raise ValueError(f"{type(estimator).__name__} is not a classifier.")
    for part in (estimator, *estimator.get_params().values()):
        if isinstance(part, FrozenEstimator) or is_kind(part, "Rule"):
            raise ValueError(
                f"A {type(part).__name__} is not refitted, so rows that it was trained "
                "on would count as held out. Pass the estimator itself."
            )
    for cv in values_of("cv", estimator):
        if hasattr(cv, "test_fold") or (np.iterable(cv) and not isinstance(cv, str)):
            raise ValueError(
                "A cv inside the estimator lists fixed rows, which mean other patients "
                "in a resample. Give it a number of folds or a splitter."
            )
    return estimator


def draw_seed(random_state: Any) -> int:
    """Reduce any `random_state` to one integer, which workers can share."""
    if isinstance(random_state, Integral):
        return check_number("random_state", int(random_state), 0, 2**32 - 1)
    return int(make_rng(random_state).random() * 2**31)


def prepare(estimator: Any, pos_label: Any, seed: Any) -> Any:
    """Clone the estimator, and fill in the positive class and seeds that it lacks.

    Unseeded estimators would draw from each worker's own stream, so that results
    would depend on `n_jobs`.
    """
    model = clone(estimator)
    for part, params, recoded in parts(model):
        given = {"random_state": seed, "pos_label": None if recoded else pos_label}
        part.set_params(**{k: v for k, v in given.items() if params.get(k, 0) is None})
        if getattr(cv := params.get("cv"), "random_state", 0) is None:
            cv.random_state = seed  # type: ignore[union-attr]
        # A recent TargetEncoder shuffles, but takes a seed only through a splitter.
        if params.get("random_state") == "deprecated" and isinstance(cv, int):
            part.set_params(cv=PatientKFold(cv, random_state=seed))
    return model


def fit_keywords(estimator: Any, name: str) -> list[str]:
    """Return the keywords by which `fit` takes per-row metadata with routing off."""
    if steps := getattr(estimator, "steps", None):
        # After a sampler the rows are no longer those that the metadata describes.
        resamples = any(hasattr(step, "fit_resample") for _, step in steps)
        if resamples or not fit_keywords(steps[-1][1], name):
            return []
        return [f"{n}__{key}" for n, step in steps for key in fit_keywords(step, name)]
    # These take **params, and pass weights on. Groups reach them through their cv.
    if name == "sample_weight" and not is_kind(estimator, "RFECV"):
        if is_kind(estimator, "BaseSearchCV", "RFE", "SelectFromModel"):
            return fit_keywords(estimator.estimator, name)
        if is_kind(estimator, *_COMMITTEES):
            return [name]
    return [name] if _takes(type(estimator), name) else []


_takes = lru_cache(has_fit_parameter)  # reading a signature is slow beside a small fit
