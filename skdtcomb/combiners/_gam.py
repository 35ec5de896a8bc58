"""Additive logistic models of smoothing splines."""

from typing import Any

import numpy as np

from .._numerics.splines import Smoother, fit_smoothers, polynomial
from .._public import public
from ..rules import Expression
from ._additive import AdditiveCombiner, central_values
from ._data import TrainingData
from ._options import per_marker


@public("skdtcomb")
class GAMCombiner(AdditiveCombiner):
    """A logistic model with a cubic smoothing spline of each marker, as R's `gam`.

    A marker with k distinct values takes at most k - 1 degrees of freedom, so a binary
    one is linear.

    Parameters
    ----------
    df : float or list of float, default=4
        Degrees of freedom, for all markers or for each: the trace of the marker's
        smoother, less 1. From 1, a straight line, to 30.
    interaction : bool, default=False
        Add the product of every pair of markers.
    beyond : {"flat", "continue"}, default="flat"
        Beyond the training range, curves and products level off. With "continue" they
        run on as in R, and may turn round.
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
    threshold_ : float
        A probability at or above it is positive.

    References
    ----------
    Hastie and Tibshirani (1986). Generalized additive models. *Statistical Science* 1,
    297-310.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import GAMCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> gam = GAMCombiner(df=[4, 2], pos_label=0).fit(X[:, :2], y)
    >>> gam.combination_score([[12, 20], [18, 20]]).round(2)
    array([0.1 , 0.99])
    """

    def __init__(
        self,
        df: Any = 4,
        *,
        interaction: bool = False,
        beyond: str = "flat",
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
        self.df = df
        self.interaction = interaction
        self.beyond = beyond

    def _fit_score(self, data: TrainingData) -> Expression:
        markers, positive, weights = data.markers, data.positive, data.weights
        dfs = per_marker("df", self.df, markers.shape[1], 1, 30, integer=False)
        self._check_size(markers, len(dfs), stored=5 * len(dfs))
        share, centres = weights / weights.sum(), central_values(markers, weights)
        linear = np.hstack([markers - centres, self._products(markers, centres)])
        smoothers = {
            j: Smoother(x, share, dfs[j])
            for j, x in enumerate(markers.T)
            if dfs[j] > 1 and ((x > x.min()) & (x < x.max())).any()
        }
        bent, slopes, constant = fit_smoothers(
            list(smoothers.values()), linear, positive, weights
        )
        curves = {j: polynomial(c, [slopes[j]]) for j, c in enumerate(centres)}
        for j, (joints, origins, coefs) in zip(smoothers, bent, strict=False):
            coefs[0] += slopes[j] * (origins - centres[j])
            coefs[1] += slopes[j]
            curves[j] = joints, origins, coefs
        return self._logit(data, curves, centres, slopes[len(dfs) :], constant)
