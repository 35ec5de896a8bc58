"""What fitted transformers do to each column, as expressions."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing
from sklearn.frozen import FrozenEstimator

from .._numerics import Floats
from .._validation import level_key
from ._arithmetic import Choice, Power, Sum, constant
from ._expression import Expression, Input, walk
from ._functions import LOGARITHMS, Apply, Clip, Curve, Scale
from ._inputs import Blank, Category, Fill, Marker, Result, plain
from ._inspect import branches_of

type Terms = list[Expression]
type Ranges = dict[int, Sequence[float]]

_INVERSES: dict[str, Callable[[Any], Any]] = {
    "log": np.exp,
    "log1p": np.expm1,
    "log2": np.exp2,
    "log10": lambda x: 10**x,
    "sqrt": np.square,
}
_LARGEST_LOG = 50
_UFUNCS = {function: name for name, function in LOGARITHMS.items()} | {np.sqrt: "sqrt"}


def cannot_follow(step: Any, reason: str = "") -> ValueError:
    """Make the error for a step that has no expression."""
    return ValueError(
        f"A Rule cannot be made of {type(step).__name__}{reason and ': '}{reason}. "
        "Rules follow combiners and LogisticRegression, behind MarkerEncoder, "
        "SimpleImputer, scalers, PowerTransformer, OneHotEncoder, OrdinalEncoder, "
        "selectors, samplers, and FunctionTransformer of NumPy's log, log1p, log2, "
        "log10 or sqrt."
    )


def step_outputs(step: Any, terms: Terms) -> Terms:
    """Return the columns that a step puts out, given those that it takes."""
    # Importing these modules would slow down every start of the package.
    from sklearn.compose import ColumnTransformer
    from sklearn.feature_selection import SelectorMixin
    from sklearn.impute import SimpleImputer

    if step is None or step == "passthrough":
        return terms
    if isinstance(step, FrozenEstimator):
        return step_outputs(step.estimator, terms)
    if hasattr(step, "steps"):
        for _, inner in step.steps:
            terms = step_outputs(inner, terms)
        return terms
    if hasattr(step, "terms_"):
        return [substitute(term, terms, step) for term in step.terms_]
    if isinstance(step, SelectorMixin):
        return [terms[column] for column in step.get_support(indices=True)]
    # A subclass may transform in a way of its own.
    known = _STEPS | {ColumnTransformer: _branches, SimpleImputer: _imputed}
    if type(step) not in known:
        raise cannot_follow(step)
    return known[type(step)](step, terms)


def substitute(
    expression: Expression, terms: Sequence[Expression], step: Any
) -> Expression:
    """Write an expression of a step's columns in the terms that those columns hold."""
    if isinstance(expression, Category):
        return _category_of(expression, terms[expression.column], step)
    if isinstance(expression, Input):
        term = terms[expression.column]
        if isinstance(term, _TextFill):
            raise cannot_follow(step, "text is filled in, but never encoded")
        return replace(expression, column=term.column) if type(term) is Marker else term
    changed = expression._with_parts(lambda part: substitute(part, terms, step))
    if isinstance(changed, Sum):
        return Sum.of(changed.terms, changed.weights, changed.constant)
    return changed


@dataclass(frozen=True, eq=False)
class _TextFill(Fill):
    """A fill whose value or code is text, which only a category can take up."""


def _category_of(category: Category, term: Expression, step: Any) -> Category:
    def value_of(level: Any) -> float:
        key = (lambda each: each) if category.exact else level_key
        if pd.isna(key(level)):
            return category.blank
        known = dict(zip(map(key, category.levels), category.values, strict=True))
        return known.get(key(level), category.other)

    match term:
        case Marker(column):
            return replace(category, column=column)
        case Fill(of, value, code) if pd.isna(code):
            return _category_of(replace(category, blank=value_of(value)), of, step)
        case Fill(of, value, code):
            known = dict(zip(category.levels, category.values, strict=True))
            known[code] = value_of(value)
            coded = replace(category, levels=(*known,), values=(*known.values(),))
            return _category_of(coded, of, step)
        case Category(_, _, values, blank, other):
            other = other if math.isnan(other) else value_of(other)
            values = tuple(map(value_of, values))
            return replace(term, values=values, blank=value_of(blank), other=other)
    raise cannot_follow(step, "categories are read from a column that was computed")


