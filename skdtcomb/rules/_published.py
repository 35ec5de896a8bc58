"""A rule from the coefficients that a paper prints."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._validation import check_number, check_option, level_key
from ..cutoffs import fixed_thresholds
from ._arithmetic import Sum
from ._cuts import make_cut
from ._definition import Definition, MarkerColumn
from ._expression import Expression
from ._inputs import Category, Level, Result, plain
from ._on_paper import OnPaper

# The markers' sizes are unknown, so allow for terms far above the weights.
_MARKER_SIZE = 1000


def published(
    coefficients: Any,
    intercept: float,
    link: str | None,
    cutoff: Any,
    direction: str,
    labels: Any,
) -> Definition:
    """Check the arguments of `Rule.from_coefficients`, and make their rule."""
    if not isinstance(coefficients, Mapping | pd.Series) or not len(coefficients):
        raise ValueError(
            "coefficients must map column names to weights, as in {'crp': 0.03}; got "
            f"{coefficients!r}."
        )
    is_logit = link is not None and check_option("link", link, ["logit"])
    direction = check_option("direction", direction, ["higher", "lower"])
    if is_logit and direction == "lower":
        raise ValueError(
            "With link='logit' the score is a risk, so it rises with disease."
        )
    thresholds = fixed_thresholds(cutoff, direction)
    for threshold in thresholds if is_logit else ():
        check_number("cutoff", threshold, 0, 1)
    if np.shape(labels) != (2,) or labels[0] == labels[1]:
        raise ValueError(
            f"labels must be the pair (healthy, diseased); got {labels!r}."
        )
    negative, positive = map(plain, labels)

    terms, weights = zip(
        *(_term(j, *item) for j, item in enumerate(coefficients.items())), strict=True
    )
    score = Sum(terms, weights, float(check_number("intercept", intercept)))
    size = abs(score.constant) + _MARKER_SIZE * sum(map(abs, weights))
    cut, *second = (make_cut(at, direction, bool(is_logit), size) for at in thresholds)
    definition = Definition(
        tuple(MarkerColumn(str(n), j) for j, (n, _) in enumerate(coefficients.items())),
        len(terms),
        OnPaper(score),
        cut,
        positive,
        negative,
        direction,  # type: ignore[arg-type]
        "logit" if is_logit else "identity",
        rule_in=next(iter(second), None),
    )
    try:
        definition._check()
    except ValueError as error:
        raise ValueError(f"These coefficients make no rule: {error}.") from None
    return definition


def _term(column: int, name: Any, weight: Any) -> tuple[Expression, float]:
    subject = f"The coefficient of {name!r}"
    if not isinstance(weight, Mapping):
        return Result(column), float(check_number(subject, weight))
    levels = tuple(map(plain, weight))
    for level in levels:
        if not isinstance(level, Level) or pd.isna(level_key(level)):
            raise ValueError(
                f"{subject} has the category {level!r}, which reads as a blank or is "
                "neither text nor a number. Give it another name, in the table too."
            )
    if not 0 < len(set(map(level_key, levels))) == len(levels):
        raise ValueError(f"{subject} needs distinct categories; got {weight!r}.")
    points = tuple(float(check_number(subject, each)) for each in weight.values())
    return Category(column, levels, points), 1.0
