"""The one test of whether identical rows are copies of a patient."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import chdtri, rel_entr

from .._numerics import Floats, Ints
from ._digest import as_numbers

_CRITICAL = chdtri(1, 2 * 0.001)  # of a one-sided G-test
_LEAST_ODDS_RATIO = 3


def find_patients(X: Any, classes: Ints, counts: Ints | None = None) -> Ints:
    """Give each row its own number, unless identical rows are far beyond chance.

    The numbers follow the sorted rows, so they depend neither on the order of the
    rows nor on the units of the markers. With `counts`, the result is that for the
    table with its rows repeated so often.
    """
    counts = np.ones_like(classes) if counts is None else counts
    table = np.zeros((len(classes), 1)) if X is None else as_numbers(X)
    # The first marker usually settles it, which spares sorting thousands of others.
    if (first := _ranks(table[:, 0])).max() + 1 == counts.sum():
        return first
    columns = [first, *map(_ranks, table.T[1:])]
    rows = _joint_ranks(columns, len(first))[0]
    distinct = rows.max() + 1
    if distinct == counts.sum() or _has_copies(columns, classes, counts, distinct):
        return rows.repeat(counts)
    return _ranks(rows * len(rows) + classes).repeat(counts).argsort().argsort()


def _has_copies(columns: list[Ints], classes: Ints, counts: Ints, kinds: int) -> bool:
    """Test whether rows that tie in the finest marker agree in all else too often.

    Separate patients agree in the other markers and the label about as often when
    they are one step apart in that marker as when they tie in it. Copies agree only
    when they tie. Coarse markers are joined until they have many steps.
    """
    columns = sorted(columns, key=lambda column: -column.max())
    level, used = _joint_ranks(columns, np.sqrt(kinds))
    # A marker's logarithm or reciprocal is the same marker.
    others = [c for c in columns[used:] if np.ptp(c - level) and np.ptp(c + level)]
    rest = _joint_ranks([classes, *others], len(level))[0]
    cells = sparse.csr_array((counts.astype(float), (level, rest)))
    size, variety = cells.sum(axis=1), np.diff(cells.indptr)
    within = ((cells * cells).sum(axis=1) - size) / np.maximum(size * (size - 1), 1)
    across = (cells[1:] * cells[:-1]).sum(axis=1) / (size[1:] * size[:-1])
    # A step counts by its distinct rows, so a pile at a detection limit counts once.
    step = np.minimum(variety[1:], variety[:-1])
    trials = np.r_[step * (size[1:] > 1), step * (size[:-1] > 1)]
    if not trials.any():
        return False
    tied = np.average(np.r_[within[1:], within[:-1]], weights=trials)
    apart = np.average(np.r_[across, across], weights=trials)
    # Each value has a neighbour on both sides: twice as many trials are apart.
    table = trials.sum() * np.array([[tied, 1 - tied], [apart, 1 - apart]]) / [[2], [1]]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    is_far = tied * (1 - apart) > _LEAST_ODDS_RATIO * apart * (1 - tied)
    return bool(is_far and 2 * rel_entr(table, expected).sum() > _CRITICAL)


def _ranks(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _joint_ranks(columns: list[Ints], enough: float) -> tuple[Ints, int]:
    """Rank rows by their first columns, up to `enough` ranks, and count those used."""
    ranks, used = columns[0], 1
    while used < len(columns) and ranks.max() + 1 < enough:
        ranks, used = _ranks(ranks * len(ranks) + columns[used]), used + 1
    return ranks, used
