"""What every part of a score has in common, and how a score is worked out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._numerics import Floats
from .._public import public
from .._validation import table_columns

# Rows of a block stay in the cache while its terms are added in turn.
_BLOCK = 8192


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Expression:
    """A number for each row of a table, described by data alone.

    Prediction, the formula and every export read the same expression. Its value is
    NaN where a marker is blank or a function is undefined.

    Examples
    --------
    >>> from skdtcomb.rules import Apply, Marker, Sum
    >>> score = Sum((Apply("log10", Marker(0)), Marker(1)), (2.0, 0.5), -1.0)
    >>> score.evaluate([[100, 4], [10, 0]])
    array([5., 1.])
    """

    def evaluate(self, X: Any) -> Floats:
        """Compute the value for each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The columns that the markers refer to by position.

        Returns
        -------
        ndarray of shape (n_samples,)
            Identical rows get identical bits, in any batch.
        """
        columns = table_columns(X)
        names = [f"x{column}" for column in range(len(columns))]
        return Values.of_columns(columns, names, len(columns[0])).evaluate(self)

    def _compute(self, values: Values) -> Floats:
        """Return the value in a block of rows. Callers never write to it."""
        raise NotImplementedError

    def _check(self) -> None:
        """Raise a ValueError if the fields, which came from a file, do not fit."""

    def _expanded(self) -> Expression:
        """Spell out a compact kind of expression in those that the writers know."""
        raise ValueError(f"{type(self).__name__} cannot be written down.")

    def _parts(self) -> Iterator[Expression]:
        for value in vars(self).values():
            if isinstance(value, Expression):
                yield value
            elif _holds_parts(value):
                yield from value

    def _with_parts(self, change: Callable[[Expression], Expression]) -> Self:
        changes: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, Expression):
                changes[name] = change(value)
            elif _holds_parts(value):
                changes[name] = tuple(map(change, value))
        return replace(self, **changes)


def _holds_parts(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], Expression)


@dataclass(frozen=True, eq=False)
class Input(Expression):
    """An expression that reads one column of the table."""

    column: int

    def _compute(self, values: Values) -> Floats:
        return values.read(self)

    def _parse(self, cells: Any, name: str) -> Floats:
        """Turn the column as the user gave it into numbers."""
        raise NotImplementedError

    def _reading(self) -> Any:
        """Return a key that is equal for inputs that `_parse` alike."""
        return type(self), self.column


def walk(expression: Expression) -> Iterator[Expression]:
    """Generate every part of an expression, each before the parts that contain it."""
    for part in expression._parts():
        yield from walk(part)
    yield expression


def used_columns(expression: Expression) -> list[int]:
    """List the columns that an expression reads, in order."""
    return sorted({part.column for part in walk(expression) if isinstance(part, Input)})


def map_inputs(
    expression: Expression, change: Callable[[Input], Expression]
) -> Expression:
    """Replace each input of an expression."""
    if isinstance(expression, Input):
        return change(expression)
    return expression._with_parts(lambda part: map_inputs(part, change))


class Values:
    """Some rows of a table, as the numbers that inputs read."""

    def __init__(self, read: Callable[[Input], Floats], n_rows: int) -> None:
        self.read, self.n_rows = read, n_rows
        self._shared: dict[Expression, Floats] = {}

    @classmethod
    def of_matrix(cls, matrix: Floats) -> Self:
        """Take columns that are numbers already, with categories as level numbers."""
        return cls(lambda part: matrix[:, part.column], len(matrix))

    @classmethod
    def of_columns(
        cls, columns: Sequence[Any], names: Sequence[str], n_rows: int
    ) -> Self:
        """Take columns as the user gave them. Only those in use are parsed."""
        parsed: dict[Any, Floats] = {}

        def read(part: Input) -> Floats:
            if (key := part._reading()) not in parsed:
                parsed[key] = part._parse(columns[part.column], names[part.column])
            return parsed[key]

        return cls(read, n_rows)

    def take(self, rows: Any) -> Values:
        """Return the rows of a slice, or those at some positions."""
        chosen = range(self.n_rows)[rows] if isinstance(rows, slice) else rows
        return Values(lambda part: self.read(part)[rows], len(chosen))

    def evaluate(self, expression: Expression) -> Floats:
        """Compute an expression into a new array."""
        result = np.empty(self.n_rows)
        with np.errstate(all="ignore"):
            for start in range(0, self.n_rows, _BLOCK):
                rows = slice(start, start + _BLOCK)
                block = self if self.n_rows <= _BLOCK else self.take(rows)
                result[rows] = expression._compute(block)
        return result

    def shared(self, expression: Expression) -> Floats:
        """Compute once a part that many others hold, such as a factor of products."""
        if expression not in self._shared:
            self._shared[expression] = expression._compute(self)
        return self._shared[expression]
