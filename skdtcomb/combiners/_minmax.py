"""Scores of each row's largest and smallest marker."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from .._numerics import linear_score
from .._public import public
from .._validation import (
    check_params,
    one_of,
    optional,
)
from ..rules import Expression, summary_score, summary_weights
from ._data import TrainingData
from ._searched import ObjectiveCombiner


@public("skdtcomb")
class MinMaxCombiner(ObjectiveCombiner):
    """The score max(x) + α min(x) over each row's markers.

    The search covers all real α and both directions. It has one weight to find
    however many markers there are, but they must all rise, or all fall, with disease.

    Parameters
    ----------
    objective : {"youden", "auc", "sensitivity", "specificity"}, default="auc"
        What to maximise on the training rows. The last two need a `floor`.
    extra : {"median", "iqr"}, default=None
        Add each row's median or interquartile range as a third term. With fewer than
        three markers it follows from the other two terms, and gets no weight.
    floor : float, default=None
        The specificity to hold while maximising sensitivity, or the reverse.
    tol : float, default=None
        The gap to the best AUC at which a search may stop. None means 0 for up to
        20,000 distinct rows, and 1e-4 above that.
    standardize : str, default="range"
        A `MarkerScaler` method, learnt on the training rows.
    cutoff : str, callable or float, default="auto"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed score. "auto" honours
        the floor if there is one, and is "youden" otherwise.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    alpha_ : float or ndarray of shape (2,)
        The weight of the minimum, then that of `extra`. Infinite if the maximum
        gets none.
    weights_ : ndarray of shape (2,) or (3,)
        The weights of the maximum, the minimum and `extra`.
    objective_ : float
        The training value reached.
    optimality_gap_ : float
        The proven distance to the best possible. NaN for more than two terms.
    direction_ : {"higher", "lower"}
        The side of `threshold_` that is positive.
    threshold_ : float
        The cut-off on the score.

    References
    ----------
    Liu, Liu and Halabi (2011). A min-max combination of biomarkers to improve
    diagnostic accuracy. *Statistics in Medicine* 30, 2005-2014.

    Aznar-Gimeno et al. (2021), for the median and the IQR. *Mathematics* 9, 2497.
    doi:10.3390/math9192497.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import MinMaxCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> round(MinMaxCombiner(pos_label=0).fit(X[:, :2], y).objective_, 3)
    0.932
    """

    _checks: ClassVar = {"extra": optional(one_of("median", "iqr"))}

    def __init__(
        self,
        objective: str = "auc",
        extra: str | None = None,
        *,
        floor: float | None = None,
        tol: float | None = None,
        standardize: str | None = "range",
        cutoff: Any = "auto",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.objective = objective
        self.extra = extra
        self.floor = floor
        self.tol = tol
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )

    def _fit_score(self, data: TrainingData) -> Expression:
        extra, n_markers = check_params(self).extra, len(data.names)
        if extra is None:
            summaries = np.array([data.markers.max(axis=1), data.markers.min(axis=1)])
        else:
            ranked = np.asfortranarray(np.sort(data.markers, axis=1))
            by_rank = summary_weights(n_markers, extra)
            summaries = np.array([linear_score(ranked, own) for own in by_rank])
        free = min(len(summaries), n_markers)
        offsets = np.full(free, data.offsets.max())
        found = np.zeros(len(summaries))
        found[:free] = self._search(summaries[:free].T, offsets, data).weights
        self.weights_ = self._relative_to_first(found)
        return summary_score(data.terms, extra, self.weights_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # where markers point opposite ways
        return tags
