"""The terms of a rule that adds them up, named for a reader."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._evaluation import unused_name
from ..rules import (
    Apply,
    Blank,
    Category,
    Clip,
    Expression,
    Fill,
    Marker,
    OnPaper,
    Power,
    Product,
    Result,
    Rule,
    Sum,
    used_columns,
)

INTERCEPT = "Intercept"


class Term(NamedTuple):
    """A term's weight, and the expression that it multiplies if there is one."""

    weight: float
    expression: Expression | None
    is_plain: bool = True  # whether the weight means the same in another fit


def terms_of(rule: Rule, names: Sequence[str]) -> dict[str, Term]:
    """Return the intercept and the terms, or nothing if the score is no sum.

    Each level of a category is set against the first.
    """
    score = rule.expression_
    score = score.of if isinstance(score, OnPaper) else score
    if not isinstance(score, Sum):
        return {}
    constant = score.constant
    terms: dict[str, Term] = {}
    levels: dict[int, dict[str, Term]] = {}
    for part, weight in zip(score.terms, score.weights, strict=True):
        inner = part.of if isinstance(part, Fill) else part
        if isinstance(inner, Category) and not _is_ranks(inner):
            own = levels.setdefault(inner.column, {})
            is_indicator = (
                sorted(inner.values)[-2:] in ([0, 1], [1]) and min(inner.values) >= 0
            )
            for level, value in zip(inner.levels, inner.values, strict=True):
                known = own.setdefault(
                    key := f"{names[inner.column]}: {level}", Term(0, None)
                )
                if value:
                    own[key] = Term(
                        known.weight + weight * value, part if is_indicator else None
                    )
            terms |= own
        else:
            name = _name(part, names)
            is_plain, columns = name is not None, used_columns(part)
            name = name or f"f({', '.join(names[column] for column in columns)})"
            terms[unused_name(name, [INTERCEPT, *terms])] = Term(weight, part, is_plain)
    for own in levels.values():
        first = min(own, key=lambda key: own[key].weight != 0)
        base = terms.pop(first).weight
        constant += base
        for key in own.keys() - {first}:
            terms[key] = own[key]._replace(weight=own[key].weight - base)
            if not terms[key].weight:
                del terms[key]
    return {INTERCEPT: Term(constant, None), **terms}


def _is_ranks(category: Category) -> bool:
    values = category.values
    return len(values) > 2 and np.array_equal(values, np.arange(len(values)))


def _name(part: Expression, names: Sequence[str]) -> str | None:
    """Name a term, unless its shape was learnt from the rows."""
    match part:
        case Marker(column) | Result(column):
            return names[column]
        case Category(column):
            return f"{names[column]}, per level"
        case Fill(of) | Clip(of):
            return _name(of, names)
        case Blank(of):
            return f"{names[used_columns(of)[0]]}: blank"
        case Apply(function, of) if name := _name(of, names):
            return f"{function}({name})"
        case Power(base, int() | float() as power) if name := _name(base, names):
            return f"{name}^{power:g}"
        case Product(factors, ()) if all(each := [_name(f, names) for f in factors]):
            return " × ".join(map(str, each))
    return None
