"""The folds on which a classifier is refitted to choose its cut-off."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing

from .._numerics import Ints
from .._resampling import ByPatient, Cohort, Split, fit_on, split_weighted


class FoldFit(NamedTuple):
    """A model, the cohort as it reads it, and the rows that trained it and test it."""

    model: Any
    cohort: Cohort
    train: Ints
    test: Ints


@dataclass
class CutoffFolds:
    """The splits of `cv`, made on first use and only once, as it may be a generator.

    A splitter gets `groups` as the user gave them. A `pairwise` X, such as a kernel,
    has a column for each row.
    """

    cv: Any
    given: Cohort
    groups: Any
    random_state: Any
    pairwise: bool

    @property
    def cohort(self) -> Cohort:
        """The rows that the splits number. A weighted row may be in several folds."""
        return self._split[0]

    def __len__(self) -> int:
        return len(self._split[1])

    def fit(self, template: Any) -> Iterator[FoldFit]:
        """Fit a clone on each training fold, on demand."""
        cohort, splits = self._split
        for train, test in splits:
            if not np.bincount(cohort.positive[train], minlength=2).all():
                raise ValueError(
                    "A training fold holds one class. Use stratified folds, or "
                    "cv=None if a class has a single subject or group."
                )
            known = cohort
            if self.pairwise:
                known = cohort._replace(X=_safe_indexing(cohort.X, train, axis=1))
            yield FoldFit(fit_on(template, known, train), known, train, test)

    def tested(self) -> Cohort:
        """Return the test rows of one split after another, without their markers."""
        cohort, splits = self._split
        rows = np.concatenate([test for _, test in splits])
        tested = cohort._replace(X=cohort.y).take(rows)
        if tested.groups is None and np.bincount(rows).max() > 1:
            tested = tested._replace(groups=rows)  # repeats make no more patients
        if not np.bincount(tested.positive, tested.weights, 2).all():
            raise ValueError(
                "The test rows of cv hold one class. Use stratified folds."
            )
        return tested

    @cached_property
    def _split(self) -> tuple[Cohort, list[Split]]:
        cohort, cv = self.given, self.cv
        # KFold and its like would ignore the groups.
        is_theirs = type(cv).__module__.startswith("sklearn.")
        if cohort.groups is not None and is_theirs and not hasattr(cv, "test_fold"):
            cv = ByPatient(cv, cohort.groups, cohort.y)
        rows, shares, splits = split_weighted(
            cv,
            cohort.X,
            cohort.y,
            None if self.pairwise else cohort.weights,
            groups=self.groups if hasattr(self.cv, "split") else cohort.groups,
            random_state=self.random_state,
        )
        if not isinstance(rows, slice):
            params = cohort.fit_params or {}
            weighted = {key: shares for key in params if params[key] is cohort.weights}
            cohort = cohort.take(rows)
            params = (cohort.fit_params or {}) | weighted
            cohort = cohort._replace(weights=shares, fit_params=params)
        every = np.arange(len(cohort.y))
        return cohort, [(every[train], every[test]) for train, test in splits]
