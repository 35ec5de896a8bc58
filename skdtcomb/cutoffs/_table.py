"""Sensitivity and specificity at every cut-off."""

from typing import Any

import numpy as np
import pandas as pd

from .._numerics import make_rng
from .._numerics.ranks import merge_equal
from ..metrics import SIGNS, Intervals, check_sample
from ._settings import check_method
from ._smooth import fit_curves, make_grid, smoothed_counts
from ._subjects import Subjects

# Rows whose intervals are computed at once: they stay in the cache, and Ctrl-C works.
_BLOCK = 8192


def threshold_table(
    y_true: Any,
    y_score: Any,
    method: str = "empirical",
    *,
    pos_label: Any = None,
    direction: str | None = None,
    prevalence: float | None = None,
    interval: str = "wilson",
    confidence_level: float = 0.95,
    grid_min: float | None = None,
    grid_max: float | None = None,
    grid_step: float | None = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    random_state: Any = 0,
) -> pd.DataFrame:
    """Tabulate the trade-off between sensitivity and specificity.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker or a model's score.
    method : {"empirical", "smoothed", "binormal", "neural"}, default="empirical"
        "empirical" has a row for each distinct score. So has "smoothed", which shares
        each score's subjects between the classes by a smooth risk. The others give
        curves on a grid: "binormal" fits a normal distribution to each class, and
        "neural" a small monotone network to each empirical curve.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"}, default=None
        Whether scores at or above, or at or below, a cut-off are positive.
        None is "higher", with a warning if the AUC is clearly below 0.5.
    prevalence : float, default=None
        The population's, for the predictive values and a smooth table's shares.
    interval : {"wilson", "exact", "wald", "jeffreys"}, default="wilson"
        The interval for proportions. Smooth tables treat fitted values as observed.
    confidence_level : float, default=0.95
        The level of each interval on its own.
    grid_min, grid_max : float, default=None
        The ends of a smooth table's grid. None means those of the data.
    grid_step : float, default=None
        The step of an even grid, of at most 1,000,000 points. None means 500 points,
        closest together where the scores are.
    sample_weight : array-like of shape (n_samples,), default=None
        The whole number of subjects that each row stands for.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the networks' starting weights.

    Returns
    -------
    DataFrame
        In ascending order of cutoff: tp, fp, tn and fn (counts, or in a smooth table
        shares of the population), then sensitivity, specificity, ppv, npv,
        positive_lr and negative_lr, each followed by its ``_low`` and ``_high``
        limit. ``attrs`` holds method, direction and n_omitted.

    Examples
    --------
    >>> from skdtcomb.cutoffs import threshold_table
    >>> table = threshold_table([0, 0, 1, 0, 1], [1, 2, 3, 3, 4])
    >>> table[["cutoff", "tp", "fp", "sensitivity", "sensitivity_low"]].round(2)
       cutoff  tp  fp  sensitivity  sensitivity_low
    0     1.0   2   3          1.0             0.34
    1     2.0   2   2          1.0             0.34
    2     3.0   2   1          1.0             0.34
    3     4.0   1   0          0.5             0.09
    """
    method = check_method(method)
    intervals = Intervals(interval, confidence_level, prevalence, fill_limits=True)
    grid_settings = grid_min, grid_max, grid_step
    if method in ("empirical", "smoothed") and grid_settings != (None, None, None):
        raise ValueError(
            f"The {method} table has a row for each score and uses no grid. Leave the "
            "grid out, or pass method='binormal' or 'neural'."
        )
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        frequencies=True,
    )
    counts, direction = sample.counts(direction)
    counts = merge_equal(counts)
    sign, n1, n0 = SIGNS[direction], counts.n_positive, counts.n_negative
    cutoffs = sign * counts.cutoffs[::sign]
    if method == "empirical":
        tp, fp = counts.tp[::sign], counts.fp[::sign]
        cells = [tp, fp, n0 - fp, n1 - tp]
        shown: list[np.ndarray] = [cell.astype(np.int64) for cell in cells]
    else:
        if len(cutoffs) == 1:
            raise ValueError("Every subject has the same score, so no curve fits.")
        if method == "smoothed":
            _, tp, fp = (c[::sign] for c in smoothed_counts(counts, Subjects(n1, n0)))
            cells = [tp, fp, n0 - fp, n1 - tp]
        else:
            cutoffs = make_grid(cutoffs, *grid_settings)
            cells = fit_curves(method, counts, make_rng(random_state))(sign * cutoffs)
        p = intervals.prevalence or n1 / (n1 + n0)
        case, control = p / n1, (1 - p) / n0
        shares = [case, control, control, case]
        shown = [cell * share for cell, share in zip(cells, shares, strict=True)]
    left = pd.DataFrame(
        dict(zip(["cutoff", "tp", "fp", "tn", "fn"], [cutoffs, *shown], strict=True))
    )
    table = pd.concat([left, _measures(intervals, cells)], axis=1)
    table.attrs = {
        "method": method,
        "direction": direction,
        "n_omitted": sample.n_omitted,
    }
    return table


def _measures(intervals: Intervals, cells: list[np.ndarray]) -> pd.DataFrame:
    values = np.empty((18, len(cells[0])))
    for start in range(0, values.shape[1], _BLOCK):
        rows = slice(start, start + _BLOCK)
        measures = intervals.core_measures(*(cell[rows] for cell in cells))
        np.concatenate(list(measures.values()), out=values[:, rows])
    names = [name + part for name in measures for part in ("", "_low", "_high")]
    return pd.DataFrame(values.T, columns=names, copy=False)
