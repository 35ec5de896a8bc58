"""A score to add up by hand."""

import math
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from .._numerics import Bools, Floats
from .._numerics.ensemble import evidence_weights, fit_curves
from .._numerics.panels import make_items, search_points
from .._public import public
from .._validation import number
from ..cutoffs import fixed_thresholds, is_fixed, is_plain_youden
from ..rules import Cut, Expression, Marker, Sum, Values
from ._auto_terms import nominal_columns
from ._base import BaseCombiner, SupportMixin
from ._data import TrainingData
from ._points_card import card_lines, marker_points, points_table, risk_table

# The share of smoothed risk in what the items follow; the rest is the outcome. It
# halves by the time that the rarer class has so many rows.
_SMOOTHING, _HALVING_ROWS = 2 / 3, 500


@public("skdtcomb")
class PointsCombiner(SupportMixin, BaseCombiner):
    """A score to add up by hand, from items such as "crp ≥ 50: 2 points".

    Limits are round numbers in the markers' own units. The items are fitted to outcomes
    that are smoothed by `AutoCombiner`'s readable score, which keeps limits off chance
    runs of cases. `combination_score` is the total, and `predict_proba` its risk.

    It reads blanks, limits such as "<0.5" and categories. A blank scores what the
    measured patients score on average, to the nearest point.

    Parameters
    ----------
    max_items : int, default=5
        The most items, up to 30. A marker can have several, whose points add up.
    max_points : int, default=5
        The most points for one item, up to 100.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, a total, or a risk between 0 and 1,
        which gives the least total that reaches it. Youden's cut-off is at the risk
        that equals the prevalence, unless `cutoff_params` ask for something else.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    points_table_ : DataFrame
        A row for each item: its text, marker, limit (NaN for a category), points, and
        the points if_blank.
    risk_table_ : DataFrame
        A row for each total: its risk, and the training patients and cases that had it.
    risk_curve_ : Expression
        The log odds as a line in the total.
    threshold_ : float
        A whole total. Totals at or above it are positive.

    See Also
    --------
    ScoringCombiner : Rounded slopes on the markers' values, without limits.

    References
    ----------
    Paul, Bair, Hastie and Tibshirani (2008). "Preconditioning" for feature selection
    and regression in high-dimensional problems. *Annals of Statistics* 36, 1595-1618.

    Examples
    --------
    >>> from skdtcomb import PointsCombiner
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> X, y = make_laboratory_table(600, random_state=0)
    >>> model = PointsCombiner(max_items=3).fit(X, y)
    >>> model.points_table_[["item", "points", "if_blank"]]
                  item  points  if_blank
    0   d_dimer ≥ 1200       4         1
    1     albumin < 38       3         1
    2  leukocytes ≥ 10       3         0
    >>> model.threshold_
    3.0
    """

    _checks: ClassVar = {
        "max_items": number(1, 30, integer=True),
        "max_points": number(1, 100, integer=True),
    }
    _reads_tables = True
    _scores_are_whole = True

    def __init__(
        self,
        max_items: int = 5,
        *,
        max_points: int = 5,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.max_items = max_items
        self.max_points = max_points
        self.cutoff = cutoff
        self.cutoff_params = cutoff_params
        self.pos_label = pos_label

    def predict_proba(self, X: Any) -> Floats:
        """Look up the risk of each row's total.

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
        totals = Values.of_matrix(self._linked_score(X)[:, None])
        signs = np.where(self.classes_ == self.pos_label_, 1.0, -1.0)
        return expit(np.multiply.outer(totals.evaluate(self.risk_curve_), signs))

    def _fit_score(self, data: TrainingData) -> Expression:
        X, positive, nominal = data.markers, data.positive, nominal_columns(data)
        weights = evidence_weights(X, positive, data.weights, data.groups)
        risk = expit(fit_curves(X, positive, weights, nominal).logit)
        # A large sample can show a step that the smooth curves blur.
        rarer = min(weights @ positive, weights @ ~positive)
        smoothing = _SMOOTHING / (1 + (rarer / _HALVING_ROWS) ** 2)
        target = positive + smoothing * (risk - positive)
        items = make_items(_at_typed_limits(data), nominal, weights)
        card = search_points(items, target, weights, self.max_items, self.max_points)
        lines = card_lines(items, card)
        columns = sorted({line.column for line in lines})
        parts = [marker_points(data, column, lines) for column in columns]
        score = Sum(tuple(part.expression for part in parts), (1.0,) * len(parts))
        self.risk_curve_ = Sum((Marker(0),), (card.slope,), card.intercept)
        self.points_table_ = points_table(data, lines)
        self.risk_table_ = risk_table(data, parts, card)
        return score

    def _learn_threshold(
        self,
        linked: Floats,
        positive: Bools,
        weights: Floats | None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        cutoff = self.cutoff
        if is_fixed(cutoff):
            totals = list(map(self._whole_total, fixed_thresholds(cutoff)))
            if totals[0] > totals[-1]:
                raise ValueError(
                    "Two cut-offs come in the order rule out, rule in, but "
                    f"cutoff={cutoff} gives the totals {totals[0]} and {totals[-1]}."
                )
        elif is_plain_youden(cutoff, self.cutoff_params):
            total = self._whole_total(np.average(positive, weights=weights))
            totals = [min(max(total, linked.min() + 1), linked.max())]
        else:
            return super()._learn_threshold(linked, positive, weights, *args, **kwargs)
        cuts = [Cut(float(total), float(total), 0.0) for total in totals]
        self._warn_if_useless(linked, cuts)
        self._cuts = tuple(cuts)

    def _whole_total(self, cutoff: float) -> float:
        """Return the least total that reaches a cut-off, which below 1 is a risk."""
        if not 0 < cutoff < 1:
            return math.ceil(cutoff)
        totals, risks = (self.risk_table_[c].to_numpy() for c in ("total", "risk"))
        return totals[risks >= cutoff * (1 - 1e-9)].min(initial=totals[-1] + 1)


def _at_typed_limits(data: TrainingData) -> Floats:
    """Move "<0.5" to just below 0.5 and ">5000" to 5000, if no other result is beyond.

    No limit of the card then lies outside the range that the assay measures.
    """
    X = data.markers
    for j, column in enumerate(data.columns or ()):
        x = data.markers[:, j]
        for stand_in, limit in column.limits:
            beyond = x < limit if stand_in < limit else x > limit
            if (x[beyond] == stand_in).all():
                X = X.copy() if X is data.markers else X
                X[beyond, j] = limit - 1e-9 * max(limit - stand_in, 0)
    return X
