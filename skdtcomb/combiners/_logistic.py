"""Logistic regression, and the score made of its rounded slopes."""

from typing import Any

import numpy as np

from .._numerics import Bools, Floats
from .._numerics.glm import fit_logistic
from .._public import public
from .._validation import check_number
from ._base import LinearCombiner, LinearLogitCombiner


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

    def _fit_score(self, markers: Floats, positive: Bools, weights: Floats) -> None:
        self._set_weights(*fit_logistic(markers, positive, weights))


@public("skdtcomb")
class ScoringCombiner(LinearCombiner):
    """A score to add up by hand: rounded logistic slopes, with no intercept.

    Parameters
    ----------
    ndigits : int, default=None
        Decimals to round the slopes of the standardised markers to. None keeps two
        significant digits of each, which suits any units.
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

    def _fit_score(self, markers: Floats, positive: Bools, weights: Floats) -> None:
        slopes, _ = fit_logistic(markers, positive, weights)
        if self.ndigits is None:
            self.points_ = np.array([float(f"{slope:.2g}") for slope in slopes])
        else:
            ndigits = check_number("ndigits", self.ndigits, integer=True)
            self.points_ = slopes.round(ndigits)
            if slopes.any() and not self.points_.any():
                raise ValueError(
                    f"ndigits={ndigits} rounds every slope to zero; the largest is "
                    f"{np.abs(slopes).max():.2g}. Raise ndigits, leave it at None, or "
                    "pass standardize='zscore'."
                )
        self._set_weights(self.points_)
        size = np.abs(self.points_) @ np.abs(markers).max(axis=0)
        self._decimals = 13 - int(np.ceil(np.log10(size or 1)))

    def _score(self, markers: Floats) -> Floats:
        # Sums that tie on paper must tie here, or the cut-off could fall between them.
        return super()._score(markers).round(self._decimals)

    def _score_text(self) -> str:
        text = super()._score_text()
        clear = self._has_slack() and self._slack > 100 * 10.0**-self._decimals
        return text if clear else f"round({text}, {self._decimals})"
