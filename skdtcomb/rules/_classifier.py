"""What every classifier here shares: a score, a threshold, and calls that agree."""

import warnings
from collections.abc import Callable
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
from ..metrics import SIGNS
from ._definition import Cut
from ._migrations import FORMAT, migrate

EVEN_ODDS = 0.5
TINY = np.finfo(np.float64).tiny
# A logit's terms are taken to be at most about this large.
_LOGIT_SIZE = 100.0


def make_cut(
    threshold: float, direction: str, is_probability: bool, size: float = 0.0
) -> Cut:
    """Give a threshold the limit that scores equal to it on paper reach.

    `size` is that of the terms that add up to such a score.
    """
    at = _logit(threshold) if is_probability else threshold
    slack = 1e-12 * abs(at) + 1e-14 * max(size, _LOGIT_SIZE * is_probability)
    return Cut(threshold, at, at - slack * SIGNS[direction])


def _logit(probability: float) -> float:
    return float(logit(min(max(probability, TINY), 1 - 2**-53)))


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
    _cuts: tuple[Cut, ...]
    _is_probability = False

    @property
    def threshold_(self) -> float:
        """The cut-off on `combination_score`."""
        return self._cuts[0].threshold

    @threshold_.setter
    def threshold_(self, value: float) -> None:
        self._cuts = (make_cut(value, self.direction_, self._is_probability),)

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
        return np.abs(linked - self._cuts[0].linked)

    def _link(self, score: float) -> float:
        return _logit(score) if self._is_probability else score

    def _unlink(self, linked: Floats) -> Floats:
        return expit(linked) if self._is_probability else linked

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
        return EVEN_ODDS if self._is_probability else None

    def _forget_fit(self) -> None:
        """Keep a fit that fails from leaving half of an earlier model usable."""
        vars(self).pop("_cuts", None)

    def _learn_labels(self, y: Any) -> Labels:
        self._forget_fit()
        needed, stated = self._needs_pos_label(), stated_pos_label(self)
        try:
            labels = check_labels(y, stated, need_pos_label=needed)
        except ValueError as error:
            labels = _recoded_labels(y, stated, needed, error)
        self.classes_, self.pos_label_ = labels.classes, labels.pos_label
        self.direction_ = "higher"
        return labels

    def _learn_threshold(
        self,
        linked: Floats,
        positive: Bools,
        weights: Floats | None,
        size_at: Callable[[int], float] | None = None,
    ) -> None:
        """Choose the cut-off. `size_at` gives the size of a row's terms."""
        if linked.min() == linked.max():
            warnings.warn(
                f"{type(self).__name__} gives every training row the same score, so "
                "it cannot tell the classes apart: it uses no marker that varies.",
                ConstantScoreWarning,
                stacklevel=3,
            )
        cutoff, params = self._cutoff_rule()
        threshold = fit_threshold(
            self._unlink(linked), positive, weights, cutoff, params, self.direction_
        )
        at, sign = self._link(threshold), SIGNS[self.direction_]
        short = sign * (at - linked)
        size = size_at(int(np.abs(short).argmin())) if size_at else 0.0
        cut = make_cut(threshold, self.direction_, self._is_probability, size)
        if not (is_fixed(cutoff) or self._is_probability):
            # The rows that the criterion left out stay out.
            room = short.min(where=short > 0, initial=np.inf) / 2
            if room < abs(cut.limit - at):
                cut = Cut(threshold, at, at - sign * room * (room > 1e-15 * abs(at)))
        self._cuts = (cut,)

    def _is_second_class(self, linked: Floats) -> Bools:
        passes = np.greater_equal if self.direction_ == "higher" else np.less_equal
        positive = passes(linked, self._cuts[0].limit)
        return positive if self.pos_label_ == self.classes_[1] else ~positive

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_cuts")

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        migrate(self, vars(self).pop("_format", 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _recoded_labels(y: Any, stated: Any, needed: bool, error: ValueError) -> Labels:
    """Accept labels that an ensemble recoded as 0 and 1, if either class will do."""
    labels = check_labels(y, None, need_pos_label=False)
    if labels.classes.dtype.kind != "i" or labels.classes.tolist() != [0, 1]:
        raise error
    if needed:
        raise ValueError(
            f"{error} cross_val_predict and ensembles such as VotingClassifier recode "
            "the labels, and this cut-off depends on which class is diseased. Fit them "
            f"to `y == {stated!r}` and leave out pos_label, or put CutoffClassifier "
            "around the ensemble."
        ) from None
    return labels


class ProbabilityRule(ScoreRule):
    """A rule whose score is the probability of `pos_label`, linked by the logit."""

    _is_probability = True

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
