"""A cut-off on the score of any classifier."""

from ._cutoff import CutoffClassifier, YoudenThresholdClassifier

__all__ = ["CutoffClassifier", "YoudenThresholdClassifier"]
