"""Linear scores with the best training AUC, as three papers write them."""

from typing import Any

import numpy as np

from .._numerics import Floats
from .._public import public
from ..rules import Expression
from ._base import LinearCombiner
from ._data import TrainingData
from ._searched import SearchedCombiner


class _AUCCombiner(SearchedCombiner, LinearCombiner):
    def __init__(
        self,
        *,
        tol: float | None = None,
        standardize: str | None = None,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.tol = tol
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )

    def _fit_score(self, data: TrainingData) -> Expression:
        solution = self._search(data.markers, data.offsets, data)
        return self._linear(data, self._normalized(solution.weights))

    def _normalized(self, weights: Floats) -> Floats:
        return self._relative_to_first(weights)


@public("skdtcomb")
class PepeThompsonCombiner(_AUCCombiner):
    """The score x₁ + α x₂ of z-scores that has the best training AUC.

    The search is exact over all real α and both directions, so the AUC reached does
    not depend on units, signs or column order. More markers are added stepwise and
    refined, and end no lower than logistic regression or the best single marker.

    Parameters
    ----------
    tol : float, default=None
        The gap to the best AUC at which a search may stop. None means 0 for up to
        20,000 distinct rows, and 1e-4 above that.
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
    alpha_ : float or ndarray of shape (n_features - 1,)
        Weights of the other standardised markers. Infinite if the first gets none.
    coef_ : ndarray of shape (n_features,)
        Weights in the units of the input.
    intercept_ : float
        The constant that standardisation brings, otherwise 0.
    objective_ : float
        The training AUC reached.
    optimality_gap_ : float
        The proven distance to the best possible. NaN for more than two markers.
    direction_ : {"higher", "lower"}
        The side of `threshold_` that is positive.
    threshold_ : float
        The cut-off on the score.

    References
    ----------
    Pepe and Thompson (2000). Combining diagnostic test results to increase accuracy.
    *Biostatistics* 1, 123-140.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import PepeThompsonCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = PepeThompsonCombiner(pos_label=0).fit(X[:, :2], y)
    >>> round(model.alpha_, 2), round(model.objective_, 4), model.optimality_gap_
    (0.28, 0.952, 0.0)
    """

    def __init__(
        self,
        *,
        tol: float | None = None,
        standardize: str | None = "zscore",
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        super().__init__(
            tol=tol,
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )


@public("skdtcomb")
class PepeCaiLangtonCombiner(_AUCCombiner):
    """The score x₁ + α x₂ of range-scaled markers that has the best training AUC.

    It is the search of `PepeThompsonCombiner`, and reaches the same AUC; only the
    scale of α differs.

    Parameters
    ----------
    tol : float, default=None
        The gap to the best AUC at which a search may stop. None means 0 for up to
        20,000 distinct rows, and 1e-4 above that.
    standardize : str, default="range"
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed score.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    alpha_ : float or ndarray of shape (n_features - 1,)
        Weights of the other standardised markers. Infinite if the first gets none.
    coef_ : ndarray of shape (n_features,)
        Weights in the units of the input.
    intercept_ : float
        The constant that standardisation brings, otherwise 0.
    objective_ : float
        The training AUC reached.
    optimality_gap_ : float
        The proven distance to the best possible. NaN for more than two markers.
    direction_ : {"higher", "lower"}
        The side of `threshold_` that is positive.
    threshold_ : float
        The cut-off on the score.

    References
    ----------
    Pepe, Cai and Longton (2006). Combining predictors for classification using the area
    under the receiver operating characteristic curve. *Biometrics* 62, 221-229. The
    class keeps dtComb's spelling of the third name.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import PepeCaiLangtonCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> round(PepeCaiLangtonCombiner(pos_label=0).fit(X[:, :2], y).alpha_, 2)
    0.32
    """

    def __init__(
        self,
        *,
        tol: float | None = None,
        standardize: str | None = "range",
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        super().__init__(
            tol=tol,
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )


@public("skdtcomb")
class TodorSaplacanCombiner(_AUCCombiner):
    """The score x₁ sin θ + x₂ cos θ that has the best training AUC.

    It is the search of `PepeThompsonCombiner`, with the weights as a unit vector.

    Parameters
    ----------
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
    theta_ : float or ndarray of shape (n_features - 1,)
        The angle in radians. With more markers, the score is
        x₁ sin θ₁ + cos θ₁ (x₂ sin θ₂ + cos θ₂ (...)).
    coef_ : ndarray of shape (n_features,)
        Weights in the units of the input.
    intercept_ : float
        The constant that standardisation brings, otherwise 0.
    objective_ : float
        The training AUC reached.
    optimality_gap_ : float
        The proven distance to the best possible. NaN for more than two markers.
    threshold_ : float
        A score at or above it is positive.

    References
    ----------
    Todor, Todor and Săplăcan (2014). Tools to identify linear combination of prognostic
    factors which maximizes area under receiver operator curve. *Journal of Clinical
    Bioinformatics* 4, 10.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import TodorSaplacanCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> round(TodorSaplacanCombiner(pos_label=0).fit(X[:, :2], y).theta_, 2)
    1.35
    """

    def _normalized(self, weights: Floats) -> Floats:
        unit = weights / (np.linalg.norm(weights) or 1)
        rest = np.hypot.accumulate(unit[:0:-1])[::-1]  # the last entry keeps its sign
        angles = np.arctan2(unit[:-1], rest)
        self.theta_ = float(angles[0]) if len(angles) == 1 else angles
        return unit
