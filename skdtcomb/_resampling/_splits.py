"""The inner splits on which estimators tune themselves and choose cut-offs."""

from numbers import Integral
from typing import Any

from sklearn.model_selection import check_cv

from ._kfold import PatientKFold, Split


def make_splitter(cv: Any, *, random_state: Any = 0) -> Any:
    """Turn a number of folds, or None for 5, into a `PatientKFold`."""
    if cv is None or isinstance(cv, Integral):
        return PatientKFold(5 if cv is None else int(cv), random_state=random_state)
    return check_cv(cv, classifier=True)


def make_splits(
    cv: Any, X: Any, y: Any, *, groups: Any = None, random_state: Any = 0
) -> list[Split]:
    """Return the training and test rows of each split."""
    return list(make_splitter(cv, random_state=random_state).split(X, y, groups))
