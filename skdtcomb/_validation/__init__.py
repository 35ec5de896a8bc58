"""Checks of what users pass in. Each runs once, at the public edge."""

from ._cells import BLANKS, count_at_limits, level_key, read_levels, read_results
from ._ids import looks_like_id, refuse_respelt_ids
from ._labels import (
    Labels,
    check_labels,
    check_weights,
    refuse_survival_outcome,
    stated_pos_label,
)
from ._laboratory import Column, declare_categories, read_column, read_table
from ._markers import check_markers, check_vector, learnt_grades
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
from ._tables import (
    as_pandas,
    as_table,
    check_columns,
    column_names,
    listed,
    marker_names,
    plain_numbers,
    table_columns,
)

__all__ = [
    "BLANKS",
    "Check",
    "Column",
    "Labels",
    "as_pandas",
    "as_table",
    "check_aligned",
    "check_columns",
    "check_flag",
    "check_labels",
    "check_markers",
    "check_number",
    "check_option",
    "check_params",
    "check_vector",
    "check_weights",
    "column_names",
    "count_at_limits",
    "declare_categories",
    "learnt_grades",
    "level_key",
    "listed",
    "looks_like_id",
    "marker_names",
    "number",
    "one_of",
    "optional",
    "plain_numbers",
    "read_column",
    "read_levels",
    "read_results",
    "read_table",
    "refuse_respelt_ids",
    "refuse_survival_outcome",
    "stated_pos_label",
    "table_columns",
]
