"""Labels, scores and weights, checked together for the functions that take them."""

import math
import sys
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats, Ints
from .._numerics.ranks import Counts, count_table, dense_ranks, placements
from .._validation import (
    Labels,
    check_aligned,
    check_labels,
    check_option,
    check_vector,
    check_weights,
    refuse_respelt_ids,
    refuse_survival_outcome,
)
from ..exceptions import DirectionWarning

SIGNS = {"higher": 1, "lower": -1}
# Standard errors below an AUC of 0.5. One useless marker in 160 gets that far.
_CLEARLY_BELOW = 2.5


class Sample(NamedTuple):
    """Checked rows. `columns` holds the scores or predictions, in the order given.

    `units` numbers the independent patient or cluster of each row, and the scale of
    the weights then means nothing. Without it, weights count separate subjects.
    """

    labels: Labels
    columns: list[np.ndarray]
    weights: Floats | None
    n_omitted: int
    units: Ints | None = None

    @property
    def positive(self) -> Bools:
        """Which rows are diseased."""
        return self.labels.positive

    def class_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's weight as a case, and as a control."""
        weights = 1.0 if self.weights is None else self.weights
        return self.positive * weights, ~self.positive * weights

    def sizes(self) -> tuple[float, float]:
        """Count the cases and the controls, with the rows of a unit as one."""
        if self.weights is None and self.units is None:
            n_cases = int(np.count_nonzero(self.positive))
            return n_cases, len(self.positive) - n_cases
        cases, controls = (
            float(own.sum())
            if self.units is None
            else kish_size(np.bincount(self.units, own))
            for own in self.class_weights()
        )
        return cases, controls

    def counts(self, direction: str | None, column: int = 0) -> tuple[Counts, str]:
        """Count at every cut-off of a score, negated if it falls with disease.

        The direction comes back too, since "auto" and None are settled here.
        """
        score = self.columns[column]
        if direction is None or (direction := check_direction(direction)) != "lower":
            counts = count_table(score, self.positive, self.weights)
            if direction == "higher" or self.settle(direction, counts.auc()) != "lower":
                return counts, "higher"
        return count_table(-score, self.positive, self.weights), "lower"

    def placed(self, direction: str | None, column: int = 0) -> tuple[Floats, str]:
        """Return each row's placement, whose mean is the AUC, and the direction."""
        ranks = dense_ranks(self.columns[column])
        placed = placements(ranks, self.positive, self.weights)
        direction = self.settle(direction, self.mean_of_cases(placed))
        return (placed if direction == "higher" else 1 - placed), direction

    def each_placed(
        self, directions: list[str | None]
    ) -> tuple[list[Floats], tuple[str, ...]]:
        """Return the placements and the direction of each score in turn."""
        pairs = [self.placed(way, column) for column, way in enumerate(directions)]
        return [placed for placed, _ in pairs], tuple(way for _, way in pairs)

    def mean_of_cases(self, values: Floats) -> float:
        """Average a value over the cases."""
        if self.weights is None:
            cases = values.compress(self.positive)
            return float(cases.sum()) / len(cases)
        weights = self.positive * self.weights
        return float((values * weights).sum() / weights.sum())

    def settle(self, direction: str | None, auc: float) -> str:
        """Name the direction, given the AUC of high scores.

        None is "higher", with a warning if the data clearly say otherwise.
        """
        if direction is not None:
            if (direction := check_direction(direction)) != "auto":
                return direction
            return "higher" if auc >= 0.5 else "lower"
        if self.clearly_falls(auc):
            warn_caller(
                f"The score falls with disease (AUC {auc:.3f}), but high scores are "
                "called positive. Pass direction='lower' or check pos_label; "
                "direction='higher' keeps this result.",
                DirectionWarning,
            )
        return "higher"

    def clearly_falls(self, auc: float) -> bool:
        """Say whether an AUC is below 0.5 by more than chance would explain."""
        if auc >= 0.5:
            return False
        n1, n0 = self.sizes()
        error = math.sqrt((n1 + n0 + 1) / (12 * n1 * n0))  # Mann and Whitney's
        return auc < 0.5 - _CLEARLY_BELOW * error


def warn_of_reversed_risks(sample: Sample, auc: float) -> None:
    """Warn if risks, which have no `direction`, are clearly the other class's."""
    if sample.clearly_falls(auc):
        warn_caller(
            f"The risks fall with disease (AUC {auc:.3f}). Pass the probability of "
            f"pos_label={sample.labels.pos_label!r}, not the other class.",
            DirectionWarning,
        )


def check_direction(direction: str) -> str:
    """Return "higher", "lower" or "auto"."""
    return check_option("direction", direction, [*SIGNS, "auto"])


def each_direction(direction: Any, n_scores: int) -> list[str | None]:
    """Return a direction for each score, from one for all or from a list."""
    if not isinstance(direction, tuple | list):
        return [direction] * n_scores
    if len(direction) != n_scores:
        raise ValueError(
            f"direction must be one name, or one for each of the {n_scores} scores; "
            f"got {direction!r}."
        )
    return list(direction)


