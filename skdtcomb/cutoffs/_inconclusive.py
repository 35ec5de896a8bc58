"""The grey zone between a cut-off that rules out and one that rules in."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import pandas as pd

from .._public import public
from .._validation import check_number, check_vector
from ..metrics import EXACT, SIGNS, Result
from ._criteria import DEFINITIONS
from ._search import follow_steps


@public("skdtcomb.cutoffs")
@dataclass(frozen=True, repr=False)
class InconclusiveRange(Result):
    """The result of `inconclusive_range`.

    With direction "higher", a score below `sensitivity_cutoff` is negative, one at
    or above `specificity_cutoff` is positive, and the rest are inconclusive. With
    "lower" the inequalities are mirrored.

    Attributes
    ----------
    sensitivity_cutoff, specificity_cutoff : float
        The cut-offs at which each measure is nearest to `level`.
    sensitivity, specificity : tuple of float
        Each measure at those two cut-offs, in that order.
    empty : bool
        Whether the cut-offs meet or cross, so that one serves both aims.
    level : float
        The sensitivity and specificity that were asked for.
    direction : {"higher", "lower"}
        The scores that point to disease.

    Examples
    --------
    >>> from skdtcomb.cutoffs import inconclusive_range, threshold_table
    >>> inconclusive_range(threshold_table([0, 0, 1, 1], [1, 2, 3, 4])).empty
    True
    """

    sensitivity_cutoff: float = field(metadata=EXACT)
    specificity_cutoff: float = field(metadata=EXACT)
    sensitivity: tuple[float, float]
    specificity: tuple[float, float]
    empty: bool
    level: float
    direction: str


def inconclusive_range(table: pd.DataFrame, level: float = 0.95) -> InconclusiveRange:
    """Find the grey zone of a two-graph ROC analysis (TG-ROC).

    Parameters
    ----------
    table : DataFrame
        A result of `threshold_table`, by any method.
    level : float, default=0.95
        The sensitivity and specificity wanted outside the range. The nearest row is
        taken, so the values reached can fall short of it.

    Returns
    -------
    InconclusiveRange
        The two cut-offs, and the sensitivity and specificity at each.

    References
    ----------
    Greiner, Sohr and Göbel (1995). A modified ROC analysis for the selection of cut-off
    values and the definition of intermediate results of serodiagnostic tests. *Journal
    of Immunological Methods* 185, 123-132.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.cutoffs import inconclusive_range, threshold_table
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> grey = inconclusive_range(threshold_table(y, X[:, 0], pos_label=0))
    >>> grey.sensitivity_cutoff, grey.specificity_cutoff
    (12.83, 14.95)
    """
    names = ["cutoff", "sensitivity", "specificity"]
    if not isinstance(table, pd.DataFrame) or table.empty or set(names) - set(table):
        raise ValueError(
            "table must be a result of threshold_table, with the columns "
            f"{', '.join(names)}."
        )
    check_number("level", level, 0, 1)
    cutoffs, sensitivity, specificity = (check_vector(n, table[n]) for n in names)
    order = cutoffs.argsort(kind="stable")
    # Read from the curves, since a table that was saved to a file has no `attrs`.
    lean = specificity[order[[0, -1]]] - sensitivity[order[[0, -1]]]
    direction = "lower" if lean[1] < lean[0] else "higher"
    if lean[1] == lean[0]:
        direction = table.attrs.get("direction", direction)
    order = order[:: SIGNS[direction]]
    at = SimpleNamespace(sensitivity=sensitivity[order], specificity=specificity[order])
    rows = [
        order[follow_steps(DEFINITIONS[name].rule(at, level), at).argmax()]
        for name in ("target_sensitivity", "target_specificity")
    ]
    rule_out, rule_in = cutoffs[rows].tolist()
    return InconclusiveRange(
        sensitivity_cutoff=rule_out,
        specificity_cutoff=rule_in,
        sensitivity=tuple(sensitivity[rows].tolist()),
        specificity=tuple(specificity[rows].tolist()),
        empty=SIGNS[direction] * (rule_out - rule_in) >= 0,
        level=level,
        direction=direction,
    )
