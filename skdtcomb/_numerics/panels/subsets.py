"""The search over all small sets of markers.

A panel is rated by the share of the outcome's variance that a ridge regression on
its markers explains. That is the criterion of linear discriminant analysis, and it
follows from one table of products, so a panel costs a few multiplications.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..jit import jit

# The prior SD of a log odds ratio, for each SD of a marker.
_PRIOR_SD = 0.5
# Panels whose shares are closer than this are tied, and the cheaper comes first.
_TIE = 1e-11


class Limits(NamedTuple):
    """The most markers in a panel, each marker's cost, and the most they may cost."""

    size: int
    costs: Floats
    budget: float


class Panel(NamedTuple):
    """Markers beyond the required ones, and the share that all of them explain."""

    markers: Ints
    explained: float


def count_panels(limits: Limits, markers: Ints, most: int) -> int:
    """Count the panels of some markers, or give any number above `most`."""
    costs, size = np.sort(limits.costs[markers]), min(limits.size, len(markers))
    if costs[len(costs) - size :].sum() <= limits.budget:
        return sum(math.comb(len(costs), k) for k in range(1, size + 1))
    # Any k markers that each cost at most a k-th of the budget make a panel.
    cheap = costs.searchsorted(limits.budget / np.arange(1, size + 1), side="right")
    if sum(math.comb(n, k) for k, n in enumerate(cheap.tolist(), 1)) > most:
        return most + 1
    none, starts = np.zeros(0), np.zeros(len(costs) + 1, np.int64)
    problem = (np.zeros((0, 0)), none, starts, np.zeros(len(costs)), costs)
    return _walk(*problem, limits.budget, most, none, np.zeros((0, size), np.int64))


class PanelSearch:
    """The regression of the outcome on markers, with the required ones taken out.

    `design` has centred columns, and `owner` gives each one's marker, in ascending
    order. A marker with several columns pays Mallows's charge for all but one.
    """

    def __init__(
        self,
        design: Floats,
        owner: Ints,
        required: Bools,
        positive: Bools,
        weights: Floats,
    ) -> None:
        total = weights.sum()
        prevalence = weights @ positive / total
        variance = prevalence * (1 - prevalence)
        root = np.sqrt(weights / total)
        self.design, self.owner = design * root[:, None], owner
        self.outcome = (positive - prevalence) * root / np.sqrt(variance)
        # The floor keeps copies of a marker apart under enormous weights.
        self.ridge = max(float(1 / (_PRIOR_SD**2 * variance * total)), 1e-9)
        self.squares = (self.design**2).sum(axis=0)
        self.required = required[owner]
        freedom = self._by_marker(self.squares / (self.squares + self.ridge), required)
        self.charges = 2 * np.maximum(freedom - 1, 0) / total

    def best(self, limits: Limits, markers: Ints, n_best: int) -> list[Panel]:
        """Rate every panel of some markers, and return the best ones in order.

        With no markers, the one panel is that of the required ones.
        """
        markers = markers[np.argsort(limits.costs[markers], kind="stable")]
        first, last = (self.owner.searchsorted(markers + step) for step in (0, 1))
        starts = np.append(0, np.cumsum(last - first))
        columns = np.repeat(first - starts[:-1], last - first) + np.arange(starts[-1])
        design = self.design[:, columns]
        shared, reached = self._given(self.required, design)
        gram = design.T @ design - shared.T @ shared
        gram[np.diag_indices_from(gram)] += self.ridge
        products = self.outcome @ design - reached @ shared
        if not len(markers):
            return [Panel(markers, float(reached @ reached))]
        values = np.full(n_best, -np.inf)
        members = np.full((n_best, min(limits.size, len(markers))), -1)
        problem = (gram, products, starts, self.charges[markers], limits.costs[markers])
        _walk(*problem, limits.budget, 2**62, values, members)
        return [
            Panel(np.sort(markers[row[row >= 0]]), float(value + reached @ reached))
            for row, value in zip(members, values, strict=True)
            if value > -np.inf
        ]

    def rank(self, limits: Limits, markers: Ints) -> Ints:
        """Order markers by their best place at any step of forward selection.

        Under a budget they are placed by their gain, and also by gain for cost.
        """
        costs = limits.costs[markers]
        prices = [np.ones(len(markers))]
        if limits.budget < np.inf:
            prices.append(costs + 1e-9 * (costs.max() or 1))
        place = np.full(len(markers), len(markers))
        for price in prices:
            taken, is_open, left = self.required, costs <= limits.budget, limits.budget
            for _ in range(limits.size):
                gain = np.where(is_open, self._gains(taken)[markers] / price, -np.inf)
                order = np.argsort(-gain.round(11), kind="stable")[: is_open.sum()]
                if not len(order):
                    break
                place[order] = np.minimum(place[order], np.arange(len(order)))
                taken = taken | (self.owner == markers[order[0]])
                left -= costs[order[0]]
                is_open[order[0]] = False
                is_open &= costs <= left
        return markers[np.argsort(place, kind="stable")]

    def _gains(self, taken: Bools) -> Floats:
        """Return what each marker would add, with its columns taken one at a time."""
        shared, reached = self._given(taken, self.design)
        products = self.outcome @ self.design - reached @ shared
        left = self.squares - (shared**2).sum(axis=0) + self.ridge
        return self._by_marker(products**2 / left, self.charges) - self.charges

    def _given(self, taken: Bools, design: Floats) -> tuple[Floats, Floats]:
        """Project `design` and the outcome on whitened columns that are taken."""
        basis = self.design[:, taken]
        factor = np.linalg.cholesky(basis.T @ basis + self.ridge * np.eye(taken.sum()))
        white = np.linalg.inv(factor) @ basis.T
        return white @ design, white @ self.outcome

    def _by_marker(self, values: Floats, like: np.ndarray) -> Floats:
        return np.bincount(self.owner, values, len(like)).astype(float)