def kish_size(weights: np.ndarray) -> float:
    """Count the equal weights that would make a mean as precise as these do."""
    scaled = weights / weights.max()
    return float(scaled.sum() ** 2 / (scaled @ scaled))


def warn_caller(message: str, category: type[Warning]) -> str:
    """Warn at the first line outside this library, and return the message."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("skdtcomb."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
    return message


def check_sample(
    y_true: Any,
    columns: dict[str, Any],
    pos_label: Any,
    sample_weight: Any,
    nan_policy: str | None,
    *,
    groups: Any = None,
    numeric: bool = True,
    need_pos_label: bool = True,
    one_class: bool = False,
    frequencies: bool = False,
) -> Sample:
    """Check labels beside named columns, which hold labels too unless `numeric`.

    Weights that are not whole numbers are sampling weights, which `frequencies`
    refuses. A `nan_policy` of None is for callers that offer none. `one_class`
    admits a sample of cases only, or of controls only.
    """
    if (omit := str(nan_policy).lower() == "omit") or one_class:
        refuse_survival_outcome(y_true)  # these read the labels before `check_labels`
    check = partial(check_vector, allow_nan=True) if numeric else label_column
    try:
        values = [check(name, column) for name, column in columns.items()]
    except ValueError:
        _refuse_swapped(y_true, columns)
        raise
    check_aligned(y_true=y_true, **columns, sample_weight=sample_weight, groups=groups)
    named = dict(zip(columns, values, strict=True))
    if groups is not None:
        named["groups"] = groups = label_column("groups", groups)
    missing = missing_rows(named, nan_policy)
    if omit:
        y_true = label_column("y_true", y_true)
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
        found = pd.unique(label_column("y_true", y_true)).tolist() if one_class else []
        if len(found) != 1 or pd.isna(found[0]):
            _refuse_swapped(y_true, columns)
            raise
        labels = _one_class(found[0], pos_label, values[0], numeric)
    weights = check_weights(sample_weight, None if one_class else labels)
    units = None
    if groups is not None:
        refuse_respelt_ids(groups[~missing], "groups")
        units = pd.factorize(groups[~missing])[0]
    elif weights is not None and (fraction := weights % 1).any():
        if frequencies:
            row = fraction.argmax()
            raise ValueError(
                "These intervals take sample_weight as numbers of subjects, so it "
                f"must hold whole numbers; row {row} has {weights[row]}."
            )
        units = np.arange(len(weights))
    return Sample(labels, values, weights, int(missing.sum()), units)


def missing_rows(columns: dict[str, np.ndarray], nan_policy: str | None) -> Bools:
    """Find the rows with a gap, and refuse any unless `nan_policy` is "omit"."""
    policy = check_option("nan_policy", nan_policy or "raise", ["raise", "omit"])
    missing = np.zeros(len(next(iter(columns.values()))), dtype=bool)
    for name, column in columns.items():
        missing |= pd.isna(column)
        if policy == "raise" and missing.any():
            remedy = "pass nan_policy='omit' to drop" if nan_policy else "drop"
            raise ValueError(
                f"{name} has a missing value (NaN) in {missing.sum()} of "
                f"{len(missing)} rows, first in row {missing.argmax()}. Impute them, "
                f"or {remedy} those rows."
            )
    return missing


def _one_class(label: Any, pos_label: Any, column: np.ndarray, numeric: bool) -> Labels:
    """Find the absent class in `pos_label`, in the predictions, or by convention."""
    predicted = [] if numeric or column.dtype == bool else pd.unique(column).tolist()
    usual = [type(label)(label != 1)] if label in (0, 1, -1) else []
    other = next(
        (each for each in [pos_label, *predicted, *usual] if each not in (None, label)),
        f"not {label}" if isinstance(label, str) else label + 1,
    )
    if str(other).strip().lower() == str(label).strip().lower():
        raise ValueError(
            f"Every label is {label!r}, which differs from {other!r} only in letter "
            "case, spaces or type. Make them agree."
        )
    both = check_labels(pd.Series([label, other]), pos_label, need_pos_label=True)
    return both._replace(positive=np.full(len(column), both.positive[0]))


def _refuse_swapped(y_true: Any, columns: dict[str, Any]) -> None:
    name, column = next(iter(columns.items()))
    first, second = (pd.Series(np.ravel(data)).nunique() for data in (y_true, column))
    # A few classes are more likely misspelt labels beside a test of two results.
    if first > 5 and second == 2:
        raise ValueError(
            f"y_true has {first} distinct values and {name} has 2. Pass the labels "
            "first."
        ) from None


def label_column(name: str, labels: Any) -> np.ndarray:
    """Return one column of labels of any type, in which gaps stay gaps."""
    if isinstance(labels, np.ma.MaskedArray):
        labels = labels.tolist()
    column = np.asarray(labels)
    if column.dtype.kind == "U" and not isinstance(labels, np.ndarray):
        column = np.asarray(labels, dtype=object)  # a NaN among text stays missing
    if column.ndim != 1 and column.shape[1:] != (1,):
        raise ValueError(f"{name} must be one column; its shape is {column.shape}.")
    return column.ravel()
