"""Tables and columns that must hold plain numbers."""

from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats
from ._cells import (
    distinct_cells,
    limit_side,
    mistake_in,
    not_a_number,
    parse_result,
    read_levels,
)
from ._laboratory import declared_levels, distinct_grades
from ._tables import (
    as_pandas,
    check_columns,
    listed,
    marker_names,
    plain_numbers,
    table_columns,
    unmasked,
)

_READERS = (
    "Put MarkerEncoder() ahead of the estimator in a Pipeline, or use AutoCombiner: "
    "both read blanks, detection limits and categories."
)


def check_markers(
    estimator: Any, X: Any, *, reset: bool, allow_nan: bool = False
) -> Floats:
    """Return X as a float matrix; learn its columns if `reset`, else compare them.

    The result may be the caller's own array: never write to it.
    """
    table = check_columns(estimator, X, reset=reset)
    matrix = plain_numbers(table)
    if reset:
        vars(estimator).pop("_grades", None)
    if matrix is None or learnt_grades(estimator):
        matrix = _read_columns(estimator, table_columns(table), reset)
    usable = ~np.isinf(matrix) if allow_nan else np.isfinite(matrix)
    if not usable.all():
        column, *others = np.flatnonzero(~usable.all(axis=0)).tolist()
        names = marker_names(estimator)
        subject, values = f"Marker {names[column]!r}", matrix[:, column]
        message = _not_finite(subject, values, usable[:, column], table, _READERS)
        if others:
            also = listed([names[other] for other in others])
            message += f" Also missing or infinite in some rows: {also}."
        raise ValueError(message)
    return matrix


def learnt_grades(estimator: Any) -> dict[int, tuple[Any, ...]]:
    """Return the ordered categories that `check_markers` read as ranks, by column."""
    return getattr(estimator, "_grades", {})


def _read_columns(estimator: Any, columns: list[Any], reset: bool) -> Floats:
    # New rows keep the ranks of the fit, whatever categories their own type lists.
    grades, read = dict(learnt_grades(estimator)), []
    for j, name in enumerate(marker_names(estimator)):
        subject = f"Marker {name!r}"
        if reset and (found := _grades_of(columns[j], subject)):
            grades[j] = found
        if j in grades:
            read.append(read_levels(columns[j], grades[j], name))
        else:
            read.append(_as_numbers(columns[j], subject, _READERS))
    if reset and grades:
        estimator._grades = grades
    return np.column_stack(read)


def check_vector(name: str, values: Any, *, allow_nan: bool = False) -> Floats:
    """Return one column of finite numbers. Never write to the result."""
    column = as_pandas(values)
    if isinstance(column, pd.Categorical):
        column = pd.Series(column)
    elif not isinstance(column, pd.Series | pd.DataFrame):
        column = np.asarray(unmasked(column))
    if column.ndim != 1:
        if column.shape[1:] != (1,):
            raise ValueError(f"{name} must be one column; its shape is {column.shape}.")
        column = column.iloc[:, 0] if isinstance(column, pd.DataFrame) else column[:, 0]
    vector = _as_numbers(column, name, "Recode it as numbers, as MarkerEncoder does.")
    usable = ~np.isinf(vector) if allow_nan else np.isfinite(vector)
    if not usable.all():
        remedy = "Impute them, or drop those rows."
        raise ValueError(_not_finite(name, vector, usable, values, remedy))
    return vector


def _as_numbers(column: Any, subject: str, remedy: str) -> Floats:
    """Read numbers, with NaN for blanks. Ordered categories are their ranks."""
    if (values := plain_numbers(column)) is not None:
        return values
    if grades := _grades_of(column, subject):
        return read_levels(column, grades, subject)
    codes, cells = distinct_cells(column, subject)
    numbers = [_plain_number(cell) for cell in cells]
    if None in numbers:
        stray = numbers.index(None)
        cause = "It is beyond a detection limit. " if limit_side(cells[stray]) else ""
        remedy = mistake_in(cells[stray]) or cause + remedy
        raise not_a_number(subject, codes, cells, stray, remedy)
    return np.array([*numbers, np.nan])[codes]


def _plain_number(cell: Any) -> float | None:
    return None if limit_side(cell) else parse_result(cell)


def _grades_of(column: Any, subject: str) -> tuple[Any, ...]:
    """Return a column's ordered categories, unless they are rising numbers anyway."""
    grades, ordered = declared_levels(column, subject)
    if not ordered:
        return ()
    numbers = np.array([_plain_number(grade) for grade in grades], dtype=float)
    rising = not np.isnan(numbers).any() and (np.diff(numbers) > 0).all()
    return () if rising else distinct_grades(grades, subject)


def _not_finite(
    subject: str, values: Floats, usable: Bools, source: Any, remedy: str
) -> str:
    row = int(usable.argmin())
    place = f"of {len(values)} rows, first in row {row}"
    if isinstance(source, pd.Series | pd.DataFrame):
        (label,) = source.index[[row]].tolist()
        place += "" if str(label) == str(row) else f" (index {label!r})"
    if np.isnan(values[row]):
        count = np.isnan(values).sum()
        return f"{subject} has a missing value (NaN) in {count} {place}. {remedy}"
    return (
        f"{subject} is infinite in {np.isinf(values).sum()} {place}. Correct those "
        "values or drop those rows."
    )
