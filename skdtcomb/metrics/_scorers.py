"""Scorers for `scoring=`."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.metrics import make_scorer

from .._numerics.ranks import TOLERANCE, Counts
from .._validation import check_number, stated_pos_label
from ._accuracy import youden_score
from ._partial import check_range, partial_area, standardized_area
from ._sample import check_sample


def youden_scorer(*, pos_label: Any = None) -> Any:
    """Make a scorer of Youden's index, at the estimator's own cut-off.

    Parameters
    ----------
    pos_label : label, default=None
        Taken as by the other scorers. The index is the same for either class.

    Returns
    -------
    scorer
        For `scoring=`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_val_score
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.metrics import youden_scorer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner()
    >>> scores = cross_val_score(model, X[:, :2], y, scoring=youden_scorer())
    >>> print(scores.mean().round(1))
    0.7
    """
    return make_scorer(youden_score, pos_label=pos_label)


def partial_auc_scorer(
    bounds: tuple[float, float] = (0.9, 1),
    *,
    focus: str = "specificity",
    pos_label: Any = None,
) -> Any:
    """Make a scorer of McClish's partial AUC.

    An area below chance scores below 0.5, not NaN, so that a search can rank it.

    Parameters
    ----------
    bounds : pair of float, default=(0.9, 1)
        The range of `focus`.
    focus : {"specificity", "sensitivity"}, default="specificity"
        The measure to integrate the other one over.
    pos_label : label, default=None
        The diseased class. None means the estimator's `pos_label`. One of the two is
        needed unless the labels are booleans, {0, 1} or {-1, 1}.

    Returns
    -------
    scorer
        For `scoring=`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.metrics import partial_auc_scorer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner().fit(X[:, :1], y)
    >>> round(partial_auc_scorer(pos_label=0)(model, X[:, :1], y), 2)
    0.86
    """
    bounds, focus = check_range(bounds, focus)
    return _RankingScorer(_partial_auc, pos_label, bounds=bounds, focus=focus)


def sensitivity_at_specificity_scorer(
    specificity: float = 0.9, *, pos_label: Any = None
) -> Any:
    """Make a scorer of the highest sensitivity that keeps a given specificity.

    It judges the ranking: the cut-off is found on the rows being scored.

    Parameters
    ----------
    specificity : float, default=0.9
        The lowest specificity allowed.
    pos_label : label, default=None
        The diseased class. None means the estimator's `pos_label`. One of the two is
        needed unless the labels are booleans, {0, 1} or {-1, 1}.

    Returns
    -------
    scorer
        For `scoring=`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.metrics import sensitivity_at_specificity_scorer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> scorer = sensitivity_at_specificity_scorer(0.9, pos_label=0)
    >>> round(scorer(LogisticCombiner().fit(X[:, :1], y), X[:, :1], y), 1)
    0.8
    """
    check_number("specificity", specificity, 0, 1)
    return _RankingScorer(_sensitivity_at, pos_label, specificity=specificity)


def specificity_at_sensitivity_scorer(
    sensitivity: float = 0.9, *, pos_label: Any = None
) -> Any:
    """Make a scorer of the highest specificity that keeps a given sensitivity.

    It judges the ranking: the cut-off is found on the rows being scored.

    Parameters
    ----------
    sensitivity : float, default=0.9
        The lowest sensitivity allowed.
    pos_label : label, default=None
        The diseased class. None means the estimator's `pos_label`. One of the two is
        needed unless the labels are booleans, {0, 1} or {-1, 1}.

    Returns
    -------
    scorer
        For `scoring=`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.metrics import specificity_at_sensitivity_scorer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[:, :1], y)
    >>> round(specificity_at_sensitivity_scorer(0.95)(model, X[:, :1], y), 1)
    0.6
    """
    check_number("sensitivity", sensitivity, 0, 1)
    return _RankingScorer(_specificity_at, pos_label, sensitivity=sensitivity)


class _RankingScorer:
    """A scorer whose metric learns the diseased class from the estimator."""

    def __init__(
        self, metric: Callable[..., float], pos_label: Any, **params: Any
    ) -> None:
        self._metric, self._pos_label, self._params = metric, pos_label, params
        self._requests = self._scorer(pos_label)

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None
    ) -> float:
        own, stated = self._pos_label, stated_pos_label(estimator)
        if own is not None and stated is not None and own != stated:
            raise ValueError(
                f"The scorer has pos_label={own!r}, but the estimator has "
                f"pos_label={stated!r}. Leave the scorer's out."
            )
        scorer = self._scorer(stated if own is None else own)
        return scorer(estimator, X, y_true, sample_weight=sample_weight)

    def __repr__(self) -> str:
        return repr(self._requests)

    def set_score_request(self, **requests: Any) -> Self:
        """Ask for `sample_weight` under metadata routing."""
        self._requests.set_score_request(**requests)
        return self

    def get_metadata_routing(self) -> Any:
        """Describe the metadata that this scorer takes."""
        return self._requests.get_metadata_routing()

    def _accept_sample_weight(self) -> bool:
        return True  # a weighted search asks this of each of several scorers

    def _scorer(self, diseased: Any) -> Any:
        # Both responses are for the second class; `_counts` turns them round.
        methods = "decision_function", "predict_proba"
        return make_scorer(
            self._metric, response_method=methods, diseased=diseased, **self._params
        )


def _counts(y_true: Any, y_score: Any, diseased: Any, sample_weight: Any) -> Counts:
    sample = check_sample(y_true, {"y_score": y_score}, diseased, sample_weight, None)
    is_second = sample.labels.pos_label == sample.labels.classes[1]
    return sample.counts("higher" if is_second else "lower")[0]


def _partial_auc(
    y_true: Any,
    y_score: Any,
    diseased: Any,
    bounds: tuple[float, float],
    focus: str,
    sample_weight: Any = None,
) -> float:
    counts = _counts(y_true, y_score, diseased, sample_weight)
    return standardized_area(partial_area(counts, bounds, focus), bounds)


def _sensitivity_at(
    y_true: Any,
    y_score: Any,
    diseased: Any,
    specificity: float,
    sample_weight: Any = None,
) -> float:
    counts = _counts(y_true, y_score, diseased, sample_weight)
    allowed = counts.fp <= (1 - specificity + TOLERANCE) * counts.n_negative
    return float(counts.tp.max(where=allowed, initial=0)) / counts.n_positive


def _specificity_at(
    y_true: Any,
    y_score: Any,
    diseased: Any,
    sensitivity: float,
    sample_weight: Any = None,
) -> float:
    counts = _counts(y_true, y_score, diseased, sample_weight)
    allowed = counts.tp >= (sensitivity - TOLERANCE) * counts.n_positive
    fewest = counts.fp[allowed].min() if sensitivity else 0
    return 1 - float(fewest) / counts.n_negative
