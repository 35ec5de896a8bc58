"""The numbers behind the figures: ROC curves and bands, calibration, densities."""

from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Bools, Floats
from .._numerics.ranks import count_table
from .._validation import check_number, check_option
from ..cutoffs import InconclusiveRange, inconclusive_range, threshold_table
from ..metrics import Intervals

_POINT = pd.Index(["cutoff", "fpr", "tpr"])
_BAND_POINTS = 401
_FEWEST_ROWS = 20
_MOST_STEPS = 40


def roc_points(
    score: Floats, positive: Bools, weights: Floats | None = None
) -> pd.DataFrame:
    """Return the cutoff, fpr and tpr from (0, 0) to (1, 1)."""
    counts = count_table(score, positive, weights)
    points = np.array([counts.cutoffs, counts.fp, counts.tp]).T[::-1]
    points = points / [1, counts.n_negative, counts.n_positive]
    return pd.DataFrame(np.vstack([[np.inf, 0, 0], points]), columns=_POINT, copy=False)


def average_curves(curves: list[pd.DataFrame]) -> pd.DataFrame:
    """Average the tpr at each fpr, so that the area is the mean of the areas."""
    if len(curves) == 1:
        return curves[0]
    fpr = np.unique(np.concatenate([curve.to_numpy()[:, 1] for curve in curves]))
    tpr = np.mean([_heights(curve, fpr) for curve in curves], axis=0)
    fpr, tpr = fpr.repeat(2), tpr.T.ravel()
    moved = np.append(True, (np.diff(fpr) > 0) | (np.diff(tpr) > 0))
    points = np.column_stack([np.full(len(fpr), np.nan), fpr, tpr])
    return pd.DataFrame(points[moved], columns=_POINT, copy=False)


def _heights(curve: pd.DataFrame, at: Floats) -> Floats:
    """Return the bottom and the top of the curve, which differ where it is upright."""
    _, fpr, tpr = curve.to_numpy().T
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
    # Every curve ends at (1, 1), so the band is no deeper than the way that is left.
    low = np.maximum(low, tpr - (1 - fpr))
    return pd.DataFrame(
        {
            "fpr": fpr,
            "low": np.minimum.accumulate(low[::-1])[::-1].clip(0, 1),
            "high": np.maximum.accumulate(high).clip(0, 1),
        }
    )


def calibration_table(
    positive: Bools,
    risk: Floats,
    confidence_level: float,
    n_bins: int = 10,
    weights: Floats | None = None,
) -> pd.DataFrame:
    """Group rows at quantiles of their risk. Tied risks stay together."""
    check_number("n_bins", n_bins, 1, integer=True)
    n_bins = max(min(n_bins, len(risk) // _FEWEST_ROWS), 1)
    groups = np.quantile(risk, np.arange(1, n_bins) / n_bins).searchsorted(risk)
    w = np.ones(len(risk)) if weights is None else weights
    terms = None, w, w * w, w * positive, w * risk
    sums = np.array([np.bincount(groups, each) for each in terms])
    n, total, squares, cases, expected = sums[:, sums[0] > 0]
    wilson, worth = Intervals("wilson", confidence_level, None), total / squares
    observed, low, high = wilson.proportion(cases * worth, (total - cases) * worth)
    columns = {"observed": observed, "low": low, "high": high}
    return pd.DataFrame({"n": n.astype(int), "predicted": expected / total, **columns})


def risk_thresholds(prevalence: float) -> Floats:
    """Return 99 round risks for a decision curve, up to about ten times the odds."""
    top = 10 * prevalence / (1 + 9 * prevalence)
    decade = 10 ** np.floor(np.log10(top))
    top = next(step * decade for step in (1, 2, 5, 10) if step * decade >= top)
    return np.round(np.arange(1, 100) / 100 * top, 15)


def is_discrete(values: Floats) -> bool:
    """Say whether a score takes so few values, again and again, that each is a step."""
    return len(pd.unique(values)) <= min(_MOST_STEPS, len(values) / 2)


def trade_off(
    y_true: Any,
    y_score: Any,
    pos_label: Any,
    direction: str | None,
    smooth: str | None,
    level: float | None,
    confidence_level: float | None,
) -> tuple[pd.DataFrame, pd.DataFrame | None, InconclusiveRange | None]:
    """Return the empirical table, the smooth one and the inconclusive range."""
    settings = {"pos_label": pos_label, "direction": direction}
    if confidence_level is not None:
        settings["confidence_level"] = confidence_level
    table, smooth_table = threshold_table(y_true, y_score, **settings), None
    if smooth is not None:
        smooth = check_option("smooth", smooth, ["neural", "binormal"])
        # Steps are all that there is to a discrete score.
        if len(table) > 2 and not is_discrete(np.ravel(y_score)):
            settings["direction"] = table.attrs["direction"]
            smooth_table = threshold_table(y_true, y_score, smooth, **settings)
    grey = None if level is None else inconclusive_range(table, level)
    return table, smooth_table, grey


def score_density(shares: Floats, bins: int) -> Floats:
    """Smooth the values between 0 and 1 by Silverman's rule, reflected at both ends."""
    from scipy.ndimage import gaussian_filter1d

    places = bins * shares[(shares >= 0) & (shares <= 1)]
    if not len(places):
        return np.zeros(bins)
    quartiles = np.subtract(*np.quantile(places, [0.75, 0.25]))
    width = 0.9 * min(places.std(), quartiles / 1.34) * len(places) ** -0.2
    heights = np.histogram(places, bins, (0, bins))[0] / len(shares)
    return gaussian_filter1d(heights, max(width, bins / 100), mode="reflect")
