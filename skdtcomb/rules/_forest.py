"""The expression that is a sum of decision trees."""

from dataclasses import dataclass

import numpy as np

from .._numerics import Floats, Ints
from .._numerics.ensemble import Trees, sum_trees
from .._public import public
from ._arithmetic import Choice, Sum, constant
from ._expression import Expression, Values
from ._inputs import Fill

# Writers recurse through a tree, and spreadsheets nest at most 64 functions.
_DEEPEST = 30


@public("skdtcomb.rules")
@dataclass(frozen=True, eq=False)
class Forest(Expression):
    """The sum of one leaf from each of several trees.

    The nodes of all the trees are numbered together. A node's children come after it,
    next to each other.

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
    blanks : ndarray of shape (n_nodes,)
        1 where a blank goes to the second child, and otherwise 0.

    Examples
    --------
    >>> import numpy as np
    >>> from skdtcomb.rules import Forest, Marker
    >>> arrays = [0], [0, -1, -1], [5.0, -1.0, 2.0], [1, 0, 0], [1, 0, 0]
    >>> Forest((Marker(0),), *map(np.array, arrays)).evaluate([[4], [5], [np.nan]])
    array([-1.,  2.,  2.])
    """

    terms: tuple[Expression, ...]
    roots: Ints
    tests: Ints
    numbers: Floats
    children: Ints
    blanks: Ints

    def _compute(self, values: Values) -> Floats:
        return self._sum(self._tested(values))

    def _tested(self, values: Values) -> Floats:
        """Return the terms' values, a column for each."""
        return np.column_stack([term._compute(values) for term in self.terms])

    def _sum(self, tested: Floats) -> Floats:
        trees = Trees(self.roots, self.tests, self.numbers, self.children, self.blanks)
        return sum_trees(trees, tested)

    def _expanded(self) -> Expression:
        def spelt_out(node: int) -> Expression:
            number, child = self.numbers.item(node), self.children.item(node)
            if self.tests[node] < 0:
                return constant(number)
            stand_in = number if self.blanks[node] else number - abs(number) - 1
            term = Fill(self.terms[self.tests[node]], stand_in)
            return Choice(term, number, spelt_out(child), spelt_out(child + 1))

        return Sum(tuple(map(spelt_out, self.roots.tolist())), (1.0,) * len(self.roots))

    def _check(self) -> None:
        arrays = self.tests, self.numbers, self.children, self.blanks
        if {each.shape for each in arrays} != {
            (self.tests.size,)
        } or self.roots.ndim != 1:
            raise ValueError("it needs a test, number, child and blank for each node")
        if not (self.terms and np.isin(self.tests, range(-1, len(self.terms))).all()):
            raise ValueError("a node tests a term that it does not have")
        if not np.isin(self.blanks, (0, 1)).all():
            raise ValueError("a blank goes to neither child")
        first = self.children[self.tests >= 0]
        reached = np.sort(np.concatenate([self.roots, first, first + 1]))
        if not np.array_equal(reached, np.arange(self.tests.size)):
            raise ValueError("each node must be a root, or the child of one node")
        level = self.roots
        for _ in range(_DEEPEST):
            first = self.children[level[self.tests[level] >= 0]]
            level = np.concatenate([first, first + 1])
        if len(level):
            raise ValueError(f"a tree is more than {_DEEPEST} levels deep")
