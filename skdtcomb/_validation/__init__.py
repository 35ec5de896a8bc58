"""Checks of what users pass in. Each runs once, at the public edge."""

from ._labels import Labels, check_labels, check_weights, stated_pos_label
from ._markers import check_markers, check_vector, marker_names
from ._options import (
    Check,
    check_flag,
    check_number,
    check_option,
    check_params,
    number,
    one_of,
    optional,
)
from ._rows import check_aligned

__all__ = [
    "Check",
    "Labels",
    "check_aligned",
    "check_flag",
    "check_labels",
    "check_markers",
    "check_number",
    "check_option",
    "check_params",
    "check_vector",
    "check_weights",
    "marker_names",
    "number",
    "one_of",
    "optional",
    "stated_pos_label",
]
