"""Resampling that says how a rule will do on new patients."""

from .._resampling import PatientKFold
from ._bootstrap import Bootstrap
from ._bootstrap_roc import BootstrapROCResult, bootstrap_roc
from ._compare import ComparisonResult, compare_combiners
from ._panel_curve import PanelCurveResult, panel_curve

__all__ = [
    "Bootstrap",
    "BootstrapROCResult",
    "ComparisonResult",
    "PanelCurveResult",
    "PatientKFold",
    "bootstrap_roc",
    "compare_combiners",
    "panel_curve",
]
