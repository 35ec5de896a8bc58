"""The automatic score: shrunken curves on normal scores, averaged with trees."""

from .blend import Blend, fit_blend, level_effects
from .curves import CurveFit, fit_curves
from .information import evidence_weights
from .scores import BrokenLine, normal_scores
from .trees import Trees, sum_trees

__all__ = [
    "Blend",
    "BrokenLine",
    "CurveFit",
    "Trees",
    "evidence_weights",
    "fit_blend",
    "fit_curves",
    "level_effects",
    "normal_scores",
    "sum_trees",
]
