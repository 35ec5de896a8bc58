"""Hashes of the rows of a matrix."""

import numpy as np

from .arrays import Floats
from .jit import jit

_ODD = np.uint64(0x9E3779B97F4A7C15)
_DROPPED = np.uint64(29)  # the bits that double precision has over single
_BELOW_HALF = np.uint64(2**28 - 1)
_ONE = np.uint64(1)
_BLOCK = 512  # rows that stay in the cache, whatever the layout


@jit
def hash_rows(matrix: Floats) -> np.ndarray:
    """Hash each row to 64 bits, at single precision, so that float32 copies agree."""
    hashes = np.zeros(len(matrix), np.uint64)
    for start in range(0, len(matrix), _BLOCK):
        block, out = matrix[start : start + _BLOCK], hashes[start : start + _BLOCK]
        for column in range(matrix.shape[1]):
            for row in range(len(block)):
                value = block[row, column] + 0.0  # no negative zero
                bits = np.float64(value if value == value else np.nan).view(np.uint64)
                bits = (bits + _BELOW_HALF + (bits >> _DROPPED & _ONE)) >> _DROPPED
                mixed = (out[row] + bits + _ONE) * _ODD
                out[row] = mixed ^ mixed >> _DROPPED
    return hashes
