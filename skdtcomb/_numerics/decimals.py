"""Clearing the rounding error of arithmetic on typed numbers."""

import math

import numpy as np

from .arrays import Floats
from .jit import jit, jit_inner

_POWERS = np.array([float(10**power) for power in range(309)])
# Of a sum, relative to the size of its terms.
_ERROR = 4 * np.finfo(np.float64).eps


def as_on_paper(values: Floats, sizes: Floats) -> Floats:
    """Round so that 2.2 - 1.9 and 2.5 - 2.2 are both 0.3. `sizes` bound the terms.

    A value within rounding error of a short decimal becomes that decimal. Others
    keep 14 digits, which makes 0.1 / 0.3 and 0.7 / 2.1 equal.
    """
    cleared = np.array(values)
    _clear(cleared, np.ascontiguousarray(sizes), _POWERS)
    return cleared


@jit
def _clear(values: Floats, sizes: Floats, powers: Floats) -> None:
    for row in range(len(values)):
        short = _rounded(values[row], sizes[row], 12, powers)
        if abs(short - values[row]) <= _ERROR * sizes[row]:
            values[row] = short
        else:
            values[row] = _rounded(values[row], values[row], 14, powers)


@jit_inner
def _rounded(value: float, size: float, digits: int, powers: Floats) -> float:
    """Round at about so many significant digits of `size`."""
    if not 1e-290 < abs(size) < 1e290:
        return value
    exponent = (np.float64(size).view(np.int64) >> 52 & 2047) - 1022  # as in frexp
    decimals = digits - math.floor(exponent * 0.30103)
    if decimals < 0:
        return np.rint(value / powers[-decimals]) * powers[-decimals]
    return np.rint(value * powers[decimals]) / powers[decimals]
