"""Any classifier, fitted for the risk of an event by a horizon."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._numerics import Bools, Floats
from .._numerics.ranks import count_table
from .._public import public
from .._resampling import (
    Cohort,
    check_classifier,
    fit_keywords,
    fit_on,
    group_codes,
    table_digest,
    values_of,
)
from .._validation import check_aligned, declare_categories
from ..rules import Rule
from ._follow_up import FollowUp, check_follow_up
from ._outcome import check_outcome, with_rows

# What only some estimators have, and is passed on as it is.
_PASSED_ON = {
    "combination_score",
    "direction_",
    "feature_names_in_",
    "formula",
    "get_support",
    "n_features_in_",
    "predict_zone",
    "rule_in_threshold_",
    "threshold_",
}


def _inner_has(name: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(vars(self).get("estimator_", self.estimator), name)


@public("skdtcomb.survival")
class HorizonClassifier(MetaEstimatorMixin, BaseEstimator):
    """Fit a combiner for the risk of an event by a horizon, allowing for censoring.

    Patients with the event by the horizon are class 1, and those known to be free of
    it class 0. They are weighted to stand for those who were censored earlier, by the
    Kaplan-Meier curve of censoring in the training rows. That assumes that censoring
    has nothing to do with the risk or with the markers.

    Parameters
    ----------
    estimator : classifier
        A combiner, or any classifier or pipeline whose `fit` takes weights. Its own
        `cutoff` sets the calls. A `Rule` is left as it is, so that
        `diagnostic_report` can validate it with ``cv="prefit"``.
    horizon : float
        In the unit of the outcome's times.
    cause : int or str, default=None
        The event of interest, if there are competing ones. Those are class 0.

    Attributes
    ----------
    estimator_ : classifier
        The fitted estimator. Its `combination_score`, `direction_`, `threshold_`,
        `rule_in_threshold_`, `predict_zone`, `formula` and `get_support` are passed on.
    classes_ : ndarray of shape (2,)
        0 and 1.
    training_digest_ : str
        Recognises the training table, in any order of its rows.

    References
    ----------
    .. [1] Vock and others (2016). Journal of Biomedical Informatics 61, 119-131.

    Examples
    --------
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import HorizonClassifier
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> model = HorizonClassifier(LogisticCombiner(), horizon=1826)
    >>> model = model.fit(X[:200], outcome[:200])
    >>> model.score(X[200:], outcome[200:]) > 0.6
    True
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    _delegates = True  # `Rule.from_estimator` follows `estimator_`

    def __init__(self, estimator: Any, horizon: float, *, cause: Any = None) -> None:
        self.estimator = estimator
        self.horizon = horizon
        self.cause = cause

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the estimator to the patients whose status at the horizon is known.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.
        y : DataFrame or structured array
            The columns time and event. An event of 0, False or "censored" is censored.
        groups : array-like of shape (n_samples,), default=None
            The patient of each row, for an estimator with inner folds.

        Returns
        -------
        self
            The fitted classifier.
        """
        self.__dict__.pop("estimator_", None)
        if isinstance(self.estimator, Rule):
            return self._adopt(self.estimator, y)
        model = check_classifier(self.estimator)
        for label in values_of("pos_label", model):
            if label not in (None, 1):
                raise ValueError(
                    f"The estimator has pos_label={label!r}, but the event is always "
                    "class 1. Leave it out; cause= chooses among several events."
                )
        records, positive, weights = self.label_outcome(y)
        check_aligned(X=X, y=with_rows(y), groups=groups)
        params = {}
        if not np.isin(weights, [0, 1]).all():
            params = dict.fromkeys(fit_keywords(model, "sample_weight"), weights)
            if not params:
                raise ValueError(
                    f"{type(model).__name__} takes no sample_weight in fit, which "
                    "censoring needs. Choose another estimator, and leave out samplers."
                )
        table = indexable(X)[0]
        if getattr(model, "_reads_tables", False):
            table = declare_categories(X)  # some may occur only in rows left out
        groups = None if groups is None else group_codes(groups)
        cohort = Cohort(table, 1 * positive, positive, 1, groups, fit_params=params)
        self.estimator_ = fit_on(model, cohort, np.flatnonzero(weights))
        self.classes_ = np.array([0, 1])
        self.training_digest_ = table_digest(X, records)
        return self

    def _adopt(self, rule: Rule, y: Any) -> Self:
        if rule.classes_.tolist() != [0, 1] or rule.pos_label_ != 1:
            raise ValueError(
                f"The rule calls {rule.pos_label_!r} positive, of "
                f"{rule.classes_.tolist()}. The event is class 1, and the rest class 0."
            )
        self.label_outcome(y)
        self.estimator_, self.classes_ = rule, np.array([0, 1])
        self.training_digest_ = rule.training_digest_
        return self

    def label_outcome(self, y: Any) -> tuple[np.ndarray, Bools, Floats]:
        """Say what an outcome means at the horizon, for the validation tools.

        Parameters
        ----------
        y : DataFrame or structured array
            The columns time and event.

        Returns
        -------
        outcome : ndarray of shape (n_samples,)
            The checked outcome, as a structured array.
        positive : ndarray of shape (n_samples,)
            True for the event by the horizon.
        weights : ndarray of shape (n_samples,)
            The censoring weights; 0 where the status is unknown.
        """
        outcome = check_outcome(y, self.cause)
        status = FollowUp(outcome).status(self.horizon)
        return outcome.records(), status.positive, status.weights

    def predict(self, X: Any) -> np.ndarray:
        """Call the patients who are expected to have the event by the horizon.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples,)
            1 for a positive call, else 0.
        """
        check_is_fitted(self)
        return self.estimator_.predict(X)

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        """Compute the risk of the event by the horizon.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            One minus the risk, and the risk.
        """
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> Floats:
        """Compute a score that rises with the risk.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.

        Returns
        -------
        ndarray of shape (n_samples,)
            Above 0 where the call is positive.
        """
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        """Compute the time-dependent AUC at the horizon.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.
        y : DataFrame or structured array
            The columns time and event. The censoring weights come from these rows.

        Returns
        -------
        float
            The AUC.
        """
        return _auc_of(self, X, y, horizon=self.horizon, cause=self.cause)

    def __getattr__(self, name: str) -> Any:
        if name not in _PASSED_ON:
            return object.__getattribute__(self, name)
        check_is_fitted(self)
        return getattr(self.estimator_, name)

    def __sklearn_is_fitted__(self) -> bool:
        return "estimator_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Not tagged as a classifier, or scikit-learn would try to stratify by outcome.
        tags.target_tags.required = True
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def time_dependent_auc_scorer(
    horizon: float | None = None, *, cause: Any = None
) -> Any:
    """Make a scorer of the time-dependent AUC.

    The censoring weights come from the rows being scored.

    Parameters
    ----------
    horizon : float, default=None
        None means that of the `HorizonClassifier`, also in a pipeline or a search.
    cause : int or str, default=None
        The event of interest. None means that of the `HorizonClassifier`.

    Returns
    -------
    scorer
        For `scoring=`.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.datasets import make_follow_up
    >>> from skdtcomb.survival import HorizonClassifier, time_dependent_auc_scorer
    >>> X, outcome = make_follow_up(numeric=True, random_state=0)
    >>> model = HorizonClassifier(LogisticCombiner(), horizon=1826)
    >>> scoring = time_dependent_auc_scorer(365)
    >>> print(cross_val_score(model, X, outcome, scoring=scoring).mean() > 0.6)
    True
    """
    return partial(_auc_of, horizon=horizon, cause=cause)


def _auc_of(model: Any, X: Any, y: Any, *, horizon: Any, cause: Any) -> float:
    model = getattr(model, "best_estimator_", model)
    for part in (model, *model.get_params().values()):
        if isinstance(part, HorizonClassifier):
            horizon = part.horizon if horizon is None else horizon
            cause = part.cause if cause is None else cause
    if horizon is None:
        raise ValueError(
            f"{type(model).__name__} holds no HorizonClassifier. Give the scorer a "
            "horizon."
        )
    if hasattr(model, "decision_function"):
        risk = model.decision_function(X)
    else:
        risk = model.predict_proba(X)[:, 1]
    follow_up, (risk,) = check_follow_up(y, cause, X=np.clip(risk, -1e300, 1e300))
    _, positive, weights, _ = follow_up.status(horizon, flag=False)
    return count_table(risk, positive, weights).auc()
