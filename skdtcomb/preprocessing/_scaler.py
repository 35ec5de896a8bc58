"""Standardisation of markers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._numerics import Floats, sample_sd, weighted_mean
from .._public import public
from .._validation import (
    check_aligned,
    check_columns,
    check_markers,
    check_option,
    check_weights,
    learnt_grades,
    marker_names,
)
from ..rules import Expression, standardized

_METHODS = {
    "zscore": "zscore",
    "tscore": "tscore",
    "range": "range",
    "mean": "mean",
    "deviance": "deviance",
    "none": "none",
    "min_max_scale": "range",
    "scale_mean_to_one": "mean",
    "scale_sd_to_one": "deviance",
}


@public("skdtcomb")
class MarkerScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Standardise each marker with statistics of the training rows.

    Unlike `StandardScaler`, it uses the sample standard deviation s, with divisor
    n - 1. A constant marker has no spread to divide by, and is only shifted.

    Parameters
    ----------
    method : {"zscore", "tscore", "range", "mean", "deviance", "none"}, default="zscore"
        In that order: (x - mean) / s; 50 + 10 (x - mean) / s;
        (x - min) / (max - min), not clipped on new rows; x / mean; x / s; x itself,
        with ordered categories as ranks. dtComb's spellings work too.

    Attributes
    ----------
    center_, scale_ : ndarray of shape (n_features,)
        The result is ``(X - center_) / scale_ + offset_``.
    offset_ : float
        50 for "tscore", otherwise 0.
    terms_ : list of Expression
        Each output column as a function of the input, for `Rule.from_estimator`.

    Examples
    --------
    >>> from skdtcomb import MarkerScaler
    >>> MarkerScaler("tscore").fit_transform([[1.0], [2.0], [3.0]]).ravel()
    array([40., 50., 60.])
    """

    def __init__(self, method: str = "zscore") -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each marker's centre and scale.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Integer weights equal repeated rows.

        Returns
        -------
        self
            The fitted scaler.
        """
        markers = check_markers(self, X, reset=True)
        weights = check_weights(sample_weight)
        check_aligned(X=X, sample_weight=sample_weight)
        if weights is None:
            return self._learn(markers, np.ones(len(markers)), marker_names(self))
        kept = weights > 0
        return self._learn(markers[kept], weights[kept], marker_names(self))

    def transform(self, X: Any) -> Floats:
        """Standardise markers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Standardised values.
        """
        check_is_fitted(self, "scale_")
        return self._apply(check_markers(self, X, reset=False))

    def inverse_transform(self, X: Any) -> Floats:
        """Return standardised markers to their own units.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Standardised values.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Marker values.
        """
        check_is_fitted(self, "scale_")
        # `transform` gives a bare array, so the absence of names is no cause to warn.
        if hasattr(X, "columns"):
            X = check_columns(self, X, reset=False).to_numpy()
        reader = MarkerScaler()
        reader.n_features_in_ = self.n_features_in_
        scaled = check_markers(reader, X, reset=False)
        return (scaled - self.offset_) * self.scale_ + self.center_

    @property
    def terms_(self) -> list[Expression]:
        """Each output column as a function of the input."""
        check_is_fitted(self, "scale_")
        grades, columns = learnt_grades(self), range(len(self.scale_))
        return [standardized(self, j, grades.get(j, ())) for j in columns]

    def _learn(self, markers: Floats, weights: Floats, names: list[str]) -> Self:
        method = _METHODS[check_option("standardisation", self.method, _METHODS)]
        markers = np.asfortranarray(markers)  # column sums are far faster this way
        center: Floats = np.zeros(markers.shape[1])
        if method == "none":
            scale = np.ones(markers.shape[1])
        elif method == "range":
            center = markers.min(axis=0)
            scale = markers.max(axis=0) - center
        elif method == "mean":
            scale = weighted_mean(markers, weights)
            vanishes = np.abs(scale) <= 1e-12 * np.abs(markers).max(axis=0)
            if vanishes.any():
                raise ValueError(
                    f"Marker {names[vanishes.argmax()]!r} has a mean of 0, so it "
                    "cannot be divided by its mean. Use 'zscore' or 'deviance'."
                )
        else:
            mean = weighted_mean(markers, weights)
            scale = sample_sd(markers - mean, weights)
            center = center if method == "deviance" else mean
        _refuse_erasure(markers, center, names)
        scale[scale == 0] = 1
        self.n_features_in_ = markers.shape[1]
        self.center_ = center
        self.scale_ = scale / 10 if method == "tscore" else scale
        self.offset_ = 50.0 if method == "tscore" else 0.0
        return self

    def _apply(self, markers: Floats) -> Floats:
        scaled = np.subtract(markers, self.center_, order="F")
        scaled /= self.scale_
        scaled += self.offset_
        return scaled


def _refuse_erasure(markers: Floats, center: Floats, names: list[str]) -> None:
    """Refuse a centre so far out that subtracting it rounds most values together."""
    size = np.abs(markers)
    erased = ((size > 0) & (size < 1e-9 * np.abs(center))).sum(axis=0)
    if (too_many := erased > (size > 0).sum(axis=0) / 2).any():
        column = too_many.argmax()
        row = size[:, column].argmax()
        raise ValueError(
            f"Marker {names[column]!r} is {markers[row, column]:g} in row {row}, so "
            "far out that standardising would erase the differences between the other "
            "rows. Correct that value, take logarithms, or pass standardize=None."
        )
