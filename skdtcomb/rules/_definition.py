"""Everything that a fitted rule is, as plain data."""

import math
from dataclasses import dataclass
from typing import Literal

from .._public import public
from ._expression import Expression, used_columns
from ._inputs import Level


@dataclass(frozen=True)
class MarkerColumn:
    """A column that a rule reads: its place in the training table, and its range."""

    name: str
    position: int
    low: float = math.nan
    high: float = math.nan


@public("skdtcomb.rules")
@dataclass(frozen=True)
class Cut:
    """A cut-off as it is quoted, and `linked` to the scale of the expression.

    Calls compare the expression with `limit`, which allows for its rounding error.
    """

    threshold: float
    linked: float
    limit: float


@dataclass(frozen=True, eq=False)
class Definition:
    """A score of named markers, its cut-off, and the labels on each side.

    The columns of `expression` count among `markers`. `risk` turns a score that is no
    probability, as column 0, into log odds.
    """

    markers: tuple[MarkerColumn, ...]
    n_columns: int
    expression: Expression
    cut: Cut
    positive: Level
    negative: Level
    direction: Literal["higher", "lower"] = "higher"
    link: Literal["identity", "logit"] = "identity"
    risk: Expression | None = None
    training_digest: str | None = None

    def _check(self) -> None:
        names = {marker.name for marker in self.markers}
        places = {marker.position for marker in self.markers}
        if not len(names) == len(places) == len(self.markers):
            raise ValueError("two markers have the same name or position")
        if not all(0 <= place < self.n_columns for place in places):
            raise ValueError("a marker's position is not below n_columns")
        if used_columns(self.expression) != list(range(len(names))):
            raise ValueError("its expression does not read exactly its markers")
        if self.risk is not None and set(used_columns(self.risk)) - {0}:
            raise ValueError("its risk reads more than the score")
        if self.positive == self.negative:
            raise ValueError("its two labels are equal")
        if isinstance(self.positive, str) != isinstance(self.negative, str):
            raise ValueError("one label is text and the other is a number")
