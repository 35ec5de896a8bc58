"""Hashes of the rows of a matrix."""

import numpy as np

from .arrays import Floats
from .jit import jit

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_BLOCK = 512  # rows that stay in the cache, whatever the layout


@jit
def hash_rows(matrix: Floats) -> np.ndarray:
    """Hash each row to 64 bits, at single precision, so that float32 copies agree."""
    hashes, single = np.zeros(len(matrix), np.uint64), np.empty(_BLOCK, np.float32)
    bits = single.view(np.uint32)
    for start in range(0, len(matrix), _BLOCK):
        block, out = matrix[start : start + _BLOCK], hashes[start : start + _BLOCK]
        state = _ODD
        for column in range(matrix.shape[1]):
            state = (state ^ state >> _HALF) * _ODD
            factor = np.uint64(np.uint32(state >> _HALF) | np.uint32(1))
            for row in range(len(block)):
                value = block[row, column] + 0.0  # no negative zero
                single[row] = value if value == value else np.nan
            for row in range(len(block)):
                out[row] += np.uint64(bits[row]) * factor
        for row in range(len(block)):
            mixed = (out[row] ^ out[row] >> _HALF) * _ODD + _ODD
            out[row] = (mixed ^ mixed >> _HALF) * _ODD
    return hashes
