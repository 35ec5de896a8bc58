"""What each column of a training table holds: numbers, grades or categories."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from .._numerics import Floats
from ._cells import (
    distinct_cells,
    is_blank,
    level_key,
    limit_side,
    limits_in,
    mistake_in,
    not_a_number,
    parse_result,
    places_of,
    read_levels,
    read_results,
    refuse_infinite,
    results_of,
    scalar,
)
from ._ids import are_serial_numbers, hardly_repeats
from ._tables import as_table, column_names, listed, plain_numbers, table_columns

MAX_LEVELS = 100

# Either answer implies the other, though a small sample may show only one.
_ANSWERS = (
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("absent", "present"),
    ("normal", "abnormal"),
    ("not detected", "detected"),
    ("non-reactive", "reactive"),
    ("low", "high"),
    ("-", "+"),
)


class Column(NamedTuple):
    """How a column is read. A category is read as its place among `levels`."""

    name: str
    kind: Literal["number", "ordered", "nominal"] = "number"
    levels: tuple[Any, ...] = ()
    limits: tuple[tuple[float, float], ...] = ()  # as read and as typed: (0.25, 0.5)

    def read(self, column: Any) -> Floats:
        """Read new rows of this column, with NaN for blanks."""
        if self.kind == "number":
            return read_results(column, self.name)
        return read_levels(column, self.levels, self.name)


def read_table(
    X: Any, names: Sequence[str] | None = None
) -> tuple[Floats, list[Column]]:
    """Learn what the columns of a training table hold, and read them.

    The matrix has NaN for blanks, and may be the caller's own: never write to it.
    """
    table = as_table(X)
    names = column_names(table) if names is None else names
    matrix = plain_numbers(table)
    if matrix is None:
        read = list(map(read_column, table_columns(table), names, strict=True))
        matrix = np.array([values for values, _ in read]).T
        columns = [column for _, column in read]
    else:
        columns = [Column(name) for name in names]
    for j in np.flatnonzero(np.isinf(matrix).any(axis=0)).tolist():
        refuse_infinite(matrix[:, j], f"Marker {names[j]!r}")
    # A fraction in the first rows clears most columns at once.
    for j in np.flatnonzero(~(matrix[:8] % 1 > 0).any(axis=0)).tolist():
        if columns[j].levels:
            continue
        if are_serial_numbers(matrix[:, j], names[j], len(names)):
            raise ValueError(
                f"Column {names[j]!r} looks like an id: its whole numbers hardly "
                "repeat, as in a patient number. Leave it out, or make it the index. "
                "If it is a marker, such as a rank, divide it by its largest value."
            )
    return matrix, columns


def read_column(column: Any, name: str) -> tuple[Floats, Column]:
    """Learn what one column holds, and read it. Numbers are not tested for ids."""
    if (values := plain_numbers(column)) is not None:
        return values, Column(name)
    subject = f"Marker {name!r}"
    codes, cells = distinct_cells(column, subject)
    declared, ordered = declared_levels(column, subject)
    if not ordered and _holds_results(declared or cells, bool(declared)):
        return results_of(codes, cells, name), Column(name, limits=limits_in(cells))
    if ordered:
        levels = distinct_grades(declared, subject)
    else:
        if not declared:
            _refuse_mistakes(codes, cells, subject)
        levels = _sorted_levels(declared or cells, subject)
    values = places_of(codes, cells, levels, name)
    if not ordered:
        _refuse_free_text(values, levels, bool(declared), name)
    is_ordered = ordered or len(levels) <= 2
    return values, Column(name, "ordered" if is_ordered else "nominal", levels)


def declare_categories(X: Any) -> Any:
    """Return a table whose every subset of rows is read with the same categories.

    Without it, a rare category is unseen in the fold that tests it. A table with no
    text categories comes back as it is, and any other as a pandas frame.
    """
    table = as_table(X)
    if plain_numbers(table) is not None:
        return X
    declared = {}
    read = map(read_column, table_columns(table), column_names(table), strict=True)
    for j, (values, (_, kind, levels, _)) in enumerate(read):
        if levels:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            declared[j] = pd.Categorical.from_codes(codes, levels, kind == "ordered")
    if not declared:
        return X
    frame = pd.DataFrame(table).copy()
    for j, column in declared.items():
        frame.isetitem(j, column)
    return frame


def declared_levels(column: Any, subject: str) -> tuple[list[Any], bool]:
    """Return the categories that a column's type lists, and if they are ordered."""
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "ordered"):
        dtype = column.array.__arrow_array__().to_pandas().dtype
    if not isinstance(dtype, pd.CategoricalDtype):
        return [], False
    levels = [scalar(level, subject) for level in dtype.categories]
    levels = [level for level in levels if not is_blank(level)]
    return levels, bool(levels and dtype.ordered)


