"""From an estimator's `cutoff` and `cutoff_params` to its threshold."""

from typing import Any

from .._numerics import Bools, Floats
from .._numerics.ranks import count_table
from .._validation import check_number
from ..metrics import SIGNS
from ._search import Criterion


def is_fixed(cutoff: Any) -> bool:
    """Say whether `cutoff` is the threshold itself, not a criterion."""
    return not (isinstance(cutoff, str) or callable(cutoff))


def depends_on_class(cutoff: Any, params: dict[str, Any] | None) -> bool:
    """Check the settings, and say whether a criterion needs a known positive class."""
    if not is_fixed(cutoff):
        return Criterion(cutoff, params).depends_on_class
    check_number("cutoff", cutoff)
    if params:
        raise ValueError(
            f"The fixed cutoff={cutoff} does not use cutoff_params={params!r}. "
            "Name a criterion, or leave them out."
        )
    return False


def fit_threshold(
    score: Floats,
    positive: Bools,
    weights: Floats | None,
    cutoff: Any,
    params: dict[str, Any] | None,
    direction: str,
) -> float:
    """Return the threshold midway between the two scores that the optimum separates."""
    if is_fixed(cutoff):
        return float(check_number("cutoff", cutoff))
    sign = SIGNS[direction]
    counts = count_table(score if sign > 0 else -score, positive, weights)
    _, optimal = Criterion(cutoff, params).solve(counts, sign)
    best = int(optimal.argmax())
    below, at = counts.cutoffs.item(max(best - 1, 0)), counts.cutoffs.item(best)
    middle = below / 2 + at / 2
    # Between adjacent floats the middle can round down to the negative side.
    return sign * (middle if below < middle <= at else at)
