"""Lasso, ridge and elastic-net logistic regression."""

from typing import Any, ClassVar

import numpy as np

from .._public import public
from .._validation import check_flag, number
from ..rules import Expression
from ._base import LinearLogitCombiner, SupportMixin
from ._data import TrainingData
from ._tuning import TunedPenaltyCombiner


@public("skdtcomb")
class PenalizedCombiner(SupportMixin, TunedPenaltyCombiner, LinearLogitCombiner):
    """Lasso, ridge or elastic-net logistic regression, on glmnet's scale.

    It minimises -loglik / n + alpha (l1_ratio ‖β‖₁ + (1 - l1_ratio) ‖β‖₂² / 2) with
    a free intercept. So `alpha` is glmnet's lambda, and `l1_ratio` is its alpha.
    A lasso that selects no marker gives a `ConstantScoreWarning`.

    Parameters
    ----------
    l1_ratio : float, default=1.0
        1 is the lasso, 0 is ridge, and a value between is the elastic net.
    alpha : float, list of float or "glmnet", default=None
        The penalty, or penalties to choose from by cross-validated deviance. None
        chooses along glmnet's path, and goes on past its end while the deviance
        falls. "glmnet" stops where that package does.
    alpha_rule : {"min", "1se"}, default="min"
        Choose the least deviance, or the largest penalty within one standard error
        of it.
    cv : int, splitter or iterable of splits, default=10
        The folds that choose the penalty. A number gives stratified, shuffled folds
        that keep each group, or else the copies of a row, together.
    scale_columns : bool, default=True
        Penalise the slopes of markers scaled to unit population SD. With False,
        their units matter, and ROC632's lambda1 is ``alpha * n``.
    random_state : int, RandomState or None, default=0
        Shuffles the folds.
    standardize : str, default=None
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed probability.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        Slopes of the logit of `pos_label`, in the units of the input.
    intercept_ : float
        Intercept of that logit.
    alpha_ : float
        The penalty used.
    alphas_ : ndarray of shape (n_alphas,)
        The penalties tried, from large to small.
    coef_path_ : ndarray of shape (n_alphas, n_features)
        `coef_` at each of `alphas_`.
    intercept_path_ : ndarray of shape (n_alphas,)
        `intercept_` at each of `alphas_`.
    cv_deviance_, cv_deviance_se_ : ndarray of shape (n_alphas,)
        Held-out deviance per row and its standard error, if `alpha_` was chosen.
    threshold_ : float
        A probability at or above it is positive.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear
    models via coordinate descent. *Journal of Statistical Software* 33(1).

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import PenalizedCombiner
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> lasso = PenalizedCombiner(alpha=0.2, pos_label=0).fit(X, y)
    >>> list(X.columns[lasso.get_support()])
    ['worst radius', 'worst perimeter', 'worst concave points']
    """

    _checks: ClassVar = {"l1_ratio": number(0, 1), "scale_columns": check_flag}

    def __init__(
        self,
        l1_ratio: float = 1.0,
        alpha: Any = None,
        *,
        alpha_rule: str = "min",
        cv: Any = 10,
        scale_columns: bool = True,
        random_state: Any = 0,
        standardize: str | None = None,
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
        self.l1_ratio = l1_ratio
        self.alpha = alpha
        self.alpha_rule = alpha_rule
        self.cv = cv
        self.scale_columns = scale_columns
        self.random_state = random_state

    def _fit_score(self, data: TrainingData) -> Expression:
        slopes, intercepts, best = self._fit_path(
            data.markers, data, self.scale_columns
        )
        self.coef_path_, self.intercept_path_ = slopes, intercepts
        if (scaler := data.scaler) is not None:
            origin = scaler._apply(np.zeros(len(data.names)))
            self.coef_path_ = slopes / scaler.scale_
            self.intercept_path_ = intercepts + slopes @ origin
        return self._linear(data, slopes[best], float(intercepts[best]))
