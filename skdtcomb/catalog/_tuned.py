"""A classifier with a tuning grid and an out-of-fold cut-off."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid
from sklearn.utils import InputTags, Tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._numerics import Floats, Ints
from .._numerics.glm import fit_logistic
from .._numerics.ranks import count_table
from .._public import public
from .._resampling import Cohort, fit_keywords, prepare, row_counts
from .._validation import check_markers, check_params, number, optional
from ..exceptions import ConstantScoreWarning
from ..rules import Expression, Marker, Sum
from ..threshold import CutoffClassifier, CutoffFolds, FoldFit

_MOST_KEPT = 20
_MOST_REPEATED = 10_000


@public("skdtcomb.catalog")
class TunedCutoffClassifier(CutoffClassifier):
    """Tune a classifier of numeric markers, then choose its cut-off out of fold.

    `make_combiner` returns one for each machine-learning method. A `CutoffClassifier`
    around a `GridSearchCV` would search again in every fold. This searches once, so
    it is several times as fast, and the scores of all folds share their settings.

    Parameters
    ----------
    estimator : classifier
        A classifier or pipeline with `predict_proba` or `decision_function`.
    param_grid : dict or list of dict, default=None
        Settings to try, as for `GridSearchCV`. The first with the best mean held-out
        AUC wins; if no test fold holds both classes, as in leave-one-out, the folds
        are pooled. Settings that the data cannot support are passed over.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed score.
    cv : int, splitter or iterable of splits, default=5
        The folds of both the search and the cut-off. A number gives stratified,
        shuffled folds that keep each group together.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means that of `estimator`, or else ``classes_[1]``.
    response_method : {"auto", "predict_proba", "decision_function"}, default="auto"
        The method that gives the score. "auto" prefers `predict_proba`.
    random_state : int, RandomState or None, default=0
        Shuffles the folds, and seeds the parts of `estimator` that have no seed.
    max_rows, max_columns : int, default=None
        Larger data is refused at once. None is no limit.

    Attributes
    ----------
    best_params_ : dict
        The settings chosen.
    cv_results_ : dict
        Each candidate's "params", and its "mean_test_score", which is NaN if it was
        passed over or had no rival.
    estimator_ : classifier
        The classifier with those settings, fitted on all rows.
    risk_curve_ : Expression
        Where the score is a decision value: the log odds that it stands for, by
        Platt's scaling of the out-of-fold scores.
    threshold_ : float
        A score at or above it is positive.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import make_combiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> list(make_combiner("knn", pos_label=0).fit(X[:, :2], y).best_params_)
    ['model__n_neighbors']
    """

    _checks: ClassVar = dict.fromkeys(
        ["max_rows", "max_columns"], optional(number(1, integer=True))
    )

    def __init__(
        self,
        estimator: Any,
        param_grid: Any = None,
        cutoff: Any = "youden",
        cv: Any = 5,
        *,
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
        response_method: str = "auto",
        random_state: Any = 0,
        max_rows: int | None = None,
        max_columns: int | None = None,
    ) -> None:
        super().__init__(
            estimator,
            cutoff,
            cv,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
            response_method=response_method,
            random_state=random_state,
        )
        self.param_grid = param_grid
        self.max_rows = max_rows
        self.max_columns = max_columns

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Choose the settings, fit on all rows, and choose the cut-off.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, if the classifier takes them. Whole numbers equal repeated rows.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold.

        Returns
        -------
        self
            The fitted classifier.
        """
        with config_context(enable_metadata_routing=False), warnings.catch_warnings():
            # A network's iteration limit is its stopping rule, not a failure.
            warnings.filterwarnings(
                "ignore", category=ConvergenceWarning, module="sklearn.neural_network"
            )
            return super().fit(X, y, sample_weight, groups)

    @available_if(lambda self: not hasattr(self, "estimator_") or self._has_risks())
    def predict_proba(self, X: Any) -> Floats:
        """Compute the classifier's probabilities, or else calibrated ones.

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
        if not hasattr(self, "risk_curve_"):
            return super().predict_proba(X)
        odds = self.risk_curve_.evaluate(self.combination_score(X)[:, None])
        return expit(np.multiply.outer(self._sign() * odds, [-1.0, 1.0]))

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe where the metadata of `fit` goes.

        Returns
        -------
        MetadataRouter
            Only this classifier's own requests: it passes the metadata on unasked.
        """
        return MetadataRouter(owner=type(self).__name__).add_self_request(self)

    def _check_size(self, n_rows: int, n_columns: int) -> None:
        for unit, size in (("rows", n_rows), ("columns", n_columns)):
            name = f"max_{unit}"
            if (limit := getattr(check_params(self), name)) and size > limit:
                raise ValueError(
                    f"X has {size:,} {unit}, and this method's limit is {limit:,}, "
                    f"since its time or memory grows much faster than the {unit}. Use "
                    f"a method such as 'xgbTree' or 'lasso', or raise {name}."
                )

    def _fit_params(
        self, weights: Floats | None, groups: Any, params: dict[str, Any]
    ) -> dict[str, Any]:
        # Metadata routing, the parent's other remedy, is no remedy here.
        if weights is not None and not fit_keywords(self.estimator, "sample_weight"):
            raise ValueError(
                f"{self.estimator!r} takes no sample_weight. Repeat the rows instead."
            )
        return super()._fit_params(weights, groups, params)

    def _has_risks(self) -> bool:
        return hasattr(self, "risk_curve_") or hasattr(self.estimator_, "predict_proba")

    def _forget_fit(self) -> None:
        super()._forget_fit()
        self.__dict__.pop("risk_curve_", None)

    def _cohort(self, X: Any, *labels_and_metadata: Any) -> Cohort:
        """Repeat rows of whole weight, since leaf sizes and bins ignore weights."""
        cohort = super()._cohort(X, *labels_and_metadata)
        self._check_size(*check_markers(self, X, reset=True).shape)
        counts = row_counts(cohort.weights)
        most = min(max(_MOST_REPEATED, 10 * len(cohort.y)), self.max_rows or np.inf)
        if (
            counts is None
            or counts.sum() > most
            or not isinstance(self.cv, Integral | None)
        ):
            return cohort
        keywords = fit_keywords(self.estimator, "sample_weight")
        params = {
            k: v for k, v in (cohort.fit_params or {}).items() if k not in keywords
        }
        cohort = cohort._replace(weights=None, fit_params=params)
        return cohort.take(np.arange(len(counts)).repeat(counts))

    def _cutoff_scores(
        self, cohort: Cohort, folds: CutoffFolds, fits: Iterable[FoldFit]
    ) -> tuple[Cohort, Floats]:
        if self._has_risks():
            return super()._cutoff_scores(cohort, folds, fits)
        tested, score = folds.tested(), self._out_of_fold(folds.cohort, fits)
        self.risk_curve_ = _platt(score, tested)
        if self._uses_folds():
            return tested, score
        return super()._cutoff_scores(cohort, folds, fits)

    def _is_prefit(self) -> bool:
        return False

    def _choose(
        self, cohort: Cohort, folds: CutoffFolds
    ) -> tuple[Any, Iterable[FoldFit]]:
        candidates = list(ParameterGrid(self.param_grid or {}))
        aucs = np.full(len(candidates), np.nan)
        self.cv_results_ = {"params": candidates, "mean_test_score": aucs}
        best, errors = None, []
        for place, settings in enumerate(candidates):
            template = clone(self.estimator).set_params(**clone(settings, safe=False))
            template = prepare(template, cohort.pos_label, self.random_state)
            fits: Iterable[FoldFit] = folds.fit(template)
            if len(candidates) > 1:
                keep = len(folds) <= _MOST_KEPT  # the fits serve the cut-off too
                try:
                    with warnings.catch_warnings():
                        warnings.simplefilter("ignore", ConstantScoreWarning)  # AUC 0.5
                        fits = list(fits) if keep else fits
                        aucs[place] = self._rate(folds, fits)
                except ValueError as error:
                    errors.append(error)
                    continue
                fits = fits if keep else folds.fit(template)
            if best is None or np.nanargmax(aucs.round(12)) == place:
                best, self.best_params_ = (template, fits), settings
        if best is None:
            raise errors[0]
        return best

    def _rate(self, folds: CutoffFolds, fits: Iterable[FoldFit]) -> float:
        """Return the mean AUC of the test folds, or if none has one that of all."""
        aucs, scores = [], []
        for model, cohort, _, test in fits:
            self.response_method_ = self._method_of(model)
            scores.append(self._score_with(model, cohort.markers(test)))
            aucs.append(_auc(cohort, test, scores[-1]))
        if np.isnan(aucs).all():
            return _auc(folds.tested(), slice(None), np.concatenate(scores))
        return float(np.nanmean(aucs))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags()
        return tags


def _auc(cohort: Cohort, rows: Ints | slice, score: Floats) -> float:
    weights = None if cohort.weights is None else cohort.weights[rows]
    if not np.bincount(cohort.positive[rows], weights, 2).all():
        return np.nan
    return count_table(score, cohort.positive[rows], weights).auc()


def _platt(score: Floats, tested: Cohort) -> Expression:
    """Fit log odds that rise with the score. Softened labels keep them finite."""
    weights = np.ones(len(score)) if tested.weights is None else tested.weights
    controls, cases = np.bincount(tested.positive, weights)
    target = np.where(tested.positive, (cases + 1) / (cases + 2), 1 / (controls + 2))
    (slope,), intercept = fit_logistic(
        np.tile(score, 2)[:, None],
        np.repeat([True, False], len(score)),
        np.r_[weights * target, weights * (1 - target)],
    )
    if slope <= 0:  # no information: all but the prevalence, in the score's order
        slope = 1e-6 / (np.abs(score).max() or 1)
        intercept = float(np.log(cases / controls))
    return Sum((Marker(0),), (float(slope),), intercept)
