"""Columns that name patients. As markers they predict perfectly in a sorted table."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Floats
from ._cells import distinct_cells, is_blank, parse_result
from ._tables import plain_numbers

_FEWEST_ROWS = 20
_NEAR = 10
_ID_NAME = re.compile(r"(.*[\W_])?(?i:id|mrn)|.*[a-z](ID|Id)")


def looks_like_id(column: Any, name: str = "") -> bool:
    """Tell whether a column, of numbers or of text, names the rows."""
    values = plain_numbers(column)
    if values is None:
        codes, cells = distinct_cells(column, f"Marker {name!r}")
        parsed = [parse_result(cell) for cell in cells]
        if None in parsed:
            filled = np.array([*(not is_blank(cell) for cell in cells), False])
            return hardly_repeats(parsed.count(None), int(filled[codes].sum()))
        values = np.array([*parsed, np.nan])[codes]
    return are_serial_numbers(values, name)


def refuse_respelt_ids(ids: Any, name: str) -> None:
    """Refuse one patient under two spellings, who could train and test at once."""
    if ids.dtype.kind in "biufmM":
        return
    distinct = pd.Index(pd.unique(ids))
    spelt = distinct.astype(str).str.strip().str.lower()
    if (twice := spelt.duplicated()).any():
        alike = distinct[spelt == spelt[twice.argmax()]].tolist()
        raise ValueError(
            f"The {name} {alike} differ only in spaces or type, or in letter case. "
            "Make them agree."
        )


def hardly_repeats(n_distinct: int, n_filled: int) -> bool:
    """Tell whether text has too many values to be categories."""
    return n_distinct > max(5, n_filled / 2)


def are_serial_numbers(values: Floats, name: str, n_columns: int = 1) -> bool:
    """Tell whether whole numbers avoid each other as no measurement would.

    Of the pairs of measurements that lie within 10 of each other, at least one in 21
    is a tie on average, whatever their distribution. Serial numbers have the near
    pairs without the ties, and gaps or prefixes do not change that.
    """
    values = values[np.isfinite(values)]
    size = len(values)
    if size < _FEWEST_ROWS or (values != np.rint(values)).any():
        return False
    values = np.unique(values)  # a spike, as of zeros, is ties and not near pairs
    steps, ties = np.diff(values), size - len(values)
    if ties >= size / 2:
        return False
    if _ID_NAME.fullmatch(name):
        return True
    # A short or evenly spaced series has too few near pairs to go by.
    if not ties and (steps == steps.min()).mean() >= 0.75:
        return True
    reach = np.searchsorted(values, values + _NEAR, side="right")
    expected_ties = (reach - np.arange(len(values)) - 1).sum() / (2 * _NEAR + 1)
    # A measurement gets this far in about one table in 100,000, however wide.
    return bool(expected_ties >= 12 + np.log(n_columns) + 4 * ties)
