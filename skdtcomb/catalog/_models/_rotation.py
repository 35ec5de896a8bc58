"""The rotation that each tree of a rotation forest gets."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state

from ..._numerics import Floats
from ..._validation import check_params, number

_SAMPLED = 0.75


@dataclass(repr=False, eq=False)
class SubsetRotation(TransformerMixin, BaseEstimator):
    """Turn random subsets of markers to the principal axes of a random sample.

    References
    ----------
    Rodríguez, Kuncheva and Alonso (2006). Rotation forest: a new classifier ensemble
    method. IEEE Trans. Pattern Anal. Mach. Intell. 28(10).
    """

    subset_size: int = 3
    random_state: Any = None
    _checks: ClassVar = {"subset_size": number(1, integer=True)}

    def fit(self, X: Floats, y: np.ndarray) -> Self:
        """Draw the subsets, and for each a sample of one class or of both."""
        size = check_params(self).subset_size
        rng = check_random_state(self.random_state)
        order, self.rotations_ = rng.permutation(X.shape[1]), []
        for columns in np.split(order, range(size, len(order), size)):
            left_out = rng.choice([None, *np.unique(y)])
            rows = np.flatnonzero(y != left_out)
            sample = X[np.ix_(rng.choice(rows, int(_SAMPLED * len(rows)) + 1), columns)]
            sample = sample - sample.mean(axis=0)
            self.rotations_.append((columns, np.linalg.eigh(sample.T @ sample)[1]))
        return self

    def transform(self, X: Floats) -> Floats:
        """Return the coordinates along those axes."""
        return np.hstack([X[:, columns] @ axes for columns, axes in self.rotations_])
