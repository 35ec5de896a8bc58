"""Checks of the options that the non-linear and penalised combiners share."""

from typing import Any

import numpy as np

from .._inputs import check_number


def check_flag(name: str, value: Any) -> bool:
    """Refuse text such as "no", which Python would take for True."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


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
