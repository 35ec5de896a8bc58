"""Markers for outcomes with censored follow-up."""

from ._accuracy import (
    horizon_labels,
    time_dependent_accuracy,
    time_dependent_brier,
    time_dependent_cutoff,
    time_dependent_roc,
)
from ._auc import time_dependent_auc, time_dependent_test
from ._classifier import HorizonClassifier, time_dependent_auc_scorer
from ._follow_up import FEW_PATIENTS as FEW_PATIENTS
from ._follow_up import FollowUp as FollowUp
from ._outcome import Outcome as Outcome
from ._outcome import check_outcome as check_outcome
from ._outcome import with_rows as with_rows
from ._risk import risk_by as risk_by
from ._risk import risk_curve as risk_curve

__all__ = [
    "HorizonClassifier",
    "horizon_labels",
    "time_dependent_accuracy",
    "time_dependent_auc",
    "time_dependent_auc_scorer",
    "time_dependent_brier",
    "time_dependent_cutoff",
    "time_dependent_roc",
    "time_dependent_test",
]