def _holds_results(cells: list[Any], declared: bool) -> bool:
    """Tell results from categories. One number makes the words beside it mistakes."""
    filled = (cell for cell in cells if not is_blank(cell))
    if not declared:
        is_number = (parse_result(cell) is not None for cell in filled)
        return next(is_number, True) or any(is_number)  # all blank counts as results
    # Whole numbers may be codes, as of centres. Fractions and limits are results.
    numbers = [parse_result(cell) for cell in cells]
    return None not in numbers and (
        any(map(limit_side, cells)) or any(number % 1 for number in numbers if number)
    )


def _refuse_mistakes(codes: np.ndarray, cells: list[Any], subject: str) -> None:
    for stray, cell in enumerate(cells[:MAX_LEVELS]):
        if remedy := mistake_in(cell):
            raise not_a_number(subject, codes, cells, stray, remedy)


def distinct_grades(grades: list[Any], subject: str) -> tuple[Any, ...]:
    """Refuse ordered categories that no cell could tell apart."""
    if len(set(map(level_key, grades))) < len(grades):
        raise _spelt_alike(grades, subject)
    return tuple(grades)


def _sorted_levels(cells: list[Any], subject: str) -> tuple[Any, ...]:
    """Return one spelling of each category, whatever the order of the rows."""
    trimmed = {c.strip() if isinstance(c, str) else c for c in cells if not is_blank(c)}
    spellings = sorted(trimmed, key=str)
    levels = {level_key(spelling): spelling for spelling in spellings}
    for answers in _ANSWERS:
        if levels.keys() <= set(answers):
            return tuple(levels.get(answer, answer) for answer in answers)
    genotypes = len(levels) == 1 and len(spellings) > 2  # AA, Aa and aa
    if genotypes or len({normalize("NFKC", str(key)) for key in levels}) < len(levels):
        raise _spelt_alike(spellings, subject)
    keys = sorted(levels, key=lambda key: (isinstance(key, str), key))
    return tuple(levels[key] for key in keys)


def _spelt_alike(levels: list[Any], subject: str) -> ValueError:
    return ValueError(
        f"{subject} has categories that differ only in letter case, spaces or "
        f"encoding: {listed(levels)}. Give each its own name, and one spelling."
    )


def _refuse_free_text(
    places: Floats, levels: tuple[Any, ...], declared: bool, name: str
) -> None:
    seen = places[~np.isnan(places)]
    n_distinct = len(np.unique(seen))
    # The user's word stands, short of a category for each row.
    unique = n_distinct == len(seen) > 20
    if len(levels) > MAX_LEVELS or (
        unique if declared else hardly_repeats(n_distinct, len(seen))
    ):
        raise ValueError(
            f"Column {name!r} looks like an id or free text: it has {len(levels):,} "
            f"different values in {len(seen):,} rows, such as {levels[0]!r}. Leave it "
            f"out, or group its values into at most {MAX_LEVELS} categories and give "
            "it the type 'category'."
        )
