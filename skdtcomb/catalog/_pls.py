"""Partial least squares as a classifier."""

from typing import Any, ClassVar

import numpy as np

from .._numerics import Floats, weighted_mean
from .._public import public
from .._validation import number
from ..combiners import LinearCombiner, TrainingData
from ..rules import Expression


@public("skdtcomb.catalog")
class PLSCombiner(LinearCombiner):
    """Partial least squares regression of the class, coded 0 and 1, with a cut-off.

    Parameters
    ----------
    n_components : int, default=1
        The most components to extract; markers that span fewer give fewer.
    standardize : str, default="zscore"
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
        The score's constant.
    threshold_ : float
        A score at or above it is positive.

    References
    ----------
    Barker and Rayens (2003). Partial least squares for discrimination. *Journal of
    Chemometrics* 17, 166-173.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.catalog import PLSCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> PLSCombiner(pos_label=0).fit(X[:, :2], y).coef_.round(2)
    array([0.08, 0.04])
    """

    _checks: ClassVar = {"n_components": number(1, integer=True)}

    def __init__(
        self,
        n_components: int = 1,
        *,
        standardize: str | None = "zscore",
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )
        self.n_components = n_components

    def _fit_score(self, data: TrainingData) -> Expression:
        markers, positive, weights = data.markers, data.positive, data.weights
        mean = weighted_mean(markers, weights)
        prevalence = np.average(positive, weights=weights)
        centred = (markers - mean) * np.sqrt(weights)[:, None]
        residual = (positive - prevalence) * np.sqrt(weights)
        slopes = pls_slopes(centred, residual, self.n_components)
        return self._linear(data, slopes, float(prevalence - mean @ slopes))


def pls_slopes(centred: Floats, residual: Floats, n_components: int) -> Floats:
    """Regress on a few components, each a step of conjugate gradients."""
    slopes, direction = np.zeros((2, centred.shape[1]))
    last, negligible = np.inf, 1e-24 * np.sum(centred**2) * (residual @ residual)
    for _ in range(min(n_components, *centred.shape)):
        gradient = residual @ centred
        if (size := float(gradient @ gradient)) <= negligible:
            break
        direction, last = gradient + size / last * direction, size
        component = centred @ direction
        length = size / (component @ component)
        slopes, residual = slopes + length * direction, residual - length * component
    return slopes
