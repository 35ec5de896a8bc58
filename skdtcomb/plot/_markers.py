"""The single markers to show beside a combination."""

from typing import Any, NamedTuple

from .._inputs import check_number
from .._numerics.arrays import Bools, Floats
from ..model_selection._panel import strongest_markers
from ..model_selection._scoring import auc, marker_values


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
    markers, unusable = [], {}
    for column, name in strongest_markers(table, positive, limit).items():
        try:
            values = marker_values(table, column, name)
        except (TypeError, ValueError):
            unusable[name] = "Some values are missing, or are not numbers."
            continue
        if values.min() == values.max():
            unusable[name] = "All values are the same."
        else:
            markers.append(Marker(name, column, values.copy()))
    markers.sort(key=lambda marker: -abs(auc(marker.values, positive) - 0.5))
    return markers, unusable
