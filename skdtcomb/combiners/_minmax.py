"""Scores of each row's largest and smallest marker."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from .._numerics import Bools, Floats, linear_score
from .._public import public
from .._validation import check_option
from ..rules import number_text, sum_text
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

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import MinMaxCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> round(MinMaxCombiner(pos_label=0).fit(X[:, :2], y).objective_, 3)
    0.932
    """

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

    def _fit_score(self, markers: Floats, positive: Bools, weights: Floats) -> None:
        self._extra = self.extra and check_option(
            "extra", self.extra, ["median", "iqr"]
        )
        terms = self._terms(markers)
        free = min(terms.shape[1], markers.shape[1])
        offsets = np.full(free, self._offsets().max())
        found = np.zeros(terms.shape[1])
        found[:free] = self._search(terms[:, :free], offsets, positive, weights).weights
        self.weights_ = self._relative_to_first(found)
        self._largest_terms = np.abs(terms).max(axis=0)

    def _terms(self, markers: Floats) -> Floats:
        markers = np.asfortranarray(markers)  # short rows are slow to reduce otherwise
        terms = [markers.max(axis=1), markers.min(axis=1)]
        if self._extra:
            low, median, high = np.quantile(markers, [0.25, 0.5, 0.75], axis=1)
            terms.append(median if self._extra == "median" else high - low)
        return np.array(terms).T

    def _score(self, markers: Floats) -> Floats:
        return linear_score(self._terms(markers), self.weights_)

    def _score_text(self) -> str:
        row = f"[{', '.join(self._marker_texts())}]"
        tolerances = (
            self._slack / 3 / np.where(self._largest_terms, self._largest_terms, 1)
        )
        return sum_text(
            (number_text(weight, tolerance), f"{name}({row})")
            for weight, tolerance, name in zip(
                self.weights_, tolerances, ["max", "min", self._extra], strict=False
            )
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # where markers point opposite ways
        return tags
