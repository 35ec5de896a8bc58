"""Checks of what users pass in. Each runs once, at the public edge."""

import difflib
from collections.abc import Iterable, Sized
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import column_or_1d, validate_data

from ._numerics.arrays import Bools, Floats

# What users of R and of other libraries type, and the option that they mean.
_MEANT = {"<": "higher", ">": "lower", "true": "zscore"}


class Labels(NamedTuple):
    """Two sorted classes, the rows of the positive one, and its label."""

    classes: np.ndarray
    positive: Bools
    pos_label: Any

    def per_row(self) -> np.ndarray:
        """Return y as a plain array, which any estimator takes."""
        is_second = self.positive == (self.pos_label == self.classes[1])
        return self.classes.take(is_second.view(np.int8))


def check_option(name: str, value: Any, options: Iterable[str]) -> str:
    """Return the option that `value` spells, in any letter case."""
    spellings = {option.lower(): option for option in options}
    typed = str(value).lower()
    if isinstance(value, str) and typed in spellings:
        return spellings[typed]
    close = difflib.get_close_matches(typed, spellings, n=3)
    if _MEANT.get(typed) in spellings:
        close = [_MEANT[typed]]
    hint = " or ".join(repr(spellings[option]) for option in close)
    raise ValueError(
        f"Unknown {name} {value!r}. "
        + (f"Did you mean {hint}? " if hint else "")
        + f"The choices are {', '.join(spellings.values())}."
    )


def check_number(
    name: str,
    value: Any,
    low: float = -np.inf,
    high: float = np.inf,
    *,
    strict: bool = False,
    integer: bool = False,
) -> Any:
    """Return a finite number between `low` and `high`, which `strict` excludes."""
    if isinstance(value, np.float32):  # it must equal the marker value it came from
        value = _typed_decimals(np.array([value])).item()
    if (
        isinstance(value, Integral if integer else Real)
        and not isinstance(value, bool)
        and abs(number := float(value)) < np.inf
        and (low < number < high if strict else low <= number <= high)
    ):
        return value
    opening = "(" if strict or low == -np.inf else "["
    closing = ")" if strict or high == np.inf else "]"
    raise ValueError(
        f"{name} must be {'an integer' if integer else 'a number'} in "
        f"{opening}{low}, {high}{closing}; got {value!r}."
    )


