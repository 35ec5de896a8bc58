"""Columns that an option names in X, or brings with it."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import marker_names
from .._validation import as_pandas, as_table, check_aligned, table_columns


def named_in(X: Any, option: str, given: Any) -> list[int] | None:
    """Return the columns of X that `given` names, or None if it holds values itself."""
    labels = marker_names(X)
    if isinstance(given, str | Integral):
        given = [given]
    elif not isinstance(given, list | tuple | pd.Index) or (
        len(given) == len(X) and not set(map(str, given)) <= set(labels)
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
        labels, columns = marker_names(X), table_columns(as_table(X))
        return {labels[j]: pd.Series(columns[j], copy=True) for j in places}
    given = as_pandas(given)
    if isinstance(given, Mapping):
        named = {str(name): as_pandas(column) for name, column in given.items()}
    elif np.ndim(given) == 1:
        named = {str(getattr(given, "name", None) or option.capitalize()): given}
    elif np.ndim(given) == 2:
        named = {str(name): column for name, column in pd.DataFrame(given).items()}
    else:
        raise ValueError(f"{option} must name or hold columns; got {given!r}.")
    for column in named.values():
        check_aligned(X=X, **{option: column})
    return {name: pd.Series(column, copy=True) for name, column in named.items()}
