"""A cut-off on the score of any classifier."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .._numerics import Floats, match_ranks, one_observation
from .._numerics.ranks import match_scale
from .._public import public
from .._resampling import (
    Cohort,
    fit_keywords,
    fit_on,
    group_codes,
    parts,
    prepare,
    table_digest,
    with_categories,
)
from .._validation import (
    Labels,
    check_aligned,
    check_columns,
    check_markers,
    check_option,
    check_params,
    check_weights,
    one_of,
    stated_pos_label,
)
from ..cutoffs import is_fixed
from ..rules import EVEN_ODDS, FormulaMixin, ScoreRule, unwrap
from ._folds import CutoffFolds, FoldFit
from ._scores import finite, input_tags, log_odds, probabilities

_METHODS = ["predict_proba", "decision_function"]


@public("skdtcomb")
class CutoffClassifier(MetaEstimatorMixin, FormulaMixin, ScoreRule):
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
    training_digest_ : str
        One digest of the table and labels, by which a report recognises them.

    References
    ----------
    Tong, Feng and Li (2018), for floors that hold on new patients. Neyman-Pearson
    classification algorithms and NP receiver operating characteristics. *Science
    Advances* 4, eaao1659.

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
    _checks: ClassVar = {"response_method": one_of("auto", *_METHODS)}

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
            Rows of one group stay in one fold, also in each `cv` of the classifier.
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
        cohort = self._cohort(X, labels, weights, groups, params)
        pairwise = input_tags(self.estimator).pairwise
        folds = CutoffFolds(self.cv, cohort, groups, self.random_state, pairwise)
        fits: Iterable[FoldFit] = ()
        self.training_digest_ = table_digest(X, labels.positive)
        if self._is_prefit():
            self.estimator_ = self._check_prefit(params)
        else:
            template, fits = self._choose(cohort, folds)
            self.estimator_ = self._fit_all(template, cohort)
        self.response_method_ = self._method_of(self.estimator_)
        self._check_columns(X, reset=True)
        cohort, score = self._cutoff_scores(cohort, folds, fits)
        self._learn_threshold(
            score,
            cohort.positive,
            cohort.weights,
            groups=cohort.groups,
            out_of_fold=self._uses_folds(),
        )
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
        both = probabilities(self.estimator_, X)
        self._check_columns(X)
        return both

    def combination_score(self, X: Any) -> Floats:
        check_is_fitted(self)
        if self._is_probability:  # as given, not rounded on its way through the logit
            return self.predict_proba(X)[:, :: self._sign()][:, 1]
        return self._linked_score(X)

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

    @property
    def _is_probability(self) -> bool:  # type: ignore[override]
        return self.response_method_ == "predict_proba"

    def _inner(self) -> Any:
        return getattr(self, "estimator_", self.estimator)

    def _methods(self, model: Any) -> list[str]:
        asked = check_params(self).response_method
        return [m for m in _METHODS if asked in ("auto", m) and hasattr(model, m)]

    def _method_of(self, model: Any) -> str:
        """Name the method of a fitted model that gives the score."""
        if not (methods := self._methods(model)):
            wanted = self.response_method.replace("auto", " or ".join(_METHODS))
            raise ValueError(
                f"estimator must be a classifier with {wanted}; got {self.estimator!r}."
                + " Pass voting='soft'." * (getattr(model, "voting", None) == "hard")
            )
        return methods[0]

    def _neutral_cutoff(self) -> float | None:
        # An unfitted StackingClassifier shows neither method.
        method = [*self._methods(self.estimator), self.response_method][0]
        return 0.0 if method == "decision_function" else EVEN_ODDS

    def _needs_pos_label(self) -> bool:
        # Members of an ensemble get 0 and 1, so they cannot ask for it themselves.
        return super()._needs_pos_label() or any(
            recoded and isinstance(part, ScoreRule) and part._needs_pos_label()
            for part, _, recoded in parts(self.estimator)
        )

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
        steps, core = unwrap(self.estimator)
        digests = [getattr(part, "training_digest_", None) for part in (*steps, core)]
        if self._promises_floor() and self.training_digest_ in digests:
            raise ValueError(
                "The estimator was fitted on these very rows, so a floor that is set "
                "on them would not hold on new patients. Pass other rows, or the "
                'unfitted estimator with cv=5, or add "method": "empirical" to '
                "cutoff_params."
            )
        return self.estimator

    def _cohort(
        self, X: Any, labels: Labels, weights: Any, groups: Any, params: dict[str, Any]
    ) -> Cohort:
        if weights is not None:
            weights = (weights / one_observation(weights[weights > 0])).round(10)
        return Cohort(
            indexable(with_categories(X, self.estimator))[0],
            labels.per_row(),
            labels.positive,
            stated_pos_label(self),
            None if groups is None else group_codes(groups),
            weights,
            None if self._is_prefit() else self._fit_params(weights, groups, params),
        )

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

    def _choose(
        self, cohort: Cohort, folds: CutoffFolds
    ) -> tuple[Any, Iterable[FoldFit]]:
        """Return the classifier to fit, and its fits on the folds, made on demand."""
        template = prepare(self.estimator, cohort.pos_label, None)
        return template, folds.fit(template)

    def _fit_all(self, template: Any, cohort: Cohort) -> Any:
        try:
            return fit_on(template, cohort, None)
        except ValueError as error:
            if "could not convert string to float" in str(error):
                check_markers(self, cohort.X, reset=True, allow_nan=True)  # names it
            raise

    def _uses_folds(self) -> bool:
        fixed = is_fixed(self._cutoff_rule()[0])
        return not (self._is_prefit() or self.cv is None or fixed)

    def _cutoff_scores(
        self, cohort: Cohort, folds: CutoffFolds, fits: Iterable[FoldFit]
    ) -> tuple[Cohort, Floats]:
        """Return the rows that choose the cut-off, and their scores."""
        if self._uses_folds():
            return folds.tested(), self._out_of_fold(folds.cohort, fits)
        return cohort, self._score_with(self.estimator_, cohort.X)

    def _out_of_fold(self, cohort: Cohort, fits: Iterable[FoldFit]) -> Floats:
        """Return the scores of each split's test rows."""
        # Probabilities share a scale. Each fold's decision values have their own, and
        # a floor lies in a tail, which only ranks carry from one fit to another.
        match = match_ranks if self._promises_floor() else match_scale
        rescale = self._promises_floor() or not self._is_probability
        final = self._score_with(self.estimator_, cohort.X) if rescale else None
        scores = []
        for model, known, train, test in fits:
            score = self._score_with(model, known.markers(test))
            if final is not None:
                own = self._score_with(model, known.markers(train))
                weights = None if cohort.weights is None else cohort.weights[train]
                score = match(score, own, final[train], weights)
            scores.append(score)
        return np.concatenate(scores)

    def _sign(self) -> int:
        return 1 if self.pos_label_ == self.classes_[1] else -1

    def _score_with(self, model: Any, X: Any) -> Floats:
        if self._is_probability:
            return self._sign() * log_odds(model, X)
        return self._sign() * finite(model.decision_function(X))

    def _linked_score(self, X: Any) -> Floats:
        score = self._score_with(self.estimator_, X)
        self._check_columns(X)
        return score

    def _check_columns(self, X: Any, reset: bool = False) -> None:
        # Not every classifier notices renamed or reordered columns. Ours do, and know
        # that a longitudinal profile may have any number of them.
        steps, core = unwrap(self.estimator_)
        if reset or steps or not isinstance(core, ScoreRule):
            if hasattr(X, "columns"):
                check_columns(self, X, reset=reset)
            else:
                validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = deepcopy(input_tags(self.estimator))
        return tags
