"""Refusing rows that have no score, with the reason."""

from collections.abc import Sequence

import numpy as np

from .._numerics import Floats
from ._expression import Expression, Input, Values, walk
from ._formula import FormulaWriter
from ._inputs import Category


def finite_score(
    expression: Expression, values: Values, names: Sequence[str]
) -> Floats:
    """Compute an expression, or say which marker leaves a row without a value."""
    score = values.evaluate(expression)
    if (finite := np.isfinite(score)).all():
        return score
    row = int(finite.argmin())
    alone = values.take([row])
    part = _first_undefined(expression, alone)
    place = f"row {row} (rows without a score: {np.count_nonzero(~finite)})"
    if isinstance(part, Input):
        unknown = isinstance(part, Category) and not np.isnan(alone.read(part)[0])
        problem = "a category that was not seen in fit" if unknown else "missing (NaN)"
        raise ValueError(
            f"Marker {names[part.column]!r} is {problem} in {place}, and the rule "
            "has no value for that. Correct or drop such rows."
        )
    inputs = {each.column: each for each in walk(part) if isinstance(each, Input)}
    sizes = {column: abs(alone.read(each)[0]) for column, each in inputs.items()}
    found = " and ".join(
        f"marker {names[column]!r} is {alone.read(inputs[column])[0]:g}"
        for column in sorted(sizes, key=lambda column: -sizes[column])[:2]
    )
    text = FormulaWriter(names, digits=4).write(part)
    raise ValueError(
        f"The score of {place} is not finite: {found or 'the rule is damaged'}, for "
        f"which {text if len(text) < 80 else 'it'} is undefined or too large. Correct "
        "or drop such rows."
    )


def _first_undefined(expression: Expression, row: Values) -> Expression:
    for part in expression._parts():
        if not np.isfinite(row.evaluate(part)[0]):
            return _first_undefined(part, row)
    return expression
