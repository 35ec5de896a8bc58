"""A cut-off on the score of any classifier."""

from ._cutoff import CutoffClassifier
from ._folds import CutoffFolds as CutoffFolds
from ._folds import FoldFit as FoldFit
from ._youden import YoudenThresholdClassifier

__all__ = ["CutoffClassifier", "YoudenThresholdClassifier"]
