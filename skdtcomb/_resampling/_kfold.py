"""Folds that keep the rows of a patient together."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from .._numerics import Ints
from .._public import public
from .._validation import check_number, refuse_respelt_ids
from ._copies import find_patients

Split = tuple[Ints, Ints]


class GroupAwareSplitter(BaseCrossValidator, BaseEstimator):
    """A splitter that can be cloned, and that metadata routing gives `groups` to."""

    __metadata_request__split: ClassVar = {"groups": True}


@public("skdtcomb.model_selection")
class PatientKFold(GroupAwareSplitter):
    """Stratified, shuffled folds that keep all rows of a patient on one side.

    `groups` says which rows belong to one patient. Without it, rows are separate
    patients, unless identical rows are far beyond chance, as after oversampling. The
    test compares rows that tie in the finest marker with rows one step apart in it.
    If the former agree in the label and all other markers with three times the odds,
    and a G-test gives p < 0.001, identical rows stay together. The folds depend
    neither on the order of the rows nor on the markers' units.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds. A class with fewer patients gives one fold for each of them,
        so that both sides of every split hold every class.
    n_repeats : int, default=1
        Number of times to shuffle and split.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the shuffle.

    Examples
    --------
    >>> from skdtcomb.model_selection import PatientKFold
    >>> X, y = [[1.2], [1.3], [3.4], [5.6], [5.5], [7.8]], [0, 0, 0, 1, 1, 1]
    >>> patient = ["a", "a", "b", "c", "c", "d"]
    >>> [test.tolist() for _, test in PatientKFold(2).split(X, y, patient)]
    [[0, 1, 3, 4], [2, 5]]
    """

    def __init__(
        self, n_splits: int = 5, *, n_repeats: int = 1, random_state: Any = 0
    ) -> None:
        self.n_splits = n_splits
        self.n_repeats = n_repeats
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Generate the training and test rows of each fold.

        Parameters
        ----------
        X : array-like, sparse matrix or list of length n_samples
            Rows of any kind. They are only compared with each other.
        y : array-like of shape (n_samples,), default=None
            Labels to stratify by. An outcome of time and event is stratified by event.
        groups : array-like of shape (n_samples,), default=None
            The patient, or the centre, that each row belongs to.

        Yields
        ------
        train, test : ndarray
            Positions of the rows on each side.
        """
        classes = class_codes(X, y, groups)
        patients = find_patients(X, classes) if groups is None else group_codes(groups)
        for folds in self._deal(patients, classes, y, groups is not None):
            yield from self._splits(folds)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits over all repeats.

        Parameters
        ----------
        X, y, groups : array-like, default=None
            As for `split`. Without them, no class is taken to be short of patients.

        Returns
        -------
        int
            The number of splits that `split` generates.
        """
        if X is None and y is None:
            return self.n_splits * self.n_repeats
        return sum(1 for _ in self.split(X, y, groups))

    def _deal(
        self, patients: Ints, classes: Ints, y: Any, grouped: bool
    ) -> Iterator[Ints]:
        """Give each row its fold, once for each repeat."""
        check_number("The number of folds", self.n_splits, 2, integer=True)
        check_number("n_repeats", self.n_repeats, 1, integer=True)
        counts = class_counts(patients, classes)
        n_folds = min(self.n_splits, fewest_patients(counts, y, classes, grouped))
        # Large groups go first, which evens out the folds. Copies must not count.
        sizes = counts.sum(axis=0) if grouped else np.ones(counts.shape[1])
        strata, rng = _strata(counts), self.random_state
        if not isinstance(rng, np.random.Generator):
            rng = check_random_state(rng)
        fold_of = np.empty(len(sizes), np.intp)
        for _ in range(self.n_repeats):
            queue = [
                members[np.argsort(sizes[members] * rng.uniform(-2, -1, len(members)))]
                for members in strata
            ]
            fold_of[np.concatenate(queue)] = np.arange(len(sizes)) % n_folds
            yield fold_of[patients]

    @staticmethod
    def _splits(folds: Ints) -> Iterator[Split]:
        for fold in range(folds.max() + 1):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def class_codes(X: Any, y: Any, groups: Any) -> Ints:
    """Enumerate the classes of a splitter's input. No labels make one class."""
    check_consistent_length(X, y, groups)
    if y is None:
        return np.zeros(X.shape[0] if hasattr(X, "shape") else len(X), np.int64)
    return _codes(_labels(y))


def _codes(values: np.ndarray) -> Ints:
    """Enumerate values in sorted order. Small whole numbers need no hashing."""
    if (
        values.dtype.kind in "bi"
        and len(values)
        and 0 <= values.min() <= values.max() < 4 * len(values)
    ):
        values = values.astype(np.intp)
        return ((np.bincount(values) > 0).cumsum() - 1)[values]
    return pd.factorize(values, sort=True, use_na_sentinel=False)[0]


def _labels(y: Any) -> np.ndarray:
    labels = np.asarray(y["event"] if "event" in getattr(y, "columns", ()) else y)
    if names := labels.dtype.names:  # scikit-survival puts the event first
        labels = labels["event" if "event" in names else names[0]] != 0
    if labels.size != len(labels):
        raise ValueError(f"y must be one column; its shape is {labels.shape}.")
    return labels.ravel()


def group_codes(groups: Any) -> Ints:
    """Enumerate the groups in sorted order."""
    names = np.asarray(groups, dtype=object if isinstance(groups, list) else None)
    if names.size != len(names):
        raise ValueError(f"groups must be one column; its shape is {names.shape}.")
    if (missing := pd.isna(names.ravel())).any():
        raise ValueError(
            f"groups is missing (NaN) in {missing.sum()} of {len(names)} rows, first "
            f"in row {missing.argmax()}. Give each of those rows a group."
        )
    refuse_respelt_ids(names.ravel(), "groups")
    return _codes(names.ravel())


def class_counts(units: Ints, classes: Ints) -> Ints:
    """Count the rows of each class (first axis) in each unit (second axis)."""
    shape = (classes.max() + 1, units.max() + 1)
    cells = np.bincount(classes * shape[1] + units, minlength=shape[0] * shape[1])
    return cells.reshape(shape)


def fewest_patients(counts: Ints, y: Any, classes: Ints, grouped: bool) -> int:
    """Count the patients of the rarest class, and refuse one that cannot be split."""
    patients = np.count_nonzero(counts, axis=1)
    if patients.min() < 2:
        row = np.argmax(classes == patients.argmin())
        owner = "X" if y is None else f"Class {_labels(y).tolist()[row]!r}"
        raise ValueError(
            f"{owner} has only 1 {'group' if grouped else 'sample'}, so it cannot be "
            "both trained on and held out. Resampling needs at least 2 in each class."
        )
    return int(patients.min())


def _strata(counts: Ints) -> list[Ints]:
    """List the patients of each class, in an order that the labels' names leave alone.

    Patients with rows of both classes go between the two, so that each class is one
    run, and dealing the run reaches every fold.
    """
    held = counts > 0
    mixed = held.sum(axis=0) > 1
    pure = [np.flatnonzero(member & ~mixed) for member in held]
    pure.sort(key=lambda members: (len(members), members[:1].tolist()))
    return [pure[0], np.flatnonzero(mixed), *pure[1:]]
