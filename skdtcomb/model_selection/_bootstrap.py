"""The bootstrap as a scikit-learn splitter."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Bools, Ints, make_rng, stratified_sampler
from .._public import public
from .._resampling import (
    GroupAwareSplitter,
    Split,
    class_codes,
    class_counts,
    fewest_patients,
    group_codes,
)
from .._validation import check_number

_MOST_ATTEMPTS = 1000


@public("skdtcomb.model_selection")
class Bootstrap(GroupAwareSplitter):
    """Train on rows drawn with replacement, and test on the rows left out.

    A draw that leaves either side without a class is made again. The training rows
    are ordered so that scikit-learn's default inner folds (``cv=5``; also 3 and 10)
    do not part the copies of a row. That takes about 30 rows a class (100 for 3 and
    10), and an inner splitter that shuffles undoes it: use `PatientKFold` there.

    Parameters
    ----------
    n_resamples : int, default=200
        Number of splits.
    stratify : bool, default=True
        Draw within each class, so that every sample keeps the class sizes. Groups
        are drawn among those that hold the same classes.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the draws.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_val_score
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.model_selection import Bootstrap
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> aucs = cross_val_score(
    ...     LogisticCombiner(), X[:, :2], y, cv=Bootstrap(20), scoring="roc_auc"
    ... )
    >>> print(aucs.mean().round(2))
    0.95
    """

    def __init__(
        self, n_resamples: int = 200, *, stratify: bool = True, random_state: Any = 0
    ) -> None:
        self.n_resamples = n_resamples
        self.stratify = stratify
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Generate the in-bag and out-of-bag rows of each sample.

        Parameters
        ----------
        X : array-like of length n_samples
            Only its length is used.
        y : array-like of shape (n_samples,), default=None
            Class labels.
        groups : array-like of shape (n_samples,), default=None
            If given, whole groups are drawn.

        Yields
        ------
        train, test : ndarray
            Positions of the rows drawn, with repeats, and of the others.
        """
        classes = class_codes(X, y, groups)
        shuffled = make_rng(0).permutation(len(classes))
        for copies in self._copies(classes, y, groups):
            drawn = shuffled.compress(copies[shuffled] > 0)
            train = _arrange(drawn, copies[drawn], classes[drawn])
            yield train, np.flatnonzero(copies == 0)

    def _copies(self, classes: Ints, y: Any, groups: Any) -> Iterator[Ints]:
        """Check the data at once, then count each row's copies sample by sample."""
        units = np.arange(len(classes)) if groups is None else group_codes(groups)
        counts = class_counts(units, classes)
        fewest_patients(counts, y, classes, groups is not None)
        held = counts > 0
        strata = np.where(held.sum(axis=0) > 1, len(held), held.argmax(axis=0))
        strata *= bool(self.stratify)
        sampler = stratified_sampler(strata, make_rng(self.random_state))
        return (_draw(sampler, held)[units] for _ in range(self.get_n_splits()))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits.

        Parameters
        ----------
        X, y, groups : array-like, default=None
            Ignored.

        Returns
        -------
        int
            `n_resamples`.
        """
        return int(check_number("n_resamples", self.n_resamples, 1, integer=True))


def _draw(sampler: Callable[[int], Ints], held: Bools) -> Ints:
    """Count how often each unit is drawn, with every class in and out of the bag."""
    for _ in range(_MOST_ATTEMPTS):
        copies = np.bincount(sampler(1)[0], minlength=held.shape[1])
        if all((held & side).any(axis=1).all() for side in (copies > 0, copies == 0)):
            return copies
    raise ValueError(
        f"None of {_MOST_ATTEMPTS} draws had every class both in and out of the bag: "
        "a class is in too few rows or groups. Try stratify=False, or PatientKFold."
    )


def _arrange(drawn: Ints, copies: Ints, classes: Ints) -> Ints:
    """List the drawn rows so that an unshuffled StratifiedKFold keeps copies together.

    That splitter cuts each class, in the order given, at places that depend only on
    the class sizes. The classes stay interleaved, for estimators that heed the order.
    """
    labels = classes.repeat(copies)
    train = np.empty(len(labels), np.int64)
    start = 0
    for label in pd.unique(classes):
        own, places = np.flatnonzero(classes == label), np.flatnonzero(labels == label)
        stop = start + len(places)
        for fold_counts in [(5, 10, 3), (5, 10), (5,)]:
            cuts = [(_dealt(stop, k) - _dealt(start, k)).cumsum() for k in fold_counts]
            order, fits = _pack(copies[own], np.unique(np.concatenate(cuts)))
            if fits:
                break
        own = own[order]
        train[places] = drawn[own].repeat(copies[own])
        start = stop
    return train


def _dealt(n_rows: int, n_folds: int) -> Ints:
    """Count the rows that each fold gets when they are dealt in turn."""
    return (n_rows + np.arange(n_folds)[::-1]) // n_folds


def _pack(sizes: Ints, cuts: Ints) -> tuple[Ints, bool]:
    """Order runs, longest first between each two cuts, and say if none is cut."""
    waiting = {s: np.flatnonzero(sizes == s) for s in range(sizes.max(), 0, -1)}
    order, filled, fits = [], 0, True
    for cut in cuts.tolist():
        for size, runs in waiting.items():
            if count := min((cut - filled) // size, len(runs)):
                order.append(runs[:count])
                waiting[size] = runs[count:]
                filled += count * size
        fits &= filled == cut
    return np.concatenate(order), fits
