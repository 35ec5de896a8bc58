"""Logistic regression with normal priors whose variances the data choose.

The variances follow MacKay's (1992) evidence updates, so nothing is cross-validated.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk, dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import expit, log_expit

from ..arrays import Bools, Floats, Ints

# The prior variance of an intercept.
VAGUE = 100.0
_UPDATES = 6
_MAX_STEPS = 30
# A family's common variance counts as so many coefficients in each of its groups,
# and its starting value as so many in the family.
_FAMILY_PULL, _START_PULL = 3.5, 1.0
# The curvature is reused until the logits have moved so far, in root mean square.
_STALE = 0.1
_BLOCK_CELLS = 2**19


class Prior(NamedTuple):
    """Columns in a group share a variance, and groups in a family have similar ones."""

    group: Ints  # of each column
    family: Ints  # of each group
    start: Floats  # the variance of each family before the data are seen


class Posterior:
    """The normal approximation at the mode, reached by Newton steps.

    The first column of the design is the intercept's. `start` has coefficients for
    the first columns.
    """

    def __init__(
        self,
        design: Floats,
        positive: Bools,
        weights: Floats,
        offset: Floats | float,
        start: Floats | None = None,
    ) -> None:
        self.design, self.weights = design, weights
        self._sign = np.where(positive, 1.0, -1.0)
        self.coef = np.zeros(design.shape[1])
        self.logit = np.zeros(len(design)) + offset
        if start is not None:
            self.coef[: len(start)] = start
            self.logit += design @ self.coef
        self._is_wide = len(design) < design.shape[1]
        self._gram: Any = None
        self._drift = np.inf  # of the logits since the curvature was computed

    def step(self, variance: Floats) -> float:
        """Move towards the mode under these priors, and return the largest move."""
        miss = expit(-self._sign * self.logit)
        if self._drift > _STALE:
            self._root = np.sqrt(self.weights * np.maximum(miss * (1 - miss), 1e-8))
            self._gram, self._drift = None, 0.0
        self._sd = np.sqrt(variance)
        slope = (self.weights * self._sign * miss) @ self.design
        gradient = self._sd * slope - self.coef / self._sd
        if self._is_wide:  # the same algebra in the space of the rows
            scaled = self.design * self._sd
            scaled *= self._root[:, None]
            self._inverse = _inverse_factor(dsyrk(1.0, scaled, lower=True))
            half = dtrmm(1.0, self._inverse, scaled, lower=True, overwrite_b=True)
            self.determined = np.einsum("ij,ij->j", half, half)
            change = self._sd * (gradient - (half @ gradient) @ half)
        else:
            if self._gram is None:
                parts = (
                    self.design[at] * self._root[at, None] for at in self._blocks()
                )
                self._gram = sum(dsyrk(1.0, z, trans=True, lower=True) for z in parts)
            self._inverse = _inverse_factor(self._gram * self._sd * self._sd[:, None])
            self.determined = 1 - np.einsum("ij,ij->j", self._inverse, self._inverse)
            change = self._sd * ((self._inverse @ gradient) @ self._inverse)
        return self._advance(change, variance)

    def converge(self, variance: Floats) -> None:
        """Step until no row's logit moves much."""
        for _ in range(_MAX_STEPS):
            if self.step(variance) < 0.05:
                break

    def choose_priors(self, prior: Prior) -> None:
        """Fit the model and its priors. `prior` leaves out the intercept's column."""
        group, family, start = prior
        common, own = start, start[family]
        for _ in range(_UPDATES):
            self.step(np.append(VAGUE, own[group]))
            squares = np.bincount(group, self.coef[1:] ** 2, len(family))
            counts = np.bincount(group, self.determined[1:], len(family))
            pooled = np.bincount(family, squares * common[family] / own, len(start))
            pooled_counts = np.bincount(family, counts, len(start))
            common = (pooled + _START_PULL * start) / (pooled_counts + _START_PULL)
            own = (squares + _FAMILY_PULL * common[family]) / (counts + _FAMILY_PULL)
        self.converge(np.append(VAGUE, own[group]))

    def held_out(self) -> Floats:
        """Return each row's logit with one observation of it left out, roughly."""
        if self._is_wide:
            leverage = 1 - np.einsum("ij,ij->j", self._inverse, self._inverse)
            spread = np.maximum(leverage, 0) / self._root**2
        else:
            whiten = self._inverse * self._sd
            times = partial(dtrmm, 1.0, whiten, side=True, lower=True, trans_a=True)
            parts = (times(self.design[rows]) for rows in self._blocks())
            spread = np.concatenate([np.einsum("ij,ij->i", z, z) for z in parts])
        miss = expit(-self._sign * self.logit)
        remaining = np.maximum(1 - spread * miss * (1 - miss), 0.1)
        return self.logit - self._sign * miss * spread / remaining

    def _advance(self, change: Floats, variance: Floats) -> float:
        def loss(coef: Floats, logit: Floats) -> float:
            return coef**2 @ (0.5 / variance) - self.weights @ log_expit(
                self._sign * logit
            )

        move = self.design @ change
        # A step that moves no logit by more than 1 cannot overshoot.
        if (largest := float(np.abs(move).max())) > 1:
            before = loss(self.coef, self.logit)
            while loss(self.coef + change, self.logit + move) > before * (1 + 1e-12):
                change, move = change / 2, move / 2
        self.coef, self.logit = self.coef + change, self.logit + move
        self._drift += float(np.sqrt(self.weights @ move**2 / self.weights.sum()))
        return largest

    def _blocks(self) -> list[slice]:
        size = max(_BLOCK_CELLS // self.design.shape[1], 1024)
        return [slice(at, at + size) for at in range(0, len(self.design), size)]


def _inverse_factor(gram: Floats) -> Floats:
    """Return the inverse of the lower Cholesky factor of the identity plus `gram`."""
    # The relative part keeps collinear columns apart under enormous weights.
    gram.flat[:: len(gram) + 1] = 1 + gram.diagonal() * (1 + 1e-12)
    return dtrtri(dpotrf(gram, lower=True, overwrite_a=True)[0], lower=True)[0]
