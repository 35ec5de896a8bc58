"""The training data that a method fits its score to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from .._numerics import Bools, Floats, Ints
from .._public import public
from .._resampling import Split, make_splits
from .._validation import Column
from ..preprocessing import MarkerScaler
from ..rules import Expression, Result, Sum, standardized


@public("skdtcomb.combiners")
@dataclass(frozen=True, eq=False)
class TrainingData:
    """The checked rows that have weight. Never write to its arrays.

    Attributes
    ----------
    markers : ndarray of shape (n_samples, n_features)
        Marker values, after any standardisation. For a method that reads laboratory
        tables, blanks are NaN and categories are their places among the levels.
    positive : ndarray of shape (n_samples,)
        True for the diseased.
    weights : ndarray of shape (n_samples,)
        All above zero.
    names : list of str
        The markers' names.
    groups : ndarray of shape (n_samples,) or None
        The patient or centre of each row.
    columns : list or None
        For a laboratory table, the name, kind and levels of each column.
    scaler : MarkerScaler or None
        What standardised the markers.
    rows : ndarray of shape (n_given,) or None
        Which of the rows given to `fit` these are, if not all.
    levels : dict
        The levels of each column that holds categories, by its position.

    Examples
    --------
    >>> import numpy as np
    >>> from skdtcomb.combiners import TrainingData
    >>> data = TrainingData(np.eye(2), np.array([False, True]), np.ones(2), ["a", "b"])
    >>> data.linear([0, 2], 1)
    Sum(terms=(Marker(column=1),), weights=(2.0,), constant=1.0)
    """

    markers: Floats
    positive: Bools
    weights: Floats
    names: Sequence[str]
    groups: np.ndarray | None = None
    columns: Sequence[Column] | None = None
    scaler: MarkerScaler | None = None
    rows: Bools | None = None
    levels: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)

    @cached_property
    def terms(self) -> list[Expression]:
        """For each column of `markers`, the expression that computes it."""
        return [self._term(column) for column in range(len(self.names))]

    def linear(self, weights: Any, constant: float = 0.0) -> Sum:
        """Make a weighted sum of the columns of `markers`.

        Parameters
        ----------
        weights : array-like of shape (n_features,)
            The weight of each column.
        constant : float, default=0.0
            The intercept.

        Returns
        -------
        Sum
            The same score in the units of the input.
        """
        used = np.flatnonzero(weights)
        terms = map(self._term, used.tolist())
        return Sum.of(terms, np.asarray(weights)[used].tolist(), constant)

    def take(self, rows: Ints) -> TrainingData:
        """Select some rows, such as those of a fold.

        Parameters
        ----------
        rows : ndarray
            Their positions.

        Returns
        -------
        TrainingData
            Those rows, with the same standardisation.
        """
        return replace(
            self,
            markers=self.markers.T.take(rows, axis=1).T,
            positive=self.positive[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            rows=None,
        )

    def splits(self, cv: Any = 5, random_state: Any = 0) -> list[Split]:
        """Split the rows for tuning, with both classes in every training set.

        Parameters
        ----------
        cv : int, splitter or iterable of splits, default=5
            A number gives stratified, shuffled folds that keep each group together.
            Listed splits count all rows that were given to `fit`.
        random_state : int, RandomState or None, default=0
            Shuffles the folds.

        Returns
        -------
        list of (train, test)
            Positions among these rows.
        """
        is_listed = not (cv is None or isinstance(cv, Integral) or hasattr(cv, "split"))
        if self.rows is not None and (is_listed or hasattr(cv, "test_fold")):
            kept, place = self.rows, self.rows.cumsum() - 1
            splits = [
                (place[train][kept[train]], place[test][kept[test]])
                for train, test in make_splits(cv, kept, kept)
                if kept[test].any()
            ]
        else:
            labels, groups = self.positive, self.groups
            splits = make_splits(
                cv, self.markers, labels, groups=groups, random_state=random_state
            )
        if not splits or any(
            len(np.unique(self.positive[train])) < 2 for train, _ in splits
        ):
            raise ValueError("A training fold holds one class. Use stratified folds.")
        return splits

    @property
    def offsets(self) -> Floats:
        """What standardisation took off each marker, on the new scale."""
        if self.scaler is None:
            return np.zeros(len(self.names))
        return np.abs(self.scaler.center_ / self.scaler.scale_)

    def _term(self, column: int) -> Expression:
        levels = self.levels.get(column, ())
        if self.columns is None or levels:
            return standardized(self.scaler, column, levels)
        return Result(column)
