"""The single markers to show beside a combination."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from .._numerics import Bools, Floats
from .._validation import check_number
from ._scoring import auc, marker_names, marker_values

_FEWEST_IDS = 20


class Marker(NamedTuple):
    """A column of X that can serve as a test by itself."""

    name: str
    column: int
    values: Floats


def best_markers(
    table: Any, positive: Bools, limit: int | None
) -> tuple[list[Marker], dict[str, str]]:
    """Return the best columns, best first, and why some others are no markers."""
    if limit is not None:
        check_number("max_markers", limit, 0, integer=True)
    names = marker_names(table)
    ranked, unusable = ([], {}) if limit == 0 else rank_markers(table, positive)
    markers = [
        Marker(names[j], j, marker_values(table, j, names[j]).copy())
        for j in ranked[:limit]
    ]
    return markers, {names[j]: reason for j, reason in unusable.items()}


def rank_markers(table: Any, positive: Bools) -> tuple[list[int], dict[int, str]]:
    """Order the columns by apparent AUC, and say why some others are no markers."""
    strength, unusable = {}, {}
    for column, name in enumerate(marker_names(table)):
        try:
            values = marker_values(table, column, name)
        except (TypeError, ValueError):
            unusable[column] = "Some values are missing, or are not numbers."
            continue
        if values.min() == values.max():
            unusable[column] = "All values are the same."
            continue
        strength[column] = abs(auc(values, positive) - 0.5)
        if _counts_rows(values):
            warnings.warn(
                f"Column {name!r} holds consecutive whole numbers, like a row number "
                "or an id. If it is one, drop it: in a table that was sorted by "
                "outcome, it predicts perfectly.",
                stacklevel=4,
            )
    return sorted(strength, key=lambda column: -strength[column]), unusable


def _counts_rows(values: Floats) -> bool:
    if len(values) < _FEWEST_IDS or np.ptp(values) != len(values) - 1:
        return False
    return bool((np.diff(np.sort(values)) == 1).all())


def strongest_markers(table: Any, positive: Bools, limit: int | None) -> dict[int, str]:
    """Map columns to names, keeping the `limit` with the best apparent AUC."""
    names, (ranked, unusable) = marker_names(table), rank_markers(table, positive)
    return {column: names[column] for column in sorted([*ranked, *unusable][:limit])}
