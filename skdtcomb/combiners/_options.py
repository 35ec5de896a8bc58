"""Options that take one value for all markers, or one for each."""

from typing import Any

import numpy as np

from .._validation import check_number


def per_marker(
    name: str, value: Any, n_markers: int, low: int, high: int, *, integer: bool = True
) -> list[Any]:
    """Return a number for each marker, from one for all or from a list."""
    if not isinstance(value, list | tuple) and np.ndim(value) == 0:
        return [check_number(name, value, low, high, integer=integer)] * n_markers
    if len(value) != n_markers:
        raise ValueError(
            f"{name} has {len(value)} values for {n_markers} markers. Give one "
            "number for all, or one for each."
        )
    return [check_number(name, each, low, high, integer=integer) for each in value]
