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
from .._validation import check_number
from ._copies import class_counts, guess_patients, rank_values

Split = tuple[Ints, Ints]


class GroupAwareSplitter(BaseCrossValidator, BaseEstimator):
    """A splitter that can be cloned, and that metadata routing gives `groups` to."""

    __metadata_request__split: ClassVar = {"groups": True}


@public("skdtcomb.model_selection")
class PatientKFold(GroupAwareSplitter):
    """Stratified, shuffled folds that keep all rows of a patient on one side.

    `groups` says which rows belong to one patient. Without it, identical rows count
    as copies of one patient, as in a bootstrap sample or after oversampling. The
    folds then depend only on the set of distinct rows: not on their order, their
    multiplicity or the markers' units.

    Identical rows count as different patients where the data show that patients
    coincide: when a third of one class's distinct rows also occur in the other class
    (discrete markers), and for a row over ten times as frequent as is typical of its
    class (a detection limit).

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
    >>> X = [[1.2], [1.2], [3.4], [5.6], [5.6], [7.8]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> [test.tolist() for _, test in PatientKFold(2).split(X, y)]
    [[0, 1, 5], [2, 3, 4]]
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
            Labels to stratify by.
        groups : array-like of shape (n_samples,), default=None
            The patient, or the centre, that each row belongs to.

        Yields
        ------
        train, test : ndarray
            Positions of the rows on each side.
        """
        patients, counts, n_folds = self._plan(X, y, groups)
        # Large groups go first, which evens out the folds. Copies must not count.
        sizes = np.ones(counts.shape[1]) if groups is None else counts.sum(axis=0)
        strata = _strata(counts)
        rng = self.random_state
        if not isinstance(rng, np.random.Generator):
            rng = check_random_state(rng)
        fold_of = np.empty(len(sizes), np.intp)
        for _ in range(self.n_repeats):
            queue = [
                members[np.argsort(sizes[members] * rng.uniform(-2, -1, len(members)))]
                for members in strata
            ]
            fold_of[np.concatenate(queue)] = np.arange(len(sizes)) % n_folds
            folds = fold_of[patients]
            for fold in range(n_folds):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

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
        return self._plan(X, y, groups)[2] * self.n_repeats

    def _plan(self, X: Any, y: Any, groups: Any) -> tuple[Ints, Ints, int]:
        """Return each row's patient, their rows by class, and the number of folds."""
        check_number("The number of folds", self.n_splits, 2, integer=True)
        check_number("n_repeats", self.n_repeats, 1, integer=True)
        classes = class_codes(X, y, groups)
        patients = guess_patients(X, classes) if groups is None else group_codes(groups)
        counts = class_counts(patients, classes)
        fewest = fewest_patients(counts, y, classes, grouped=groups is not None)
        return patients, counts, min(self.n_splits, fewest)


def class_codes(X: Any, y: Any, groups: Any) -> Ints:
    """Enumerate the classes of a splitter's input. No labels make one class."""
    check_consistent_length(X, y, groups)
    if y is None:
        return np.zeros(X.shape[0] if hasattr(X, "shape") else len(X), np.int64)
    labels = np.asarray(y)
    if labels.size != len(labels):
        raise ValueError(f"y must be one column; its shape is {labels.shape}.")
    return rank_values(labels.ravel())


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
    return rank_values(names.ravel())


def fewest_patients(counts: Ints, y: Any, classes: Ints, *, grouped: bool) -> int:
    """Count the patients of the rarest class, and refuse one that cannot be split."""
    patients = np.count_nonzero(counts, axis=1)
    if patients.min() < 2:
        row = np.argmax(classes == patients.argmin())
        owner = "X" if y is None else f"Class {np.ravel(y).tolist()[row]!r}"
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
