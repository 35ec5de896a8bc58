"""Logistic regression on B-splines or natural splines of the markers."""

from typing import Any, ClassVar

import numpy as np

from .._numerics.glm import fit_logistic
from .._numerics.splines import RegressionSpline
from .._public import public
from .._validation import (
    check_params,
    one_of,
)
from ..rules import Expression
from ._additive import AdditiveCombiner, central_values
from ._data import TrainingData
from ._options import per_marker


@public("skdtcomb")
class SplineCombiner(AdditiveCombiner):
    """Logistic regression on a spline of each marker, as with R's `bs` and `ns`.

    Knots lie at evenly spaced quantiles of the training rows, or of their distinct
    values where ties make those coincide. A marker with k distinct values gets at
    most k - 1 columns, so a binary one is linear.

    Parameters
    ----------
    basis : {"bspline", "natural"}, default="bspline"
        Natural splines are cubic, and do not bend at either end.
    degree : int or list of int, default=3
        The degree of the B-splines, for all markers or for each; at most 5.
    df : int or list of int, default=4
        The number of columns, for all markers or for each. B-splines need at least
        `degree`.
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
    knots_ : list of ndarray
        The knots of each marker, both ends included, after any standardisation.
    threshold_ : float
        A probability at or above it is positive.

    References
    ----------
    Hastie, Tibshirani and Friedman (2009). *The Elements of Statistical Learning*,
    second edition, chapter 5.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import SplineCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> SplineCombiner("natural", df=2).fit(X[:, :2], y).knots_[0]
    array([ 6.981, 13.37 , 28.11 ])
    """

    _checks: ClassVar = {"basis": one_of("bspline", "natural")}

    def __init__(
        self,
        basis: str = "bspline",
        degree: Any = 3,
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
        self.basis = basis
        self.degree = degree
        self.df = df
        self.interaction = interaction
        self.beyond = beyond

    def _fit_score(self, data: TrainingData) -> Expression:
        markers, positive, weights = data.markers, data.positive, data.weights
        natural = check_params(self).basis == "natural"
        degrees = per_marker("degree", self.degree, markers.shape[1], 1, 5)
        dfs = per_marker("df", self.df, markers.shape[1], 1, 100)
        for name, degree, df in zip(data.names, degrees, dfs, strict=True):
            if natural and degree != 3:
                raise ValueError("Natural splines are cubic. Leave degree at 3.")
            if not natural and df < degree:
                raise ValueError(
                    f"B-splines of degree {degree} need df of at least {degree}, but "
                    f"marker {name!r} has df={df}. Raise df, or lower degree."
                )
        self._check_size(markers, sum(dfs))
        splines = {
            j: RegressionSpline(x, weights, degrees[j], dfs[j], natural)
            for j, x in enumerate(markers.T)
            if x.min() < x.max()
        }
        centres = (
            central_values(markers, weights) if self.interaction else np.zeros(len(dfs))
        )
        blocks = [spline.columns(markers[:, j]) for j, spline in splines.items()]
        design = np.hstack([*blocks, self._products(markers, centres)])
        coef, constant = fit_logistic(design, positive, weights)
        curves = {}
        for (j, spline), block in zip(splines.items(), blocks, strict=True):
            curves[j], coef = (
                spline.curve(coef[: block.shape[1]]),
                coef[block.shape[1] :],
            )
        self.knots_ = [
            splines[j].breaks if j in splines else x[:1].copy()
            for j, x in enumerate(markers.T)
        ]
        return self._logit(data, curves, centres, coef, constant)
