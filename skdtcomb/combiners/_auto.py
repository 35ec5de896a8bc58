"""The combiner that has nothing to tune."""

from typing import Any, ClassVar

import numpy as np

from .._numerics import Bools, Floats
from .._public import public
from .._validation import check_flag
from ..cutoffs import is_plain_youden
from ..rules import Expression, ProbabilityRule
from ._auto_explain import ExplainMixin
from ._auto_terms import FittedScore, fit_full, fit_readable
from ._base import BaseCombiner
from ._data import TrainingData


@public("skdtcomb")
class AutoCombiner(ExplainMixin, ProbabilityRule, BaseCombiner):
    """A calibrated risk from a laboratory's table as it is, with nothing to tune.

    Each marker gets a shrunken curve on its normal scores, so units, logarithms and
    outliers hardly matter. The curves are averaged with randomised trees, and more
    trees are added while they help rows that they did not see. The table may hold
    blanks, limits such as "<0.5", and categories. A blank is averaged out, and is
    never evidence. The fit is deterministic.

    Parameters
    ----------
    readable : bool, default=False
        Keep one curve of at most nine points for each marker, and nothing else.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed probability. For a
        calibrated risk Youden's cut-off is the prevalence, so that is taken, unless
        `cutoff_params` ask for something else.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    baseline_ : float
        The log odds of a patient whose markers are all blank.
    feature_importances_ : ndarray of shape (n_features,)
        Each marker's share of the summed standard deviations of `contributions`,
        over made-up patients whose markers are spread as in training.
    threshold_ : float
        A probability at or above it is positive.

    See Also
    --------
    skdtcomb.plot.MarkerCurveDisplay : Draws each marker's curve.

    References
    ----------
    MacKay (1992). The evidence framework applied to classification networks. *Neural
    Computation* 4, 720-736.

    Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. *Machine Learning*
    63, 3-42.

    Examples
    --------
    >>> from skdtcomb import AutoCombiner
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> X, y = make_laboratory_table(600, random_state=0)
    >>> model = AutoCombiner().fit(X[:300], y[:300])
    >>> model.score(X[300:], y[300:]) > 0.7
    True
    >>> model.contributions(X[:1]).shape
    (1, 9)
    """

    _checks: ClassVar = {"readable": check_flag}
    _reads_tables = True

    def __init__(
        self,
        readable: bool = False,
        *,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.readable = readable
        self.cutoff = cutoff
        self.cutoff_params = cutoff_params
        self.pos_label = pos_label

    def _fit_terms(self, data: TrainingData) -> FittedScore:
        return fit_readable(data) if self.readable else fit_full(data)

    def _fit_score(self, data: TrainingData) -> Expression:
        fit = self._fit_terms(data)
        self._note_markers(data, fit.curves)
        self._held_out = fit.held_out
        return fit.expression

    def _learn_threshold(
        self,
        linked: Floats,
        positive: Bools,
        weights: Floats | None,
        *args: Any,
        **rows: Any,
    ) -> None:
        held_out = self.__dict__.pop("_held_out")
        if linked.min() == linked.max() or self._promises_floor():
            super()._learn_threshold(linked, positive, weights, *args, **rows)
        elif is_plain_youden(self.cutoff, self.cutoff_params):
            self.threshold_ = float(np.average(positive, weights=weights))
        else:
            super()._learn_threshold(held_out, positive, weights)
