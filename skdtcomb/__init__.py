"""Combine diagnostic markers, choose a cut-off and validate the rule."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "LogisticCombiner": "combiners._logistic",
    "ScoringCombiner": "combiners._logistic",
    "PepeThompsonCombiner": "combiners._auc",
    "PepeCaiLangtonCombiner": "combiners._auc",
    "TodorSaplacanCombiner": "combiners._auc",
    "SuLiuCombiner": "combiners._discriminant",
    "MinimaxCombiner": "combiners._discriminant",
    "MinMaxCombiner": "combiners._minmax",
    "StepwiseCombiner": "combiners._stepwise",
    "OperatorCombiner": "combiners._operator",
    "PenalizedCombiner": "combiners._penalized",
    "PolynomialCombiner": "combiners._polynomial",
    "SplineCombiner": "combiners._spline",
    "GAMCombiner": "combiners._gam",
    "PyGAMCombiner": "combiners._pygam",
    "MarkerScaler": "preprocessing",
    "CutoffClassifier": "threshold",
    "YoudenThresholdClassifier": "threshold",
    "make_combiner": "catalog",
    "available_methods": "catalog",
    "compare_combiners": "model_selection",
    "diagnostic_report": "report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skdtcomb' has no attribute {name!r}")
    return getattr(import_module(f"skdtcomb.{_HOMES[name]}"), name)
