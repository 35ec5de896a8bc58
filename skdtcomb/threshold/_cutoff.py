"""A cut-off on the score of any classifier."""

from collections.abc import Callable
from copy import deepcopy
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import InputTags, Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .._numerics import Floats, Ints
from .._numerics.ranks import match_scale
from .._public import public
from .._resampling import Split, fit_keywords, make_splits, take_rows
from .._validation import (
    Labels,
    check_aligned,
    check_markers,
    check_option,
    check_vector,
    check_weights,
)
from ..cutoffs import is_fixed
from ..rules import EVEN_ODDS, TINY, ScoreRule

_METHODS = ["predict_proba", "decision_function"]


@public("skdtcomb")
class CutoffClassifier(MetaEstimatorMixin, ScoreRule):
    """Choose the cut-off of any binary classifier, by any criterion.

    Every distinct split of the scores is tried. By default the scores are
    out-of-fold ones, since a flexible model's training scores mislead. The
    classifier is then fitted on all rows.

    Parameters
    ----------
    estimator : classifier
        A classifier, pipeline or search with `predict_proba` or `decision_function`.
    cutoff : str, callable or float, default="youden"
        A criterion as in `skdtcomb.cutoffs.optimal_cutoff`, or the threshold itself.
    cv : int, splitter, iterable of splits, "prefit" or None, default=5
        Where the scores come from. A number gives that many stratified, shuffled
        folds, which keep groups whole. None uses the training scores. "prefit"
        takes `estimator` as fitted, on other rows; so does a `FrozenEstimator`,
        which also survives cloning.
    cutoff_params : dict, default=None
        The criterion's parameters.
    pos_label : label, default=None
        The diseased class; None means that of `estimator`, or else ``classes_[1]``.
        Needed where the cut-off depends on it, unless the labels are 0/1 or -1/1.
    response_method : {"auto", "predict_proba", "decision_function"}, default="auto"
        The method that gives the score. "auto" prefers `predict_proba`.
    random_state : int, RandomState or None, default=0
        Shuffles the folds.

    Attributes
    ----------
    estimator_ : classifier
        The classifier, fitted on all rows.
    threshold_ : float
        A `combination_score` at or above it is positive. That score is the
        probability of `pos_label_`, or the decision value signed to rise with it.
    response_method_ : str
        The method that gives the score.
    direction_ : str
        Always "higher".
    classes_ : ndarray of shape (2,)
        The sorted labels.
    pos_label_ : label
        The diseased class.
    n_features_in_ : int
        The number of columns, where X has columns.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, where X has names.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skdtcomb import CutoffClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = CutoffClassifier(
    ...     GaussianNB(),
    ...     "sensitivity_at_least",
    ...     cutoff_params={"sensitivity": 0.95},
    ...     pos_label=0,
    ... ).fit(X[:, :2], y)
    >>> print((model.predict(X[y == 0, :2]) == 0).mean().round(1))
    1.0
    """

    # The cut-off and the folds always use these, so nobody has to request them.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    def __init__(
        self,
        estimator: Any,
        cutoff: Any = "youden",
        cv: Any = 5,
        *,
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
        response_method: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.cutoff = cutoff
        self.cv = cv
        self.cutoff_params = cutoff_params
        self.pos_label = pos_label
        self.response_method = response_method
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        **params: Any,
    ) -> Self:
        """Fit the classifier and choose its cut-off.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that `estimator` takes.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for the cut-off. With metadata routing off they also go to the
            classifier, and to each step of a pipeline that takes them.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold. With metadata routing off they also
            go to a classifier or search that takes them.
        **params
            Passed to the classifier's `fit`, or routed if metadata routing is on.

        Returns
        -------
        self
            The fitted classifier.
        """
        labels = self._learn_labels(y)
        check_aligned(X=X, y=y, sample_weight=sample_weight, groups=groups)
        weights = check_weights(sample_weight, labels)
        self.response_method_ = self._choose_method()
        y = labels.per_row()
        # Split at most once, since `cv` may be a generator.
        splits = cache(partial(self._splits, X, y, groups))
        if prefit := self._is_prefit():
            self.estimator_ = self._check_prefit(params)
        else:
            params = self._fit_params(weights, groups, params)
            self._tune(X, labels, weights, params, splits)
            self.estimator_ = self._fit_inner(X, y, params)
        validate_data(self, X, skip_check_array=True)
        rows: Ints | slice = slice(None)
        if prefit or self.cv is None or is_fixed(self._cutoff_rule()[0]):
            score = self._score_with(self.estimator_, X)
        else:
            rows, score = self._out_of_fold(X, y, weights, params, splits())
        weights = None if weights is None else weights[rows]
        positive = labels.positive[rows]
        if len(np.unique(positive if weights is None else positive[weights > 0])) < 2:
            raise ValueError(
                "The test rows of cv hold one class. Use stratified folds."
            )
        self._learn_threshold(score, positive, weights)
        return self

    @available_if(lambda self: self._inner().predict_proba)
    def predict_proba(self, X: Any) -> Floats:
        """Compute the classifier's probabilities, which the threshold never shifts.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that `estimator` takes.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The probability of each class, in the order of `classes_`.
        """
        check_is_fitted(self)
        probabilities = self.estimator_.predict_proba(X)
        self._check_columns(X)
        return probabilities

    def decision_function(self, X: Any) -> Floats:
        """Compute the signed distance from the threshold.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that `estimator` takes.

        Returns
        -------
        ndarray of shape (n_samples,)
            Above 0 exactly where `predict` gives ``classes_[1]``. Probabilities are
            put on the logit scale, where tiny ones stay distinct.
        """
        check_is_fitted(self)
        if self.response_method_ == "decision_function":
            return super().decision_function(X)
        both = self._positive_last(np.reshape(self.predict_proba(X), (-1, 2)))
        score = _finite(both[:, 1])
        # Each column is precise near 0, where the other has rounded to 1.
        logs = np.log(np.maximum(both, TINY))
        at = np.log(np.maximum([1 - self.threshold_, self.threshold_], TINY))
        distance = np.maximum(np.abs(logs[:, 1] - logs[:, 0] - (at[1] - at[0])), TINY)
        return np.where(self._is_second_class(score), distance, -distance)

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe where the metadata of `fit` goes.

        Returns
        -------
        MetadataRouter
            This classifier's own requests, and those of `estimator`.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        mapping = MethodMapping().add(caller="fit", callee="fit")
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def _inner(self) -> Any:
        return getattr(self, "estimator_", self.estimator)

    def _choose_method(self) -> str:
        asked = check_option(
            "response_method", self.response_method, ["auto", *_METHODS]
        )
        methods = _METHODS if asked == "auto" else [asked]
        for method in methods:
            if hasattr(self.estimator, method):
                return method
        raise ValueError(
            f"estimator must be a classifier with {' or '.join(methods)}; "
            f"got {self.estimator!r}."
        )

    def _neutral_cutoff(self) -> float | None:
        return EVEN_ODDS if self._choose_method() == "predict_proba" else 0.0

    def _is_prefit(self) -> bool:
        if isinstance(self.cv, str):
            return bool(check_option("cv", self.cv, ["prefit"]))
        return isinstance(self.estimator, FrozenEstimator)

    def _check_prefit(self, params: dict[str, Any]) -> Any:
        if params:
            raise ValueError(f"A prefit estimator does not use {', '.join(params)}.")
        if not hasattr(self.estimator, "classes_"):
            raise NotFittedError(
                "cv='prefit' needs a fitted classifier. Cross-validation and searches "
                "clone away the fit: there, wrap it in sklearn.frozen.FrozenEstimator."
            )
        known = np.asarray(self.estimator.classes_).tolist()
        if known != self.classes_.tolist():
            raise ValueError(
                f"The estimator was fitted on the classes {known}, but y holds "
                f"{self.classes_.tolist()}. Use the same labels."
            )
        return self.estimator

    def _fit_params(
        self, weights: Floats | None, groups: Any, params: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the keywords for the classifier's `fit`."""
        ours = {"sample_weight": weights, "groups": groups}
        ours = {name: value for name, value in ours.items() if value is not None}
        if get_config()["enable_metadata_routing"]:
            return dict(process_routing(self, "fit", **ours, **params).estimator.fit)
        if weights is not None and not fit_keywords(self.estimator, "sample_weight"):
            raise ValueError(
                f"{self.estimator!r} cannot be fitted with sample_weight. Repeat the "
                "rows instead, or turn on metadata routing to weight only the cut-off."
            )
        return {
            keyword: value
            for name, value in ours.items()
            for keyword in fit_keywords(self.estimator, name)
        } | params

    def _splits(self, X: Any, y: np.ndarray, groups: Any) -> list[Split]:
        (X,) = indexable(X)
        splits = make_splits(
            self.cv, X, y, groups=groups, random_state=self.random_state
        )
        if not splits:
            raise ValueError("cv gave no splits. Pass a list, not a used generator.")
        return splits

    def _tune(
        self,
        X: Any,
        labels: Labels,
        weights: Floats | None,
        params: dict[str, Any],
        splits: Callable[[], list[Split]],
    ) -> None:
        """Let a subclass choose the settings that its `_fit_inner` applies."""

    def _fit_inner(self, X: Any, y: np.ndarray, params: dict[str, Any]) -> Any:
        model = clone(self.estimator)
        try:
            model.fit(X, y, **params)
        except ValueError as error:
            if "could not convert string to float" in str(error):
                check_markers(self, X, reset=True, allow_nan=True)  # names the column
            raise
        return model

    def _out_of_fold(
        self,
        X: Any,
        y: np.ndarray,
        weights: Floats | None,
        params: dict[str, Any],
        splits: list[Split],
    ) -> tuple[Ints, Floats]:
        """Return the test rows of all splits, and their scores."""
        (X,) = indexable(X)
        # Probabilities share a scale. Each fold's decision values have their own.
        rescale = self.response_method_ == "decision_function"
        final = self._score_with(self.estimator_, X) if rescale else None
        pairwise = _input_tags(self.estimator).pairwise
        scores = []
        for train, test in splits:
            if (y[train] == y[train[0]]).all():
                raise ValueError(
                    "A training fold holds one class. Use stratified folds, or "
                    "cv=None if a class has a single subject or group."
                )
            known = _safe_indexing(X, train, axis=1) if pairwise else X
            X_train = _safe_indexing(known, train)
            fold_params = {k: take_rows(v, train, len(y)) for k, v in params.items()}
            model = self._fit_inner(X_train, y[train], fold_params)
            score = self._score_with(model, _safe_indexing(known, test))
            if final is not None:
                own = self._score_with(model, X_train)
                fold_weights = take_rows(weights, train, len(y))
                score = match_scale(score, own, final[train], fold_weights)
            scores.append(score)
        return np.concatenate([test for _, test in splits]), np.concatenate(scores)

    def _positive_last(self, probabilities: np.ndarray) -> Floats:
        step = 1 if self.pos_label_ == self.classes_[1] else -1
        return np.asarray(probabilities[:, ::step], dtype=np.float64)

    def _score_with(self, model: Any, X: Any) -> Floats:
        if self.response_method_ == "predict_proba":
            both = np.reshape(model.predict_proba(X), (-1, 2))
            return _finite(self._positive_last(both)[:, 1])
        score = _finite(np.atleast_1d(model.decision_function(X)).astype(np.float64))
        return score if self.pos_label_ == self.classes_[1] else -score

    def _linked_score(self, X: Any) -> Floats:
        score = self._score_with(self.estimator_, X)
        self._check_columns(X)
        return score

    def _check_columns(self, X: Any) -> None:
        # Not every classifier notices renamed or reordered columns. Ours do, and know
        # that a longitudinal profile may have any number of them.
        core = getattr(self.estimator_, "best_estimator_", self.estimator_)
        if not isinstance(core, ScoreRule):
            validate_data(self, X, reset=False, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = deepcopy(_input_tags(self.estimator))
        return tags


@public("skdtcomb")
class YoudenThresholdClassifier(CutoffClassifier):
    """Give any binary classifier the cut-off that maximises Youden's index.

    This is `CutoffClassifier` with ``cutoff="youden"``, and has its attributes.

    Parameters
    ----------
    estimator : classifier
        A classifier, pipeline or search with `predict_proba` or `decision_function`.
    cv : int, splitter, iterable of splits, "prefit" or None, default=5
        The folds that give out-of-fold scores. None uses the training scores.
        "prefit" takes `estimator` as fitted, on other rows.
    pos_label : label, default=None
        The class whose score `threshold_` applies to, as in `CutoffClassifier`.
    response_method : {"auto", "predict_proba", "decision_function"}, default="auto"
        The method that gives the score. "auto" prefers `predict_proba`.
    random_state : int, RandomState or None, default=0
        Shuffles the folds.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skdtcomb import YoudenThresholdClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = YoudenThresholdClassifier(LogisticRegression()).fit(X[:, :2], y)
    >>> round(model.score(X[:, :2], y), 1)
    0.9
    """

    def __init__(
        self,
        estimator: Any,
        cv: Any = 5,
        *,
        pos_label: Any = None,
        response_method: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.pos_label = pos_label
        self.response_method = response_method
        self.random_state = random_state

    def _cutoff_rule(self) -> tuple[Any, dict[str, Any] | None]:
        return "youden", None


def _finite(score: Floats) -> Floats:
    return check_vector("The estimator's score", score)


def _input_tags(estimator: Any) -> Any:
    has_tags = hasattr(estimator, "__sklearn_tags__")
    return get_tags(estimator).input_tags if has_tags else InputTags()
