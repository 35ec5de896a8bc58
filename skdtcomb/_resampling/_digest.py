"""One digest of a whole training table, by which it can be recognised."""

from typing import Any
from zlib import crc32

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics import Floats, hash_rows
from .._validation import as_pandas

_SPARSE_WIDTH = 32


def table_digest(X: Any, y: Any) -> str:
    """Digest a table and its outcome. No row can be read back from the result.

    It depends neither on the order of the rows, nor on the container, nor on what the
    two classes are called: `y` may be the labels or a mask of either class. An outcome
    with several columns, such as time and event, counts as part of the table.
    """
    table, outcome = as_numbers(X), np.asarray(y)
    if outcome.dtype.names or outcome.size > len(outcome):
        table = np.column_stack([table, as_numbers(pd.DataFrame(outcome))])
        return f"{hash_rows(table).sum():016x}"
    hashes = hash_rows(table)
    first = hashes @ (outcome.ravel() == outcome.flat[0])
    low, high = sorted([int(first), (int(hashes.sum()) - int(first)) % 2**64])
    return f"{(low + 3 * high) % 2**64:016x}"


def as_numbers(X: Any) -> Floats:
    """Turn any table, or any list of objects, into numbers that keep rows apart."""
    if sparse.issparse(X):
        # Columns beyond the first few are added to those, each with its own factor.
        turn, place = np.divmod(columns := np.arange(X.shape[1]), _SPARSE_WIDTH)
        fold = sparse.csr_array((np.sqrt(1 + np.pi * turn), (columns, place)))
        return (sparse.csr_array(X) @ fold).toarray()
    if isinstance(X, np.ndarray) and X.dtype.kind == "c":
        raise ValueError("Complex data not supported. Convert X to real numbers.")
    is_frame = isinstance(X := as_pandas(X), pd.DataFrame)
    try:
        table = X.to_numpy(np.float64) if is_frame else np.asarray(X, np.float64)
        return table.reshape(len(table), -1)
    except TypeError, ValueError:  # text, or rows of different lengths
        pass
    if not is_frame:
        table = np.fromiter(X, object) if isinstance(X, list) else np.asarray(X)
        has_rows = isinstance(table[0], list | tuple | np.ndarray)
        is_table = has_rows and len(set(map(len, table))) == 1
        X = pd.DataFrame(list(map(list, table)) if is_table else {0: table})
    return np.column_stack([_cells_as_numbers(column) for _, column in X.items()])


def _cells_as_numbers(column: pd.Series) -> Floats:
    try:
        codes, cells = pd.factorize(column)
    except TypeError:  # lists, dictionaries, arrays
        codes, cells = pd.factorize(column.map(joblib.hash))
    if cells.dtype.kind not in "biuf":
        cells = [_cell_as_number(cell) for cell in cells]
    return np.append(np.asarray(cells, np.float64), np.nan)[codes]


def _cell_as_number(cell: Any) -> float:
    try:
        return float(cell)  # numbers stored as text sort as numbers
    except TypeError, ValueError:
        return crc32(str(cell).encode(errors="replace"))
