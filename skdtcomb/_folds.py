"""The inner splits on which estimators tune themselves and choose cut-offs."""

from numbers import Integral
from typing import Any

from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from ._numerics.arrays import Ints


def make_splitter(cv: Any, *, grouped: bool = False, random_state: Any = 0) -> Any:
    """Turn a number of folds into a stratified, shuffled and seeded splitter."""
    if not isinstance(cv, Integral):
        return check_cv(cv, classifier=True)
    kind = StratifiedGroupKFold if grouped else StratifiedKFold
    return kind(cv, shuffle=True, random_state=random_state)


def make_splits(
    cv: Any, X: Any, y: Any, *, groups: Any = None, random_state: Any = 0
) -> list[tuple[Ints, Ints]]:
    """Return the training and test rows of each split."""
    splitter = make_splitter(cv, grouped=groups is not None, random_state=random_state)
    return list(splitter.split(X, y, groups))
