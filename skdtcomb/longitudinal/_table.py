"""From a long table of visits to one row per subject."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Floats, Ints
from .._validation import (
    as_pandas,
    check_number,
    check_option,
    check_vector,
    refuse_respelt_ids,
)
from ._layout import TIME_PREFIX, Profiles, check_size
from ._times import HOURS, read_times


def to_profiles(
    visits: Any,
    *,
    subject: Hashable,
    time: Hashable,
    markers: str | Sequence[Hashable],
    label: Hashable | None = None,
    time_unit: str = "days",
    duplicates: str = "raise",
    max_visits: int | None = None,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Turn a table with one row per visit into one with one row per subject.

    Any splitter then keeps a subject's visits together. Rows may come in any order,
    subjects may have their own times and numbers of visits, and a marker may be
    missing at a visit.

    Parameters
    ----------
    visits : DataFrame
        One row per visit.
    subject : str
        The column that identifies the subject.
    time : str
        The column of visit times. Numbers are used as they are. Dates, as text too,
        are measured from each subject's first visit.
    markers : str or list of str
        The columns of marker values.
    label : str, default=None
        The column of classes, filled in at one or more of each subject's visits.
        Leave it out for new subjects.
    time_unit : {"hours", "days", "weeks", "months", "years"}, default="days"
        The unit that dates and durations are turned into. A year is 365.25 days.
    duplicates : {"raise", "mean", "keep"}, default="raise"
        What to do with rows of one subject at one time: refuse them, merge them into
        one visit with each marker's mean, or keep them as replicate measurements,
        which structures with serial correlation cannot take.
    max_visits : int, default=None
        Keep only each subject's first visits.

    Returns
    -------
    X : DataFrame
        Indexed by subject, in sorted order, and padded with NaN. Visit 1 has the
        columns ``"time:<time>[1]"`` and ``"<marker>[1]"``, and so on. It may hold at
        most 50 million cells.
    y : Series or None
        Each subject's label, or None without `label`.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtcomb.longitudinal import to_profiles
    >>> visits = pd.DataFrame(
    ...     {
    ...         "id": ["b", "a", "a"],
    ...         "date": ["2024-03-01", "2024-01-31", "2024-01-01"],
    ...         "psa": [1.2, 5.5, 4.1],
    ...         "cancer": [0, 1, 1],
    ...     }
    ... )
    >>> X, y = to_profiles(
    ...     visits, subject="id", time="date", markers=["psa"], label="cancer"
    ... )
    >>> X
        time:days[1]  psa[1]  time:days[2]  psa[2]
    id
    a            0.0     4.1          30.0     5.5
    b            0.0     1.2           NaN     NaN
    """
    time_unit = check_option("time_unit", time_unit, HOURS)
    duplicates = check_option("duplicates", duplicates, ["raise", "mean", "keep"])
    names = [markers] if isinstance(markers, str) else list(markers)
    _check_roles(subject, time, names, label)
    visits = as_pandas(visits)
    codes, index = _subjects(_column(visits, subject), subject)
    when = _column(visits, time)
    _refuse_missing(when.isna().to_numpy(), time)
    times, is_dated = read_times(when, codes, time_unit)
    values = np.array(
        [
            check_vector(f"Marker {name!r}", _column(visits, name), allow_nan=True)
            for name in names
        ]
    )
    y = None if label is None else _labels(_column(visits, label), codes, index)

    order = _sorted_rows(codes, times)
    codes, times, values = codes[order], times[order], values.take(order, axis=1)
    repeated = np.r_[False, (codes[1:] == codes[:-1]) & (times[1:] == times[:-1])]
    if repeated.any() and duplicates == "raise":
        row = repeated.argmax()
        raise ValueError(
            f"Subject {index.tolist()[codes[row]]!r} has more than one row at {time} = "
            f"{when.iloc[order[row]]}; in all, {repeated.sum()} of "
            f"{len(codes)} rows repeat a visit. Pass duplicates='mean' to merge such "
            "rows, or duplicates='keep' if they are replicate measurements."
        )
    if repeated.any() and duplicates == "keep":  # in the table's own order
        values = values[:, np.lexsort([order, (~repeated).cumsum()])]
    if repeated.any() and duplicates == "mean":
        values = (
            pd.DataFrame(values.T).groupby((~repeated).cumsum()).mean().to_numpy().T
        )
        codes, times = codes[~repeated], times[~repeated]

    counts = np.bincount(codes)
    width = int(counts.max())
    if max_visits is not None:
        width = min(width, check_number("max_visits", max_visits, 1, integer=True))
    check_size(
        len(index),
        width,
        len(names),
        f"Subject {index.tolist()[counts.argmax()]!r} has {counts.max():,} rows and "
        f"the median subject {np.median(counts):g}. Pass max_visits, or thin the rows.",
    )
    visit = np.arange(len(codes)) - (counts.cumsum() - counts)[codes]
    # One more row takes the visits past the limit.
    cells = np.full((len(names) + 1, width + 1, len(index)), np.nan)
    places = np.minimum(visit, width) * len(index) + codes
    for grid, column in zip(cells, [times, *values], strict=True):
        grid.ravel()[places] = column
    cells = cells[:, :-1]
    time_name = time_unit if is_dated else str(time)
    profiles = Profiles(cells[0], cells[1:], time_name, list(map(str, names)), index)
    return profiles.to_frame(), y


