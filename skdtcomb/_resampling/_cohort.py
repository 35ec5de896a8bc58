"""The checked data of a validation study."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing, indexable

from .._numerics import Bools, Floats, Ints
from .._validation import (
    check_aligned,
    check_labels,
    declare_categories,
    stated_pos_label,
)
from ._copies import find_patients
from ._kfold import group_codes
from ._parts import is_kind, parts, values_of


class Cohort(NamedTuple):
    """The caller's X, of any kind, with its outcome and numbered groups.

    `weights` say how much each row counts when a fit is assessed; a row of weight 0
    is neither case nor control. `fit_params` go to each fit, cut to its rows.
    """

    X: Any
    y: np.ndarray
    positive: Bools
    pos_label: Any
    groups: Ints | None
    weights: Floats | None = None
    fit_params: dict[str, Any] | None = None

    def markers(self, rows: Ints | None) -> Any:
        """Return some rows of X, or all of them for None."""
        if rows is None:
            return self.X
        if type(self.X) is np.ndarray and self.X.flags.f_contiguous:
            return self.X.T.take(rows, axis=-1).T  # keeps the layout
        if type(self.X).__module__.startswith("pyarrow"):
            return self.X.take(rows)  # scikit-learn can index few of its types
        return _safe_indexing(self.X, rows)

    def take(self, rows: Ints) -> Cohort:
        """Return the cohort of some rows."""

        def cut(value: Any) -> Any:
            shape = (
                (len(value),) if type(value) is list else getattr(value, "shape", ())
            )
            if shape[:1] != self.y.shape:
                return value
            is_array = isinstance(value, np.ndarray)
            return value[rows] if is_array else _safe_indexing(value, rows)

        params = {name: cut(value) for name, value in (self.fit_params or {}).items()}
        return Cohort._make([self.markers(rows), *map(cut, self[1:-1]), params])

    def patients(self) -> Ints:
        """Enumerate the groups, or else the copies, or else the rows."""
        if self.groups is not None:
            return self.groups
        return find_patients(self.X, self.positive.astype(np.int64))

    def strata(self) -> Ints:
        """Mark controls 0 and cases 1. Rows of weight 0 are 2, unless they are few."""
        strata = self.positive.astype(np.int64)
        if self.weights is not None:
            apart = np.where(self.weights == 0, 2, strata)
            if np.bincount(apart, minlength=3).argmin() != 2:
                return apart
        return strata


def check_cohort(
    X: Any, y: Any, groups: Any, pos_label: Any, estimators: Iterable[Any]
) -> Cohort:
    """Check the data. Without `pos_label`, take the one that the estimators name."""
    estimators, weights = list(estimators), None
    check_aligned(X=X, y=y, groups=groups)
    for own in [
        *values_of("pos_label", estimators),
        *map(stated_pos_label, estimators),
    ]:
        pos_label = own if pos_label is None else pos_label
        if own is not None and own != pos_label:
            raise ValueError(
                f"pos_label is {pos_label!r}, but an estimator has pos_label={own!r}. "
                "Name one diseased class throughout."
            )
    if censored := _label_censored(y, estimators):
        (y, positive, weights), pos_label = censored, 1
    else:
        labels = check_labels(y, pos_label, need_pos_label=True)
        y, positive, pos_label = labels.per_row(), labels.positive, labels.pos_label
    X = with_categories(X, estimators)
    if type(X) is np.ndarray and X.ndim == 2:
        X = np.asfortranarray(X)  # once here, rather than in every combiner's fit
    groups = None if groups is None else group_codes(groups)
    return Cohort(indexable(X)[0], y, positive, pos_label, groups, weights)


def with_categories(X: Any, estimators: Any) -> Any:
    """Keep a rare category from being unseen in the fold that tests it."""
    for part, *_ in parts(estimators):
        if getattr(part, "_reads_tables", False) or is_kind(part, "MarkerEncoder"):
            # Columns that it cannot read are for other steps, or for its own error.
            with suppress(ValueError, TypeError):
                return declare_categories(X)
    return X


def _label_censored(y: Any, estimators: list[Any]) -> tuple[Any, Bools, Floats] | None:
    """Let estimators of censored outcomes say who is a case, and with what weight."""
    readers = [
        [part for part, *_ in parts(estimator) if hasattr(part, "label_outcome")]
        for estimator in estimators
    ]
    if not any(readers):
        return None
    first, *others = (part.label_outcome(y) for found in readers for part in found)
    if not all(readers) or not all(np.array_equal(o[1:], first[1:]) for o in others):
        raise ValueError(
            "With an outcome of time and event, every estimator must be a "
            "HorizonClassifier, and all must have the same horizon."
        )
    return first
