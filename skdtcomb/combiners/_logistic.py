"""Logistic regression, and the score made of its rounded slopes."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._numerics import Floats, Ints, one_observation
from .._numerics.glm import Estimates, Likelihood, estimate_logistic, fit_logistic
from .._public import public
from .._resampling import group_codes
from .._validation import check_flag, check_markers, marker_names, number, optional
from ..metrics import tail_probability
from ..rules import Expression, OnPaper
from ._base import LinearCombiner, LinearLogitCombiner, spreads
from ._data import TrainingData
from ._summary import cluster_table, likelihood_table, wald_table

# Each of its steps takes time in the cube of this number.
_MOST_FIRTH = 100


@public("skdtcomb")
class LogisticCombiner(LinearLogitCombiner):
    """Unpenalised logistic regression with a cut-off on its probability.

    Separable classes give large but finite slopes, and collinear markers share
    theirs. `summary` gives the odds ratios, with intervals and tests.

    Parameters
    ----------
    firth : bool, default=False
        Apply Firth's correction, which removes most of the bias of small studies and
        keeps slopes moderate where the classes separate. It takes up to 100 markers.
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
    standard_errors_ : ndarray of shape (n_features + 1,) or None
        Those of `intercept_` and `coef_`: infinite where the classes separate, NaN
        where markers are collinear, and None after a fit with groups or sampling
        weights.
    threshold_ : float
        A probability at or above it is positive.

    References
    ----------
    Firth (1993), Biometrika 80, 27-38.

    Heinze and Schemper (2002), Statistics in Medicine 21, 2409-2419.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> LogisticCombiner(pos_label=0).fit(X[:, :2], y).coef_.round(3)
    array([1.057, 0.218])
    """

    _checks: ClassVar = {"firth": check_flag}

    def __init__(
        self,
        *,
        firth: bool = False,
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
        self.firth = firth

    def _fit_score(self, data: TrainingData) -> Expression:
        if self.firth and len(data.names) > _MOST_FIRTH:
            raise ValueError(
                f"Firth's correction takes at most {_MOST_FIRTH} markers; X has "
                f"{len(data.names)}. Use PenalizedCombiner."
            )
        scaler, counts = data.scaler, _counts(data.weights)
        origin = None if scaler is None else -scaler.center_ / scaler.scale_
        coef, errors = estimate_logistic(
            data.markers, data.positive, counts, firth=self.firth, origin=origin
        )
        if scaler is not None:
            errors[1:] /= scaler.scale_
        self.standard_errors_ = errors if _clusters(data) is None else None
        return self._linear(data, coef[1:], coef[0])

    def summary(
        self,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        confidence_level: float = 0.95,
    ) -> pd.DataFrame:
        """Tabulate the coefficients and odds ratios, with intervals and tests.

        Given the training rows, it refits the model for likelihood-ratio tests and
        profile limits, which are the better ones in a small study. A fitted combiner
        holds no rows, so without them it gives Wald's.

        Parameters
        ----------
        X, y : array-like, default=None
            The markers and labels that were given to `fit`.
        sample_weight, groups : array-like of shape (n_samples,), default=None
            Those that were given to `fit`. With groups, or weights that are not whole
            numbers, tests are Wald's, with standard errors that allow for them.
        confidence_level : float, default=0.95
            The level of the intervals.

        Returns
        -------
        DataFrame
            For the intercept and each marker: coef, standard_error, low and high;
            odds_ratio per unit, odds_ratio_low and odds_ratio_high; the chi-square
            statistic, its pvalue, and which test that is. A term along which the
            classes separate has no odds ratio or limits. ``attrs["note"]`` says so.

        Examples
        --------
        >>> from sklearn.datasets import load_breast_cancer
        >>> from skdtcomb import LogisticCombiner
        >>> X, y = load_breast_cancer(return_X_y=True)
        >>> table = LogisticCombiner(pos_label=0).fit(X[:, :2], y).summary(X[:, :2], y)
        >>> table.loc["x1", ["odds_ratio", "odds_ratio_low"]].astype(float).round(2)
        odds_ratio        1.24
        odds_ratio_low    1.16
        Name: x1, dtype: float64
        """
        check_is_fitted(self)
        tail, names = tail_probability(confidence_level), marker_names(self)
        coef = np.append(self.intercept_, self.coef_)
        if X is None or y is None:
            errors = getattr(self, "standard_errors_", None)
            given = [each for each in (X, y, sample_weight, groups) if each is not None]
            if errors is None or given:
                raise ValueError(
                    "This summary needs the training rows: pass X and y, with any "
                    "sample_weight and groups."
                )
            return wald_table(Estimates(coef, errors), names, tail)
        check_markers(self, X, reset=False)
        plain = clone(self).set_params(standardize=None)
        data, _ = plain._training_data(X, y, sample_weight, groups)
        clusters = _clusters(data)
        if clusters is None and getattr(self, "standard_errors_", ()) is None:
            raise ValueError(
                "The model was fitted with groups or sampling weights. Pass them too."
            )
        fit = Likelihood(
            data.markers, data.positive, _counts(data.weights), firth=self.firth
        )
        own, again = (
            expit(data.markers @ c[1:] + c[0]) for c in (coef, fit.estimates.coef)
        )
        if not np.allclose(own, again, atol=1e-4):
            raise ValueError(
                "These rows do not give this model. Pass the X, y and sample_weight "
                "that were given to fit."
            )
        if clusters is None:
            return likelihood_table(fit, names, tail)
        return cluster_table(fit, names, tail, clusters)


def _clusters(data: TrainingData) -> Ints | None:
    """Return each row's independent unit, unless the weights count patients."""
    if data.groups is not None:
        return group_codes(data.groups)
    return np.arange(len(data.weights)) if (data.weights % 1).any() else None


def _counts(weights: Floats) -> Floats:
    """Return weights as numbers of observations."""
    unit = one_observation(weights)
    return weights if unit == 1 else weights / unit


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

    References
    ----------
    León et al. (2006). A bedside scoring system ("Candida score") for early antifungal
    treatment in nonneutropenic critically ill patients with Candida colonization.
    *Critical Care Medicine* 34, 730-737.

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
        lost = int(np.where(kept, 0, effects).argmax())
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
