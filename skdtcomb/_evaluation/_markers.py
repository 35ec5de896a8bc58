"""The single markers to set beside a combination."""

import warnings
from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics import Floats, Ints
from .._resampling import Cohort, parameters_named
from .._validation import check_number, check_vector
from ..cutoffs import fit_threshold
from ..longitudinal import is_profile_frame, last_values
from ..metrics import SIGNS
from ._auc import Folds
from ._performance import Performance
from ._scoring import Prediction, auc

_FEWEST_IDS = 20


class SingleMarker(NamedTuple):
    """A column of X as a test by itself, with the rule that all training rows give."""

    label: str
    column: int
    values: Floats
    direction: str
    threshold: float

    def predict(self, values: Floats) -> Prediction:
        """Score and call values of the marker."""
        sign = SIGNS[self.direction]
        return Prediction(sign * values, sign * values >= sign * self.threshold)


class Baselines:
    """The `limit` columns with the best apparent AUC, each as a test by itself.

    `markers` holds them by a name that is not `taken`, the best first, and `left_out`
    says why some columns cannot serve. `criterion` is a cut-off with its parameters.
    """

    def __init__(
        self,
        training: Cohort,
        estimators: Iterable[Any],
        limit: int | None,
        criterion: tuple[Any, Any] = ("youden", None),
        taken: Iterable[str] = (),
    ) -> None:
        if limit is not None:
            check_number("max_markers", limit, 0, integer=True)
        self.criterion, self.limit = criterion, limit
        self.markers: dict[str, SingleMarker] = {}
        self.left_out: dict[str, str] = {}
        self._estimators = list(estimators)
        table, folds = self._table(training.X), Folds.of(training)
        labels = [] if limit == 0 else marker_names(table)
        names, strength = dict.fromkeys(taken), {}
        for column, label in enumerate(labels):
            names[name := unused_name(label, names)] = None
            try:
                values = _read_column(table, column, label)
                strength[name, column] = _strength(values, label, folds)
            except (TypeError, ValueError) as error:
                self.left_out[name] = str(error)
        self.n_usable = len(strength)
        for name, column in sorted(strength, key=lambda key: -strength[key])[:limit]:
            values = _read_column(table, column, labels[column]).copy()
            try:
                rule = self._fit(values, folds, folds.tested)
            except ValueError as error:
                self.left_out[name] = str(error)
            else:
                self.markers[name] = SingleMarker(labels[column], column, values, *rule)

    @property
    def screening(self) -> float:
        """The number of usable columns for each marker that was asked for."""
        return max(self.n_usable / (self.limit or np.inf), 1)

    def cross_validate(self, folds: Folds) -> dict[str, Performance]:
        """Assess each marker with a direction and cut-off from each fold's training."""

        def assess(marker: SingleMarker) -> Performance:
            scores, fits = {"higher": marker.values, "lower": -marker.values}, []
            for train, _ in folds.splits:
                direction, threshold = self._fit(marker.values, folds, train)
                score = scores[direction]
                fits.append(Prediction(score, score >= SIGNS[direction] * threshold))
            final = marker.predict(marker.values)
            return Performance(folds, fits, final, screening=self.screening)

        return self._each(assess)

    def apply(
        self, cohort: Cohort, sample: str, *, new: bool
    ) -> dict[str, Performance]:
        """Assess the final rules on the training rows, or on `new` ones."""
        table, folds = self._table(cohort.X), Folds.of(cohort)
        labels, screening = marker_names(table), 1 if new else self.screening

        def assess(marker: SingleMarker) -> Performance:
            values = marker.values
            if new:
                values = _read_column(table, _find(marker, labels), marker.label)
            own = marker.predict(values)
            return Performance(folds, [own], own, sample, screening)

        return self._each(assess)

    def _each(
        self, assess: Callable[[SingleMarker], Performance]
    ) -> dict[str, Performance]:
        """Assess every marker, and leave out those that fail, with the reason."""
        results = {}
        for name, marker in list(self.markers.items()):
            try:
                results[name] = assess(marker)
            except (TypeError, ValueError) as error:
                del self.markers[name]
                self.left_out[name] = str(error)
        return results

    def _fit(self, values: Floats, folds: Folds, rows: Ints) -> tuple[str, float]:
        sample = values[rows], folds.positive[rows], folds.weights_of(rows)
        direction = "higher" if auc(*sample) >= 0.5 else "lower"
        return direction, fit_threshold(*sample, *self.criterion, direction)

    def _table(self, X: Any) -> Any:
        """Return X, or for profiles the last values that the estimators get to see."""
        if not is_profile_frame(X):
            return X
        limits = [
            limit
            for estimator in self._estimators
            for _, limit in parameters_named("max_visits", estimator.get_params())
        ]
        return last_values(X, None if None in limits else max(limits, default=None))


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name`, with a number after it if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def marker_names(X: Any) -> list[str]:
    """Name the columns of a table of markers. Any other X has none."""
    if is_profile_frame(X):
        return []
    if hasattr(X, "columns"):
        return [str(name) for name in X.columns]
    if hasattr(X, "shape"):
        width = X.shape[1] if len(X.shape) == 2 else 0
    else:
        is_table = all(np.ndim(row) == 1 and len(row) == len(X[0]) for row in X[:100])
        width = len(X[0]) if is_table else 0
    return [f"x{column}" for column in range(width)]


def _read_column(X: Any, column: int, label: str) -> Floats:
    """Return a column as finite numbers, or raise why it cannot serve as a marker."""
    if isinstance(X, list | tuple):
        values = [row[column] for row in X]
    elif sparse.issparse(X):
        values = X[:, [column]].toarray()
    else:
        values = X.iloc[:, column] if isinstance(X, pd.DataFrame) else X[:, column]
    try:
        return np.ascontiguousarray(check_vector(f"Marker {label!r}", values))
    except (TypeError, ValueError):
        raise ValueError("Some values are missing, or are not numbers.") from None


def _find(marker: SingleMarker, labels: list[str]) -> int:
    """Find a training marker among the test columns, which a pipeline may reorder."""
    if labels[marker.column : marker.column + 1] == [marker.label]:
        return marker.column
    if marker.label not in labels:
        raise ValueError("The test rows have no such column.")
    return labels.index(marker.label)


def _strength(values: Floats, label: str, folds: Folds) -> float:
    """Return the distance of the apparent AUC from 0.5."""
    if values.min() == values.max():
        raise ValueError("All values are the same.")
    spans_rows = len(values) >= _FEWEST_IDS and np.ptp(values) == len(values) - 1
    if spans_rows and (np.diff(np.sort(values)) == 1).all():
        warnings.warn(
            f"Column {label!r} holds consecutive whole numbers, like a row number "
            "or an id. If it is one, drop it: in a table that was sorted by "
            "outcome, it predicts perfectly.",
            stacklevel=4,
        )
    return abs(auc(values, folds.positive, folds.weights) - 0.5)
