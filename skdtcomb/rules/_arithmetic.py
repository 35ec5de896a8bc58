"""The expressions that combine several others."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .._numerics import Floats
from .._public import public
from ._expression import Expression, Values
from ._functions import Scale


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Sum(Expression):
    """A weighted sum. With no terms it is a constant.

    Attributes
    ----------
    terms : tuple of Expression
        What to add, in this order.
    weights : tuple of float
        The weight of each.
    constant : float, default=0.0
        Added last.

    Examples
    --------
    >>> from skdtcomb.rules import Marker, Sum
    >>> Sum.of([Marker(0), Marker(1)], [2, -1], 10).evaluate([[3, 4]])
    array([12.])
    """

    terms: tuple[Expression, ...]
    weights: tuple[float, ...]
    constant: float = 0.0

    @classmethod
    def of(
        cls,
        terms: Iterable[Expression],
        weights: Iterable[float] | None = None,
        constant: float = 0.0,
    ) -> Sum:
        """Make a sum with no weight of zero, and with inner sums multiplied out.

        Parameters
        ----------
        terms : iterable of Expression
            What to add.
        weights : iterable of float, default=None
            The weight of each. None means 1.
        constant : float, default=0.0
            Added last.

        Returns
        -------
        Sum
            A standardised term is in its own units there.
        """
        terms = list(terms)
        weights = [1.0] * len(terms) if weights is None else map(float, weights)
        waiting = list(zip(terms, weights, strict=True))[::-1]
        flat: dict[Expression, float] = {}
        while waiting:
            term, weight = waiting.pop()
            if isinstance(term, Scale):
                waiting.append((term.of, weight / term.scale))
                constant -= weight / term.scale * term.center
            elif isinstance(term, Sum):
                inner = [weight * each for each in term.weights]
                waiting += list(zip(term.terms, inner, strict=True))[::-1]
                constant += weight * term.constant
            elif weight:
                flat[term] = flat.get(term, 0.0) + weight
        return cls(tuple(flat), tuple(flat.values()), float(constant))

    def _compute(self, values: Values) -> Floats:
        # BLAS does not promise identical rows identical bits, which ties need.
        total = np.zeros(values.n_rows)
        for term, weight in zip(self.terms, self.weights, strict=True):
            x = term._compute(values)
            total += x if weight == 1 else weight * x
        total += self.constant
        return total

    def _check(self) -> None:
        if len(self.terms) != len(self.weights):
            raise ValueError("it needs a weight for each term")


def constant(value: float) -> Sum:
    """Make the expression that is the same in every row."""
    return Sum((), (), float(value))


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Product(Expression):
    """A product of expressions, over any divisors.

    Attributes
    ----------
    factors : tuple of Expression
        At least one.
    divisors : tuple of Expression, default=()
        None may be 0.

    Examples
    --------
    >>> from skdtcomb.rules import Marker, Product
    >>> Product((Marker(0), Marker(1)), (Marker(2),)).evaluate([[3, 4, 2]])
    array([6.])
    """

    factors: tuple[Expression, ...]
    divisors: tuple[Expression, ...] = ()

    def _compute(self, values: Values) -> Floats:
        result = values.shared(self.factors[0])
        for factor in self.factors[1:]:
            result = result * values.shared(factor)
        for divisor in self.divisors:
            result = result / divisor._compute(values)
        return result

    def _check(self) -> None:
        if not self.factors:
            raise ValueError("it has no factor")


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Power(Expression):
    """An expression to the power of a number or of another expression.

    Attributes
    ----------
    base : Expression
        It may be negative only under a whole exponent.
    exponent : float or Expression
        The power.

    Examples
    --------
    >>> from skdtcomb.rules import Marker, Power
    >>> Power(Marker(0), 0.5).evaluate([[9], [-9]])
    array([ 3., nan])
    """

    base: Expression
    exponent: float | Expression

    def _compute(self, values: Values) -> Floats:
        base = self.base._compute(values)
        if not isinstance(self.exponent, Expression):
            return base**self.exponent
        exponent = self.exponent._compute(values)
        # NumPy gives 1 for a blank to the power 0, and for 1 to a blank power.
        return np.where(np.isnan(base + exponent), np.nan, base**exponent)

    def _check(self) -> None:
        if self.exponent == 0:
            raise ValueError("its exponent is 0")


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Ranked(Expression):
    """A weighted sum of each row's values in ascending order.

    That covers the maximum, the minimum, the median and any other quantile.

    Attributes
    ----------
    terms : tuple of Expression
        What to sort.
    weights : tuple of float
        The weight of the smallest, of the next, and so on.

    Examples
    --------
    >>> from skdtcomb.rules import Marker, Ranked
    >>> Ranked((Marker(0), Marker(1)), (0.5, 1.0)).evaluate([[2, 8], [8, 2]])
    array([9., 9.])
    """

    terms: tuple[Expression, ...]
    weights: tuple[float, ...]

    def _compute(self, values: Values) -> Floats:
        table = np.array([term._compute(values) for term in self.terms])
        if any(self.weights[1:-1]):
            table.sort(axis=0)  # a blank goes last
            total = table[-1] * 0
        else:
            table[0], table[-1] = table.min(axis=0), table.max(axis=0)
            total = np.zeros(values.n_rows)
        for row, weight in zip(table[::-1], self.weights[::-1], strict=True):
            if weight:
                total += weight * row
        return total

    def _check(self) -> None:
        if not len(self.terms) == len(self.weights) > 0:
            raise ValueError("it needs terms, and a weight for each")


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Choice(Expression):
    """One of two expressions, by the side of a limit on which a third lies.

    Attributes
    ----------
    of : Expression
        What to compare.
    limit : float
        A value at the limit counts as above it.
    below, above : Expression
        The result on each side.

    Examples
    --------
    >>> from skdtcomb.rules import Choice, Marker
    >>> Choice(Marker(0), 65.0, Marker(1), Marker(2)).evaluate([[65, 1, 2]])
    array([2.])
    """

    of: Expression
    limit: float
    below: Expression
    above: Expression

    def _compute(self, values: Values) -> Floats:
        x = self.of._compute(values)
        above = np.where(x >= self.limit, self.above._compute(values), np.nan)
        return np.where(x < self.limit, self.below._compute(values), above)
