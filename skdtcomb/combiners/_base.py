"""The contract that every combiner keeps."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags, _safe_indexing, indexable
from sklearn.utils.validation import check_is_fitted

from .._numerics import Floats
from .._public import public
from .._resampling import table_digest
from .._validation import (
    check_aligned,
    check_columns,
    check_markers,
    check_params,
    check_weights,
    learnt_grades,
    marker_names,
    read_table,
    table_columns,
)
from ..preprocessing import MarkerScaler
from ..rules import (
    Expression,
    FormulaMixin,
    OnPaper,
    ProbabilityRule,
    ScoreRule,
    Values,
    finite_score,
    used_columns,
    value_and_size,
)
from ._data import TrainingData

# Far beyond any measurement, and products of a few such values stay finite.
_MAX_SIZE = 1e50
# A marker's spread is measured on at most about so many rows.
_SPREAD_ROWS = 20_000


@public("skdtcomb.combiners")
class BaseCombiner(FormulaMixin, ScoreRule):
    """The base of every combiner. A method implements `_fit_score` and no more.

    `_fit_score` takes a `TrainingData`, and returns the score as an `Expression`. The
    base class checks the input, standardises, chooses the cut-off and predicts.

    Parameters
    ----------
    standardize : str, default=None
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed score.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    expression_ : Expression
        The score, or for a probability its logit.
    marker_ranges_ : ndarray of shape (n_features, 2)
        The least and the greatest training value of each marker.
    training_digest_ : str
        Recognises the training table, in any order of its rows.

    Examples
    --------
    >>> from skdtcomb.combiners import BaseCombiner
    >>> class MeanCombiner(BaseCombiner):
    ...     def _fit_score(self, data):
    ...         return data.linear([0.5, 0.5])
    >>> MeanCombiner().fit([[1, 3], [6, 8]], [0, 1]).formula(digits=3)
    '1 if 0.5 * x0 + 0.5 * x1 >= 4.5 else 0'
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    #: Whether the method takes blanks, limits and categories.
    _reads_tables = False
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

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Fit the score on all rows, then choose its cut-off.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Marker values.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Integer weights equal repeated rows.
        groups : array-like of shape (n_samples,), default=None
            The patient of each row. A group stays together in any inner folds.

        Returns
        -------
        self
            The fitted combiner.
        """
        data, markers = self._training_data(X, y, sample_weight, groups)
        self.expression_ = self._fit_score(data)
        linked = self._score(values := Values.of_matrix(markers))

        def size_at(row: int) -> float:
            with np.errstate(all="ignore"):
                _, (size,) = value_and_size(self.expression_, values.take([row]))
            return float(size) if size < np.inf else 0.0

        is_plain = sample_weight is None or (data.weights == 1).all()
        weights = None if is_plain else data.weights
        if data.rows is not None and self._promises_floor():
            X = _safe_indexing(indexable(X)[0], np.flatnonzero(data.rows))
        self._learn_threshold(
            linked, data.positive, weights, size_at, X=X, groups=data.groups
        )
        return self

    def _fit_score(self, data: TrainingData) -> Expression:
        """Return the score, and set `direction_` if it falls with disease."""
        raise NotImplementedError

    def _training_data(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[TrainingData, Floats]:
        """Check the rows that have weight. Return their unstandardised markers too."""
        labels, columns = self._learn_labels(y), None
        check_params(self)
        if self._reads_tables:
            table = check_columns(self, X, reset=True)
            markers, columns = read_table(table, marker_names(self))
            levels = {j: each.levels for j, each in enumerate(columns) if each.levels}
        else:
            markers = check_markers(self, X, reset=True)
            levels = learnt_grades(self)
        check_aligned(X=X, y=y, sample_weight=sample_weight, groups=groups)
        self.training_digest_ = table_digest(
            X if columns or levels else markers, labels.positive
        )
        weights = check_weights(sample_weight, labels)
        weights = np.ones(len(markers)) if weights is None else weights
        rows = None if sample_weight is None or weights.all() else weights > 0
        kept = slice(None) if rows is None else rows
        markers, weights = np.asfortranarray(markers[kept]), weights[kept]
        names = marker_names(self)
        self.marker_ranges_ = _checked_ranges(markers, names)
        self.scaler_ = None
        if (method := getattr(self, "standardize", None)) not in (None, "none"):
            self.scaler_ = MarkerScaler(str(method))._learn(markers, weights, names)
        data = TrainingData(
            markers if self.scaler_ is None else self.scaler_._apply(markers),
            labels.positive[kept],
            weights,
            names,
            None if groups is None else np.asarray(groups)[kept],
            columns,
            self.scaler_,
            rows,
            levels,
        )
        return data, markers

    def _linked_score(self, X: Any) -> Floats:
        if not self._reads_tables:
            return self._score(Values.of_matrix(check_markers(self, X, reset=False)))
        table = check_columns(self, X, reset=False)
        columns = table_columns(table)
        return self._score(Values.of_columns(columns, marker_names(self), len(table)))

    def _score(self, values: Values) -> Floats:
        return finite_score(self.expression_, values, marker_names(self))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._reads_tables
        return tags


def _checked_ranges(markers: Floats, names: list[str]) -> Floats:
    ranges = np.array([np.fmin.reduce(markers), np.fmax.reduce(markers)]).T
    if np.count_nonzero(too_large := np.abs(ranges) > _MAX_SIZE):
        column, end = np.argwhere(too_large)[0]
        raise ValueError(
            f"Marker {names[column]!r} reaches a size of {abs(ranges[column, end]):g}; "
            f"the limit is {_MAX_SIZE:g}. Correct that value, or take logarithms."
        )
    return ranges


def spread_rows(data: TrainingData) -> slice:
    """Choose enough rows to measure how much each part of a score varies."""
    return slice(None, None, 1 + len(data.weights) // _SPREAD_ROWS)


def spreads(columns: Floats, weights: Floats) -> Floats:
    """Return the weighted standard deviation of each column."""
    share = weights / weights.sum()
    return np.sqrt(share @ (columns - share @ columns) ** 2)


class SupportMixin:
    """For a combiner that selects markers."""

    expression_: Expression
    n_features_in_: int

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Say which markers the score uses.

        Parameters
        ----------
        indices : bool, default=False
            Return positions instead of a mask.

        Returns
        -------
        ndarray
            A mask over the markers, or the positions of the selected ones.
        """
        check_is_fitted(self)
        used = np.array(used_columns(self.expression_), dtype=np.intp)
        return used if indices else np.bincount(used, minlength=self.n_features_in_) > 0


class LinearCombiner(BaseCombiner):
    """A score that is linear in the markers. `_fit_score` returns `_linear(...)`."""

    @property
    def coef_(self) -> Floats:
        """The weights in the units of the input, read from `expression_`."""
        score, coef = self._sum, np.zeros(self.n_features_in_)
        coef[[term.column for term in score.terms]] = score.weights
        coef.flags.writeable = False  # a change to this copy would change no score
        return coef

    @property
    def intercept_(self) -> float:
        """The constant, read from `expression_`."""
        return self._sum.constant

    @property
    def _sum(self) -> Any:
        score = self.expression_
        return score.of if isinstance(score, OnPaper) else score

    def _linear(
        self, data: TrainingData, weights: Floats, constant: float = 0.0
    ) -> Expression:
        """Make the score of weights on `data.markers`, and note what each one adds."""
        rows, (used,) = spread_rows(data), weights.nonzero()
        effects = np.abs(weights)
        effects[used] *= spreads(data.markers[rows, used], data.weights[rows])
        self.feature_importances_ = effects / (effects.sum() or 1)
        return data.linear(weights, constant)


class LinearLogitCombiner(ProbabilityRule, LinearCombiner):
    """A probability whose logit is linear in the markers."""