def check_flag(name: str, value: Any) -> bool:
    """Refuse text such as "no", which Python would take for True."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_aligned(**inputs: Any) -> None:
    """Refuse inputs whose lengths or pandas indexes disagree. None is passed over."""
    given = {name: data for name, data in inputs.items() if data is not None}
    lengths = {name: _length(name, data) for name, data in given.items()}
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"{name} has {size}" for name, size in lengths.items())
        raise ValueError(f"Found inconsistent numbers of samples: {sizes}.")
    indexed = [
        (name, data.index)
        for name, data in given.items()
        if isinstance(data, pd.Series | pd.DataFrame)
    ]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if first.equals(index):
            continue
        for row, (left, right) in enumerate(zip(first, index, strict=True)):
            if left != right:
                raise ValueError(
                    f"The indexes of {first_name} and {name} disagree: row {row} is "
                    f"{left!r} in {first_name} and {right!r} in {name}. Align them "
                    f"with {name}.loc[{first_name}.index], or pass {name}.to_numpy() "
                    "if the rows are already in the same order."
                )


def _length(name: str, data: Any) -> int:
    if isinstance(data, str):
        raise ValueError(f"{name} is {data!r}. Pass the column, not its name.")
    if hasattr(data, "shape"):  # sparse matrices have no len
        shape = data.shape
    else:
        shape = (len(data),) if isinstance(data, Sized) else np.asarray(data).shape
    if not shape:
        raise ValueError(f"{name} must have a value for each row; got {data!r}.")
    return int(shape[0])


def check_markers(
    estimator: Any, X: Any, *, reset: bool, allow_nan: bool = False
) -> Floats:
    """Return X as a float matrix; learn its columns if `reset`, else compare them.

    The result may be the caller's own array: never write to it.
    """
    table = X
    # check_array would take a quarter of a small fit to pass these.
    if not (type(X) in (np.ndarray, pd.DataFrame) and X.ndim == 2 and X.size):
        table = check_array(
            X.to_numpy() if isinstance(X, pd.DataFrame) else _unmasked(X),
            dtype=None,
            ensure_all_finite=False,
            estimator=estimator,
        )
    named = X if hasattr(X, "columns") else table
    try:
        validate_data(estimator, named, reset=reset, skip_check_array=True)
    except ValueError as error:
        if "same order" not in str(error):
            raise
        raise ValueError(
            f"{error}The order is {_listed(marker_names(estimator))}. Pass "
            "X[model.feature_names_in_]."
        ) from None
    matrix = _as_floats(table, lambda column: _column_name(estimator, column))
    usable = ~np.isinf(matrix) if allow_nan else np.isfinite(matrix)
    if not usable.all():
        column, *others = np.flatnonzero(~usable.all(axis=0)).tolist()
        name, names = _column_name(estimator, column), marker_names(estimator)
        message = _not_finite(name, matrix[:, column], usable[:, column], X)
        if others:
            also = _listed([names[other] for other in others])
            message += f" Also missing or infinite in some rows: {also}."
        raise ValueError(message)
    return matrix


def marker_names(estimator: Any) -> list[str]:
    """Return the column names that an estimator was fitted with, or x0, x1, ..."""
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return [f"x{column}" for column in range(estimator.n_features_in_)]


def _listed(names: list[str]) -> str:
    rest = f" and {len(names) - 20:,} more" if len(names) > 20 else ""
    return ", ".join(map(repr, names[:20])) + rest


def _column_name(estimator: Any, column: int) -> str:
    return f"Marker {marker_names(estimator)[column]!r}"


def check_vector(name: str, values: Any, *, allow_nan: bool = False) -> Floats:
    """Return one column of finite numbers. Never write to the result."""
    column = values if isinstance(values, pd.Series) else np.asarray(_unmasked(values))
    if column.ndim != 1 and column.shape[1:] != (1,):
        raise ValueError(f"{name} must be one column; its shape is {column.shape}.")
    if isinstance(column, pd.Series):
        vector = _parse_column(column, lambda _: name, 0)
    else:
        vector = _as_floats(column[:, None], lambda _: name).ravel()
    usable = ~np.isinf(vector) if allow_nan else np.isfinite(vector)
    if not usable.all():
        raise ValueError(_not_finite(name, vector, usable, values))
    return vector


def _unmasked(values: Any) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    return values


def _not_finite(name: str, values: Floats, usable: Bools, source: Any) -> str:
    row = int(usable.argmin())
    place = f"of {len(values)} rows, first in row {row}"
    if isinstance(source, pd.Series | pd.DataFrame):
        (label,) = source.index[[row]].tolist()
        place += "" if str(label) == str(row) else f" (index {label!r})"
    if np.isnan(values[row]):
        # Imputing ahead of cross-validation would leak the test rows.
        inside = " in a Pipeline" if name.startswith("Marker") else ""
        return (
            f"{name} has a missing value (NaN) in {np.isnan(values).sum()} {place}. "
            f"Impute them{inside}, or drop those rows."
        )
    return (
        f"{name} is infinite in {np.isinf(values).sum()} {place}. Correct those values "
        "or drop those rows."
    )


def _as_floats(table: Any, name_of: Any) -> Floats:
    """Convert an array or a DataFrame, with NaN for every kind of missing value."""
    is_frame = isinstance(table, pd.DataFrame)
    dtypes = set(table.dtypes) if is_frame else {table.dtype}
    precisions = {_precision(dtype) for dtype in dtypes}
    if len(precisions) == 1 and (precision := precisions.pop()):
        return _widened(table, precision)
    columns = (column for _, column in table.items()) if is_frame else table.T
    return np.column_stack(
        [_parse_column(pd.Series(c), name_of, j) for j, c in enumerate(columns)]
    )


def _precision(dtype: Any) -> type | None:
    if dtype.kind not in "biuf":
        return None
    return np.float32 if dtype.kind == "f" and dtype.itemsize == 4 else np.float64


def _widened(numbers: Any, precision: type) -> Floats:
    if not isinstance(numbers, np.ndarray):
        numbers = numbers.to_numpy(precision, na_value=np.nan)
    if precision is np.float32:
        return _typed_decimals(numbers)
    return numbers.astype(np.float64, copy=False)


def _parse_column(column: pd.Series, name_of: Any, position: int) -> Floats:
    if precision := _precision(column.dtype):
        return _widened(column, precision)
    if column.dtype.kind in "mMc":
        kind = "Complex" if column.dtype.kind == "c" else "Date and time"
        raise ValueError(
            f"{kind} data not supported. {name_of(position)} holds {column.dtype} "
            "values: convert them to real numbers, or leave it out."
        )
    values = column.to_numpy(object, na_value=np.nan)
    try:
        return values.astype(np.float64)
    except ValueError:
        row = int(
            (pd.to_numeric(column, errors="coerce").isna() & column.notna()).argmax()
        )
        raise ValueError(
            f"{name_of(position)} holds text that is not a number, such as "
            f"{values[row]!r} in row {row}. {_text_remedy(str(values[row]).strip())}"
        ) from None


def _text_remedy(text: str) -> str:
    if text.startswith(("<", ">", "≤", "≥")):
        return (
            "Replace results beyond a detection limit by a number, such as the limit."
        )
    if "," in text and any(character.isdigit() for character in text):
        return (
            "A comma may mark decimals or thousands: say which when reading the file, "
            "as in pandas.read_csv(..., decimal=',')."
        )
    return "Recode it as numbers, or leave it out."


def _typed_decimals(single: np.ndarray) -> Floats:
    """Widen float32 to the decimals that were typed: 0.7, not 0.699999988.

    Otherwise values at a cut-off fall short of it, and searches exploit the noise.
    """
    double = single.astype(np.float64)
    with np.errstate(all="ignore"):
        decimals = 5 - np.floor(np.log10(np.abs(single)))
        unit = _POWERS_OF_TEN.take(decimals.astype(np.intp), mode="clip")
        typed = np.rint(double * unit) / unit
    return np.where(typed.astype(np.float32) == single, typed, double)


_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])


def stated_pos_label(model: Any) -> Any:
    """Return the `pos_label` given to a model or to the one it wraps, or None."""
    while model is not None:
        if (label := getattr(model, "pos_label", None)) is not None:
            return label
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


def _wrong_class_count(found: np.ndarray) -> str:
    shown = ", ".join(map(repr, found[:6].tolist())) + (
        ", ..." if found[6:].size else ""
    )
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
