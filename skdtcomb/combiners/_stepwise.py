"""A panel of markers, built one marker at a time."""

from typing import Any, ClassVar

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._public import public
from .._validation import (
    number,
    optional,
)
from ..rules import Expression
from ._base import LinearCombiner, SupportMixin
from ._data import TrainingData
from ._searched import ObjectiveCombiner


@public("skdtcomb")
class StepwiseCombiner(SupportMixin, ObjectiveCombiner, LinearCombiner):
    """A linear score built stepwise, for the Youden index or another objective.

    It finds the best pair exactly, then adds the best marker by an exact search
    until none helps. Searches along each marker and along fixed pseudo-random
    directions refine that score and the logistic one, and the best is kept.

    Parameters
    ----------
    objective : {"youden", "auc", "sensitivity", "specificity"}, default="youden"
        What to maximise on the training rows. The last two need a `floor`.
    max_markers : int, default=None
        The most markers that the score may use.
    floor : float, default=None
        The specificity to hold while maximising sensitivity, or the reverse.
    tol : float, default=None
        The gap to the best AUC at which a search may stop. None means 0 for up to
        20,000 distinct rows, and 1e-4 above that.
    standardize : str, default=None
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
    coef_ : ndarray of shape (n_features,)
        Weights in the units of the input.
    intercept_ : float
        The constant that standardisation brings, otherwise 0.
    objective_ : float
        The training value reached.
    optimality_gap_ : float
        The proven distance to the best possible. NaN for more than two markers.
    threshold_ : float
        A score at or above it is positive.

    References
    ----------
    Esteban, Sanz and Borque (2011). A step-by-step algorithm for combining diagnostic
    tests. *Journal of Applied Statistics* 38, 899-911.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import StepwiseCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> StepwiseCombiner(max_markers=3, pos_label=0).fit(X, y).path_[:3].round(3)
         stage marker  objective
    0  forward    x23      0.811
    1  forward    x24      0.920
    2  forward     x1      0.952
    """

    _checks: ClassVar = {"max_markers": optional(number(1, integer=True))}

    def __init__(
        self,
        objective: str = "youden",
        max_markers: int | None = None,
        *,
        floor: float | None = None,
        tol: float | None = None,
        standardize: str | None = None,
        cutoff: Any = "auto",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.objective = objective
        self.max_markers = max_markers
        self.floor = floor
        self.tol = tol
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )

    @property
    def path_(self) -> pd.DataFrame:
        """The marker that entered at each step, and the training objective after it.

        A last "refinement" stage follows the "forward" ones if it raised the
        objective, with a row for each marker that it brought in, or one with none.
        """
        check_is_fitted(self)
        return pd.DataFrame(self._path, columns=["stage", "marker", "objective"])

    def _fit_score(self, data: TrainingData) -> Expression:
        solution = self._search(
            data.markers, data.offsets, data, max_features=self.max_markers, sparse=True
        )
        self._path = [
            (stage, None if column is None else data.names[column], value)
            for stage, column, value in solution.path
        ]
        return self._linear(data, solution.weights)
