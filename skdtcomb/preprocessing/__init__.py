"""Transformers of markers."""

from ._scaler import MarkerScaler

__all__ = ["MarkerScaler"]
