"""The contract that every combiner keeps."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._numerics import Bools, Floats, linear_score
from .._validation import check_aligned, check_markers, check_weights, marker_names
from ..preprocessing import MarkerScaler
from ..rules import ProbabilityRule, ScoreRule, name_text, number_text, sum_text

# Far beyond any measurement, and products of a few such values stay finite.
_MAX_SIZE = 1e50
# A generous bound on the relative error of evaluating a formula.
_ROUNDING = 1e-12


class BaseCombiner(ScoreRule):
    """A score fitted to numeric markers, with a cut-off.

    A method implements `_fit_score`, `_score` and `_score_text`. They see checked,
    standardised markers and weights above zero.
    """

    standardize: str | None
    _weights_are_copies = True

    def __init__(
        self,
        *,
        standardize: str | None = None,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.standardize = standardize
        self.cutoff = cutoff
        self.cutoff_params = cutoff_params
        self.pos_label = pos_label

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the score on all rows, then choose its cut-off.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Integer weights equal repeated rows.

        Returns
        -------
        self
            The fitted combiner.
        """
        markers, positive, weights, _ = self._prepare(X, y, sample_weight)
        self._fit_score(markers, positive, weights)
        return self._finish(markers, positive, weights)

    def formula(self) -> str:
        """Write the rule with the markers' names and in their own units.

        Returns
        -------
        str
            The rule, with enough digits to reproduce the training predictions.
            Names that are not Python identifiers stand in backticks.
        """
        check_is_fitted(self)
        (negative,) = (c for c in self.classes_.tolist() if c != self.pos_label_)
        nearby = self._link(self.threshold_) + self._slack * np.array([-1, 0, 1])
        tolerance = np.diff(self._unlink(nearby)).min()
        return (
            f"{self.pos_label_!r} if {self._score_text()} "
            f"{'>=' if self.direction_ == 'higher' else '<='} "
            f"{number_text(self.threshold_, tolerance)} else {negative!r}"
        )

    def _fit_score(self, markers: Floats, positive: Bools, weights: Floats) -> None:
        """Learn the score, and set `direction_` if it falls with disease."""
        raise NotImplementedError

    def _score(self, markers: Floats) -> Floats:
        """Score standardised markers on the linked scale."""
        raise NotImplementedError

    def _score_text(self) -> str:
        """Write the score, to within `_slack` on the linked scale.

        With no slack, only the operations of `_score`, in its order, give its bits.
        """
        raise NotImplementedError

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Floats, Bools, Floats, Bools | slice]:
        """Check and standardise the rows that have weight, and say which those are."""
        labels = self._learn_labels(y)
        markers = check_markers(self, X, reset=True)
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        weights = check_weights(sample_weight, labels)
        weights = np.ones(len(markers)) if weights is None else weights
        kept = slice(None) if weights.all() else weights > 0
        markers, weights = np.asfortranarray(markers[kept]), weights[kept]
        self._largest_markers = np.maximum(markers.max(axis=0), -markers.min(axis=0))
        if self._largest_markers.max() > _MAX_SIZE:
            column = self._largest_markers.argmax()
            raise ValueError(
                f"Marker {marker_names(self)[column]!r} reaches a size of "
                f"{self._largest_markers[column]:g}; the limit is {_MAX_SIZE:g}. "
                "Correct that value, or take logarithms."
            )
        self.scaler_ = None
        if self.standardize not in (None, "none"):
            scaler = MarkerScaler(str(self.standardize))
            self.scaler_ = scaler._learn(markers, weights, marker_names(self))
        return self._standardized(markers), labels.positive[kept], weights, kept

    def _finish(self, markers: Floats, positive: Bools, weights: Floats) -> Self:
        linked = self._finite_score(markers)
        self._learn_threshold(
            linked, positive, None if (weights == 1).all() else weights
        )
        # Rounding the score and the threshold by this much each changes no call.
        distances = np.abs(linked - self._link(self.threshold_))
        nearest = distances.argmin()
        gap = abs(self._unlink(linked[nearest]) - self.threshold_)
        is_clear = gap > _ROUNDING * abs(self.threshold_)
        self._slack = 0.49 * float(distances[nearest]) if is_clear else 0.0
        return self

    def _standardized(self, markers: Floats) -> Floats:
        return markers if self.scaler_ is None else self.scaler_._apply(markers)

    def _linked_score(self, X: Any) -> Floats:
        markers = check_markers(self, X, reset=False)
        return self._finite_score(self._standardized(markers))

    def _finite_score(self, markers: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            linked = self._score(markers)
        if not (finite := np.isfinite(linked)).all():
            row = int(finite.argmin())
            name = marker_names(self)[np.abs(markers[row]).argmax()]
            raise ValueError(
                f"The score of row {row} is not finite. Check its value of marker "
                f"{name!r}, or rescale that marker."
            )
        return linked

    def _written_names(self) -> list[str]:
        return [name_text(str(name)) for name in marker_names(self)]

    def _marker_texts(self) -> list[str]:
        """Write each standardised marker in terms of its column, to full precision."""
        names = self._written_names()
        if (scaler := self.scaler_) is None:
            return names
        texts = []
        for name, center, scale in zip(
            names, scaler.center_, scaler.scale_, strict=True
        ):
            shifted = sum_text([("1", name), (number_text(-center), "")])
            ratio = f"{f'({shifted})' if center else name} / {number_text(scale)}"
            texts.append(
                f"({sum_text([('1', ratio), (number_text(scaler.offset_), '')])})"
            )
        return texts


class LinearCombiner(BaseCombiner):
    """A score that is linear in the markers. `_fit_score` calls `_set_weights`."""

    def _set_weights(self, weights: Floats, constant: float = 0.0) -> None:
        """Store the weights on the standardised markers, and on the input's units."""
        self._weights, self._constant = weights, constant
        self.coef_, self.intercept_ = weights.copy(), constant
        if (scaler := self.scaler_) is not None:
            self.coef_ /= scaler.scale_
            shift = scaler.offset_ * weights.sum() - self.coef_ @ scaler.center_
            self.intercept_ += float(shift)

    def _score(self, markers: Floats) -> Floats:
        return linear_score(markers, self._weights) + self._constant

    def _has_slack(self) -> bool:
        """Say whether the score can bear the rounding of a change of units."""
        size = np.abs(self.coef_) @ self._largest_markers + abs(self.intercept_)
        return bool(self._slack > _ROUNDING * size)

    def _score_text(self) -> str:
        if not self._has_slack():
            numbers = map(number_text, [*self._weights, self._constant])
            return sum_text(zip(numbers, [*self._marker_texts(), ""], strict=True))
        used = np.flatnonzero(self.coef_)
        share = self._slack / (len(used) + 1)
        names = self._written_names()
        terms = [
            (
                number_text(self.coef_[j], share / (self._largest_markers[j] or 1)),
                names[j],
            )
            for j in used
        ]
        return sum_text([*terms, (number_text(self.intercept_, share), "")])


class LinearLogitCombiner(ProbabilityRule, LinearCombiner):
    """A probability whose logit is linear in the markers."""

    def _score_text(self) -> str:
        return f"expit({super()._score_text()})"
