"""One column as a laboratory exports it. Nothing here is learnt from data.

Exports to SQL and Excel repeat these rules, so they are kept simple.
"""

import datetime
import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Floats
from ._tables import listed, plain_numbers, typed_decimals

#: Text that stands for no result, once trimmed and in lower case. "none" is a grade.
BLANKS = ("", "na", "n/a", "nan", "null")

_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
_RESULT = re.compile(rf"(?:([<>]=?|[≤≥])\s*)?({_NUMBER})")
_TRUTHS = {"false": 0.0, "true": 1.0}
_DATES = (datetime.date, datetime.time, datetime.timedelta, pd.Period)
_DAY, _MONTH = r"\d{1,2}", "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"

# Text that is neither a number nor the name of a category, and what to do about it.
_MISTAKES = {
    r"[<>≤≥=\s+-]*[\d.]+(,\d+)+(\.\d+)?": (
        "A comma may mark decimals or thousands: say which when reading the file, as "
        "in pandas.read_csv(..., decimal=','), or replace it where the column also "
        "holds limits, as in column.str.replace(',', '.')."
    ),
    rf"(\d{{1,4}}([-/.]){_DAY}\2\d{{2,4}}|\d{{4}}[-/]\d\d|{_DAY}:\d\d:\d\d"
    rf"|({_DAY}[-/. ]*)?{_MONTH}[-/., ]*({_DAY},? )?\d{{2,4}})([ t].*)?": (
        "It looks like a date or a time: turn it into a number, such as an age, or "
        "leave the column out."
    ),
    rf"[<>≤≥=\s]*{_NUMBER}\s*(%|[a-zµμ]*/[a-zµμ][a-z0-9./]*)": (
        "Take the unit out of the cells, once all are in the same unit."
    ),
}


def read_results(column: Any, name: str) -> Floats:
    """Read numbers, with NaN for blanks. Never write to the result.

    A result beyond a limit lies half the limit's size beyond it: "<0.5" and "≤ 0.5"
    are 0.25, and ">5000" is 7500. Beyond a limit of 0 it is -0.5 or 0.5.
    """
    values = plain_numbers(column)
    if values is None:
        values = results_of(*distinct_cells(column, f"Marker {name!r}"), name)
    refuse_infinite(values, f"Marker {name!r}")
    return values


def results_of(codes: np.ndarray, cells: list[Any], name: str) -> Floats:
    """Read the output of `distinct_cells` as numbers."""
    parsed = [parse_result(cell) for cell in cells]
    if None in parsed:
        stray = parsed.index(None)
        remedy = mistake_in(cells[stray]) or (
            "Replace it by a number, a limit such as '<0.5' or a blank. If the column "
            "holds categories, give it the type 'category' before fitting."
        )
        raise not_a_number(f"Marker {name!r}", codes, cells, stray, remedy)
    return np.array([*parsed, np.nan])[codes]


def read_levels(column: Any, levels: Sequence[Any], name: str) -> Floats:
    """Return each row's place among `levels`, with NaN for blanks."""
    return places_of(*distinct_cells(column, f"Marker {name!r}"), levels, name)


def places_of(
    codes: np.ndarray, cells: list[Any], levels: Sequence[Any], name: str
) -> Floats:
    """Read the output of `distinct_cells` as places among `levels`."""
    places = {level_key(level): float(place) for place, level in enumerate(levels)}
    found = [np.nan if is_blank(c) else places.get(level_key(c)) for c in cells]
    if None in found:
        unseen = found.index(None)
        row = (codes == unseen).argmax()
        raise ValueError(
            f"Marker {name!r} is {cells[unseen]!r} in row {row}, "
            f"a category that was not seen in fit: those are {listed(levels)}. Correct "
            "it or leave it blank. To allow for rare categories, give the column the "
            "type 'category' before splitting the rows."
        )
    return np.array([*found, np.nan])[codes]


def count_at_limits(column: Any) -> tuple[int, int]:
    """Count the results below a lower limit, and those above an upper one."""
    if column.dtype.kind in "biuf":
        return 0, 0
    codes, cells = distinct_cells(column, "The column")
    sides = np.array([*map(limit_side, cells), 0])[codes]
    return int((sides < 0).sum()), int((sides > 0).sum())


