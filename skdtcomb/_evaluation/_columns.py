"""The columns of a table of any kind, each read as a marker."""

import warnings
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from .._numerics import Floats
from .._resampling import Cohort, values_of
from .._validation import (
    Column,
    as_pandas,
    looks_like_id,
    read_column,
    table_columns,
)
from ..longitudinal import is_profile_frame, last_values
from ..rules import steps_with_columns, unwrap

_ID_BINS = 10
_BEYOND_CHANCE = 1e-3


class MarkerTable:
    """The columns of X as some fitted models see them, with their codes for blanks.

    Profiles give each marker's last value among the visits that the models use.
    """

    def __init__(self, X: Any, models: Iterable[Any]) -> None:
        models = list(models)
        if is_profile_frame(X):
            limits = values_of("max_visits", [unwrap(m)[1] for m in models])
            X = last_values(X, None if None in limits else max(limits, default=None))
            models = []
        X = as_pandas(X)
        self.labels = marker_names(X)
        self._columns: Any = []
        if self.labels:
            self._columns = X.tocsc() if sparse.issparse(X) else table_columns(X)
        self._codes = [
            (code, set(columns.tolist()))
            for model in models
            for step, columns in steps_with_columns(model, len(self.labels))
            for code in values_of("missing_values", step)
            if not pd.isna(code)
        ]

    def cells(self, column: int) -> Any:
        """Return a column as it was given."""
        if sparse.issparse(self._columns):
            return self._columns[:, [column]].toarray().ravel()
        return self._columns[column]

    def read(self, column: int, like: Column | None = None) -> tuple[Floats, Column]:
        """Return a column's values, with NaN for blanks, and how it was read."""
        cells = self.cells(column)
        if codes := [code for code, columns in self._codes if column in columns]:
            cells = pd.Series(cells)
            cells = cells.mask(cells.isin(codes))
        if like is None:
            values, like = read_column(cells, self.labels[column])
        else:
            values = like.read(cells)
        if np.isinf(values).any():
            raise ValueError("Some values are infinite.")
        return values, like


def marker_names(X: Any) -> list[str]:
    """Name the columns of a table of markers. Any other X has none."""
    if is_profile_frame(X):
        return []
    if hasattr(X, "columns"):
        return [str(name) for name in as_pandas(X).columns]
    if hasattr(X, "shape"):
        width = X.shape[1] if len(X.shape) == 2 else 0
    else:
        is_table = all(np.ndim(row) == 1 and len(row) == len(X[0]) for row in X[:100])
        width = len(X[0]) if is_table else 0
    return [f"x{column}" for column in range(width)]


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name`, with a number after it if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def refuse_ids(cohort: Cohort, models: Iterable[Any]) -> None:
    """Refuse a patient number that a fitted model reads and that tells the outcome.

    No split can expose such a column, since it predicts the test rows as well. One
    that tells nothing only adds noise, and gets a warning.
    """
    if sparse.issparse(cohort.X) or is_profile_frame(cohort.X):
        return
    table = MarkerTable(cohort.X, [])
    read = [steps_with_columns(m, len(table.labels))[-1][1] for m in models]
    for column in sorted(set().union(*read)):
        try:
            values, kind = table.read(column)
        except TypeError, ValueError:
            continue  # text, which is the model's to read
        if _repeats_outcome(cohort, values):
            warnings.warn(
                f"Column {kind.name!r} has one value for every case and another for "
                "every control. If it is the outcome, leave it out.",
                stacklevel=4,
            )
        if not looks_like_id(values, kind.name):
            continue
        remedy = (
            "Leave it out, or make it the index. If it is a marker, such as a rank, "
            "divide it by its largest value."
        )
        if _follows(cohort, values):
            raise ValueError(
                f"Column {kind.name!r} looks like an id, and the outcome follows its "
                f"order, so a model would predict from it. {remedy}"
            )
        warnings.warn(
            f"Column {kind.name!r} holds consecutive whole numbers or nearly so, like "
            f"an id. {remedy}",
            stacklevel=4,
        )


def _repeats_outcome(cohort: Cohort, values: Floats) -> bool:
    case, control = values[[cohort.positive.argmax(), cohort.positive.argmin()]]
    return (
        case != control and (values == np.where(cohort.positive, case, control)).all()
    )


def _follows(cohort: Cohort, values: Floats) -> bool:
    """Test by chi-square whether the share of cases differs between tenths."""
    parts = np.array_split(cohort.positive[np.argsort(values)], _ID_BINS)
    share = cohort.positive.mean()
    spread = sum(len(part) * (part.mean() - share) ** 2 for part in parts)
    return bool(chdtrc(_ID_BINS - 1, spread / (share * (1 - share))) < _BEYOND_CHANCE)
