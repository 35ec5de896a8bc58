"""The checked data of a validation study."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing, indexable

from .._numerics import Bools, Ints
from .._validation import check_aligned, check_labels
from ._kfold import group_codes


class Cohort(NamedTuple):
    """The caller's X, of any kind, with its labels and numbered groups."""

    X: Any
    y: np.ndarray
    positive: Bools
    pos_label: Any
    groups: Ints | None

    def markers(self, rows: Ints | None) -> Any:
        """Return some rows of X, or all of them for None."""
        if rows is None:
            return self.X
        if type(self.X) is np.ndarray and self.X.flags.f_contiguous:
            return self.X.T.take(rows, axis=-1).T  # keeps the layout
        return _safe_indexing(self.X, rows)


def check_cohort(
    X: Any, y: Any, groups: Any, pos_label: Any, estimators: Iterable[Any]
) -> Cohort:
    """Check the data. Without `pos_label`, take the one that the estimators name."""
    for estimator in estimators:
        for _, own in parameters_named("pos_label", estimator.get_params()):
            if pos_label is None:
                pos_label = own
            elif own is not None and own != pos_label:
                raise ValueError(
                    f"pos_label is {pos_label!r}, but {type(estimator).__name__} has "
                    f"pos_label={own!r}. Name one diseased class throughout."
                )
    labels = check_labels(y, pos_label, need_pos_label=True)
    check_aligned(X=X, y=y, groups=groups)
    if type(X) is np.ndarray and X.ndim == 2:
        X = np.asfortranarray(X)  # once here, rather than in every combiner's fit
    return Cohort(
        indexable(X)[0],
        labels.per_row(),
        labels.positive,
        labels.pos_label,
        None if groups is None else group_codes(groups),
    )


def parameters_named(name: str, params: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Find a parameter at any depth, and pass over pipeline steps of that name."""
    for path, value in params.items():
        if path.rpartition("__")[2] == name and not hasattr(value, "fit"):
            yield path, value
