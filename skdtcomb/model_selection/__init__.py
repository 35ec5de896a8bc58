"""Resampling that says how a rule will do on new patients."""

from .._folds import PatientKFold
from ._bootstrap import Bootstrap
from ._bootstrap_roc import BootstrapROCResult, bootstrap_roc

__all__ = ["Bootstrap", "BootstrapROCResult", "PatientKFold", "bootstrap_roc"]
