"""A classifier with a tuning grid and an out-of-fold cut-off."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid
from sklearn.utils import InputTags, Tags
from sklearn.utils.metadata_routing import MetadataRouter

from .._numerics import Bools, Floats
from .._numerics.ranks import count_table
from .._public import public
from .._resampling import Split, fit_keywords, take_rows
from .._validation import Labels, check_markers, check_number
from ..exceptions import ConstantScoreWarning
from ..threshold import CutoffClassifier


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
        AUC wins. Those that the data cannot support, such as more neighbours than
        rows, are passed over.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed score.
    cv : int, splitter or iterable of splits, default=5
        The folds of both the search and the cut-off. A number gives stratified,
        shuffled folds that keep each group, or else the copies of a row, together.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means that of `estimator`, or else ``classes_[1]``.
    response_method : {"auto", "predict_proba", "decision_function"}, default="auto"
        The method that gives the score. "auto" prefers `predict_proba`.
    random_state : int, RandomState or None, default=0
        Shuffles the folds, and seeds the parts of `estimator` that have no seed.
    max_rows, max_markers : int, default=None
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
        max_markers: int | None = None,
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
        self.max_markers = max_markers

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
            Weights, if the classifier takes them.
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

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe where the metadata of `fit` goes.

        Returns
        -------
        MetadataRouter
            Only this classifier's own requests: it passes the metadata on unasked.
        """
        return MetadataRouter(owner=type(self).__name__).add_self_request(self)

    def _check_size(self, n_rows: int, n_markers: int) -> None:
        for unit, size in (("rows", n_rows), ("markers", n_markers)):
            name = f"max_{unit}"
            limit = getattr(self, name)
            if limit is not None and size > check_number(name, limit, 1, integer=True):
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

    def _is_prefit(self) -> bool:
        return False

    def _tune(
        self,
        X: Any,
        labels: Labels,
        weights: Floats | None,
        params: dict[str, Any],
        splits: Callable[[], list[Split]],
    ) -> None:
        markers = check_markers(self, X, reset=True)
        self._check_size(*markers.shape)
        candidates = list(ParameterGrid(self.param_grid or {}))
        aucs = np.full(len(candidates), np.nan)
        self.cv_results_ = {"params": candidates, "mean_test_score": aucs}
        self.best_params_ = candidates[0]
        if len(candidates) == 1:
            return
        rated, errors = _with_both_classes(splits(), labels.positive, weights), []
        data = markers, labels.per_row(), labels.positive, weights, params
        for place, self.best_params_ in enumerate(candidates):
            try:
                aucs[place] = np.mean([self._rate(*data, split) for split in rated])
            except ValueError as error:
                errors.append(error)
        if len(errors) == len(candidates):
            raise errors[0]
        self.best_params_ = candidates[int(np.nanargmax(aucs.round(12)))]

    def _rate(
        self,
        X: Floats,
        y: np.ndarray,
        positive: Bools,
        weights: Any,
        params: dict[str, Any],
        split: Split,
    ) -> float:
        train, test = split
        params = {
            name: take_rows(value, train, len(y)) for name, value in params.items()
        }
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConstantScoreWarning)  # it rates 0.5
            model = self._fit_inner(X[train], y[train], params)
        score = self._score_with(model, X[test])
        return count_table(
            score, positive[test], take_rows(weights, test, len(y))
        ).auc()

    def _fit_inner(self, X: Any, y: np.ndarray, params: dict[str, Any]) -> Any:
        model = clone(self.estimator)
        seeds = {
            name: self.random_state
            for name, value in model.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        model.set_params(**seeds | clone(self.best_params_, safe=False))
        return model.fit(X, y, **params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags()
        return tags


def _with_both_classes(
    splits: list[Split], positive: Bools, weights: Floats | None
) -> list[Split]:
    """Return the splits whose test rows have an AUC."""
    counted = np.ones(len(positive), bool) if weights is None else weights > 0
    splits = [
        (train, test)
        for train, test in splits
        if len(np.unique(positive[test][counted[test]])) == 2
    ]
    if not splits:
        raise ValueError(
            "No test fold holds both classes, so settings cannot be compared by "
            "their AUC. Use stratified folds, or fix the settings."
        )
    return splits
