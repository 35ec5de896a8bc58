"""Scores of one model, expressed on the scale of another."""

import numpy as np

from ..arrays import Floats

# Central quantiles, which a wild row cannot move. The odd ends keep them off the
# steps of a small sample, where rounding would decide between two rows.
_LEVELS = np.linspace(0.0251, 0.9747, 40)


def match_scale(
    score: Floats, source: Floats, target: Floats, weights: Floats | None
) -> Floats:
    """Shift and stretch `score` by the rising line that takes `source` to `target`.

    Those are two models' scores of the same rows; centre and spread are matched.
    """
    old, new = _quantiles(source, weights), _quantiles(target, weights)
    slope = new.std() / old.std() if np.ptp(old) and np.ptp(new) else 1.0
    return new.mean() + slope * (score - old.mean())


def _quantiles(values: Floats, weights: Floats | None) -> Floats:
    if weights is None:
        return np.sort(values)[(_LEVELS * len(values)).astype(np.intp)]
    order = values.argsort()
    below = weights[order].cumsum()
    return values[order[below.searchsorted(_LEVELS * below[-1], side="right")]]