def ranges_before(terms: Terms, ranges: list[tuple[float, float]]) -> Ranges:
    """Carry the training range of each term back to its marker, where that can be."""
    found: Ranges = {}
    for term, own in zip(terms, ranges, strict=True):
        ends = np.array(own)
        while (before := _undone(term, ends)) is not None:
            (term,), ends = term._parts(), before
        if isinstance(term, Marker | Result):
            found[term.column] = sorted(ends.tolist())
    return found


def _undone(term: Expression, values: Floats) -> Floats | None:
    """Return what a monotone function of one expression takes to give `values`."""
    match term:
        case Scale(_, center, scale):
            return values * scale + center
        case Sum((_,), (weight,), shift):
            return (values - shift) / weight
        case Apply(function) if function in _INVERSES:
            return _INVERSES[function](values)
        case Curve(_, joints) if (heights := term._heights()) is not None:
            return np.interp(values, heights, joints)  # normal scores, which rise
        case Fill() | Clip():
            return values
    return None


def _filled(term: Expression, value: float) -> Expression:
    """Fill a blank ahead of a logarithm, lest the logarithm of 0 pass for one."""
    has_log = any(isinstance(p, Apply) and p.function in LOGARITHMS for p in walk(term))
    # A stand-in such as -999 is the logarithm of no number that a float can hold.
    if has_log and isinstance(term, Scale | Sum | Apply) and abs(value) < _LARGEST_LOG:
        before = _undone(term, np.array(value))
        if before is not None:
            return term._with_parts(lambda of: _filled(of, float(before)))
    return Fill(term, value)


def _branches(step: Any, terms: Terms) -> Terms:
    outputs = []
    for name, inner, columns in branches_of(step, len(terms)):
        own = step_outputs(inner, [terms[j] for j in columns])
        if (weight := (step.transformer_weights or {}).get(name)) is not None:
            own = [Sum((term,), (float(weight),)) for term in own]
        outputs += own
    return outputs


def _imputed(step: Any, terms: Terms) -> Terms:
    code = math.nan if pd.isna(step.missing_values) else plain(step.missing_values)
    outputs: Terms = []
    for term, value in zip(terms, map(plain, step.statistics_), strict=True):
        if isinstance(value, str) or isinstance(code, str):
            outputs.append(_TextFill(term, value, code))
        elif pd.isna(value):
            continue  # a column that was blank throughout is dropped
        elif math.isnan(code):
            outputs.append(_filled(term, float(value)))
        else:
            outputs.append(Fill(term, float(value), float(code)))
    if step.add_indicator:
        if isinstance(code, str):
            raise cannot_follow(step, "it marks blanks that are coded as text")
        outputs += [Blank(terms[j], float(code)) for j in step.indicator_.features_]
    return outputs


def _scaled(terms: Terms, centers: Any, scales: Any) -> Terms:
    centers = np.zeros(len(terms)) if centers is None else centers
    scales = np.ones(len(terms)) if scales is None else scales
    return list(map(Scale, terms, centers.tolist(), scales.tolist(), strict=True))


def _standard(step: Any, terms: Terms) -> Terms:
    return _scaled(terms, step.mean_ if step.with_mean else None, step.scale_)


def _robust(step: Any, terms: Terms) -> Terms:
    return _scaled(terms, step.center_, step.scale_)


def _max_abs(step: Any, terms: Terms) -> Terms:
    terms = _scaled(terms, None, step.scale_)
    return [Clip(t, -1.0, 1.0) for t in terms] if getattr(step, "clip", 0) else terms


def _min_max(step: Any, terms: Terms) -> Terms:
    lines = zip(terms, step.scale_.tolist(), step.min_.tolist(), strict=True)
    terms = [Sum((term,), (slope,), shift) for term, slope, shift in lines]
    low, high = map(float, step.feature_range)
    return [Clip(term, low, high) for term in terms] if step.clip else terms


