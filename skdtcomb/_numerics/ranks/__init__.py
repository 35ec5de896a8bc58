"""Counts at every cut-off, and what follows from ranks."""

from .counts import TOLERANCE, Counts, count_table, weight_at
from .equal import counts_at, merge_equal
from .places import (
    cutoff_places,
    dense_ranks,
    placements,
    twice_above,
    variance_parts,
)
from .rescale import match_scale

__all__ = [
    "TOLERANCE",
    "Counts",
    "count_table",
    "counts_at",
    "cutoff_places",
    "dense_ranks",
    "match_scale",
    "merge_equal",
    "placements",
    "twice_above",
    "variance_parts",
    "weight_at",
]
