"""The expressions that are a function of one other."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import xlogy

from .._numerics import Floats
from .._numerics.splines import evaluate
from .._public import public
from ._expression import Expression, Values


def _logarithm(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    # Minus infinity could turn finite again further on, as in 1 / log(0).
    result = function(x)
    result[result == -np.inf] = np.nan
    return result


LOGARITHMS = {"log": np.log, "log1p": np.log1p, "log2": np.log2, "log10": np.log10}
FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    **{name: partial(_logarithm, function) for name, function in LOGARITHMS.items()},
    "sqrt": np.sqrt,
    "exp": np.exp,
    "sin": np.sin,
    "cos": np.cos,
    "abs": np.abs,
    "xlogx": lambda x: xlogy(x, x),
}


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Apply(Expression):
    """A named function of an expression.

    Attributes
    ----------
    function : str
        "log", "log1p", "log2", "log10", "sqrt", "exp", "sin", "cos", "abs", or
        "xlogx", which is x log x and 0 at 0.
    of : Expression
        Its argument.

    Examples
    --------
    >>> from skdtcomb.rules import Apply, Marker
    >>> Apply("log2", Marker(0)).evaluate([[8], [0]])
    array([ 3., nan])
    """

    function: str
    of: Expression

    def _compute(self, values: Values) -> Floats:
        return FUNCTIONS[self.function](self.of._compute(values))

    def _check(self) -> None:
        if self.function not in FUNCTIONS:
            raise ValueError(f"the function {self.function!r} is unknown")


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Scale(Expression):
    """An expression less a centre, over a scale.

    Attributes
    ----------
    of : Expression
        What to standardise.
    center : float
        What to subtract.
    scale : float, default=1.0
        What to divide by.

    Examples
    --------
    >>> from skdtcomb.rules import Marker, Scale
    >>> Scale(Marker(0), 100.0, 15.0).evaluate([[130]])
    array([2.])
    """

    of: Expression
    center: float
    scale: float = 1.0

    def _compute(self, values: Values) -> Floats:
        return (self.of._compute(values) - self.center) / self.scale

    def _check(self) -> None:
        if not self.scale:
            raise ValueError("its scale is 0")


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Clip(Expression):
    """An expression, held between two bounds.

    Attributes
    ----------
    of : Expression
        What to bound.
    low, high : float, default=-inf, inf
        The bounds.

    Examples
    --------
    >>> from skdtcomb.rules import Clip, Marker
    >>> Clip(Marker(0), 1.0, 4.0).evaluate([[0], [2], [9]])
    array([1., 2., 4.])
    """

    of: Expression
    low: float = -np.inf
    high: float = np.inf

    def _compute(self, values: Values) -> Floats:
        return np.minimum(np.maximum(self.of._compute(values), self.low), self.high)

    def _check(self) -> None:
        if self.low > self.high:
            raise ValueError("low is above high")


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Curve(Expression):
    """Pieces of polynomials: steps, a broken line or a spline.

    A value at a joint belongs to the piece on its right. The first and the last
    piece run on without end.

    Attributes
    ----------
    of : Expression
        The curve's argument, x.
    joints : ndarray of shape (n_pieces - 1,)
        Where each piece but the first starts, in ascending order.
    origins : ndarray of shape (n_pieces,)
        Each piece is a polynomial in x less its origin.
    coefs : ndarray of shape (degree + 1, n_pieces)
        A row for each power, starting with the constant.

    Examples
    --------
    >>> from skdtcomb.rules import Curve, Marker
    >>> Curve.steps(Marker(0), [50], [0, 2]).evaluate([[49], [50]])
    array([0., 2.])
    >>> Curve.through(Marker(0), [1, 3], [0, 10]).evaluate([[0], [2], [9]])
    array([ 0.,  5., 10.])
    """

    of: Expression
    joints: Floats
    origins: Floats
    coefs: Floats

    @classmethod
    def steps(cls, of: Expression, limits: Floats, heights: Floats) -> Curve:
        """Make a step function.

        Parameters
        ----------
        of : Expression
            Its argument.
        limits : array-like of shape (n_steps - 1,)
            The least value of each step but the first, in ascending order.
        heights : array-like of shape (n_steps,)
            The value on each step.

        Returns
        -------
        Curve
            The steps.
        """
        coefs = np.array([heights], dtype=np.float64)
        return cls(of, np.array(limits, dtype=np.float64), np.zeros(coefs.size), coefs)

    @classmethod
    def through(cls, of: Expression, x: Floats, y: Floats) -> Curve:
        """Make a broken line that is flat beyond its ends.

        Parameters
        ----------
        of : Expression
            Its argument.
        x, y : array-like of shape (n_points,)
            The points to join, with x strictly ascending.

        Returns
        -------
        Curve
            The line.
        """
        x, y = np.array(x, dtype=np.float64), np.asarray(y)
        coefs = np.zeros((2, len(x) + 1))
        coefs[0, 0], coefs[0, 1:] = y[0], y
        coefs[1, 1:-1] = (y[1:] - y[:-1]) / (x[1:] - x[:-1])
        return cls(of, x, np.concatenate([x[:1], x]), coefs)

    def _heights(self) -> Floats | None:
        """Return the points' heights, if this is a line that `through` makes."""
        if (
            len(self.coefs) != 2
            or len(self.joints) < 2
            or not np.diff(self.joints).all()
        ):
            return None
        line = Curve.through(self.of, self.joints, self.coefs[0, 1:])
        same = np.array_equal(line.origins, self.origins)
        same &= np.array_equal(line.coefs, self.coefs)
        return self.coefs[0, 1:] if same else None

    def _compute(self, values: Values) -> Floats:
        return evaluate(
            (self.joints, self.origins, self.coefs), self.of._compute(values)
        )

    def _check(self) -> None:
        pieces = (self.joints.size + 1,)
        if not (self.joints.ndim == 1 and self.origins.shape == pieces):
            raise ValueError("it needs one more origin than joints")
        if self.coefs.shape[1:] != pieces:
            raise ValueError("each row of coefs needs a number for each piece")
        if (np.diff(self.joints) < 0).any():
            raise ValueError("its joints are not in ascending order")
