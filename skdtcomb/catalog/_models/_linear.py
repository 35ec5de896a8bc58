"""Linear scores: Bayesian, sparse, stabilised and distance-weighted."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..._numerics import Floats, sample_sd, weighted_mean
from ..._validation import number
from ...combiners import LinearCombiner, TrainingData
from ...rules import Expression, ProbabilityRule
from .._pls import pls_slopes
from ._base import Model, counts_of, discriminant_line

_MOST_STEPS = 500


def _centred(data: TrainingData) -> tuple[Floats, Floats, Floats]:
    """Return the centred markers, their means, and their SDs with 1 for a constant."""
    mean = weighted_mean(data.markers, data.weights)
    sd = sample_sd(centred := data.markers - mean, data.weights)
    return centred, mean, np.where(sd > 0, sd, 1.0)


@dataclass(repr=False, eq=False)
class BayesianLogistic(ProbabilityRule, Model, LinearCombiner):
    """Logistic regression with Cauchy priors, by approximate EM.

    The prior's `scale` applies to a marker's range if it has two values, and else to
    two standard deviations.

    References
    ----------
    Gelman, Jakulin, Pittau and Su (2008). A weakly informative default prior
    distribution for logistic and other regression models. Ann. Appl. Stat. 2(4).
    """

    scale: float = 2.5
    _checks: ClassVar = {"scale": number(0, strict=True)}

    def _fit_score(self, data: TrainingData) -> Expression:
        (centred, mean, sd), counts = _centred(data), counts_of(data)
        low, high = centred.min(axis=0), centred.max(axis=0)
        is_binary = ((centred == low) | (centred == high)).all(axis=0) & (low < high)
        unit = np.where(is_binary, high - low, 2 * sd)
        design = np.column_stack([np.ones(len(counts)), centred / unit])
        prior = variance = np.r_[10.0, np.full(len(sd), self.scale)] ** 2
        coef = np.zeros(len(prior))
        for _ in range(_MOST_STEPS):
            risk = expit(design @ coef)
            information = (design.T * (counts * risk * (1 - risk))) @ design
            covariance = np.linalg.inv(information + np.diag(1 / variance))
            step = covariance @ (
                (counts * (data.positive - risk)) @ design - coef / variance
            )
            coef += step
            variance = (coef**2 + covariance.diagonal() + prior) / 2
            if np.abs(step).max() < 1e-9:
                break
        slopes = coef[1:] / unit
        return self._linear(data, slopes, float(coef[0] - mean @ slopes))


class _Discriminant(ProbabilityRule, Model, LinearCombiner):
    """Linear discriminant analysis of a few components of the z-scores.

    With two classes, its direction is that of least squares on those components.
    """

    def _fit_score(self, data: TrainingData) -> Expression:
        (centred, mean, sd), root = _centred(data), np.sqrt(counts_of(data))
        label = data.positive - np.average(data.positive, weights=data.weights)
        slopes = self._slopes(centred / sd * root[:, None], label * root) / sd
        stretch, shift = discriminant_line(centred @ slopes, data)
        return self._linear(
            data, stretch * slopes, shift - stretch * float(mean @ slopes)
        )

    def _slopes(self, design: Floats, label: Floats) -> Floats:
        raise NotImplementedError


@dataclass(repr=False, eq=False)
class SparsePLS(_Discriminant):
    """Sparse partial least squares, followed by linear discriminant analysis.

    Each component admits the markers whose covariance with the residual exceeds `eta`
    times the largest.

    References
    ----------
    Chung and Keleş (2010). Sparse partial least squares classification for high
    dimensional data. Stat. Appl. Genet. Mol. Biol. 9(1).
    """

    n_components: int = 1
    eta: float = 0.5
    _checks: ClassVar = {"n_components": number(1, integer=True), "eta": number(0, 1)}

    def _slopes(self, design: Floats, label: Floats) -> Floats:
        slopes = np.zeros(design.shape[1])
        for size in range(1, self.n_components + 1):
            pull = np.abs((label - design @ slopes) @ design)
            active = (slopes != 0) | (pull >= self.eta * pull.max())
            slopes[active] = pls_slopes(design[:, active], label, size)
        return slopes


@dataclass(repr=False, eq=False)
class StabilizedDiscriminant(_Discriminant):
    """Discriminant analysis of the principal components with an eigenvalue above 1.

    References
    ----------
    Läuter, Glimm and Kropf (1998). Multivariate tests based on left-spherically
    distributed linear scores. Ann. Statist. 26(5).
    """

    def _slopes(self, design: Floats, label: Floats) -> Floats:
        scores, lengths, axes = np.linalg.svd(design, full_matrices=False)
        above = lengths**2 > (1 + 1e-9) * (design**2).sum(axis=0).max()
        kept = max(above.sum(), int(lengths[0] > 0))
        return (label @ scores[:, :kept] / lengths[:kept]) @ axes[:kept]


@dataclass(repr=False, eq=False)
class DistanceWeighted(Model, LinearCombiner):
    """Distance-weighted discrimination, with `alpha` times the squared slopes added.

    The loss of a margin u is 1 - u up to one half, and 1 / (4 u) beyond.

    References
    ----------
    Wang and Zou (2018). Another look at distance-weighted discrimination. J. R. Stat.
    Soc. B 80(1).
    """

    alpha: float = 0.01
    _checks: ClassVar = {"alpha": number(0, strict=True)}

    def _fit_score(self, data: TrainingData) -> Expression:
        centred, mean, sd = _centred(data)
        unit = np.sqrt(sd**2 + self.alpha)  # evens out the curvature
        signed = np.column_stack([np.ones(len(centred)), centred / unit])
        signed *= np.where(data.positive, 1.0, -1.0)[:, None]
        share, ridge = data.weights / data.weights.sum(), np.r_[0, self.alpha / unit**2]

        def objective(coef: Floats) -> tuple[float, Floats]:
            margin = signed @ coef
            beyond = np.maximum(margin, 0.5)
            loss = share @ (0.25 / beyond + beyond - margin) + ridge @ coef**2
            return loss, 2 * ridge * coef - (share * 0.25 / beyond**2) @ signed

        options = {"ftol": 1e-14, "gtol": 1e-8}
        coef = minimize(
            objective, 0 * ridge, jac=True, method="L-BFGS-B", options=options
        ).x
        slopes = coef[1:] / unit
        return self._linear(data, slopes, float(coef[0] - mean @ slopes))
