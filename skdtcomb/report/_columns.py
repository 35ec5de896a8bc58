"""Columns that an option names in X, or brings with it."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import MarkerTable, marker_names
from .._validation import as_pandas, check_aligned


def named_in(X: Any, option: str, given: Any) -> list[int] | None:
    """Return the columns of X that `given` names, or None if it holds values itself."""
    labels, n_rows = marker_names(X), X.shape[0] if hasattr(X, "shape") else len(X)
    if isinstance(given, str | Integral):
        given = [given]
    elif not isinstance(given, list | tuple | pd.Index) or (
        len(given) == n_rows and not set(map(str, given)) <= set(labels)
    ):
        return None
    places = []
    for name in given:
        if str(name) in labels:
            places.append(labels.index(str(name)))
        elif isinstance(name, Integral) and 0 <= int(name) < len(labels):
            places.append(int(name))
        else:
            raise ValueError(
                f"{option} names {name!r}, which is not a column of X. For other "
                f"columns, pass them: {option}=table[[{name!r}]]."
            )
    if not places:
        raise ValueError(f"{option} names no column. Name one, or leave it out.")
    return list(dict.fromkeys(places))


def given_columns(X: Any, option: str, given: Any) -> dict[str, pd.Series]:
    """Return copies of the columns that an option names or holds, by name."""
    if (places := named_in(X, option, given)) is not None:
        table = MarkerTable(X, [])
        return {table.labels[j]: pd.Series(table.cells(j), copy=True) for j in places}
    # Alignment is checked first, since pandas gives an index to what had none.
    if isinstance(given, Mapping):
        for column in given.values():
            check_aligned(X=X, **{option: column})
        named = {str(name): as_pandas(column) for name, column in given.items()}
    else:
        table = as_pandas(given)
        if np.ndim(table) not in (1, 2):
            raise ValueError(f"{option} must name or hold columns; got {given!r}.")
        check_aligned(X=X, **{option: given})
        if np.ndim(table) == 1:
            named = {str(getattr(table, "name", None) or option.capitalize()): table}
        else:
            named = {str(name): column for name, column in pd.DataFrame(table).items()}
    return {name: pd.Series(column, copy=True) for name, column in named.items()}
