"""Estimators that combine markers into one score with a cut-off."""

from ._auc import PepeCaiLangtonCombiner, PepeThompsonCombiner, TodorSaplacanCombiner
from ._auto import AutoCombiner
from ._base import BaseCombiner
from ._base import LinearCombiner as LinearCombiner
from ._base import LinearLogitCombiner as LinearLogitCombiner
from ._data import TrainingData
from ._discriminant import MinimaxCombiner, SuLiuCombiner
from ._gam import GAMCombiner
from ._logistic import LogisticCombiner, ScoringCombiner
from ._minmax import MinMaxCombiner
from ._operator import OperatorCombiner
from ._panel import PanelCombiner
from ._penalized import PenalizedCombiner
from ._points import PointsCombiner
from ._polynomial import PolynomialCombiner
from ._pygam import PyGAMCombiner
from ._spline import SplineCombiner
from ._stepwise import StepwiseCombiner

__all__ = [
    "AutoCombiner",
    "BaseCombiner",
    "GAMCombiner",
    "LogisticCombiner",
    "MinMaxCombiner",
    "MinimaxCombiner",
    "OperatorCombiner",
    "PanelCombiner",
    "PenalizedCombiner",
    "PepeCaiLangtonCombiner",
    "PepeThompsonCombiner",
    "PointsCombiner",
    "PolynomialCombiner",
    "PyGAMCombiner",
    "ScoringCombiner",
    "SplineCombiner",
    "StepwiseCombiner",
    "SuLiuCombiner",
    "TodorSaplacanCombiner",
    "TrainingData",
]
