"""Classify subjects from markers that are measured at their own visit times."""

from ._base import ProfileClassifier as ProfileClassifier
from ._class_data import UnsupportedDataError as UnsupportedDataError
from ._distribution import mean_curves as mean_curves
from ._layout import Profiles as Profiles
from ._layout import is_profile_frame as is_profile_frame
from ._layout import last_values as last_values
from ._layout import read_profiles as read_profiles
from ._model import ProfileModel, simulate_profiles
from ._qda import LongitudinalQDA
from ._structures import STRUCTURES as STRUCTURES
from ._table import to_profiles

__all__ = ["LongitudinalQDA", "ProfileModel", "simulate_profiles", "to_profiles"]