def _sorted_rows(codes: Ints, times: Floats) -> Ints:
    """Order rows by subject and time; packed integers sort far faster than lexsort."""
    by_time, bits = times.argsort(), len(times).bit_length()
    keys = codes[by_time] << bits | np.arange(len(times))
    keys.sort()
    return by_time[keys & (1 << bits) - 1]


def _check_roles(subject: Any, time: Any, markers: list[Any], label: Any) -> None:
    if not markers:
        raise ValueError("markers must name at least one column.")
    used = [subject, time, *markers] + ([] if label is None else [label])
    for name in used:
        if used.count(name) > 1:
            raise ValueError(
                f"Column {name!r} has two roles among subject, time, markers and label."
            )
    for name in markers:
        if str(name).startswith(TIME_PREFIX):
            raise ValueError(
                f"Rename the marker {name!r}: {TIME_PREFIX!r} marks the visit times."
            )


def _column(visits: Any, name: Any) -> pd.Series:
    if not isinstance(visits, pd.DataFrame | dict):
        raise ValueError(
            f"visits must be a table with named columns, not {type(visits).__name__}."
        )
    columns = list(visits)
    if columns.count(name) == 1:
        column = visits[name]
    elif (
        not isinstance(visits, dict)
        and name not in columns
        and name in visits.index.names
    ):
        column = visits.index.get_level_values(name)
    else:
        raise ValueError(
            f"visits needs one column {name!r}; its columns are {columns}."
        )
    return pd.Series(as_pandas(column), name=name)


def _refuse_missing(missing: Any, name: Any) -> None:
    if missing.any():
        raise ValueError(
            f"Column {name!r} is missing in {missing.sum()} of {len(missing)} rows, "
            f"first in row {missing.argmax()}. Fill it in, or drop those rows."
        )


def _subjects(column: pd.Series, name: Any) -> tuple[Ints, pd.Index]:
    if column.empty:
        raise ValueError("visits has no rows.")
    codes, index = pd.factorize(column, sort=True)
    _refuse_missing(codes < 0, name)
    if index.dtype.kind not in "biuf":
        _refuse_missing(np.asarray(index.astype(str).str.strip() == "")[codes], name)
        refuse_respelt_ids(index, "subjects")
    return codes, index.rename(name)


def _labels(column: pd.Series, codes: Ints, index: pd.Index) -> pd.Series:
    kinds, found = pd.factorize(column)
    known = np.array([*(str(label).strip() != "" for label in found), False])[kinds]
    chosen = np.full(len(index), -1)
    chosen[codes[known]] = kinds[known]
    if (clash := known & (kinds != chosen[codes])).any():
        code = codes[clash.argmax()]
        both = found.take(np.unique(kinds[known & (codes == code)])).tolist()
        raise ValueError(
            f"Subject {index.tolist()[code]!r} has more than one label in column "
            f"{column.name!r}: {both}. Give each subject its final class."
        )
    if (chosen < 0).any():
        raise ValueError(
            f"Subject {index.tolist()[chosen.argmin()]!r} has no label in column "
            f"{column.name!r}. Drop such subjects, or leave out label to score them."
        )
    return pd.Series(found.take(chosen), index, name=column.name).infer_objects()
