"""Resampling that says how a rule will do on new patients."""

from .._folds import PatientKFold

__all__ = ["PatientKFold"]
