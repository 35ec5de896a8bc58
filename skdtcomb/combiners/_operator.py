"""Scores made by arithmetic on the markers."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from .._numerics import Bools, Floats, unless_equal
from .._numerics.ranks import count_table
from .._public import public
from .._validation import (
    check_markers,
    check_params,
    marker_names,
    number,
    one_of,
    optional,
)
from ..rules import FUNCTIONS, OPERATORS, Expression, Marker, Values, operator_score
from ._base import BaseCombiner
from ._data import TrainingData

_POWERED = ("add", "subtract")
_BASES = {"baseinexp": 0, "expinbase": 1}
_NOT_NEGATIVE = ("kulczynski_d", "taneja", "kumar-johnson")
# Subtracting the threshold would tie the small scores of a range wider than this.
_WIDE_RANGE = 1e12


@public("skdtcomb")
class OperatorCombiner(BaseCombiner):
    """A sum, product, ratio or power of the markers, or their distance to the origin.

    Markers are standardised, then transformed, then combined. Scores that tie on paper
    tie. Those beyond 1e300, or nearer to 0 than 1e-300, continue on a logarithmic
    scale, so they still rank.

    Parameters
    ----------
    operator : str, default="add"
        "add" is x₁^k + x₂^k + ..., and "subtract" x₁^k - x₂^k - ...; "multiply" is
        x₁ x₂ ..., and "divide" x₁ / (x₂ ...). For two markers only, "baseinexp" is
        x₁^x₂ and "expinbase" x₂^x₁. The distances are "euclidean", "manhattan",
        "chebyshev", "lorentzian", "avg", "kulczynski_d", "taneja" and "kumar-johnson".
    marker_transform : {"log", "exp", "sin", "cos"}, default=None
        Applied to every marker.
    power : float, default=None
        The power k of "add" and "subtract". None takes the best training AUC over
        -3, -2.9, ..., 3, among the powers that are defined for all training rows.
    direction : {"auto", "higher", "lower"}, default="auto"
        The side of the cut-off that is positive. "auto" takes the better training AUC.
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
    power_ : float
        The power in use; 1 for the other operators.
    objective_ : float
        The training AUC.
    optimality_gap_ : float
        NaN: nothing is proven about the powers between those tried.
    log_distance_ : bool
        Whether `decision_function` measures on a logarithmic scale. It does when the
        training scores span more than twelve orders of magnitude.
    direction_ : {"higher", "lower"}
        The side of `threshold_` that is positive.
    threshold_ : float
        The cut-off on the score.

    References
    ----------
    Cha (2007). Comprehensive survey on distance/similarity measures between probability
    density functions. *International Journal of Mathematical Models and Methods in
    Applied Sciences* 1, 300-307.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import OperatorCombiner
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> OperatorCombiner("multiply", pos_label=0).fit(X[:, :2], y).formula(5)
    '0 if x0 * x1 >= 280.63 else 1'
    """

    _checks: ClassVar = {
        "operator": one_of(*OPERATORS),
        "marker_transform": optional(one_of("none", "log", "exp", "sin", "cos")),
        "power": optional(number()),
        "direction": one_of("auto", "higher", "lower"),
    }

    def __init__(
        self,
        operator: str = "add",
        marker_transform: str | None = None,
        power: float | None = None,
        *,
        direction: str = "auto",
        standardize: str | None = None,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.operator = operator
        self.marker_transform = marker_transform
        self.power = power
        self.direction = direction
        super().__init__(
            standardize=standardize,
            cutoff=cutoff,
            cutoff_params=cutoff_params,
            pos_label=pos_label,
        )

    def _fit_score(self, data: TrainingData) -> Expression:
        params, markers = check_params(self), data.markers
        self._operator, transform = params.operator, params.marker_transform
        self._transform = None if transform == "none" else transform
        if self._operator in _BASES and markers.shape[1] != 2:
            raise ValueError(
                f"{self._operator} is defined for two markers, but X has "
                f"{markers.shape[1]} feature(s). Select two, or use another operator."
            )
        unequal, values = unless_equal(data.weights), Values.of_matrix(markers)
        columns = list(map(Marker, range(markers.shape[1])))
        self.objective_, self.optimality_gap_ = -1.0, np.nan
        for power in self._powers(markers):
            candidate = operator_score(self._operator, columns, self._transform, power)
            score = values.evaluate(candidate)
            auc = count_table(score, data.positive, unequal).auc()
            for side, value in ("higher", auc), ("lower", 1 - auc):
                if (
                    params.direction in ("auto", side)
                    and value > self.objective_ + 1e-12
                ):
                    self.power_, self.objective_, self.direction_ = power, value, side
                    best = score
        sizes = np.abs(best[best != 0])
        self.log_distance_ = bool(
            sizes.size and sizes.max() / _WIDE_RANGE > sizes.min()
        )
        return operator_score(self._operator, data.terms, self._transform, self.power_)

    def _needs_pos_label(self) -> bool:
        return super()._needs_pos_label() or check_params(self).direction != "auto"

    def _powers(self, markers: Floats) -> list[float]:
        """Return the powers to try, once the markers are known to suit them."""
        if self.power is not None:
            if self._operator not in _POWERED:
                raise ValueError(
                    f"Only add and subtract take a power, not {self._operator}."
                )
            if self.power == 0:
                raise ValueError("power=0 gives every row the same score.")
        power = float(self.power or 1)
        x = self._check_domain(markers, power)
        if self.power is not None or self._operator not in _POWERED:
            return [power]
        step = 10 if (x < 0).any() else 1
        return [k / 10 for k in range(0 if (x == 0).any() else -30, 31, step) if k]

    def _check_domain(self, markers: Floats, power: float) -> Floats:
        """Refuse values for which the score is undefined; return the operands."""
        if self._transform == "exp":
            return np.ones((1, markers.shape[1]))  # above zero, though it may underflow
        if self._transform == "log":
            self._refuse(
                markers, markers <= 0, "the log transform needs values above 0"
            )
        x = FUNCTIONS[self._transform](markers) if self._transform else markers
        name, column = self._operator, np.arange(markers.shape[1])
        if name in _NOT_NEGATIVE:
            self._refuse(x, x < 0, f"{name} needs values of at least 0")
        elif name == "divide":
            self._refuse(x, (x == 0) & (column > 0), "divide cannot divide by 0")
        elif name in _BASES:
            undefined = (x < 0) | ((x == 0) & (x[:, ::-1] < 0))
            reason = f"{name} needs a base above 0, or 0 with no negative exponent"
            self._refuse(x, undefined & (column == _BASES[name]), reason)
        elif not power.is_integer() or power < 0:
            undefined = (x < 0) & (not power.is_integer()) | (x == 0) & (power < 0)
            self._refuse(x, undefined, f"the power {power:g} of that is undefined")
        return x

    def _refuse(self, x: Floats, undefined: Bools, reason: str) -> None:
        if not undefined.any():
            return
        row, column = np.argwhere(undefined)[0]
        changed = self.scaler_ is not None or self._transform not in (None, "log")
        powered = (
            " or fix power at 1, 2 or 3," if reason.startswith("the power") else ""
        )
        raise ValueError(
            f"{'Negative values in data: marker' if x[row, column] < 0 else 'Marker'} "
            f"{marker_names(self)[column]!r} is {x[row, column]:g} in row {row}"
            f"{' once standardised and transformed' if changed else ''}, but {reason}. "
            f"Use standardize='tscore', which centres markers at 50,{powered} or "
            "choose another operator or transform."
        )

    def _linked_score(self, X: Any) -> Floats:
        markers = check_markers(self, X, reset=False)
        scaled = markers if self.scaler_ is None else self.scaler_._apply(markers)
        self._check_domain(scaled, self.power_)
        return self._score(Values.of_matrix(markers))

    def _distance(self, linked: Floats) -> Floats:
        if not self.log_distance_:
            return super()._distance(linked)
        return np.abs(_signed_log(linked) - _signed_log(np.array(self._cuts[0].linked)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        restricted = self.operator in (*_NOT_NEGATIVE, *_BASES)
        tags.input_tags.positive_only = self.standardize is None and (
            self.marker_transform == "log" or (restricted and not self.marker_transform)
        )
        # A fixed formula fits few data sets well.
        tags.classifier_tags.poor_score = True
        return tags


def _signed_log(score: Floats) -> Floats:
    """Return the logarithm, shifted so that it keeps the order of any real numbers."""
    return np.sign(score) * (np.log(np.maximum(np.abs(score), 1e-308)) + 710)