def _function(step: Any, terms: Terms) -> Terms:
    if step.func is None:
        return terms
    if step.func not in _UFUNCS or step.kw_args:
        raise cannot_follow(
            step, f"it applies {getattr(step.func, '__name__', step.func)}"
        )
    return [Apply(_UFUNCS[step.func], term) for term in terms]


def _powered(step: Any, terms: Terms) -> Terms:
    shape = _box_cox if step.method == "box-cox" else _yeo_johnson
    powers = step.lambdas_.tolist()
    outputs = list(map(shape, terms, powers, strict=True))
    if not step.standardize:
        return outputs
    # The scaler inside is private, but two points give its line away.
    centres = _call(step, "inverse_transform", np.zeros((1, len(terms))))
    points = np.vstack([centres, 2 * np.abs(centres) + (centres <= 0)])
    raw = np.array([shape(Marker(j), k).evaluate(points) for j, k in enumerate(powers)])
    at, beyond = _call(step, "transform", points)
    if (beyond == at).any() or not np.isfinite(raw).all():
        raise cannot_follow(step, "its power rounds all values of a marker together")
    scales = (raw[:, 1] - raw[:, 0]) / (beyond - at)
    return _scaled(outputs, raw[:, 0] - at * scales, scales)


def _box_cox(x: Expression, power: float) -> Expression:
    if abs(power) < 1e-7:  # nearer to 0, the power loses more digits than it adds
        return Apply("log", x)
    return Scale(Power(x, power), 1.0, power)


def _yeo_johnson(x: Expression, power: float) -> Expression:
    below = _box_cox(Sum((x,), (-1.0,), 1.0), 2 - power)
    return Choice(x, 0.0, Sum.of([below], [-1]), _box_cox(Scale(x, -1.0), power))


def _encoded(step: Any, terms: Terms) -> Terms:
    """Ask the encoder, so that dropped, rare and unknown levels come out right."""
    known = [[*map(plain, own[~pd.isna(own)])] for own in step.categories_]
    first = [own[0] for own in step.categories_]

    def outputs(column: int, cells: list[Any]) -> np.ndarray:
        rows = np.array([first] * len(cells), dtype=object)
        rows[:, column] = cells
        return _call(step, "transform", rows)

    base = outputs(0, first[:1])[0]
    encoded: Terms = list(map(constant, base))
    for column, levels in enumerate(known):
        own = step.categories_[column]
        is_text = any(isinstance(level, str) for level in levels)
        unseen = "".join(map(str, levels)) + "?" if is_text else max([0, *levels]) + 2
        found = list(outputs(column, levels)) if levels else []
        for cell in (own[-1] if pd.isna(own[-1]) else np.nan), unseen:
            try:
                found.append(outputs(column, [cell])[0])
            except ValueError:
                found.append(base * np.nan)
        table = np.array(found)
        varies = np.abs(table - base) > 0
        # An ordinal encoder may give NaN, which no comparison tells from the base.
        is_ordinal = isinstance(step, preprocessing.OrdinalEncoder)
        for place in [column] if is_ordinal else np.flatnonzero(varies.any(axis=0)):
            *values, blank, other = table[:, place].tolist()
            category = Category(0, (*levels,), (*values,), blank, other, exact=True)
            encoded[place] = _category_of(category, terms[column], step)
    return encoded


def _call(step: Any, method: str, rows: np.ndarray) -> np.ndarray:
    """Apply a step to made-up rows, whose want of names or known levels is no news."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        result = getattr(step, method)(rows)
    return np.asarray(result.toarray() if sparse.issparse(result) else result, float)


_STEPS: dict[type, Callable[[Any, Terms], Terms]] = {
    preprocessing.StandardScaler: _standard,
    preprocessing.RobustScaler: _robust,
    preprocessing.MaxAbsScaler: _max_abs,
    preprocessing.MinMaxScaler: _min_max,
    preprocessing.FunctionTransformer: _function,
    preprocessing.PowerTransformer: _powered,
    preprocessing.OneHotEncoder: _encoded,
    preprocessing.OrdinalEncoder: _encoded,
}
