"""Tables and columns of markers, read as numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from .._numerics import Bools, Floats


def check_markers(
    estimator: Any, X: Any, *, reset: bool, allow_nan: bool = False
) -> Floats:
    """Return X as a float matrix; learn its columns if `reset`, else compare them.

    The result may be the caller's own array: never write to it.
    """
    table = X
    # check_array would take a quarter of a small fit to pass these.
    if not (type(X) in (np.ndarray, pd.DataFrame) and X.ndim == 2 and X.size):
        table = check_array(
            X.to_numpy() if isinstance(X, pd.DataFrame) else _unmasked(X),
            dtype=None,
            ensure_all_finite=False,
            estimator=estimator,
        )
    named = X if hasattr(X, "columns") else table
    try:
        validate_data(estimator, named, reset=reset, skip_check_array=True)
    except ValueError as error:
        if "same order" not in str(error):
            raise
        raise ValueError(
            f"{error}The order is {_listed(marker_names(estimator))}. Pass "
            "X[model.feature_names_in_]."
        ) from None
    matrix = _as_floats(table, lambda column: _column_name(estimator, column))
    usable = ~np.isinf(matrix) if allow_nan else np.isfinite(matrix)
    if not usable.all():
        column, *others = np.flatnonzero(~usable.all(axis=0)).tolist()
        name, names = _column_name(estimator, column), marker_names(estimator)
        message = _not_finite(name, matrix[:, column], usable[:, column], X)
        if others:
            also = _listed([names[other] for other in others])
            message += f" Also missing or infinite in some rows: {also}."
        raise ValueError(message)
    return matrix


def marker_names(estimator: Any) -> list[str]:
    """Return the column names that an estimator was fitted with, or x0, x1, ..."""
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return [f"x{column}" for column in range(estimator.n_features_in_)]


def _listed(names: list[str]) -> str:
    rest = f" and {len(names) - 20:,} more" if len(names) > 20 else ""
    return ", ".join(map(repr, names[:20])) + rest


def _column_name(estimator: Any, column: int) -> str:
    return f"Marker {marker_names(estimator)[column]!r}"


def check_vector(name: str, values: Any, *, allow_nan: bool = False) -> Floats:
    """Return one column of finite numbers. Never write to the result."""
    column = values if isinstance(values, pd.Series) else np.asarray(_unmasked(values))
    if column.ndim != 1 and column.shape[1:] != (1,):
        raise ValueError(f"{name} must be one column; its shape is {column.shape}.")
    if isinstance(column, pd.Series):
        vector = _parse_column(column, lambda _: name, 0)
    else:
        vector = _as_floats(column[:, None], lambda _: name).ravel()
    usable = ~np.isinf(vector) if allow_nan else np.isfinite(vector)
    if not usable.all():
        raise ValueError(_not_finite(name, vector, usable, values))
    return vector


def _unmasked(values: Any) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    return values


def _not_finite(name: str, values: Floats, usable: Bools, source: Any) -> str:
    row = int(usable.argmin())
    place = f"of {len(values)} rows, first in row {row}"
    if isinstance(source, pd.Series | pd.DataFrame):
        (label,) = source.index[[row]].tolist()
        place += "" if str(label) == str(row) else f" (index {label!r})"
    if np.isnan(values[row]):
        # Imputing ahead of cross-validation would leak the test rows.
        inside = " in a Pipeline" if name.startswith("Marker") else ""
        return (
            f"{name} has a missing value (NaN) in {np.isnan(values).sum()} {place}. "
            f"Impute them{inside}, or drop those rows."
        )
    return (
        f"{name} is infinite in {np.isinf(values).sum()} {place}. Correct those values "
        "or drop those rows."
    )


def _as_floats(table: Any, name_of: Any) -> Floats:
    """Convert an array or a DataFrame, with NaN for every kind of missing value."""
    is_frame = isinstance(table, pd.DataFrame)
    dtypes = set(table.dtypes) if is_frame else {table.dtype}
    precisions = {_precision(dtype) for dtype in dtypes}
    if len(precisions) == 1 and (precision := precisions.pop()):
        return _widened(table, precision)
    columns = (column for _, column in table.items()) if is_frame else table.T
    return np.column_stack(
        [_parse_column(pd.Series(c), name_of, j) for j, c in enumerate(columns)]
    )


def _precision(dtype: Any) -> type | None:
    if dtype.kind not in "biuf":
        return None
    return np.float32 if dtype.kind == "f" and dtype.itemsize == 4 else np.float64


def _widened(numbers: Any, precision: type) -> Floats:
    if not isinstance(numbers, np.ndarray):
        numbers = numbers.to_numpy(precision, na_value=np.nan)
    if precision is np.float32:
        return typed_decimals(numbers)
    return numbers.astype(np.float64, copy=False)


def _parse_column(column: pd.Series, name_of: Any, position: int) -> Floats:
    if precision := _precision(column.dtype):
        return _widened(column, precision)
    if column.dtype.kind in "mMc":
        kind = "Complex" if column.dtype.kind == "c" else "Date and time"
        raise ValueError(
            f"{kind} data not supported. {name_of(position)} holds {column.dtype} "
            "values: convert them to real numbers, or leave it out."
        )
    values = column.to_numpy(object, na_value=np.nan)
    try:
        return values.astype(np.float64)
    except ValueError:
        row = int(
            (pd.to_numeric(column, errors="coerce").isna() & column.notna()).argmax()
        )
        raise ValueError(
            f"{name_of(position)} holds text that is not a number, such as "
            f"{values[row]!r} in row {row}. {_text_remedy(str(values[row]).strip())}"
        ) from None


def _text_remedy(text: str) -> str:
    if text.startswith(("<", ">", "≤", "≥")):
        return (
            "Replace results beyond a detection limit by a number, such as the limit."
        )
    if "," in text and any(character.isdigit() for character in text):
        return (
            "A comma may mark decimals or thousands: say which when reading the file, "
            "as in pandas.read_csv(..., decimal=',')."
        )
    return "Recode it as numbers, or leave it out."


def typed_decimals(single: np.ndarray) -> Floats:
    """Widen float32 to the decimals that were typed: 0.7, not 0.699999988.

    Otherwise values at a cut-off fall short of it, and searches exploit the noise.
    """
    double = single.astype(np.float64)
    with np.errstate(all="ignore"):
        decimals = 5 - np.floor(np.log10(np.abs(single)))
        unit = _POWERS_OF_TEN.take(decimals.astype(np.intp), mode="clip")
        typed = np.rint(double * unit) / unit
    return np.where(typed.astype(np.float32) == single, typed, double)


_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
