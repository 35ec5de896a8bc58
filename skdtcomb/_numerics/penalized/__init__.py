"""Penalised logistic paths."""

from .penalty_path import PenalizedLogistic

__all__ = ["PenalizedLogistic"]
