"""True and false positives at every cut-off, and the AUC."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..jit import jit

# Measures this close are tied, and one this close to its floor meets it.
TOLERANCE = 1e-10


class Counts(NamedTuple):
    """The weight of each class at or above each distinct score, in ascending order."""

    cutoffs: Floats
    tp: Floats
    fp: Floats

    @property
    def n_positive(self) -> float:
        """Total weight of the positive class."""
        return float(self.tp[0])

    @property
    def n_negative(self) -> float:
        """Total weight of the negative class."""
        return float(self.fp[0])

    def negated(self) -> Counts:
        """Return the table of minus the score, without sorting again."""
        tp, fp = (c[0] - np.append(0.0, c[:0:-1]) for c in (self.tp, self.fp))
        return Counts(-self.cutoffs[::-1], tp, fp)

    def auc(self) -> float:
        """Return the Mann-Whitney statistic, with ties counted as one half."""
        return _area(self.tp, self.fp) / (self.n_positive * self.n_negative)


def weight_at(at_or_above: Floats) -> Floats:
    """Turn the weight at or above each cut-off into the weight at each."""
    weight = at_or_above.copy()
    weight[..., :-1] -= at_or_above[..., 1:]
    return weight


def count_table(score: Floats, positive: Bools, weights: Floats | None) -> Counts:
    """Count both classes at every distinct value of a finite score.

    A row of zero weight is absent, so its score is no cut-off.
    """
    # Sorting each class on its own is several times faster than one argsort.
    cases = _sorted_class(score, positive, weights)
    controls = _sorted_class(score, ~positive, weights)
    table = np.empty((3, len(score)))
    first = _merge_from_top(*cases, *controls, table)
    return Counts(*table[:, first:])


def _sorted_class(
    score: Floats, member: Bools, weights: Floats | None
) -> tuple[Floats, Floats]:
    if weights is None:
        values = score.compress(member)
        values.sort()
        return values, np.empty(0)
    member = member & (weights > 0)
    values = score.compress(member)
    order = values.argsort()
    return values[order], weights.compress(member)[order]


@jit
def _merge_from_top(
    cases: Floats,
    case_weights: Floats,
    controls: Floats,
    control_weights: Floats,
    table: Floats,
) -> int:
    """Fill the end of `table` and return its first column. No weights mean ones."""
    i, j, column = len(cases) - 1, len(controls) - 1, table.shape[1]
    weighted = len(case_weights) > 0
    tp = fp = 0.0
    previous = np.nan
    while i >= 0 or j >= 0:
        case = cases[i] if i >= 0 else -np.inf
        control = controls[j] if j >= 0 else -np.inf
        # The classes interleave at random, so arithmetic beats a branch here.
        is_case = case >= control
        value = max(case, control)
        i -= is_case
        j -= 1 - is_case
        if not weighted:
            tp, fp = len(cases) - 1.0 - i, len(controls) - 1.0 - j
        elif is_case:
            tp += case_weights[i + 1]
        else:
            fp += control_weights[j + 1]
        column -= value != previous
        previous = value
        table[0, column], table[1, column], table[2, column] = value, tp, fp
    return column


@jit
def _area(tp: Floats, fp: Floats) -> float:
    twice = tp[-1] * fp[-1]
    for k in range(len(tp) - 1):
        twice += (fp[k] - fp[k + 1]) * (tp[k] + tp[k + 1])
    return twice / 2
