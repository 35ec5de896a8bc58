"""From an estimator's `cutoff` and `cutoff_params` to its threshold."""

from typing import Any

import numpy as np

from .._inputs import check_number, check_option
from .._numerics.arrays import Bools, Floats
from .._numerics.counts import count_table


def depends_on_class(cutoff: Any, params: dict[str, Any] | None) -> bool:
    """Check the settings, and say whether they need a known positive class."""
    if isinstance(cutoff, str):
        check_option("cutoff", cutoff, ["youden"])
    else:
        check_number("cutoff", cutoff)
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
    if not isinstance(cutoff, str):
        return float(cutoff)
    sign = 1 if direction == "higher" else -1
    counts = count_table(sign * score, positive, weights)
    youden = counts.tp / counts.n_positive - counts.fp / counts.n_negative
    best = int(np.argmax(youden >= youden.max() - 1e-10))
    below, at = counts.cutoffs[max(best - 1, 0)], counts.cutoffs[best]
    middle = below / 2 + at / 2
    # Between adjacent floats the middle can round down to the negative side.
    return float(sign * (middle if middle > below else at))
