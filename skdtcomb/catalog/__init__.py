"""Estimators by the name of their method."""

from ._lookup import available_methods, make_combiner
from ._pls import PLSCombiner
from ._tuned import TunedCutoffClassifier

__all__ = ["PLSCombiner", "TunedCutoffClassifier", "available_methods", "make_combiner"]
