"""Held-out results with their intervals, and single markers to set beside them."""

from ._assessment import (
    APPARENT,
    HELD_OUT,
    INFERENCE,
    Assessment,
    Rows,
    assess,
    auc_inference,
    paired_inference,
)
from ._curves import roc_band, roc_points
from ._evidence import Evidence, Weigher
from ._markers import Marker, best_markers, strongest_markers
from ._reading import COMBINATION, Reading, check_fitted, class_labels, read_model
from ._scoring import (
    MarkerRule,
    Prediction,
    auc,
    call_rates,
    fit_marker,
    keep_model,
    marker_names,
    marker_table,
    marker_values,
    predict_rows,
)
from ._trial import Trial, choose, replay_choice, try_marker, try_methods

__all__ = [
    "APPARENT",
    "COMBINATION",
    "HELD_OUT",
    "INFERENCE",
    "Assessment",
    "Evidence",
    "Marker",
    "MarkerRule",
    "Prediction",
    "Reading",
    "Rows",
    "Trial",
    "Weigher",
    "assess",
    "auc",
    "auc_inference",
    "best_markers",
    "call_rates",
    "check_fitted",
    "choose",
    "class_labels",
    "fit_marker",
    "keep_model",
    "marker_names",
    "marker_table",
    "marker_values",
    "paired_inference",
    "predict_rows",
    "read_model",
    "replay_choice",
    "roc_band",
    "roc_points",
    "strongest_markers",
    "try_marker",
    "try_methods",
]
