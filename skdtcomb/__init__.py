"""Combine diagnostic markers, choose a cut-off and validate the rule."""

from . import cutoffs, exceptions, longitudinal, metrics, model_selection, plot
from .catalog import available_methods, make_combiner
from .combiners._auc import (
    PepeCaiLangtonCombiner,
    PepeThompsonCombiner,
    TodorSaplacanCombiner,
)
from .combiners._discriminant import MinimaxCombiner, SuLiuCombiner
from .combiners._gam import GAMCombiner
from .combiners._logistic import LogisticCombiner, ScoringCombiner
from .combiners._minmax import MinMaxCombiner
from .combiners._operator import OperatorCombiner
from .combiners._penalized import PenalizedCombiner
from .combiners._polynomial import PolynomialCombiner
from .combiners._pygam import PyGAMCombiner
from .combiners._spline import SplineCombiner
from .combiners._stepwise import StepwiseCombiner
from .model_selection import compare_combiners
from .preprocessing import MarkerScaler
from .report import diagnostic_report
from .threshold import CutoffClassifier, YoudenThresholdClassifier

__version__ = "0.1.0"

__all__ = [
    "CutoffClassifier",
    "GAMCombiner",
    "LogisticCombiner",
    "MarkerScaler",
    "MinMaxCombiner",
    "MinimaxCombiner",
    "OperatorCombiner",
    "PenalizedCombiner",
    "PepeCaiLangtonCombiner",
    "PepeThompsonCombiner",
    "PolynomialCombiner",
    "PyGAMCombiner",
    "ScoringCombiner",
    "SplineCombiner",
    "StepwiseCombiner",
    "SuLiuCombiner",
    "TodorSaplacanCombiner",
    "YoudenThresholdClassifier",
    "available_methods",
    "compare_combiners",
    "cutoffs",
    "diagnostic_report",
    "exceptions",
    "longitudinal",
    "make_combiner",
    "metrics",
    "model_selection",
    "plot",
]
