"""The folds of a comparison, and the folds inside them that replay its choice."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import check_cv

from .._numerics import Ints
from ._cohort import Cohort
from ._kfold import PatientKFold, Split

_INNER_FOLDS = 4
_MOST_SHARED_FOLDS = 10


def check_repeats(n_repeats: int | None, cv: Any, default: int) -> int:
    """Return how often to repeat the folds, which only a number of them can be."""
    if n_repeats not in (None, 1) and not (cv is None or isinstance(cv, Integral)):
        raise ValueError("n_repeats needs a number as cv. A splitter sets its own.")
    return default if n_repeats is None else n_repeats


def held_out_splits(cv: Any, cohort: Cohort, n_repeats: int, seed: int) -> list[Split]:
    """List the splits of `cv`, and refuse any that cannot give a held-out AUC."""
    if cv is None or isinstance(cv, Integral):
        folds = 5 if cv is None else int(cv)
        cv = PatientKFold(folds, n_repeats=n_repeats, random_state=seed)
    rows = np.arange(len(cohort.y))
    patients = rows if cohort.groups is None else cohort.groups
    splits = []
    for train, test in check_cv(cv).split(cohort.X, cohort.y, cohort.groups):
        splits.append(split := (rows[train], rows[test]))
        if any(len(np.unique(cohort.positive[side])) < 2 for side in split):
            raise ValueError(
                f"Split {len(splits)} of cv has only one class on one side, and AUCs "
                "are computed within splits. Pass a number of folds, or a stratified "
                "splitter."
            )
        if np.isin(patients[test], patients[train]).any():
            raise ValueError(
                f"Split {len(splits)} of cv has a row or a group on both sides. Pass a "
                "number of folds, or a splitter that keeps groups together."
            )
    if not splits:
        raise ValueError("cv gives no splits. A generator can be used only once.")
    return splits


class View(NamedTuple):
    """Some rows, as scored by one of the fits of a `NestedPlan`."""

    fit: int
    rows: Ints


class NestedPlan(NamedTuple):
    """Nested cross-validation, with no training set fitted twice.

    `fits` holds each training set and the sorted rows that its model scores. The rest
    has an entry for each outer split: `outer` is its test rows under its own model,
    `inner` the test rows of its inner splits under their models, and `perturbed` its
    test rows under those same inner models.
    """

    fits: list[Split]
    outer: list[View]
    inner: list[list[View]]
    perturbed: list[list[View]]


def plan_nested(splits: list[Split], cohort: Cohort, seed: int) -> NestedPlan:
    """Split each training set again.

    Where the other folds can serve as the inner ones, the model that leaves out folds
    j and k serves both, which halves the inner fits.
    """
    numbers: dict[bytes, int] = {}
    fits: list[Split] = []

    def view(train: Ints, rows: Ints) -> View:
        fit = numbers.setdefault(train.tobytes(), len(fits))
        if fit == len(fits):
            fits.append((train, rows))
        fits[fit] = train, np.union1d(fits[fit][1], rows)
        return View(fit, rows)

    plan = NestedPlan(fits, [], [], [])
    for (train, test), others in zip(splits, _other_folds(splits), strict=True):
        inner = [(train[~np.isin(train, fold)], fold) for fold in others]
        inner = inner or _split_again(train, cohort, seed)
        plan.outer.append(view(train, test))
        plan.inner.append([view(*split) for split in inner])
        plan.perturbed.append([view(rows, test) for rows, _ in inner])
    return plan


def _other_folds(splits: list[Split]) -> list[list[Ints]]:
    """Find for each split the test sets beside it that partition its training rows."""
    others: list[list[Ints]] = []
    while len(others) < len(splits):
        ahead = splits[len(others) : len(others) + _MOST_SHARED_FOLDS]
        sizes = np.cumsum([len(test) for _, test in ahead])
        run = ahead[: sizes.searchsorted(sum(map(len, ahead[0]))) + 1]
        found = [[test for _, test in run[:k] + run[k + 1 :]] for k in range(len(run))]
        is_partition = len(run) > 2 and all(
            np.array_equal(np.sort(np.concatenate(folds)), np.sort(train))
            for folds, (train, _) in zip(found, run, strict=True)
        )
        others += found if is_partition else [[]]
    return others


def _split_again(train: Ints, cohort: Cohort, seed: int) -> list[Split]:
    patients = train if cohort.groups is None else cohort.groups[train]
    groups = patients if np.bincount(patients).max() > 1 else None
    folds = PatientKFold(_INNER_FOLDS, random_state=seed)
    try:
        inner = list(folds.split(cohort.markers(train), cohort.y[train], groups))
    except ValueError:
        raise ValueError(
            "Too few patients to compare methods: the training rows of each fold are "
            "split again, so each class needs at least 3 patients, or 3 groups."
        ) from None
    return [(train[rows], np.unique(train[test])) for rows, test in inner]
