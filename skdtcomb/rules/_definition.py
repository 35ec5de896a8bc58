"""Everything that a fitted rule is, as plain data."""

import math
from dataclasses import dataclass
from typing import Literal

from scipy.special import expit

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
    slack: float

    @property
    def limit(self) -> float:
        """The cut-off less `slack`, which is negative where low scores are positive."""
        return self.linked - self.slack


@dataclass(frozen=True, eq=False)
class Definition:
    """A score of named markers, its cut-off, and the labels on each side.

    The columns of `expression` count among `markers`. `risk` turns a score that is no
    probability, as column 0, into log odds. With `rule_in`, `cut` rules out, and scores
    between the two are inconclusive.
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
    rule_in: Cut | None = None

    @property
    def cuts(self) -> tuple[Cut, ...]:
        """The one cut-off, or the one that rules out and the one that rules in."""
        return (self.cut,) if self.rule_in is None else (self.cut, self.rule_in)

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
        for cut in self.cuts:
            if (
                abs(cut.threshold - expit(cut.linked)) > 1e-9
                if self.link == "logit"
                else cut.threshold != cut.linked
            ):
                raise ValueError("the threshold and the linked cut-off disagree")
        sign = 1 if self.direction == "higher" else -1
        if sign * self.cuts[-1].linked < sign * self.cut.linked:
            raise ValueError("the cut-off that rules in is short of the other")
        if self.positive == self.negative:
            raise ValueError("its two labels are equal")
        if isinstance(self.positive, str) != isinstance(self.negative, str):
            raise ValueError("one label is text and the other is a number")
