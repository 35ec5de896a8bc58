"""A cut-off on the score of any classifier."""

from ._cutoff import CutoffClassifier, YoudenThresholdClassifier
from ._cutoff import FoldFit as FoldFit
from ._cutoff import Folds as Folds
from ._scores import log_odds as log_odds

__all__ = ["CutoffClassifier", "YoudenThresholdClassifier"]
