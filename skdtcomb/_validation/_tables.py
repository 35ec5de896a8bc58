"""Tables of any library, as one of two types: a 2-D array or a pandas frame."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from .._numerics import Floats

_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])


def as_table(X: Any, estimator: Any = None) -> Any:
    """Return X as a 2-D array or a pandas frame, whose columns keep their types."""
    X = as_pandas(X)
    # check_array would take a quarter of a small fit to pass these.
    if (
        (type(X) is np.ndarray or isinstance(X, pd.DataFrame))
        and X.ndim == 2
        and X.size
    ):
        return X
    if type(X) is dict or isinstance(X, pd.Series):
        raise ValueError(
            f"Expected a 2-dimensional container but got a {type(X).__name__}. For one "
            "patient, pass pandas.DataFrame([patient]); for one marker, table[[name]]."
        )
    cells = X.to_numpy() if isinstance(X, pd.DataFrame) else unmasked(X)
    table = check_array(cells, dtype=None, ensure_all_finite=False, estimator=estimator)
    # One text cell in a list of rows would turn every other into text.
    return np.array(cells, dtype=object) if table.dtype.kind == "U" else table


def as_pandas(data: Any) -> Any:
    """Convert a table or a column of polars or pyarrow. Return the rest as it is."""
    library = type(data).__module__.partition(".")[0]
    if library == "pyarrow":
        return data.to_pandas()
    if library != "polars":
        return data
    # polars' own conversion needs pyarrow.
    if hasattr(data, "get_columns"):
        return pd.DataFrame({c.name: as_pandas(c) for c in data.get_columns()})
    if hasattr(data, "collect"):
        raise ValueError("The table is a LazyFrame. Call its collect() first.")
    values, kind = data.to_numpy(), type(data.dtype).__name__
    if kind == "Enum":
        values = pd.Categorical(values, data.dtype.categories.to_list(), ordered=True)
    elif kind == "Categorical":
        values = pd.Categorical(values)
    elif data.dtype.is_integer() and data.null_count():
        values = pd.array(data.to_list(), dtype="Int64")  # small ones came as float32
    return pd.Series(values, name=data.name)


def table_columns(X: Any) -> list[Any]:
    """Return the columns of any table, each a 1-D array or a pandas Series."""
    table = as_table(X)
    if isinstance(table, pd.DataFrame):
        return [column for _, column in table.items()]
    return list(table.T)


def column_names(X: Any) -> list[str]:
    """Return the names that an estimator would give the columns of a table."""
    table = as_table(X)
    if isinstance(table, pd.DataFrame) and all(isinstance(c, str) for c in table):
        return list(table.columns)
    return [f"x{column}" for column in range(table.shape[1])]


def check_columns(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Return `as_table(X)`; learn its columns if `reset`, else compare them."""
    table = as_table(X, estimator)
    # validate_data takes a tenth of a small fit to find that an array has no names.
    if type(table) is np.ndarray and not hasattr(estimator, "feature_names_in_"):
        if reset:
            estimator.n_features_in_ = table.shape[1]
            vars(estimator).pop("_column_labels", None)
        if getattr(estimator, "n_features_in_", None) == table.shape[1]:
            return table
    # It takes most of a small prediction to find that a frame's names are the same.
    known = [] if reset else list(getattr(estimator, "feature_names_in_", ()))
    if isinstance(table, pd.DataFrame) and table.columns.tolist() == known:
        return table
    try:
        validate_data(estimator, table, reset=reset, skip_check_array=True)
    except ValueError as error:
        if "same order" not in str(error):
            raise
        raise ValueError(
            f"{error}The order is {listed(marker_names(estimator))}. Pass "
            "X[model.feature_names_in_]."
        ) from None
    # scikit-learn passes over names that are not text.
    unnamed = isinstance(table, pd.DataFrame) and not isinstance(table.columns[0], str)
    labels = table.columns.tolist() if unnamed else None
    if reset:
        vars(estimator).pop("_column_labels", None)
        if labels:
            estimator._column_labels = labels
    elif labels and labels != getattr(estimator, "_column_labels", labels):
        raise ValueError(
            f"The columns are {listed(labels)}, but were "
            f"{listed(estimator._column_labels)} in fit. Pass the same columns in the "
            "same order."
        )
    return table


def marker_names(estimator: Any) -> list[str]:
    """Return the column names that an estimator was fitted with, or x0, x1, ..."""
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return list(_numbered(estimator.n_features_in_))


@lru_cache(4)
def _numbered(n_columns: int) -> tuple[str, ...]:
    return tuple(f"x{column}" for column in range(n_columns))


def listed(values: Any) -> str:
    """Quote the first twenty values for a message."""
    rest = f" and {len(values) - 20:,} more" if len(values) > 20 else ""
    return ", ".join(map(repr, values[:20])) + rest


def unmasked(values: Any) -> Any:
    """Turn the masked cells of an array into NaN."""
    if isinstance(values, np.ma.MaskedArray):
        kind = float if values.dtype.kind in "biuf" else object
        return np.ma.filled(values.astype(kind), np.nan)
    return values


def plain_numbers(data: Any) -> Floats | None:
    """Return a table or column of numeric type as floats in one step, or else None.

    The result may be the caller's own array: never write to it.
    """
    dtypes = set(data.dtypes) if isinstance(data, pd.DataFrame) else {data.dtype}
    precisions = {_precision(dtype) for dtype in dtypes}
    if len(precisions) > 1 or (precision := precisions.pop()) is None:
        return None
    if not isinstance(data, np.ndarray):
        data = data.to_numpy(precision, na_value=np.nan)
    if precision is np.float32:
        return typed_decimals(data)
    return data.astype(np.float64, copy=False)


def _precision(dtype: Any) -> type | None:
    if isinstance(dtype, pd.SparseDtype):
        dtype = dtype.subtype
    if dtype.kind not in "biuf":
        return None
    return np.float32 if dtype.kind == "f" and dtype.itemsize == 4 else np.float64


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
