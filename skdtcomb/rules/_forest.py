"""The expression that is a sum of decision trees."""

from dataclasses import dataclass

import numpy as np

from .._numerics import Floats, Ints
from .._numerics.ensemble import DEEPEST, Trees, sum_trees
from .._public import public
from ._arithmetic import Product, Sum, constant
from ._expression import Expression, Values
from ._functions import Curve
from ._inputs import Fill

# Stands for a blank when trees are spelt out, so that one step function tests for it.
_BEYOND = 1e308


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Forest(Expression):
    """The sum of several decision trees, in which a blank follows both branches.

    The nodes of all the trees are numbered together, with children next to each other.

    Attributes
    ----------
    terms : tuple of Expression
        What the nodes can test.
    roots : ndarray of shape (n_trees,)
        The first node of each tree.
    tests : ndarray of shape (n_nodes,)
        The position of the term that a node tests, or -1 at a leaf.
    numbers : ndarray of shape (n_nodes,)
        The least value that goes to the second child, or the value of a leaf.
    children : ndarray of shape (n_nodes,)
        The first child.
    shares : ndarray of shape (n_nodes,)
        A blank gets the mean of both children, with this weight on the first.

    Examples
    --------
    >>> import numpy as np
    >>> from skdtcomb.rules import Forest, Marker
    >>> arrays = [0], [0, -1, -1], [5.0, -1.0, 2.0], [1, 0, 0], [0.5, 0, 0]
    >>> Forest((Marker(0),), *map(np.array, arrays)).evaluate([[4], [5], [np.nan]])
    array([-1. ,  2. ,  0.5])
    """

    terms: tuple[Expression, ...]
    roots: Ints
    tests: Ints
    numbers: Floats
    children: Ints
    shares: Floats

    def _compute(self, values: Values) -> Floats:
        return self._sum(self._tested(values))

    def _tested(self, values: Values) -> Floats:
        """Return the terms' values, a row for each."""
        return np.array([term._compute(values) for term in self.terms])

    def _sum(self, tested: Floats) -> Floats:
        trees = Trees(self.roots, self.tests, self.numbers, self.children, self.shares)
        return sum_trees(trees, tested)

    def _expanded(self) -> Expression:
        filled = [Fill(term, _BEYOND) for term in self.terms]

        def spelt_out(node: int) -> Expression:
            if self.tests[node] < 0:
                return constant(self.numbers[node])
            first, share = self.children.item(node), self.shares.item(node)
            x = filled[self.tests[node]]
            limits = np.array([self.numbers[node], _BEYOND])
            # The weight of each child below the limit, from it on, and at a blank.
            weights = np.array([[1, 0, share], [0, 1, round(1 - share, 15)]])
            if (self.tests[first : first + 2] < 0).all():
                heights = self.numbers[first : first + 2] @ weights
                return Curve.steps(x, limits, heights.round(15))
            sides = (
                Product(
                    (Curve.steps(x, limits, weights[side]), spelt_out(first + side))
                )
                for side in range(2)
            )
            return Sum(tuple(sides), (1.0, 1.0))

        return Sum(tuple(map(spelt_out, self.roots.tolist())), (1.0,) * len(self.roots))

    def _check(self) -> None:
        arrays = self.tests, self.numbers, self.children, self.shares
        shapes = {each.shape for each in arrays}
        if shapes != {(self.tests.size,)} or self.roots.ndim != 1:
            raise ValueError("it needs a test, number, child and share for each node")
        if not (self.terms and np.isin(self.tests, range(-1, len(self.terms))).all()):
            raise ValueError("a node tests a term that it does not have")
        if ((self.shares < 0) | (self.shares > 1)).any():
            raise ValueError("a share is not between 0 and 1")
        first = self.children[self.tests >= 0]
        reached = np.sort(np.concatenate([self.roots, first, first + 1]))
        if not np.array_equal(reached, np.arange(self.tests.size)):
            raise ValueError("each node must be a root, or the child of one node")
        level = self.roots
        for _ in range(DEEPEST):
            first = self.children[level[self.tests[level] >= 0]]
            level = np.concatenate([first, first + 1])
        if len(level):
            raise ValueError(f"a tree is more than {DEEPEST} levels deep")
