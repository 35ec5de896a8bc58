"""The expressions that read a column, and those that deal with its blanks."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Floats
from .._public import public
from .._validation import check_vector, read_levels, read_results
from ._expression import Expression, Input, Values

Level = str | bool | int | float  # no `type` statement, which isinstance refuses


def plain(value: Any) -> Any:
    """Turn a NumPy scalar into Python's, which JSON can hold."""
    return value.item() if isinstance(value, np.generic) else value


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Marker(Input):
    """The number in a column.

    Attributes
    ----------
    column : int
        The column's position.

    Examples
    --------
    >>> from skdtcomb.rules import Marker
    >>> Marker(1).evaluate([[4, 7]])
    array([7.])
    """

    def _parse(self, cells: Any, name: str) -> Floats:
        return check_vector(f"Marker {name!r}", cells, allow_nan=True)


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Result(Input):
    """A laboratory result: a number, or a limit such as "<0.5".

    Attributes
    ----------
    column : int
        The column's position.

    Examples
    --------
    >>> from skdtcomb.rules import Result
    >>> Result(0).evaluate([["<0.5"], ["3"]])
    array([0.25, 3.  ])
    """

    def _parse(self, cells: Any, name: str) -> Floats:
        return read_results(cells, name)


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Category(Input):
    """A number for each level of a column.

    Attributes
    ----------
    column : int
        The column's position.
    levels : tuple of str, bool or number
        The known levels.
    values : tuple of float
        The value of each.
    blank, other : float, default=NaN
        The value of a blank, and that of an unknown level.
    exact : bool, default=False
        Match as scikit-learn's encoders do: letter case and spaces count, and no
        text is a blank. Otherwise an unknown level is refused.

    Examples
    --------
    >>> from skdtcomb.rules import Category
    >>> Category(0, ("female", "male"), (0.0, 0.4)).evaluate([["male"], ["female"]])
    array([0.4, 0. ])
    """

    levels: tuple[Level, ...]
    values: tuple[float, ...]
    blank: float = math.nan
    other: float = math.nan
    exact: bool = False

    def _compute(self, values: Values) -> Floats:
        places = np.fmin(values.read(self), len(self.levels) + 1)  # blanks go last
        return np.array([*self.values, self.other, self.blank])[places.astype(np.intp)]

    def _parse(self, cells: Any, name: str) -> Floats:
        if not self.exact:
            return read_levels(cells, self.levels, name)
        codes, found = pd.factorize(np.asarray(cells, dtype=object))
        known = {level: place for place, level in enumerate(self.levels)}
        places = [known.get(level, len(known)) for level in found]
        return np.array([*places, np.nan])[codes]

    def _reading(self) -> Any:
        return self.column, self.levels, self.exact

    def _check(self) -> None:
        if not len(self.values) == len(self.levels) == len(set(self.levels)) > 0:
            raise ValueError("it needs distinct levels, and a value for each")


def ranks(column: int, levels: tuple[Level, ...]) -> Category:
    """Read a category as its place among `levels`."""
    return Category(column, levels, tuple(map(float, range(len(levels)))))


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Fill(Expression):
    """An expression, with a stand-in where it is blank.

    Attributes
    ----------
    of : Expression
        What may be blank.
    value : float
        The stand-in.
    code : float, default=NaN
        The number that means blank, such as -999.

    Examples
    --------
    >>> from skdtcomb.rules import Fill, Marker
    >>> Fill(Marker(0), 5.0).evaluate([[1], [float("nan")]])
    array([1., 5.])
    """

    of: Expression
    value: float
    code: float = math.nan

    def _compute(self, values: Values) -> Floats:
        x = self.of._compute(values)
        return np.where(_is_blank(x, self.code), self.value, x)


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Blank(Expression):
    """One where an expression is blank, and zero elsewhere.

    Attributes
    ----------
    of : Expression
        What may be blank.
    code : float, default=NaN
        The number that means blank, such as -999.

    Examples
    --------
    >>> from skdtcomb.rules import Blank, Marker
    >>> Blank(Marker(0), -999.0).evaluate([[1], [-999]])
    array([0., 1.])
    """

    of: Expression
    code: float = math.nan

    def _compute(self, values: Values) -> Floats:
        return _is_blank(self.of._compute(values), self.code).astype(np.float64)


def _is_blank(x: Floats, code: float) -> np.ndarray:
    return np.isnan(x) if math.isnan(code) else x == code
