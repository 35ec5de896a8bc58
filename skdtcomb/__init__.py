"""Combine diagnostic markers, choose a cut-off and validate the rule."""

from . import (
    cutoffs,
    datasets,
    exceptions,
    longitudinal,
    metrics,
    model_selection,
    planning,
    plot,
    rules,
    survival,
)
from ._public import _new as _new
from .catalog import available_methods, make_combiner
from .combiners import (
    AutoCombiner,
    GAMCombiner,
    LogisticCombiner,
    MinimaxCombiner,
    MinMaxCombiner,
    OperatorCombiner,
    PanelCombiner,
    PenalizedCombiner,
    PepeCaiLangtonCombiner,
    PepeThompsonCombiner,
    PointsCombiner,
    PolynomialCombiner,
    PyGAMCombiner,
    ScoringCombiner,
    SplineCombiner,
    StepwiseCombiner,
    SuLiuCombiner,
    TodorSaplacanCombiner,
)
from .model_selection import compare_combiners
from .preprocessing import MarkerEncoder, MarkerScaler
from .report import diagnostic_report
from .rules import Rule
from .threshold import CutoffClassifier, YoudenThresholdClassifier

__version__ = "0.2.0"

__all__ = [
    "AutoCombiner",
    "CutoffClassifier",
    "GAMCombiner",
    "LogisticCombiner",
    "MarkerEncoder",
    "MarkerScaler",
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
    "Rule",
    "ScoringCombiner",
    "SplineCombiner",
    "StepwiseCombiner",
    "SuLiuCombiner",
    "TodorSaplacanCombiner",
    "YoudenThresholdClassifier",
    "available_methods",
    "compare_combiners",
    "cutoffs",
    "datasets",
    "diagnostic_report",
    "exceptions",
    "longitudinal",
    "make_combiner",
    "metrics",
    "model_selection",
    "planning",
    "plot",
    "rules",
    "survival",
]
