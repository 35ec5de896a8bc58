"""What every classifier here shares: a score, a threshold, and calls that agree."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._numerics import Bools, Floats
from .._validation import Labels, check_labels, stated_pos_label
from ..cutoffs import depends_on_class, fit_threshold, is_fixed
from ..exceptions import ConstantScoreWarning

EVEN_ODDS = 0.5
TINY = np.finfo(np.float64).tiny


class ScoreRule(ClassifierMixin, BaseEstimator):
    """A binary classifier that calls a row positive when its score passes a threshold.

    A subclass computes its score on a *linked* scale, on which distances neither
    saturate nor overflow: the logit of a probability, or else the score itself.
    Its `fit` calls `_learn_labels` first and `_learn_threshold` last.
    """

    cutoff: Any
    cutoff_params: dict[str, Any] | None
    pos_label: Any
    direction_: str

    def combination_score(self, X: Any) -> Floats:
        """Compute the score that `threshold_` applies to.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples,)
            The score. For a probability model, the probability of `pos_label`.
        """
        check_is_fitted(self)
        return self._unlink(self._linked_score(X))

    def decision_function(self, X: Any) -> Floats:
        """Compute the signed distance from the threshold.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples,)
            Above 0 exactly where `predict` gives ``classes_[1]``. Probability
            models use the logit scale.
        """
        check_is_fitted(self)
        linked = self._linked_score(X)
        # The side comes from the score, so rounding in the link cannot flip a call.
        distance = np.maximum(self._distance(linked), TINY)
        return np.where(self._is_second_class(linked), distance, -distance)

    def predict(self, X: Any) -> np.ndarray:
        """Call rows positive whose score is at or past `threshold_`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples,)
            Predicted labels.
        """
        check_is_fitted(self)
        second = self._is_second_class(self._linked_score(X))
        return self.classes_.take(second.view(np.int8))

    def set_params(self, **params: Any) -> Self:
        """Set parameters, or single entries of `cutoff_params`.

        Parameters
        ----------
        **params
            As in scikit-learn. A name such as ``cutoff_params__sensitivity`` sets
            one parameter of the criterion, so that a search can tune it.

        Returns
        -------
        self
            The estimator.
        """
        prefix = "cutoff_params__"
        names = [name for name in params if name.startswith(prefix)]
        if entries := {name.removeprefix(prefix): params.pop(name) for name in names}:
            given = params.get("cutoff_params", getattr(self, "cutoff_params", None))
            params["cutoff_params"] = {**(given or {}), **entries}
        return super().set_params(**params)

    def _linked_score(self, X: Any) -> Floats:
        """Check X and score it on the linked scale."""
        raise NotImplementedError

    def _distance(self, linked: Floats) -> Floats:
        return np.abs(linked - self._link(self.threshold_))

    def _link(self, score: float) -> float:
        return score

    def _unlink(self, linked: Floats) -> Floats:
        return linked

    def _cutoff_rule(self) -> tuple[Any, dict[str, Any] | None]:
        """Return the criterion or number to apply, and the criterion's parameters."""
        return self.cutoff, self.cutoff_params

    def _needs_pos_label(self) -> bool:
        cutoff, params = self._cutoff_rule()
        depends = depends_on_class(cutoff, params)
        if not is_fixed(cutoff):
            return depends
        neutral = self._neutral_cutoff()
        if neutral == EVEN_ODDS and not 0 <= cutoff <= 1:
            raise ValueError(
                f"The score is a probability, so cutoff={cutoff} must lie in [0, 1]."
            )
        return bool(cutoff != neutral)

    def _neutral_cutoff(self) -> float | None:
        """Return the fixed cut-off that means the same for either class, if any."""
        return None

    def _learn_labels(self, y: Any) -> Labels:
        # A fit that fails must not leave half of an earlier model usable.
        self.__dict__.pop("threshold_", None)
        needed = self._needs_pos_label()
        labels = check_labels(y, stated_pos_label(self), need_pos_label=needed)
        self.classes_, self.pos_label_ = labels.classes, labels.pos_label
        self.direction_ = "higher"
        return labels

    def _learn_threshold(
        self, linked: Floats, positive: Bools, weights: Floats | None
    ) -> None:
        if linked.min() == linked.max():
            warnings.warn(
                f"{type(self).__name__} gives every training row the same score, so "
                "it cannot tell the classes apart: it uses no marker that varies.",
                ConstantScoreWarning,
                stacklevel=3,
            )
        self.threshold_ = fit_threshold(
            self._unlink(linked),
            positive,
            weights,
            *self._cutoff_rule(),
            self.direction_,
        )

    def _is_second_class(self, linked: Floats) -> Bools:
        passes = np.greater_equal if self.direction_ == "higher" else np.less_equal
        positive = passes(self._unlink(linked), self.threshold_)
        return positive if self.pos_label_ == self.classes_[1] else ~positive

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "threshold_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class ProbabilityRule(ScoreRule):
    """A rule whose score is the probability of `pos_label`, linked by the logit."""

    def predict_proba(self, X: Any) -> Floats:
        """Compute the model's probabilities, which the threshold never shifts.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The probability of each class, in the order of `classes_`.
        """
        check_is_fitted(self)
        signs = np.where(self.classes_ == self.pos_label_, 1.0, -1.0)
        return expit(np.multiply.outer(self._linked_score(X), signs))

    def _link(self, score: float) -> float:
        return float(logit(np.clip(score, TINY, np.nextafter(1, 0))))

    def _unlink(self, linked: Floats) -> Floats:
        return expit(linked)

    def _neutral_cutoff(self) -> float | None:
        return EVEN_ODDS
