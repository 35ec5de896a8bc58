"""Checks of a time and an event for each patient."""

import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats
from .._validation import as_pandas, check_vector
from ..metrics import warn_caller

_CENSORED = "censored"


class Outcome(NamedTuple):
    """How long each patient was followed, and whether that ended in an event.

    `event` holds the caller's codes. `ended` marks any event, and `of_interest` those
    of the cause asked for.
    """

    time: Floats
    event: np.ndarray
    ended: Bools
    of_interest: Bools

    def take(self, rows: np.ndarray) -> Outcome:
        """Return the outcome of some patients."""
        return Outcome(*(part[rows] for part in self))

    def records(self) -> np.ndarray:
        """Return the outcome as one array, whose rows can be taken like labels."""
        fields = [("time", float), ("event", self.event.dtype)]
        records = np.empty(len(self.time), fields)
        records["time"], records["event"] = self.time, self.event
        return records


def with_rows(outcome: Any) -> Any:
    """Return what has a checked outcome's length, and an index only if it has one."""
    return outcome["time"] if isinstance(outcome, dict) else outcome


def check_outcome(outcome: Any, cause: Any = None) -> Outcome:
    """Read a table or a structured array of times and events."""
    table = pd.DataFrame(outcome) if isinstance(outcome, dict) else as_pandas(outcome)
    time, event = _columns(table)
    time = _durations(time)
    codes, found = pd.factorize(event)
    if (codes < 0).any():
        raise ValueError(
            f"event is missing in {(codes < 0).sum()} of {len(codes)} rows, first in "
            f"row {codes.argmin()}. Code those rows as 0 if they are censored, or drop "
            "them."
        )
    names = np.asarray(found).tolist()
    censored = [name == 0 or str(name).lower() == _CENSORED for name in names]
    causes = [name for name, blank in zip(names, censored, strict=True) if not blank]
    cause = _check_causes(causes, cause, any(censored))
    own = np.array([name == cause for name in names])
    return Outcome(time, np.array(names)[codes], ~np.array(censored)[codes], own[codes])


def _columns(outcome: Any) -> tuple[Any, Any]:
    is_table = isinstance(outcome, pd.DataFrame)
    dtype = getattr(outcome, "dtype", None)
    names = list(outcome) if is_table else list(getattr(dtype, "names", None) or [])
    if "time" in names and "event" in names:
        return outcome["time"], outcome["event"]
    if not is_table and len(names) == 2 and outcome[names[0]].dtype == bool:
        return outcome[names[1]], outcome[names[0]]  # scikit-survival's order
    if names:
        raise ValueError(
            f"The outcome needs the columns 'time' and 'event'; it has {names[:8]}."
        )
    raise ValueError(
        "The outcome must be a DataFrame with the columns 'time' and 'event', or a "
        "structured array as in scikit-survival; got an unnamed "
        f"{type(outcome).__name__}. (cross_val_predict recodes the outcome for every "
        "method but 'predict'. diagnostic_report gives held-out risks.)"
    )


def _durations(time: Any) -> Floats:
    if not len(time):
        raise ValueError("The outcome has no rows.")
    first = time.iloc[0] if isinstance(time, pd.Series) else time[0]
    if isinstance(first, datetime.date | np.datetime64 | pd.Period):
        raise ValueError(
            "time holds dates, but must hold durations. Subtract each patient's start, "
            "as in (end - start).dt.days."
        )
    if isinstance(first, datetime.timedelta | np.timedelta64):
        raise ValueError(
            "time holds time spans, which leave the horizon without a unit. Convert "
            "them to numbers, as with .dt.days."
        )
    time = check_vector("time", time, allow_nan=True)
    for wrong, fault in [(np.isnan(time), "missing"), (time < 0, "negative")]:
        if wrong.any():
            raise ValueError(
                f"time is {fault} in {wrong.sum()} of {len(time)} rows, first in row "
                f"{wrong.argmax()}. It is the time from the start to the event, or to "
                "the last contact. Correct or drop those rows."
            )
    return time


def _check_causes(causes: list[Any], cause: Any, any_censored: bool) -> Any:
    """Return the code of the event of interest."""
    shown = ", ".join(map(repr, causes[:8])) + (", ..." if causes[8:] else "")
    coding = f"0, False or {_CENSORED!r} means censored"
    if not causes:
        raise ValueError(f"No patient has an event: {coding}.")
    texts = [isinstance(name, str) for name in causes]
    for name, is_text in zip(causes, texts, strict=True):
        if not is_text and not (
            isinstance(name, int | float) and 0 < name == int(name)
        ):
            raise ValueError(
                f"event has the unknown code {name!r}: {coding}, and a cause is a "
                "positive whole number or a name."
            )
    if len({str(name).strip().lower() for name in causes}) < len(causes):
        raise ValueError(
            f"The event codes {shown} differ in letter case, spaces or type only. Make "
            "them agree."
        )
    if cause is None:
        if causes == [1] or (texts == [True] and any_censored):
            return causes[0]
        raise ValueError(
            f"event has unknown codes: it holds {shown}, where {coding} and 1 or True "
            "an event. Recode it. If the codes are competing causes, name the one of "
            "interest with cause=."
        )
    if cause not in causes:
        raise ValueError(f"cause={cause!r} is not an event: those are {shown}.")
    if len(causes) > 1 and not any_censored:
        message = (
            f"No patient is censored, and {shown} are all competing causes. If one of "
            f"them means no event, recode it: {coding}."
        )
        if any(texts):
            raise ValueError(message)
        warn_caller(message, UserWarning)
    return cause
