"""Labels, scores and weights, checked together for the functions that take them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats
from .._numerics.ranks import Counts, count_table
from .._validation import (
    Labels,
    check_aligned,
    check_labels,
    check_option,
    check_vector,
    check_weights,
)

SIGNS = {"higher": 1, "lower": -1}


class Sample(NamedTuple):
    """Checked rows. `columns` holds the scores or predictions, in the order given."""

    labels: Labels
    columns: list[np.ndarray]
    weights: Floats | None
    n_omitted: int

    @property
    def positive(self) -> Bools:
        """Which rows are diseased."""
        return self.labels.positive

    def counts(self, direction: str, column: int = 0) -> tuple[Counts, str]:
        """Count at every cut-off of a score, negated if it falls with disease.

        The direction comes back too, since "auto" is settled here.
        """
        direction = check_option("direction", direction, [*SIGNS, "auto"])
        score = self.columns[column]
        if direction != "lower":
            counts = count_table(score, self.positive, self.weights)
            if direction == "higher" or counts.auc() >= 0.5:
                return counts, "higher"
        return count_table(-score, self.positive, self.weights), "lower"


def check_sample(
    y_true: Any,
    columns: dict[str, Any],
    pos_label: Any,
    sample_weight: Any,
    nan_policy: str | None,
    *,
    numeric: bool = True,
    need_pos_label: bool = True,
    frequencies: bool = False,
) -> Sample:
    """Check labels beside named columns, which hold labels too unless `numeric`.

    With `frequencies`, weights must be whole numbers, as intervals assume. A
    `nan_policy` of None is for callers that offer none.
    """
    omit = (
        check_option("nan_policy", nan_policy or "raise", ["raise", "omit"]) == "omit"
    )
    check = partial(check_vector, allow_nan=True) if numeric else _label_column
    try:
        values = [check(name, column) for name, column in columns.items()]
    except ValueError:
        _refuse_swapped(y_true, columns)
        raise
    check_aligned(y_true=y_true, **columns, sample_weight=sample_weight)
    missing = np.zeros(len(values[0]), dtype=bool)
    for name, column in zip(columns, values, strict=True):
        missing |= pd.isna(column)
        if not omit and missing.any():
            remedy = "pass nan_policy='omit' to drop" if nan_policy else "drop"
            raise ValueError(
                f"{name} has a missing value (NaN) in {missing.sum()} of "
                f"{len(missing)} rows, first in row {missing.argmax()}. Impute them, "
                f"or {remedy} those rows."
            )
    if omit:
        y_true = _label_column("y_true", y_true)
        missing |= pd.isna(y_true)
        if sample_weight is not None:
            sample_weight = check_vector("sample_weight", sample_weight, allow_nan=True)
            missing |= np.isnan(sample_weight)
            sample_weight = sample_weight[~missing]
        y_true, values = y_true[~missing], [column[~missing] for column in values]
        if not numeric:  # booleans with a gap were objects, which pass for labels
            values = [pd.Series(column).infer_objects().to_numpy() for column in values]
    try:
        labels = check_labels(y_true, pos_label, need_pos_label=need_pos_label)
    except ValueError:
        _refuse_swapped(y_true, columns)
        raise
    weights = check_weights(sample_weight, labels)
    if frequencies and weights is not None and (fraction := weights % 1).any():
        row = fraction.argmax()
        raise ValueError(
            "Intervals take sample_weight as numbers of subjects, so it must hold "
            f"whole numbers; row {row} has {weights[row]}. Sampling weights need a "
            "variance that follows the study's design."
        )
    return Sample(labels, values, weights, int(missing.sum()))


def _refuse_swapped(y_true: Any, columns: dict[str, Any]) -> None:
    name, column = next(iter(columns.items()))
    first, second = (pd.Series(np.ravel(data)).nunique() for data in (y_true, column))
    # A few classes are more likely misspelt labels beside a test of two results.
    if first > 5 and second == 2:
        raise ValueError(
            f"y_true has {first} distinct values and {name} has 2. Pass the labels "
            "first."
        ) from None


def _label_column(name: str, labels: Any) -> np.ndarray:
    if isinstance(labels, np.ma.MaskedArray):
        labels = labels.tolist()
    column = np.asarray(labels)
    if column.dtype.kind == "U" and not isinstance(labels, np.ndarray):
        column = np.asarray(labels, dtype=object)  # a NaN among text stays missing
    if column.ndim != 1 and column.shape[1:] != (1,):
        raise ValueError(f"{name} must be one column; its shape is {column.shape}.")
    return column.ravel()