def distinct_cells(column: Any, subject: str) -> tuple[np.ndarray, list[Any]]:
    """Return each row's place among the distinct cells (-1 if missing), and those.

    Each cell is a Python number or text. `subject` opens the error messages.
    """
    if column.dtype.kind == "c":
        raise ValueError(
            f"Complex data not supported. {subject} holds {column.dtype} values: "
            "convert them to real numbers, or leave it out."
        )
    if column.dtype.kind in "mM" and not pd.isna(column).all():
        raise _dates_error(subject, column.dtype)
    try:
        codes, found = pd.factorize(column)
    except TypeError, NotImplementedError:
        raise TypeError(
            f"{subject} holds lists or other containers. Each argument must be a "
            "string or a number."
        ) from None
    numbers = plain_numbers(found) if found.dtype.kind == "f" else None
    cells = (found if numbers is None else numbers).tolist()
    return codes, [c if type(c) in (str, float) else scalar(c, subject) for c in cells]


def scalar(cell: Any, subject: str) -> Any:
    """Return a cell as a number or as text that JSON can hold."""
    if isinstance(cell, (*_DATES, np.datetime64, np.timedelta64)):
        raise _dates_error(subject, type(cell).__name__)
    if isinstance(cell, np.float32):
        return typed_decimals(np.array([cell])).item()
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, int):
        return cell
    return float(cell) if isinstance(cell, Real | Decimal) else str(cell)


def parse_result(cell: Any) -> float | None:
    """Return the number that a cell stands for: NaN if blank, None if it is a word."""
    if not isinstance(cell, str):
        return float(cell)
    text = cell.strip().lower()
    if (match := _RESULT.fullmatch(text)) is None:
        return np.nan if text in BLANKS else _TRUTHS.get(text)
    sign, number = match[1], float(match[2])
    if sign is None:
        return number
    step = (abs(number) or 1.0) / 2
    return number - step if sign[0] in "<≤" else number + step


def limit_side(cell: Any) -> int:
    """Return -1 for a result below a limit, 1 for one above, and otherwise 0."""
    match = isinstance(cell, str) and _RESULT.fullmatch(cell.strip().lower())
    if not match or match[1] is None:
        return 0
    return -1 if match[1][0] in "<≤" else 1


def limits_in(cells: list[Any]) -> tuple[tuple[float, float], ...]:
    """Return each limit among the cells as (what it is read as, what was typed)."""
    beyond = [cell for cell in cells if limit_side(cell)]
    pairs: set[Any] = {
        (parse_result(cell), float(cell.strip().lstrip("<>≤≥="))) for cell in beyond
    }
    return tuple(sorted(pairs))


def is_blank(cell: Any) -> bool:
    """Tell whether a cell holds no result."""
    return cell.strip().lower() in BLANKS if isinstance(cell, str) else cell != cell


def level_key(cell: Any) -> float | str:
    """Return what a category is matched by: its value, or trimmed lower-case text."""
    if limit_side(cell) or (number := parse_result(cell)) is None:
        return cell.strip().lower()
    return number


def mistake_in(cell: Any) -> str | None:
    """Return the remedy for text that is a number or a date in a form not read."""
    text = str(cell).strip().lower()
    return next(
        (fix for form, fix in _MISTAKES.items() if re.fullmatch(form, text)), None
    )


def not_a_number(
    subject: str, codes: np.ndarray, cells: list[Any], stray: int, remedy: str
) -> ValueError:
    """Make the error for the cell at `stray` in the output of `distinct_cells`."""
    return ValueError(
        f"{subject} holds text that is not a number, such as {cells[stray]!r} in row "
        f"{(codes == stray).argmax()}. {remedy}"
    )


def refuse_infinite(values: Floats, subject: str) -> None:
    """Refuse a column with an infinite value."""
    if (infinite := np.isinf(values)).any():
        raise ValueError(
            f"{subject} is infinite in {infinite.sum()} of {len(values)} rows, first "
            f"in row {infinite.argmax()}. Correct those values or drop those rows."
        )


def _dates_error(subject: str, kind: Any) -> ValueError:
    return ValueError(
        f"Date and time data not supported. {subject} holds {kind} values: convert "
        "them to real numbers, such as an age, or leave it out."
    )
