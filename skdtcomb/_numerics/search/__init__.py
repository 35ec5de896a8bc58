"""Search for the linear score with the best AUC or operating point."""

from .discriminant import best_mix, discriminants
from .objective import Objective, make_objective
from .stepwise import Solution, search_weights

__all__ = [
    "Objective",
    "Solution",
    "best_mix",
    "discriminants",
    "make_objective",
    "search_weights",
]
