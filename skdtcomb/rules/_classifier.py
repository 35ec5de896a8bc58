"""What every classifier here shares: a score, a threshold, and calls that agree."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._numerics import Bools, Floats
from .._validation import Labels, check_labels, stated_pos_label
from ..cutoffs import (
    depends_on_class,
    fit_thresholds,
    fixed_thresholds,
    is_fixed,
    promises_floor,
)
from ..exceptions import ConstantScoreWarning, OneClassWarning
from ..metrics import SIGNS, warn_caller
from ._cuts import TINY as TINY
from ._cuts import finite_logit, learnt_cut, whole_cut
from ._cuts import make_cut as make_cut
from ._definition import Cut
from ._held_out import ScoredRows, held_out_scores
from ._migrations import FORMAT, migrate

EVEN_ODDS = 0.5
ZONES = np.array(["negative", "inconclusive", "positive"])
_PARAMETER_NAMES: dict[type, list[str]] = {}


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
    #: Whether every score is a whole number, so that the cut-offs should be too.
    _scores_are_whole = False

    @property
    def threshold_(self) -> float:
        """The cut-off on `combination_score`; of two, the one that rules out."""
        return self._cuts[0].threshold

    @threshold_.setter
    def threshold_(self, value: float) -> None:
        cut = make_cut(value, self.direction_, self._is_probability)
        self._cuts = (cut, *vars(self).get("_cuts", ())[1:])

    @property
    def rule_in_threshold_(self) -> float | None:
        """The cut-off that rules in, if there are two."""
        return self._cuts[1].threshold if len(self._cuts) == 2 else None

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
            Predicted labels. With two cut-offs, whoever is not ruled out is positive.
        """
        check_is_fitted(self)
        second = self._is_second_class(self._linked_score(X))
        return self.classes_.take(second.view(np.int8))

    def predict_zone(self, X: Any) -> np.ndarray:
        """Rule each row out, rule it in, or leave it open.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples,)
            "negative" short of `threshold_`, "positive" at or past
            `rule_in_threshold_`, and "inconclusive" between them. A rule with one
            cut-off leaves no row inconclusive.
        """
        check_is_fitted(self)
        linked = self._linked_score(X)
        kept, ruled_in = (self._reaches(linked, self._cuts[end]) for end in (0, -1))
        return ZONES[kept * (1 + ruled_in)]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Include those of the estimators inside.

        Returns
        -------
        dict
            The values by name.
        """
        # Reading the signature anew for each clone takes a third as long as a fit.
        if deep or (names := _PARAMETER_NAMES.get(type(self))) is None:
            params = super().get_params(deep)
            _PARAMETER_NAMES[type(self)] = [key for key in params if "__" not in key]
            return params
        return {name: getattr(self, name) for name in names}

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
        return finite_logit(score) if self._is_probability else score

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
        neutral, thresholds = self._neutral_cutoff(), fixed_thresholds(cutoff)
        if neutral == EVEN_ODDS and not all(0 <= each <= 1 for each in thresholds):
            raise ValueError(
                f"The score is a probability, so cutoff={cutoff} must lie in [0, 1]."
            )
        return thresholds != (neutral,)

    def _neutral_cutoff(self) -> float | None:
        """Return the fixed cut-off that means the same for either class, if any."""
        return EVEN_ODDS if self._is_probability else None

    def _forget_fit(self) -> None:
        """Keep a fit that fails from leaving half of an earlier model usable."""
        self.__dict__.pop("_cuts", None)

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

    def _promises_floor(self) -> bool:
        """Say whether the cut-off must be chosen on scores of unseen rows."""
        return promises_floor(*self._cutoff_rule())

    def _learn_threshold(
        self,
        linked: Floats,
        positive: Bools,
        weights: Floats | None,
        size_at: Callable[[int], float] | None = None,
        *,
        X: Any = None,
        groups: np.ndarray | None = None,
        out_of_fold: bool = False,
    ) -> None:
        """Choose the cut-offs. `size_at` gives the size of a row's terms.

        Pass `X` if the score was fitted to these rows: floors are then set on the
        scores that clones give to rows that they have not seen. Pass `out_of_fold` if
        `linked` holds such scores already.
        """
        cutoff, params = self._cutoff_rule()
        sign, is_probability = SIGNS[self.direction_], self._is_probability

        def size(at: float) -> float:
            return size_at(int(np.abs(linked - at).argmin())) if size_at else 0.0

        if is_fixed(cutoff):
            cuts = [
                make_cut(each, self.direction_, is_probability, size(self._link(each)))
                for each in fixed_thresholds(cutoff, self.direction_)
            ]
        else:
            rows = ScoredRows(linked, positive, weights, groups)
            if X is not None and self._promises_floor():
                rows = held_out_scores(self, X, rows)
            found = fit_thresholds(
                rows.score,
                rows.positive,
                rows.weights,
                cutoff,
                params,
                self.direction_,
                groups=rows.groups,
                logit=is_probability,
                refitted=out_of_fold or X is not None,
            )
            cuts = [
                whole_cut(at, sign)
                if self._scores_are_whole
                else learnt_cut(at, linked, self.direction_, is_probability, size(at))
                for at in found
            ]
        self._warn_if_useless(linked, cuts)
        self._cuts = tuple(cuts)

    def _warn_if_useless(self, linked: Floats, cuts: list[Cut]) -> None:
        name, ends = type(self).__name__, (float(linked.min()), float(linked.max()))
        if ends[0] == ends[1]:
            warn_caller(
                f"{name} gives every training row the same score, so it cannot tell "
                "the classes apart: it uses no marker that varies.",
                ConstantScoreWarning,
            )
            return
        first, last = (sum(self._reaches(end, cut) for cut in cuts) for end in ends)
        if first == last:
            warn_caller(
                f"{name} calls every training row {ZONES[2 * first // len(cuts)]}. "
                "Check that the markers tell the classes apart, and that `cutoff` "
                "suits the prevalence and the cost of each error.",
                OneClassWarning,
            )

    def _reaches(self, linked: Any, cut: Cut) -> Any:
        is_higher = self.direction_ == "higher"
        return linked >= cut.limit if is_higher else linked <= cut.limit

    def _is_second_class(self, linked: Floats) -> Bools:
        positive = self._reaches(linked, self._cuts[0])
        return positive if self.pos_label_ == self.classes_[1] else ~positive

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_cuts")

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        migrate(self, self.__dict__.pop("_format", 1))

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
