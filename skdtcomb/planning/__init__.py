"""How many patients the next study needs."""

from ._accuracy import accuracy_sample_size
from ._auc import auc_sample_size, pilot_sample_size
from ._model import model_sample_size
from ._size import SampleSize

__all__ = [
    "SampleSize",
    "accuracy_sample_size",
    "auc_sample_size",
    "model_sample_size",
    "pilot_sample_size",
]
