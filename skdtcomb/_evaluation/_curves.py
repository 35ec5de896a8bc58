"""ROC curves: of one sample, averaged over folds, and their confidence band."""

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats
from .._numerics.ranks import count_table
from ..metrics import Intervals

_BAND_POINTS = 401


def roc_points(score: Floats, positive: Bools) -> pd.DataFrame:
    """Return the cutoff, fpr and tpr from (0, 0) to (1, 1)."""
    counts = count_table(score, positive, None)
    return pd.DataFrame(
        {
            "cutoff": np.append(np.inf, counts.cutoffs[::-1]),
            "fpr": np.append(0, counts.fp[::-1]) / counts.n_negative,
            "tpr": np.append(0, counts.tp[::-1]) / counts.n_positive,
        }
    )


def average_curves(curves: list[pd.DataFrame]) -> pd.DataFrame:
    """Average the tpr at each fpr, so that the area is the mean of the areas."""
    if len(curves) == 1:
        return curves[0]
    fpr = np.unique(np.concatenate([curve.fpr for curve in curves]))
    tpr = np.mean([_heights(curve, fpr) for curve in curves], axis=0)
    fpr, tpr = fpr.repeat(2), tpr.T.ravel()
    moved = np.append(True, (np.diff(fpr) > 0) | (np.diff(tpr) > 0))
    return pd.DataFrame({"cutoff": np.nan, "fpr": fpr[moved], "tpr": tpr[moved]})


def _heights(curve: pd.DataFrame, at: Floats) -> Floats:
    """Return the bottom and the top of the curve, which differ where it is upright."""
    fpr, tpr = curve.fpr.to_numpy(), curve.tpr.to_numpy()
    return np.array([np.interp(-at, -fpr[::-1], tpr[::-1]), np.interp(at, fpr, tpr)])


def roc_band(
    curve: pd.DataFrame,
    n_cases: float,
    n_controls: float,
    confidence_level: float,
    step: float | None = None,
) -> pd.DataFrame:
    """Return pointwise limits of the sensitivity at each false positive rate.

    Both rates have Wilson limits. Those of the false positive rate are carried along
    the curve, and the two distances add in quadrature. `step` is the share of one
    control in a fold, by which a curve cannot place its cut-off more exactly.
    """
    wilson = Intervals("wilson", confidence_level, None).proportion
    step = step or 1 / n_controls
    fpr = np.linspace(0, 1, _BAND_POINTS)
    tpr = _heights(curve, fpr)[1]
    _, left, right = wilson(fpr * n_controls, (1 - fpr) * n_controls)
    _, low, high = wilson(tpr * n_cases, (1 - tpr) * n_cases)
    below = tpr - _heights(curve, left - (1 - fpr) * step / 2)[0]
    above = _heights(curve, right + fpr * step / 2)[1] - tpr
    low = tpr - np.hypot(tpr - low, below)
    high = tpr + np.hypot(high - tpr, above)
    return pd.DataFrame(
        {
            "fpr": fpr,
            "low": np.minimum.accumulate(low[::-1])[::-1].clip(0, 1),
            "high": np.maximum.accumulate(high).clip(0, 1),
        }
    )
