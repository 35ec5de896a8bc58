"""From a `cv` argument to the training and test rows of each split."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from .._numerics import Floats, Ints, one_observation
from ._cohort import Cohort
from ._copies import find_patients
from ._digest import as_numbers
from ._kfold import PatientKFold, Split, class_codes, group_codes

_MOST_REPEATS = 1_000_000


def _is_number(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


def make_splitter(cv: Any, random_state: Any, n_repeats: int = 1) -> Any:
    """Turn a number of folds, or None for 5, into a `PatientKFold`."""
    if not _is_number(cv):
        return check_cv(cv, classifier=True)
    folds = 5 if cv is None else int(cv)
    return PatientKFold(folds, n_repeats=n_repeats, random_state=random_state)


def make_splits(
    cv: Any, X: Any, y: Any, *, groups: Any = None, random_state: Any = 0
) -> list[Split]:
    """Return the training and test rows of each split."""
    if not (splits := list(make_splitter(cv, random_state).split(X, y, groups))):
        raise ValueError("cv gave no splits. Pass a list, not a used generator.")
    return splits


def row_counts(weights: Floats | None) -> Ints | None:
    """Return how many rows each weight stands for, if they are whole numbers."""
    if weights is None:
        return None
    counts = weights / one_observation(weights[weights > 0])
    if counts.sum() > len(counts) + _MOST_REPEATS:
        return None
    return (
        counts.round().astype(np.int64) if np.allclose(counts, counts.round()) else None
    )


def split_weighted(
    cv: Any,
    X: Any,
    y: Any,
    weights: Any,
    *,
    groups: Any = None,
    random_state: Any = 0,
) -> tuple[Ints | slice, Any, list[Split]]:
    """Split weighted rows exactly as the same rows, repeated, would be split.

    A weight of 3 may be three patients in three folds. So this returns the rows to
    use, each once for every fold that it is in, with their weights and their splits.
    """
    counts = row_counts(weights) if groups is None and _is_number(cv) else None
    if counts is None or (counts == 1).all():
        splits = make_splits(cv, X, y, groups=groups, random_state=random_state)
        return slice(None), weights, splits
    kept, classes = np.flatnonzero(counts), class_codes(X, y, None)
    patients = find_patients(as_numbers(X)[kept], classes[kept], counts[kept])
    source, splitter = kept.repeat(counts[kept]), make_splitter(cv, random_state)
    (folds,) = splitter._deal(patients, classes[source], np.asarray(y)[source], False)
    pieces, sizes = np.unique(source * splitter.n_splits + folds, return_counts=True)
    rows, folds = np.divmod(pieces, splitter.n_splits)
    shares = weights[rows] * (sizes / counts[rows])
    return rows, shares, list(splitter._splits(folds))


def check_repeats(n_repeats: int | None, cv: Any, default: int) -> int:
    """Return how often to repeat the folds, which only a number of them can be."""
    if n_repeats not in (None, 1) and not _is_number(cv):
        raise ValueError("n_repeats needs a number as cv. A splitter sets its own.")
    return default if n_repeats is None else n_repeats


def held_out_splits(cv: Any, cohort: Cohort, n_repeats: int, seed: int) -> list[Split]:
    """List the splits of `cv`, and refuse any that cannot give a held-out AUC."""
    rows, patients = np.arange(len(cohort.y)), cohort.patients()
    y = cohort.y if cohort.weights is None else cohort.strata()
    has_copies = cohort.groups is None and patients.max() < rows[-1]
    if has_copies and hasattr(cv, "split") and not hasattr(cv, "test_fold"):
        cv = ByPatient(cv, patients, y)
    counted = np.full(len(y), True) if cohort.weights is None else cohort.weights > 0
    splitter = make_splitter(cv, seed, n_repeats)
    splits = make_splits(splitter, cohort.X, y, groups=cohort.groups)
    splits = [(rows[train], rows[test]) for train, test in splits]
    for number, split in enumerate(splits, 1):
        if any(len(np.unique(cohort.positive[s[counted[s]]])) < 2 for s in split):
            raise ValueError(
                f"Split {number} of cv has only one class on one side, and AUCs are "
                "computed within splits. Pass a number of folds, or a stratified "
                "splitter."
            )
        if np.isin(patients[split[1]], patients[split[0]]).any():
            raise ValueError(
                f"Split {number} of cv has a row or a group on both sides, or copies "
                "of a row. Pass a number of folds, or a splitter that keeps groups "
                "together."
            )
    return splits


class ByPatient(BaseCrossValidator):
    """Apply a splitter to the patients of some known rows, rather than to the rows."""

    shuffle = False  # successive halving asks whether splits change between calls

    def __init__(self, splitter: Any, patients: Ints, y: np.ndarray) -> None:
        self.splitter = splitter
        self.patients = patients
        self._pattern = _pattern(y)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Generate the training and test rows of each split."""
        X, y = indexable(X, y)
        if groups is not None:
            patients = group_codes(groups)
        elif y is not None and np.array_equal(_pattern(y), self._pattern):
            patients = self.patients
        else:  # a sampler or an enclosing split has changed the rows
            patients = find_patients(X, class_codes(X, y, None))
        if get_routing_for_object(self.splitter).consumes("split", ["groups"]):
            yield from self.splitter.split(X, y, patients)
            return
        place = pd.factorize(patients)[0]
        first = np.unique(place, return_index=True)[1]
        labels = None if y is None else _safe_indexing(y, first)
        for sides in self.splitter.split(_safe_indexing(X, first), labels):
            train, test = (np.flatnonzero(np.isin(place, side)) for side in sides)
            yield train, test

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits."""
        if X is None:
            return int(self.splitter.get_n_splits())
        return sum(1 for _ in self.split(X, y, groups))


def _pattern(y: Any) -> np.ndarray:
    """Describe a sequence of labels in a way that recoding them leaves alone."""
    classes = class_codes(None, y, None)
    return classes == classes[0]
