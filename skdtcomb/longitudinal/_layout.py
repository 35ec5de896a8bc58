"""One row per subject: how a frame's column names, or `times`, give its layout."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._numerics import Floats, Ints
from .._validation import check_markers, check_number, check_vector

TIME_PREFIX = "time:"
MAX_CELLS = 50_000_000
_COLUMN = re.compile(r"(.*)\[([1-9][0-9]*)\]", re.DOTALL)


class Profiles(NamedTuple):
    """Times (visits, subjects) and values (markers, visits, subjects), or NaN."""

    times: Floats
    values: Floats
    time_name: str
    markers: list[str]
    index: Any

    def subject(self, row: Any) -> str:
        """Name a subject for a message."""
        return f"subject {self.index[int(row) : int(row) + 1].tolist()[0]!r}"

    def first_visits(self, limit: int | None) -> Profiles:
        """Keep at most `limit` visits."""
        if limit is None:
            return self
        check_number("max_visits", limit, 1, integer=True)
        values = np.ascontiguousarray(self.values[:, :limit])
        return self._replace(times=self.times[:limit], values=values)

    def to_frame(self) -> pd.DataFrame:
        """Write the profiles visit by visit: its time, then each marker."""
        names = [TIME_PREFIX + self.time_name, *self.markers]
        visits = range(1, len(self.times) + 1)
        columns = [f"{name}[{visit}]" for visit in visits for name in names]
        cells = np.stack([self.times, *self.values], axis=1).reshape(len(columns), -1)
        return pd.DataFrame(cells.T, self.index, columns, copy=False)


def check_size(n_subjects: int, n_visits: int, n_markers: int, remedy: str) -> None:
    """Refuse profiles that would fill the memory."""
    if (cells := int(n_subjects) * int(n_visits) * (n_markers + 1)) > MAX_CELLS:
        raise ValueError(
            f"{n_subjects:,} subjects padded to {n_visits:,} visits need {cells:,} "
            f"cells ({cells * 8 / 1e9:.1f} GB); the limit is {MAX_CELLS:,}. {remedy}"
        )


def is_profile_frame(X: Any) -> bool:
    """Say whether X has the time columns that `to_profiles` writes."""
    return _has_times(_column_names(X))


def _has_times(columns: tuple[Any, ...]) -> bool:
    return any(
        isinstance(name, str) and name.startswith(TIME_PREFIX) and name.endswith("]")
        for name in columns
    )


def last_values(X: Any, max_visits: int | None = None) -> pd.DataFrame:
    """Reduce a profile frame to each marker's last value, as single-marker baselines.

    A subject without any value of a marker has a blank.
    """
    profiles = read_profiles(None, X, None, reset=False)
    values = profiles.first_visits(max_visits).values
    last = values.shape[1] - 1 - np.isnan(values[:, ::-1]).argmin(axis=1, keepdims=True)
    return pd.DataFrame(
        np.take_along_axis(values, last, axis=1)[:, 0].T,
        profiles.index,
        [f"{marker} (last value)" for marker in profiles.markers],
    )


def read_profiles(estimator: Any, X: Any, times: Any, *, reset: bool) -> Profiles:
    """Check a profile frame, or an array of values that were measured at `times`."""
    if _has_times(columns := _column_names(X)):
        if times is not None:
            raise ValueError(
                "X is a profile frame, which holds its own times. Leave times=None."
            )
        if reset:
            estimator.n_features_in_ = len(columns)
            estimator.feature_names_in_ = np.array(columns, dtype=object)
        return _read_frame(X, columns)
    if times is None:
        raise ValueError(
            "X has no columns of visit times. Pass the DataFrame that to_profiles "
            "gives, with its column names. For an array that holds only marker values, "
            "give the estimator their times, as in times=[0, 1, 2]."
        )
    matrix = check_markers(estimator, X, reset=reset, allow_nan=True)
    n_subjects, n_columns = matrix.shape
    if np.ndim(times) == 0:
        times = check_number("times", times, 0, strict=True) * np.arange(n_columns)
    times = check_vector("times", times)
    if not len(times) or n_columns % len(times) or (np.diff(times) < 0).any():
        raise ValueError(
            f"times must rise, and hold one time for each column of a marker. X has "
            f"{n_columns} columns and times is {np.array2string(times, threshold=12)}."
        )
    values = np.array(matrix.T, order="C").reshape(-1, len(times), n_subjects)
    return Profiles(
        times[:, None].repeat(n_subjects, axis=1),
        values,
        "t",
        [f"x{marker}" for marker in range(len(values))],
        _index(X, n_subjects),
    )


def _read_frame(X: Any, columns: tuple[Any, ...]) -> Profiles:
    time_name, markers, places = _parse_columns(columns)
    # The general check takes as long as a small fit, and plain floats don't need it.
    matrix = X.to_numpy() if isinstance(X, pd.DataFrame) else np.empty(0)
    if matrix.dtype != np.float64 or not matrix.size or np.isinf(matrix).any():
        matrix = check_markers(BaseEstimator(), X, reset=True, allow_nan=True)
    cells = np.ascontiguousarray(matrix.T[places])
    times, values = cells[0], cells[1:]
    profiles = Profiles(times, values, time_name, list(markers), _index(X, len(matrix)))
    untimed, latest = np.isnan(times), times
    if untimed.any():
        latest = np.fmax.accumulate(times)
        if (orphans := untimed & ~np.isnan(values).all(axis=0)).any():
            visit, row = np.argwhere(orphans)[0]
            raise ValueError(
                f"Visit {visit + 1} of {profiles.subject(row)} has a value but no "
                "time. Leave the padding of to_profiles: nothing needs imputing."
            )
    if (backwards := times[1:] < latest[:-1]).any():
        visit, row = np.argwhere(backwards)[0]
        raise ValueError(
            f"Visit {visit + 2} of {profiles.subject(row)} is earlier than the one "
            "before. Transform the long table, not the columns that to_profiles gives."
        )
    return profiles


def _index(X: Any, n_subjects: int) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(n_subjects)


def _column_names(X: Any) -> tuple[Any, ...]:
    # The `columns` of a pyarrow table are its data.
    columns = getattr(X, "columns", ())
    if not isinstance(X, pd.DataFrame):
        columns = getattr(X, "column_names", columns)
    return tuple(columns.tolist() if isinstance(columns, pd.Index) else columns)


@lru_cache(maxsize=16)
def _parse_columns(columns: Sequence[Any]) -> tuple[str, tuple[str, ...], Ints]:
    """Return the time's name, the markers, and their columns: (1 + markers, visits)."""
    places: dict[str, dict[int, int]] = {}
    for place, column in enumerate(columns):
        if not (match := _COLUMN.fullmatch(str(column))):
            raise ValueError(
                f"Column {column!r} is not part of a profile, whose columns are named "
                "like 'time:years[1]' and 'marker[1]'. Leave it out."
            )
        if places.setdefault(match[1], {}).setdefault(int(match[2]), place) != place:
            raise ValueError(f"X has the column {column!r} twice. Keep one.")
    clocks = [name for name in places if name.startswith(TIME_PREFIX)]
    markers = [name for name in places if name not in clocks]
    if len(clocks) != 1 or not markers:
        raise ValueError(
            "A profile frame needs one kind of time and at least one marker; X has the "
            f"times {clocks} and the markers {markers}."
        )
    visits = sorted({visit for found in places.values() for visit in found})
    for name, found in places.items():
        if absent := [visit for visit in visits if visit not in found]:
            raise ValueError(
                f"X lacks the column '{name}[{absent[0]}]'. Keep or drop whole visits "
                "and whole markers."
            )
    table = [[places[name][visit] for visit in visits] for name in clocks + markers]
    return clocks[0].removeprefix(TIME_PREFIX), tuple(markers), np.array(table)
