"""The single markers to show beside a combination."""

from typing import Any, NamedTuple

from .._inputs import check_number
from .._numerics.arrays import Bools, Floats
from ..model_selection._panel import rank_markers
from ..model_selection._scoring import marker_names, marker_values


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
