"""The automatic score: shrunken curves on normal scores, averaged with trees."""

from .blend import Blend, fit_blend
from .curves import CurveFit, fit_curves
from .information import evidence_weights
from .scores import BrokenLine, Ranks, normal_scores
from .trees import DEEPEST, Trees, sum_trees

__all__ = [
    "DEEPEST",
    "Blend",
    "BrokenLine",
    "CurveFit",
    "Ranks",
    "Trees",
    "evidence_weights",
    "fit_blend",
    "fit_curves",
    "normal_scores",
    "sum_trees",
]
