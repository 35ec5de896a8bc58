"""Discriminant weights for every mix of the two classes' covariances."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..glm.logistic import whitening
from ..linear import linear_score
from ..moments import one_observation, unless_equal, weighted_mean
from .objective import Objective
from .plane import Feature, make_plane

# Variance within a class, as a share of the total, that stands in for none.
_NO_VARIANCE = 1e-10


class Discriminants(NamedTuple):
    """Axes along which both covariances are diagonal and sum to 1."""

    axes: Floats
    shift: Floats
    diseased_variance: Floats

    def variance(self, t: float) -> Floats:
        """Return the diagonal of t Σ_D + (1 - t) Σ_H."""
        return t * self.diseased_variance + (1 - t) * (1 - self.diseased_variance)

    def weights(self, t: float) -> Floats:
        """Return (t Σ_D + (1 - t) Σ_H)⁻¹ δ."""
        return self.axes @ (self.shift / self.variance(t))


def discriminants(X: Floats, positive: Bools, weights: Floats) -> Discriminants:
    """Diagonalise both covariances within the space in which the rows vary."""
    mean = weighted_mean(X, weights)
    centred = (X - mean).T
    basis = whitening(centred, mean, weights / weights.sum())
    white = basis.T @ centred
    one = one_observation(weights)
    means, covariances = [], []
    for member in (weights * positive, weights * ~positive):
        total = member.sum()
        means.append(white @ member / total)
        spread = white - means[-1][:, None]
        covariances.append((spread * member) @ spread.T / (total - one or total))
    # A direction with no variance in either class separates them, so it must be kept.
    variances, rotation = np.linalg.eigh(covariances[0] + covariances[1])
    rotation /= np.sqrt(np.maximum(variances, _NO_VARIANCE))
    diseased, turn = np.linalg.eigh(rotation.T @ covariances[0] @ rotation)
    rotation = rotation @ turn
    return Discriminants(
        basis @ rotation,
        (means[0] - means[1]) @ rotation,
        diseased.clip(_NO_VARIANCE, 1 - _NO_VARIANCE),
    )


def best_mix(
    family: Discriminants,
    X: Floats,
    offsets: Floats,
    positive: Bools,
    weights: Floats,
    objective: Objective,
) -> tuple[float, float]:
    """Return the t with the best AUC, and the proven gap or NaN."""
    if len(family.shift) < 2 or not family.shift.any():
        return 0.5, 0.0
    if len(family.shift) > 2:
        return _best_on_grid(family, X, positive, weights, objective), np.nan
    # The adjugate of a 2 x 2 matrix is linear in it, so the scores form one side.
    mean = weighted_mean(X, weights)
    ends = []
    for t in (0.0, 1.0):
        end = family.weights(t) * family.variance(t).prod()
        magnitude = np.abs(end) @ (np.abs(mean) + offsets) + np.abs(family.shift).sum()
        ends.append(Feature(linear_score(X - mean, end), float(magnitude)))
    plane = make_plane(ends[0], ends[1], np.where(positive, weights, -weights))
    optimum = objective.search(plane, -np.inf, n_sides=1)
    assert optimum is not None  # nothing is below a floor of minus infinity
    return float(optimum.position), float(optimum.gap)


def _best_on_grid(
    family: Discriminants,
    X: Floats,
    positive: Bools,
    weights: Floats,
    objective: Objective,
) -> float:
    unequal = unless_equal(weights)

    def best_of(thousandths: range) -> int:
        scores = (linear_score(X, family.weights(k / 1000)) for k in thousandths)
        aucs = np.array([objective.value(s, positive, unequal) for s in scores])
        tied = np.flatnonzero(aucs >= aucs.max() - 1e-12)
        return thousandths[tied[len(tied) // 2]]

    coarse = best_of(range(0, 1001, 10))
    return best_of(range(max(coarse - 10, 0), min(coarse + 10, 1000) + 1)) / 1000
