"""Which rows are copies of one patient, judged from their values alone."""

from itertools import pairwise
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics import Floats, Ints

# A bootstrap draws a given row more often than this once in a hundred million times.
_MOST_COPIES = 10
# Markers are discrete when this share of one class's distinct rows occurs in another.
_SHARED_IF_DISCRETE = 1 / 3
_FEW_PATTERNS = 10


def rank_values(values: Any) -> Ints:
    """Enumerate the distinct values of a column in sorted order, missing first."""
    try:
        codes, _ = pd.factorize(values, sort=True)
    except TypeError:  # lists, dictionaries, arrays
        codes, _ = pd.factorize(np.array([joblib.hash(v) for v in values]), sort=True)
    return codes - codes.min(initial=0)


def class_counts(units: Ints, classes: Ints) -> Ints:
    """Count the rows of each class (first axis) in each unit (second axis)."""
    shape = (classes.max() + 1, units.max() + 1)
    cells = np.bincount(classes * shape[1] + units, minlength=shape[0] * shape[1])
    return cells.reshape(shape)


def guess_patients(X: Any, classes: Ints) -> Ints:
    """Give identical rows one number, unless they look like different patients.

    The numbers follow the sorted rows, so they depend neither on the order of the
    rows nor on the units of the markers.
    """
    patterns = np.zeros_like(classes) if X is None else _rank_rows(X)
    if patterns.max() + 1 == len(patterns):
        return patterns
    alone = _coincidences(class_counts(patterns, classes))[patterns]
    if not alone.any():
        return patterns
    order = patterns.argsort(kind="stable")
    starts = alone[order] | (np.diff(patterns[order], prepend=-1) > 0)
    patterns[order] = starts.cumsum() - 1
    return patterns


def _coincidences(counts: Ints) -> np.ndarray:
    """Say for each pattern of values whether different patients share it."""
    held = counts > 0
    n_held = held.sum(axis=1)
    # Copies never differ in label, so such patterns measure how often patients tie.
    shared = (held & (held.sum(axis=0) > 1)).sum(axis=1) / n_held
    typical = np.array([np.median(row[row > 0]) for row in counts])
    is_discrete = (
        shared.max() >= _SHARED_IF_DISCRETE
        or n_held.min() == 1
        or (counts.shape[1] <= _FEW_PATTERNS and typical.min() > _MOST_COPIES)
    )
    # A pile at a detection limit stands out from its class; oversampled rows do not.
    return is_discrete | (counts > _MOST_COPIES * typical[:, None]).any(axis=0)


def _rank_rows(X: Any) -> Ints:
    """Enumerate the distinct rows in lexicographic order."""
    if sparse.issparse(X):
        return rank_values(_sparse_keys(X))
    matrix = _as_matrix(X)
    # The first marker usually settles it, which spares sorting thousands of others.
    ranks = np.unique(matrix[:, 0], return_inverse=True)[1]
    if ranks.max() + 1 == len(ranks):
        return ranks
    example = np.empty_like(ranks)
    example[ranks] = np.arange(len(ranks))
    repeats = np.flatnonzero(example[ranks] != np.arange(len(ranks)))
    if np.array_equal(matrix[repeats], matrix[example[ranks[repeats]]]):
        return ranks
    if matrix.shape[1] > 8:
        return np.unique(_byte_keys(matrix), return_inverse=True)[1]
    for column in matrix.T[1:]:
        refined = ranks * len(ranks) + np.unique(column, return_inverse=True)[1]
        ranks = np.unique(refined, return_inverse=True)[1]
    return ranks


def _as_matrix(X: Any) -> Floats:
    """Turn any table, or any list of objects, into numbers that keep rows apart."""
    if isinstance(X, pd.DataFrame):
        if all(dtype.kind in "biuf" for dtype in set(X.dtypes)):
            return X.to_numpy(np.float64, na_value=np.nan)
        return np.column_stack([_as_numbers(column) for _, column in X.items()])
    try:
        # NumPy would pad every document to the length of the longest.
        is_text = isinstance(X, list | tuple) and isinstance(X[0], str)
        table = np.asarray(X, dtype=object if is_text else None)
    except ValueError:  # rows of different lengths
        table = np.fromiter(X, object)
    table = table.reshape(len(table), -1)
    if table.dtype.kind in "biuf":
        return table.astype(np.float64, copy=False)
    return np.column_stack([_as_numbers(column) for column in table.T])


def _as_numbers(column: Any) -> Floats:
    try:
        return np.asarray(column, np.float64)  # numbers stored as text sort as numbers
    except (TypeError, ValueError):
        return rank_values(column).astype(np.float64)


def _byte_keys(matrix: Floats) -> np.ndarray:
    """Encode each row as bytes that sort as its numbers do, with NaN last."""
    bits = np.where(np.isnan(matrix), np.nan, matrix + 0.0).view(np.int64)  # no -0.0
    bits ^= (bits >> 63) | np.iinfo(np.int64).min
    return bits.astype(">i8", order="C").view(f"V{8 * matrix.shape[1]}").ravel()


def _sparse_keys(X: Any) -> np.ndarray:
    rows = sparse.csr_array(X, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    keys = (
        rows.indices[start:stop].tobytes() + rows.data[start:stop].tobytes()
        for start, stop in pairwise(rows.indptr)
    )
    return np.fromiter(keys, object)
