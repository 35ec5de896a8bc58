"""Fitting a fresh copy of an estimator, with no patient on both sides of its folds."""

import copy
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.model_selection import BaseCrossValidator
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from .._numerics import Bools, Ints, make_rng
from .._validation import check_number
from ._cohort import Cohort, parameters_named
from ._copies import guess_patients
from ._kfold import Split, class_codes
from ._splits import make_splitter


def check_classifier(estimator: Any) -> Any:
    """Refuse what cannot be cloned, fitted and asked for a class."""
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
        if type(part).__name__ == "FrozenEstimator":
            raise ValueError(
                "A FrozenEstimator is not refitted, so rows that it was trained on "
                "would count as held out. Pass the estimator itself."
            )
    return estimator


def draw_seed(random_state: Any) -> int:
    """Reduce any `random_state` to one integer, which workers can share."""
    if isinstance(random_state, Integral):
        return check_number("random_state", int(random_state), 0, 2**32 - 1)
    return int(make_rng(random_state).random() * 2**31)


def prepare(estimator: Any, pos_label: Any, seed: int) -> Any:
    """Clone the estimator, and fill in the positive class and seeds that it lacks.

    Unseeded estimators would draw from each worker's own stream, so that results
    would depend on `n_jobs`.
    """
    params = estimator.get_params()
    changes: dict[str, Any] = {
        path: default
        for name, default in [("pos_label", pos_label), ("random_state", seed)]
        for path, value in parameters_named(name, params)
        if value is None
    }
    for path, cv in parameters_named("cv", params):
        if getattr(cv, "random_state", seed) is None:
            changes[path] = copy.copy(cv)
            changes[path].random_state = seed
    return clone(estimator).set_params(**changes)


def fit_on(estimator: Any, cohort: Cohort, rows: Ints | None) -> Any:
    """Fit a clone on some rows, which may repeat, or on all of them for None."""
    model, params = clone(estimator), {}
    if rows is not None and _weights_equal_copies(model):
        copies = np.bincount(rows)
        if copies.max() > 1:  # a third fewer rows to fit
            rows = np.flatnonzero(copies)
            params["sample_weight"] = copies[rows]
    chosen = np.arange(len(cohort.y)) if rows is None else rows
    patients = chosen if cohort.groups is None else cohort.groups[chosen]
    has_copies = np.bincount(patients).max() > 1
    own, safe = {}, {}
    if has_copies or rows is None:  # the fit to all rows refuses a cv that cannot work
        for path, cv, splitter in _inner_splitters(model):
            if has_copies:
                own[path] = cv
                safe[path] = _ByPatient(splitter, patients, cohort.positive[chosen])
    model.set_params(**safe).fit(cohort.markers(rows), cohort.y[chosen], **params)
    return model.set_params(**own)


def _weights_equal_copies(model: Any) -> bool:
    return getattr(model, "_weights_are_copies", False)


def _inner_splitters(model: Any) -> Iterator[tuple[str, Any, Any]]:
    """Find each `cv` that splits rows, and the splitter that it stands for."""
    params = model.get_params()
    for path, cv in parameters_named("cv", params):
        owner = params.get(path.rpartition("__")[0], model)
        # TargetEncoder takes no splitter in most releases; a string is "prefit".
        if isinstance(cv, str) or isinstance(owner, TargetEncoder):
            continue
        # Only in scikit-learn does None always mean folds.
        if cv is None and type(owner).__module__.startswith("skdtcomb"):
            continue
        if hasattr(cv, "test_fold") or not (
            cv is None or isinstance(cv, Integral) or hasattr(cv, "split")
        ):
            raise ValueError(
                f"{path} lists fixed rows, which mean other patients in a resample. "
                "Give it a number of folds or a splitter."
            )
        seed = getattr(owner, "random_state", 0)
        yield path, cv, make_splitter(cv, random_state=seed)


class _ByPatient(BaseCrossValidator):
    """Apply a splitter to the patients of one resample rather than to its rows."""

    shuffle = False  # successive halving asks whether splits change between calls

    def __init__(self, splitter: Any, patients: Ints, positive: Bools) -> None:
        self.splitter = splitter
        self.patients = patients
        self.positive = positive

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        X, y = indexable(X, y)
        patients = self._patients(X, class_codes(X, y, None))
        if get_routing_for_object(self.splitter).consumes("split", ["groups"]):
            yield from self.splitter.split(X, y, patients)
            return
        _, first, place = np.unique(patients, return_index=True, return_inverse=True)
        labels = None if y is None else _safe_indexing(y, first)
        for train, test in self.splitter.split(_safe_indexing(X, first), labels):
            yield (
                np.flatnonzero(np.isin(place, train)),
                np.flatnonzero(np.isin(place, test)),
            )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if X is None:
            return int(self.splitter.get_n_splits())
        return sum(1 for _ in self.split(X, y))

    def _patients(self, X: Any, classes: Ints) -> Ints:
        if np.array_equal(classes == classes[0], self.positive == self.positive[0]):
            return self.patients
        # A sampler or an enclosing split has changed the rows.
        return guess_patients(X, classes)
