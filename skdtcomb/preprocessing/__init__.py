"""Transformers of markers."""

from ._encoder import MarkerEncoder
from ._scaler import MarkerScaler

__all__ = ["MarkerEncoder", "MarkerScaler"]
