"""A column of visit times: numbers, durations or dates."""

import re

import numpy as np
import pandas as pd

from .._numerics import Floats, Ints
from .._validation import check_vector

HOURS = {"hours": 1, "days": 24, "weeks": 168, "months": 730.5, "years": 8766}
_DATE_FORMATS = [
    *(f"%d{mark}%m{mark}%Y" for mark in "/-."),
    *(f"%m{mark}%d{mark}%Y" for mark in "/-"),
    *(f"%d{mark}%b{mark}%Y" for mark in ("-", " ", "")),
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
]
# Studies that shift their dates for privacy reach the 23rd century.
_YEARS = (1901, 2260)
_LIFETIME = pd.Timedelta(days=110 * 365)

# A file's dates may have been read as numbers, and lost a zero at either end.
_YEAR, _MONTH, _DAY = r"(19|20)\d\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_FIRST_MONTH, _FIRST_DAY = "([1-9]|1[0-2])", r"([1-9]|[12]\d|3[01])"
_NUMERIC_DATES = {
    "%Y%m%d": _YEAR + _MONTH + _DAY,
    "%Y%m%d%H%M": rf"{_YEAR}{_MONTH}{_DAY}\d{{4}}",
    "%Y%m%d%H%M%S": rf"{_YEAR}{_MONTH}{_DAY}\d{{6}}",
    "%d%m%Y": _FIRST_DAY + _MONTH + _YEAR,
    "%m%d%Y": _FIRST_MONTH + _DAY + _YEAR,
    "%Y%m": _YEAR + _MONTH,
    "%m%Y": _FIRST_MONTH + _YEAR,
    "%y%m%d": rf"\d?\d{_MONTH}{_DAY}",
    "%d%m%y": rf"{_FIRST_DAY}{_MONTH}\d\d",
    "%Y.%m": rf"{_YEAR}\.({_MONTH}|1)",
    "%m.%Y": rf"{_FIRST_MONTH}\.({_YEAR}|199|20[1-9])",
}


def read_times(column: pd.Series, subjects: Ints, unit: str) -> tuple[Floats, bool]:
    """Return the times as numbers, and whether they were turned into `unit`."""
    name = column.name
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind in "OU":
        places, distinct = pd.factorize(column)
        column = _parse_text(pd.Series(distinct.tolist()), name).take(places)
    if column.dtype.kind not in "mM":
        times = check_vector(f"Column {name!r}", column)
        _refuse_numeric_dates(times, column, name)
        return times, False
    if column.dtype.kind == "M":
        column = _since_first_visit(column, subjects, name)
    return (column / pd.Timedelta(hours=HOURS[unit])).to_numpy(np.float64), True


def _refuse_numeric_dates(times: Floats, column: pd.Series, name: object) -> None:
    """Refuse numbers that all spell dates in one layout: their gaps mean nothing."""

    def all_match(pattern: str) -> bool:
        return all(re.fullmatch(pattern, f"{time:.15g}") for time in times)

    layout = next((key for key, form in _NUMERIC_DATES.items() if all_match(form)), "")
    # Months without a leading zero look like decimal years until October comes.
    if not layout and all_match(rf"{_YEAR}\.{_FIRST_MONTH}"):
        is_late = column.astype(str).str.contains(r"\.1[0-2]$")
        layout = "%Y.%m" if is_late.any() else ""
    if layout:
        raise ValueError(
            f"Column {name!r} seems to hold dates written as numbers, such as "
            f"{times[0]:.15g}. Read it as text and convert it, as with "
            f"pandas.to_datetime(..., format={layout!r}). If they are durations, "
            "pass them through pandas.to_timedelta."
        )


def _since_first_visit(dates: pd.Series, subjects: Ints, name: object) -> pd.Series:
    if isinstance(dates.dtype, pd.ArrowDtype):
        dates = dates.astype("timestamp[us][pyarrow]").astype("datetime64[us]")
    elif dates.dt.tz is not None:
        dates = dates.dt.tz_convert(None)
    first, last = dates.min(), dates.max()
    if first.year < _YEARS[0] or last.year > _YEARS[1]:
        odd = first if first.year < _YEARS[0] else last
        raise ValueError(
            f"Column {name!r} holds a date in the year {odd.year}, in row "
            f"{(dates == odd).argmax()}: a slip, or a code for an unknown date. "
            "Correct it, or drop the row."
        )
    elapsed = dates - dates.groupby(subjects).transform("min")
    if elapsed.max() > _LIFETIME:
        row = elapsed.argmax()
        raise ValueError(
            f"Column {name!r} holds {dates.iloc[row].date()} in row {row}, more than a "
            "lifetime after that subject's first visit. Correct one of the two."
        )
    return elapsed


def _parse_text(distinct: pd.Series, name: object) -> pd.Series:
    """Read text or objects as numbers, or as dates where only one reading fits."""
    if distinct.dtype.kind != "O":
        return distinct
    text = distinct.astype(str).str.strip()
    if pd.to_numeric(text, errors="coerce").notna().mean() > 0.5:
        return text
    # pandas would take "today" and "now" for dates.
    dated = text.where(text.str.contains(r"\d"))
    best = pd.to_datetime(dated, format="ISO8601", errors="coerce", utc=True)
    for layout in _DATE_FORMATS if best.isna().any() else []:
        dates = pd.to_datetime(dated, format=layout, errors="coerce", utc=True)
        if dates.notna().all() and best.notna().all() and (dates != best).any():
            raise ValueError(
                f"Column {name!r} holds {text[(dates != best).idxmax()]!r}, "
                "in which the day or the month may come first. Convert it with "
                "pandas.to_datetime(..., format=...)."
            )
        best = dates if dates.count() > best.count() else best
    if best.isna().any():
        raise ValueError(
            f"Column {name!r} holds {text[best.isna().idxmax()]!r}, which is neither a "
            "number nor a date in a known form shared by all rows. Correct it, or "
            "convert the column with pandas.to_datetime or pandas.to_numeric."
        )
    return best
