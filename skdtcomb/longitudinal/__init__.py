"""Classify subjects from markers that are measured at their own visit times."""

from ._model import ProfileModel, simulate_profiles
from ._qda import LongitudinalQDA
from ._table import to_profiles

__all__ = ["LongitudinalQDA", "ProfileModel", "simulate_profiles", "to_profiles"]
