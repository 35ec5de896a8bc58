"""Checks of labels and weights."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from .._numerics import Bools, Floats
from ._markers import check_vector
from ._tables import as_pandas


class Labels(NamedTuple):
    """Two sorted classes, the rows of the positive one, and its label."""

    classes: np.ndarray
    positive: Bools
    pos_label: Any

    def per_row(self) -> np.ndarray:
        """Return y as a plain array, which any estimator takes."""
        is_second = self.positive == (self.pos_label == self.classes[1])
        return self.classes.take(is_second.view(np.int8))


def stated_pos_label(model: Any) -> Any:
    """Return the `pos_label` given to a model or to one that it holds, or None."""
    while model is not None:
        if (label := getattr(model, "pos_label", None)) is not None:
            return label
        if isinstance(members := getattr(model, "estimators", None), list):
            stated = (stated_pos_label(member) for _, member in members)
            return next((label for label in stated if label is not None), None)
        if steps := getattr(model, "steps", None):
            model = steps[-1][1]
        else:
            model = getattr(model, "best_estimator_", getattr(model, "estimator", None))
    return None


def check_labels(y: Any, pos_label: Any, *, need_pos_label: bool) -> Labels:
    """Split two classes. With `need_pos_label`, refuse to guess the positive one."""
    codes, found = _factorize(y)
    if len(found) != 2:
        raise ValueError(_wrong_class_count(found))
    try:
        classes = np.sort(found)
    except TypeError:
        raise ValueError(
            f"The labels {found[0]!r} and {found[1]!r} are of different types. "
            "Use numbers for both, or text for both."
        ) from None
    low, high = names = classes.tolist()
    if pos_label is None:
        if need_pos_label and names not in ([0, 1], [-1, 1]):
            raise ValueError(
                "The result depends on which class is the diseased one. "
                f"Pass pos_label={low!r} or pos_label={high!r}."
            )
        pos_label = high
    elif pos_label not in names:
        raise ValueError(
            f"pos_label={pos_label!r} is not a label: they are {low!r} and {high!r}."
        )
    positive = codes == found.tolist().index(pos_label)
    return Labels(classes, positive, names[names.index(pos_label)])


def _factorize(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's place among the distinct labels, and those labels."""
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    y = as_pandas(y)
    refuse_survival_outcome(y)
    if isinstance(y, np.ma.MaskedArray):
        y = y.tolist()  # None where it is masked
    elif isinstance(y, pd.Series) and y.dtype.kind in "biuf":
        y = y.to_numpy()
    if not isinstance(y, pd.Series | pd.Categorical):
        # A list of text and NaN would become text, with a class called "nan".
        has_gap = isinstance(y, list | tuple) and pd.isna(np.array(y, object)).any()
        y = np.asarray(y, dtype=object if has_gap else None)
        y = y if y.ndim == 1 else column_or_1d(y, warn=True)
        if y.dtype.kind in "biufU" and len(y):
            # Two comparisons are ten times as fast as hashing.
            differs = y != y[0]
            found = y[[0, differs.argmax()]]
            if differs.any() and np.array_equal(y == found[1], differs):
                return differs.view(np.int8), found
    codes, found = pd.factorize(y)
    if (codes < 0).any():
        raise ValueError(
            f"The label is missing (NaN) in {(codes < 0).sum()} of {len(codes)} rows, "
            f"first in row {codes.argmin()}. Drop those rows."
        )
    return codes, pd.Series(np.asarray(found)).infer_objects().to_numpy()


def refuse_survival_outcome(y: Any) -> None:
    """Refuse labels that are pairs, as the time and the event of a follow-up are."""
    fields = getattr(getattr(y, "dtype", None), "names", None)
    shape = np.shape(y[:1]) if isinstance(y, list | tuple) else getattr(y, "shape", ())
    if fields or shape[1:] == (2,):
        raise ValueError(
            "y should be a 1d array of class labels, but it has several values in each "
            "row. If they are a time and an event, use HorizonClassifier or "
            "time_dependent_auc from skdtcomb.survival, which allow for censoring."
        )


def _wrong_class_count(found: np.ndarray) -> str:
    shown = ", ".join(map(repr, found[:6].tolist())) + ", ..." * (len(found) > 6)
    if len(found) < 2:
        held = f"only one class, {shown}" if len(found) else "no rows"
        return f"The labels hold {held}. Both classes are needed."
    if found.dtype.kind == "f" and (found != np.round(found)).any():
        return f"Unknown label type: the labels are continuous ({shown}), not classes."
    message = (
        "Only binary classification is supported. "
        f"The labels hold {len(found)} classes: {shown}."
    )
    if len({str(label).strip().lower() for label in found}) < len(found):
        message += " Some differ only in letter case, spaces or type: make them agree."
    return message


def check_weights(sample_weight: Any, labels: Labels | None = None) -> Floats | None:
    """Return weights that are not negative and leave each class some, or None."""
    if sample_weight is None:
        return None
    weights = check_vector("sample_weight", sample_weight)
    if (weights < 0).any():
        row = int(weights.argmin())
        raise ValueError(
            f"sample_weight must not be negative; row {row} has {weights[row]}."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    if labels is not None and np.ptp(labels.positive[weights > 0].view(np.int8)) == 0:
        raise ValueError(
            "sample_weight is zero for all rows of one class. Both classes are needed."
        )
    return weights
