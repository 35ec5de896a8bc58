"""Linear scores from the class means and covariances."""

from typing import Any, ClassVar

import numpy as np

from .._numerics.search import best_mix, discriminants
from .._public import public
from .._validation import (
    number,
    optional,
)
from ..rules import Expression
from ._base import LinearCombiner
from ._data import TrainingData
from ._searched import SearchedCombiner


@public("skdtcomb")
class SuLiuCombiner(LinearCombiner):
    """The linear score with the best AUC if the markers are normal in each class.

    Its weights are (Σ_D + Σ_H)⁻¹ (μ_D - μ_H), from the sample covariances and means
    of the diseased and the healthy. Singular covariances give finite weights.

    Parameters
    ----------
    standardize : str, default=None
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed score.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        Weights in the units of the input.
    intercept_ : float
        The constant that standardisation brings, otherwise 0.
    threshold_ : float
        A score at or above it is positive.

    References
    ----------
    Su and Liu (1993). Linear combinations of multiple diagnostic markers. *JASA* 88,
    1350-1355.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import SuLiuCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> SuLiuCombiner(pos_label=0).fit(X[:, :2], y).coef_.round(3)
    array([0.387, 0.109])
    """

    def _fit_score(self, data: TrainingData) -> Expression:
        family = discriminants(data.markers, data.positive, data.weights)
        return self._linear(data, family.weights(0.5) / 2)


@public("skdtcomb")
class MinimaxCombiner(SearchedCombiner, LinearCombiner):
    """The linear score with weights (t Σ_D + (1 - t) Σ_H)⁻¹ (μ_D - μ_H).

    At t = ½ it ranks as `SuLiuCombiner` does.

    Parameters
    ----------
    t : float, default=None
        The share of the diseased class's covariance, from 0 to 1. None takes the
        best training AUC: exactly for two markers, and to 0.001 in t for more.
    tol : float, default=None
        The gap to the best AUC at which a search may stop. None means 0 for up to
        20,000 distinct rows, and 1e-4 above that.
    standardize : str, default=None
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed score.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    t_ : float
        The share in use.
    coef_ : ndarray of shape (n_features,)
        Weights in the units of the input.
    intercept_ : float
        The constant that standardisation brings, otherwise 0.
    objective_ : float
        The training AUC.
    optimality_gap_ : float
        The proven distance to the best AUC over t. NaN for a fixed `t` or more than
        two markers.
    threshold_ : float
        A score at or above it is positive.

    References
    ----------
    Sameera, Vardhan and Sarma (2016). Binary classification using multivariate receiver
    operating characteristic curve for continuous data. *Journal of Biopharmaceutical
    Statistics* 26, 421-431.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import MinimaxCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> round(MinimaxCombiner(pos_label=0).fit(X[:, :2], y).t_, 2)
    0.3
    """

    _checks: ClassVar = {"t": optional(number(0, 1))}

    def __init__(
        self,
        t: float | None = None,
        *,
        tol: float | None = None,
        standardize: str | None = None,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.t = t
        self.tol = tol
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )

    def _fit_score(self, data: TrainingData) -> Expression:
        markers, positive, weights = data.markers, data.positive, data.weights
        family, t, gap = discriminants(markers, positive, weights), self.t, np.nan
        if t is None:
            t, gap = best_mix(
                family, markers, data.offsets, positive, weights, self._objective()
            )
        self.t_, self.optimality_gap_ = float(t), gap
        return self._linear(data, family.weights(self.t_))