@jit
def _walk(
    gram: Floats,
    products: Floats,
    starts: Ints,
    charges: Floats,
    costs: Floats,
    budget: float,
    most: int,
    values: Floats,
    members: Ints,
) -> int:
    """Visit panels depth first, keep the best in `values` and `members`, and count.

    Costs ascend. A panel extends its parent's Cholesky factor by its last marker.
    """
    size, n_markers, n_columns = members.shape[1], len(costs), len(products)
    widest = 0
    for j in range(n_markers):
        widest = max(widest, starts[j + 1] - starts[j])
    factor = np.empty((n_columns, size * widest))
    solved = np.empty(size * widest)
    path, n_rows = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    gained, spent = np.zeros(size + 1), np.zeros(size + 1)
    depth = count = 0
    while depth >= 0 and count <= most:
        j = path[depth]
        if j == n_markers or spent[depth] + costs[j] > budget:
            depth -= 1
            path[depth] += 1
            continue
        count += 1
        is_last = depth == size - 1
        row, value = n_rows[depth], gained[depth] - charges[j]
        for a in range(starts[j], starts[j + 1]):
            pivot, product = gram[a, a], products[a]
            for r in range(row):
                pivot -= factor[a, r] * factor[a, r]
                product -= factor[a, r] * solved[r]
            value += product * product / pivot
            stop = starts[j + 1] if is_last else n_columns
            if a + 1 < stop:
                scale = 1 / math.sqrt(pivot)
                solved[row] = product * scale
                for b in range(a + 1, stop):
                    entry = gram[a, b]
                    for r in range(row):
                        entry -= factor[a, r] * factor[b, r]
                    factor[b, row] = entry * scale
                row += 1
        place = len(values)
        while place > 0 and value > values[place - 1] + _TIE:
            place -= 1
        if place < len(values):
            for k in range(len(values) - 1, place, -1):
                values[k] = values[k - 1]
                for d in range(size):
                    members[k, d] = members[k - 1, d]
            values[place] = value
            for d in range(size):
                members[place, d] = path[d] if d <= depth else -1
        if is_last:
            path[depth] += 1
        else:
            depth += 1
            path[depth], n_rows[depth] = j + 1, row
            gained[depth], spent[depth] = value, spent[depth - 1] + costs[j]
    return count
