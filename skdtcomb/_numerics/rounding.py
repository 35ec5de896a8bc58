"""When two floats are one value to the person who typed or computed them.

2.2 - 1.9 and 2.5 - 2.2 are both 0.3, although their floats differ.
"""

from typing import Any

import numpy as np

from .arrays import Floats, Ints

# Values that agree to 12 significant digits differ by rounding error only.
_RELATIVE_ERROR = 1e-12
# A number with more digits than this was computed, and has no decimal to stand for.
_TYPED_DIGITS = 10


def lowest_equal(cutoff: Any) -> Any:
    """Return the lowest float that is equal to a cut-off, or to each of several."""
    if np.ndim(cutoff):
        return np.array([lowest_equal(value) for value in np.asarray(cutoff).tolist()])
    cutoff = float(cutoff)
    if _rounded(cutoff, _TYPED_DIGITS) != cutoff:
        return cutoff
    return cutoff * (1 - _RELATIVE_ERROR if cutoff > 0 else 1 + _RELATIVE_ERROR)


def as_typed(value: float, size: float = 0.0) -> float:
    """Return the short decimal that `value` is equal to, or else `value`.

    `size` is that of the numbers that it was computed from, if they were larger.
    """
    error = _RELATIVE_ERROR * max(abs(value), size)
    typed = 0.0 if abs(value) <= error else _rounded(value, _TYPED_DIGITS)
    return typed if abs(typed - value) <= error else value


def midpoint(below: float, above: float) -> float:
    """Return a cut-off halfway, or at `above` if there is no room between."""
    middle = below / 2 + above / 2
    typed = as_typed(middle, max(abs(below), abs(above)))
    for cutoff in (typed, middle):
        if below < lowest_equal(cutoff) and cutoff <= above:
            return cutoff
    return above


def repeated_values(ascending: Floats) -> Ints:
    """Find the floats that exceed their predecessor by rounding error only."""
    low, high = ascending.item(0), ascending.item(-1)
    with np.errstate(over="ignore"):
        gaps = ascending[1:] - ascending[:-1]
    # Values that are all far from 0 keep the digits in which they differ.
    close = np.flatnonzero(gaps <= _RELATIVE_ERROR * (high - low)) + 1
    if not len(close):
        return close
    size = np.abs(ascending[close])
    if low < 0 < high:  # terms cancel, so a value near 0 has the error of the others
        quarter = (len(ascending) - 1) // 4
        size = np.maximum(size, np.abs(ascending[[quarter, -1 - quarter]]).max())
    return close[gaps[close - 1] <= _RELATIVE_ERROR * size]


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
