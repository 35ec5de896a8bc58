"""Logistic regression, and the score made of its rounded slopes."""

from typing import Any, ClassVar

import numpy as np

from .._numerics import Floats
from .._numerics.glm import fit_logistic
from .._public import public
from .._validation import (
    number,
    optional,
)
from ..rules import Expression, OnPaper
from ._base import LinearCombiner, LinearLogitCombiner, spreads
from ._data import TrainingData


@public("skdtcomb")
class LogisticCombiner(LinearLogitCombiner):
    """Unpenalised logistic regression with a cut-off on its probability.

    Separable classes give large but finite slopes, and collinear markers share
    theirs.

    Parameters
    ----------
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
    threshold_ : float
        A probability at or above it is positive.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> LogisticCombiner(pos_label=0).fit(X[:, :2], y).coef_.round(3)
    array([1.057, 0.218])
    """

    def _fit_score(self, data: TrainingData) -> Expression:
        fit = fit_logistic(data.markers, data.positive, data.weights)
        return self._linear(data, *fit)


@public("skdtcomb")
class ScoringCombiner(LinearCombiner):
    """A score to add up by hand: rounded logistic slopes, with no intercept.

    Parameters
    ----------
    ndigits : int, default=None
        Decimals to round the slopes of the standardised markers to. None keeps two
        significant digits of each, which suits any units. Rounding that would drop
        a marker and keep a weaker one is refused.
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
    points_ : ndarray of shape (n_features,)
        The rounded slopes, per unit of each standardised marker.
    coef_ : ndarray of shape (n_features,)
        Weights in the units of the input.
    intercept_ : float
        The constant that standardisation brings, otherwise 0.
    threshold_ : float
        A score at or above it is positive.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import ScoringCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> ScoringCombiner(pos_label=0).fit(X[:, :2], y).coef_
    array([1.1 , 0.22])
    """

    _checks: ClassVar = {"ndigits": optional(number(integer=True))}

    def __init__(
        self,
        ndigits: int | None = None,
        *,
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
        self.ndigits = ndigits

    def _fit_score(self, data: TrainingData) -> Expression:
        slopes, _ = fit_logistic(data.markers, data.positive, data.weights)
        if self.ndigits is None:
            self.points_ = np.array([float(f"{slope:.2g}") for slope in slopes])
        else:
            self.points_ = slopes.round(self.ndigits)
            self._refuse_dropping_by_units(data, slopes)
        return OnPaper(self._linear(data, self.points_))

    def _refuse_dropping_by_units(self, data: TrainingData, slopes: Floats) -> None:
        effects = np.abs(slopes) * spreads(data.markers, data.weights)
        kept = self.points_ != 0
        lost = np.where(kept, 0, effects).argmax()
        if kept[lost] or effects[lost] <= min(effects[kept], default=0):
            return
        outcome = "every slope to zero"
        if kept.any():
            outcome = f"{data.names[lost]!r} to zero, and keeps a weaker marker"
        raise ValueError(
            f"ndigits={self.ndigits} rounds {outcome}; the lost slope is "
            f"{slopes[lost]:.2g}. Raise ndigits, leave it at None, or pass "
            "standardize='zscore'."
        )
