"""The columns that stand for each marker in the search for a panel."""

import numpy as np
from scipy.special import chdtri

from ..arrays import Bools, Floats, Ints
from ..ensemble import normal_scores

# The chance that any marker whose risk is a straight line passes for two-sided.
_FALSE_ALARM = 0.05


def panel_design(
    X: Floats, nominal: Bools, positive: Bools, weights: Floats
) -> tuple[Floats, Ints]:
    """Return columns, and the marker of each. A marker that never varies has none.

    A marker is its normal score, with the square too if it is abnormal on both sides.
    A nominal one has a column for each level. Every column is centred on the rows in
    which it was measured and is 0 elsewhere, so that being blank explains nothing.
    """
    measured = ~np.isnan(X)
    scores = normal_scores(X, weights)
    varies = weights @ scores**2 > 1e-12 * weights.sum()
    numeric = np.flatnonzero(varies & ~nominal)
    scores = scores[:, numeric]
    bends, two_sided = _bends(scores, measured[:, numeric], positive, weights)
    blocks, owners = [scores, bends[:, two_sided]], [numeric, numeric[two_sided]]
    for j in np.flatnonzero(varies & nominal):
        levels = np.unique(X[measured[:, j], j])
        blocks.append(_centred(X[:, [j]] == levels, measured[:, [j]], weights))
        owners.append(np.full(len(levels), j))
    owner = np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    return np.hstack(blocks)[:, order], owner[order]


def _bends(
    scores: Floats, measured: Bools, positive: Bools, weights: Floats
) -> tuple[Floats, Bools]:
    """Return the squares beyond the lines, and where the risk clearly turns round."""
    sizes = weights @ scores**2
    squares = _centred(scores**2, measured, weights)
    skew = weights @ (squares * scores) / sizes
    bends = squares - skew * scores
    outcome = _centred(positive[:, None], measured, weights)
    slope = weights @ (outcome * scores) / sizes
    terms = bends * (outcome - slope * scores)
    product, spread = weights @ terms, weights @ bends**2
    curvature = product / np.maximum(spread, 1e-300)
    # The variance is estimated from the terms, since that of the outcome is uneven.
    chi_squared = product**2 / np.maximum(weights @ terms**2, 1e-300)
    is_clear = chi_squared > chdtri(1, _FALSE_ALARM / max(len(sizes), 1))
    # A straight logit bends the risk too, but does not turn it within one SD.
    turns = np.abs(slope - curvature * skew) < 2 * np.abs(curvature)
    return bends, is_clear & turns & (spread > 1e-9 * sizes)


def _centred(columns: np.ndarray, measured: Bools, weights: Floats) -> Floats:
    means = weights @ (columns * measured) / (weights @ measured)
    return (columns - means) * measured
