"""The one test of whether identical rows are copies of a patient."""

from typing import Any

import numpy as np
from scipy.special import chdtri, rel_entr

from .._numerics import Floats, Ints, hash_rows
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
    rows = _row_ranks(table, len(table))[0]
    if rows.max() + 1 == counts.sum() or _has_copies(table, rows, classes, counts):
        return rows.repeat(counts)
    order = (rows * len(rows) + classes).repeat(counts).argsort()
    return order.argsort()


@np.errstate(invalid="ignore")  # infinite values
def _has_copies(table: Floats, rows: Ints, classes: Ints, counts: Ints) -> bool:
    """Test whether rows that tie in the finest marker agree in all else too often.

    Separate patients agree in the other markers and the label about as often when
    they are one step apart in that marker as when they tie in it. Copies agree only
    when they tie. Coarse markers are joined until they have many steps.
    """
    table = table[_examples(rows)]
    ordered = np.sort(table, axis=0)
    n_steps = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    table = (table - ordered[0])[:, np.argsort(-n_steps, kind="stable")]
    level, used = _row_ranks(table, np.sqrt(len(table)))
    # A marker's logarithm or reciprocal is the same marker.
    changes = np.diff(table[level.argsort(kind="stable"), used:], axis=0)
    differs = ~((changes >= 0).all(axis=0) | (changes <= 0).all(axis=0))
    others = _ranks(hash_rows(table[:, used:][:, differs]))
    rest = others[rows] * (classes.max() + 1) + classes
    within, across, size, variety = _agreement(level[rows], rest, counts)
    # A step counts by its distinct rows, so a pile at a detection limit counts once.
    step = np.minimum(variety[1:], variety[:-1])
    upper, lower = step * (size[1:] > 1), step * (size[:-1] > 1)
    if not (trials := upper.sum() + lower.sum()):
        return False
    tied = (upper @ within[1:] + lower @ within[:-1]) / trials
    apart = (upper + lower) @ across / trials
    # Each value has a neighbour on both sides: twice as many trials are apart.
    found = trials * np.array([[tied, 1 - tied], [apart, 1 - apart]]) / [[2], [1]]
    expected = np.outer(found.sum(axis=1), found.sum(axis=0)) / found.sum()
    is_far = tied * (1 - apart) > _LEAST_ODDS_RATIO * apart * (1 - tied)
    return bool(is_far and 2 * rel_entr(found, expected).sum() > _CRITICAL)


def _agreement(level: Ints, rest: Ints, counts: Ints) -> tuple[np.ndarray, ...]:
    """Return the shares of pairs that agree in `rest`, in each level and each step.

    Then come each level's numbers of rows and of distinct rows.
    """
    width = rest.max() + 1
    cells, cell = np.unique(level * width + rest, return_inverse=True)
    count, level = np.bincount(cell, counts), cells // width
    above = cells.searchsorted(cells + width).clip(max=len(cells) - 1)
    matches = count * count[above] * (cells[above] == cells + width)
    size = np.bincount(level, count)
    within = np.bincount(level, count * (count - 1)) / np.maximum(size**2 - size, 1)
    across = np.bincount(level, matches)[:-1] / (size[1:] * size[:-1])
    return within, across, size, np.bincount(level) * 1.0


def _ranks(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _examples(ranks: Ints) -> Ints:
    """Return a row of each rank."""
    examples = np.empty(ranks.max() + 1, np.intp)
    examples[ranks] = np.arange(len(ranks))
    return examples


def _row_ranks(table: Floats, enough: float) -> tuple[Ints, int]:
    """Rank rows by their first columns, up to `enough` ranks, and count those used."""
    ranks, used = _ranks(table[:, 0]), 1
    while used < table.shape[1] and ranks.max() + 1 < enough:
        # Copies never come apart, so look for them before sorting thousands of columns.
        if used in (1, 4, 16) and np.array_equal(table, table[_examples(ranks)[ranks]]):
            break
        ranks, used = _ranks(ranks * len(ranks) + _ranks(table[:, used])), used + 1
    return ranks, used
