"""A cut-off on the score of any classifier."""

from ._cutoff import CutoffClassifier, YoudenThresholdClassifier
from ._cutoff import FoldFit as FoldFit
from ._cutoff import Folds as Folds

__all__ = ["CutoffClassifier", "YoudenThresholdClassifier"]
