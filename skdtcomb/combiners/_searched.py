"""What the combiners with a searched score share."""

from typing import Any, ClassVar

import numpy as np

from .._numerics import Bools, Floats
from .._numerics.search import Objective, Solution, make_objective, search_weights
from .._validation import check_params, number, one_of, optional
from ._base import BaseCombiner
from ._data import TrainingData

MAX_MARKERS = 300
# The measure that each objective holds at a floor.
_FLOORED = {"sensitivity": "specificity", "specificity": "sensitivity"}


class SearchedCombiner(BaseCombiner):
    """A score whose weights maximise the training AUC."""

    _checks: ClassVar = {"tol": optional(number(0, 1))}
    tol: float | None

    def _objective(self) -> Objective:
        tol = None if self.tol is None else float(self.tol)
        return make_objective("auc", tol=tol)

    def _search(
        self,
        features: Floats,
        offsets: Floats,
        data: TrainingData,
        **options: Any,
    ) -> Solution:
        if features.shape[1] > MAX_MARKERS:
            raise ValueError(
                f"{type(self).__name__} tries every pair of markers, so it takes at "
                f"most {MAX_MARKERS}; X has {features.shape[1]}. Use "
                "PenalizedCombiner, or put SelectKBest ahead of it in a Pipeline."
            )
        objective = self._objective()
        solution = search_weights(
            features, offsets, data.positive, data.weights, objective, **options
        )
        self.optimality_gap_ = solution.gap
        return solution

    def _relative_to_first(self, weights: Floats) -> Floats:
        """Give the first feature in use a weight of 1, and learn the direction."""
        first = next(iter(weights[weights != 0]), 1.0)
        self.direction_ = "higher" if first > 0 else "lower"
        relative = weights / first + 0.0  # adding 0 turns -0.0 into 0.0
        alpha = relative[1:] if relative[0] else np.where(relative[1:], np.inf, 0.0)
        self.alpha_ = float(alpha[0]) if len(alpha) == 1 else alpha
        return relative

    def _learn_threshold(
        self,
        linked: Floats,
        positive: Bools,
        weights: Floats | None,
        *more: Any,
        **rows: Any,
    ) -> None:
        objective = self._objective()
        rising = linked if self.direction_ == "higher" else -linked
        self.objective_ = objective.reported(objective.value(rising, positive, weights))
        super()._learn_threshold(linked, positive, weights, *more, **rows)


class ObjectiveCombiner(SearchedCombiner):
    """A searched score with a choice of objective, which its cut-off follows."""

    _checks: ClassVar = {
        "objective": one_of("auc", "youden", *_FLOORED),
        "floor": optional(number(0, 1)),
    }
    objective: str
    floor: float | None

    def _objective_name(self) -> str:
        name = check_params(self).objective
        if name not in _FLOORED and self.floor is not None:
            raise ValueError(
                f"objective={name!r} has no floor. Leave floor at None, or maximise "
                "'sensitivity' or 'specificity' at that floor on the other."
            )
        if name in _FLOORED and self.floor is None:
            raise ValueError(
                f"objective={name!r} needs the {_FLOORED[name]} to hold, such as "
                "floor=0.95."
            )
        return name

    def _objective(self) -> Objective:
        name = self._objective_name()
        floor = check_params(self).floor or 0
        return make_objective(name, float(floor), super()._objective().tol)

    def _cutoff_rule(self) -> tuple[Any, dict[str, Any] | None]:
        if not (isinstance(self.cutoff, str) and self.cutoff == "auto"):
            return self.cutoff, self.cutoff_params
        if held := _FLOORED.get(self._objective_name()):
            return f"{held}_at_least", {held: self.floor} | (self.cutoff_params or {})
        return "youden", self.cutoff_params

    def _needs_pos_label(self) -> bool:
        self._objective()  # a wrong floor is named as such, not as the criterion's
        return super()._needs_pos_label() or self._objective_name() in _FLOORED
