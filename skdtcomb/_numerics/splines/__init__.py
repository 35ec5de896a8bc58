"""Spline bases and smoothing splines."""

from .bases import Curve, RegressionSpline, evaluate, held_flat, polynomial, to_curve
from .smoothing import Smoother, fit_smoothers

__all__ = [
    "Curve",
    "RegressionSpline",
    "Smoother",
    "evaluate",
    "fit_smoothers",
    "held_flat",
    "polynomial",
    "to_curve",
]
