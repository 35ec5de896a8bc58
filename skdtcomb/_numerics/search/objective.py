"""What a search maximises."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..ranks.counts import TOLERANCE, Counts, count_table
from .auc import search_auc
from .operating import Goal, search_operating_point
from .plane import Optimum, Plane

_EXACT_ROWS = 20_000


class Objective(NamedTuple):
    """The best operating point for a goal or, with no goal, the AUC to within `tol`."""

    goal: Goal | None = None
    tol: float | None = None

    def value(self, score: Floats, positive: Bools, weights: Floats | None) -> float:
        """Return the objective of a score that rises with disease."""
        return self.of_counts(count_table(score, positive, weights))

    def of_counts(self, counts: Counts) -> float:
        """Return the objective of the score that has this table."""
        if (goal := self.goal) is None:
            return counts.auc()
        tp, fp = counts.tp / counts.n_positive, counts.fp / counts.n_negative
        feasible = (tp >= goal.min_tp) & (fp <= goal.max_fp)
        return float(
            (goal.per_tp * tp - goal.per_fp * fp).max(where=feasible, initial=-1)
        )

    def reported(self, value: float) -> float:
        """Turn a value into the measure that users know, from 0 to 1."""
        is_minus_fp = self.goal is not None and self.goal.per_tp == 0
        return max(value + is_minus_fp, 0.0)

    def search(self, plane: Plane, floor: float, n_sides: int = 4) -> Optimum | None:
        """Return the best position, or None if it is worse than `floor`."""
        if self.goal is not None:
            return search_operating_point(plane, floor, self.goal)
        default = 0.0 if len(plane.weights) <= _EXACT_ROWS else 1e-4
        return search_auc(
            plane, floor, default if self.tol is None else self.tol, n_sides
        )


def make_objective(
    name: str, floor: float = 0.0, tol: float | None = None
) -> Objective:
    """Return an objective by name. `floor` is on the measure that is not maximised."""
    goals = {
        "auc": None,
        "youden": Goal(1.0, 1.0, -np.inf, np.inf),
        "sensitivity": Goal(1.0, 0.0, -np.inf, 1 - floor + TOLERANCE),
        "specificity": Goal(0.0, 1.0, floor - TOLERANCE, np.inf),
    }
    return Objective(goals[name], tol)
