"""Two yes/no tests on the same patients."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtri

from .._numerics import Bools, Floats
from ._accuracy import called_positive
from ._inference import tail_pvalue
from ._intervals import tail_probability
from ._sample import check_sample

# The eight cells: the label, the first test's call and the second's.
_CASE, _FIRST, _SECOND = (np.arange(8) & bit > 0 for bit in (4, 2, 1))
_CALLS = _FIRST, ~_FIRST, _SECOND, ~_SECOND
# In a smaller class the tests often never disagree, and a variance comes out as zero.
_FEW = 20


def compare_tests(
    y_true: Any,
    y_pred: Any,
    other_pred: Any,
    *,
    pos_label: Any = None,
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Compare two tests that say positive or negative, on the same patients.

    Sensitivities and specificities get McNemar's test and Tango's interval [1]_.
    Predictive values get the weighted generalised score test [2]_. Their ratios, and
    those of the likelihood ratios, have intervals on the log scale, for which half a
    patient is added to each cell if a class has under 20, or all get one call.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_pred, other_pred : array-like of shape (n_samples,)
        Predicted labels, or booleans that are true where the test is positive.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    confidence_level : float, default=0.95
        The level of the interval.
    sample_weight : array-like of shape (n_samples,), default=None
        The whole number of patients that each row stands for.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack any value.

    Returns
    -------
    DataFrame
        The rows sensitivity, specificity, ppv, npv, positive_lr and negative_lr. The
        columns first and second hold each test's measure. contrast says whether
        estimate, low and high are the first minus the second ("difference") or over it
        ("ratio"); pvalue is two-sided. ``attrs`` holds n_omitted.

    References
    ----------
    .. [1] Tango (1998). Statistics in Medicine 17, 891-908.
    .. [2] Kosinski (2013). Statistics in Medicine 32, 964-977.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import compare_tests
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> table = compare_tests(y == 0, X[:, 0] > 15, X[:, 1] > 19)
    >>> table.loc[["sensitivity", "specificity"]].round(2)
                 first  second    contrast  estimate   low  high  pvalue
    measure
    sensitivity   0.76    0.77  difference     -0.01 -0.09  0.07    0.82
    specificity   0.97    0.69  difference      0.28  0.23  0.33    0.00
    """
    tail = tail_probability(confidence_level)
    sample = check_sample(
        y_true,
        {"y_pred": y_pred, "other_pred": other_pred},
        pos_label,
        sample_weight,
        nan_policy,
        numeric=False,
        frequencies=True,
    )
    remedy = " If they are scores, compare each with its cut-off first."
    first, second = (called_positive(sample, column, remedy) for column in (0, 1))
    codes = 4 * sample.positive + 2 * first + second
    cells = np.bincount(codes, sample.weights, 8).astype(np.float64)
    z = -float(ndtri(tail))
    rows = {
        "sensitivity": _rates(cells, _CASE, _FIRST, _SECOND, z),
        "specificity": _rates(cells, ~_CASE, ~_FIRST, ~_SECOND, z),
        "ppv": _predictive_values(cells, _CASE, _FIRST, _SECOND, z),
        "npv": _predictive_values(cells, ~_CASE, ~_FIRST, ~_SECOND, z),
        "positive_lr": _likelihood_ratios(cells, _FIRST, _SECOND, z),
        "negative_lr": _likelihood_ratios(cells, ~_FIRST, ~_SECOND, z),
    }
    table = pd.DataFrame(
        list(rows.values()),
        index=pd.Index(rows, name="measure"),
        columns=["first", "second", "contrast", "estimate", "low", "high", "pvalue"],
    )
    table.attrs["n_omitted"] = sample.n_omitted
    return table


def _rates(cells: Floats, member: Bools, first: Bools, second: Bools, z: float) -> list:
    """Compare the shares of one class that each test gets right."""
    n = float(cells @ member)
    b, c = (
        float(cells @ (member & only)) for only in (first & ~second, second & ~first)
    )

    def excess(gap: float, z: float) -> float:
        # The likeliest share of "second only" under this difference.
        linear = (2 * n - b + c) * gap - b - c
        root = math.sqrt(max(linear**2 + 8 * n * c * gap * (1 - gap), 0))
        variance = n * ((root - linear) / (2 * n) + gap * (1 - gap))
        return n * gap - (b - c) - z * math.sqrt(max(variance, 0))

    estimate, step = (b - c) / n, 1e-3 / n
    low = -1.0 if c == n else brentq(excess, -1, estimate - step, (-z,))
    high = 1.0 if b == n else brentq(excess, estimate + step, 1, (z,))
    rates = (cells @ (member & right) / n for right in (first, second))
    return [*rates, "difference", estimate, low, high, _pvalue(b - c, b + c)]


def _predictive_values(
    cells: Floats, member: Bools, first: Bools, second: Bools, z: float
) -> list:
    """Compare the shares of one class among the patients given that call."""
    *row, _ = _ratio(cells, [[member & call, call] for call in (first, second)], z)
    sizes = np.array([cells @ first, cells @ second])
    if not sizes.all():
        return [*row, math.nan]
    pooled = sizes @ row[:2] / sizes.sum()
    shared = cells @ ((first & second) * (member - pooled) ** 2) / sizes.sum()
    variance = (pooled * (1 - pooled) - 2 * shared) * (1 / sizes).sum()
    return [*row, _pvalue(row[0] - row[1], variance)]


def _likelihood_ratios(cells: Floats, first: Bools, second: Bools, z: float) -> list:
    factors = [[_CASE & call, _CASE, ~_CASE, ~_CASE & call] for call in (first, second)]
    return _ratio(cells, factors, z)


def _ratio(cells: Floats, factors: list[list[Bools]], z: float) -> list:
    """Compare two measures, each of which multiplies and divides by sums in turn."""
    masks = np.array(factors, float)
    powers = np.resize([1, -1], masks.shape[1])

    def delta_method(cells: Floats) -> tuple[Floats, float]:
        sums = masks @ cells
        gradients = powers @ (masks / np.maximum(sums, 0.5)[..., None])
        values = sums[:, ::2].prod(axis=1) / sums[:, 1::2].prod(axis=1)
        return values, float(cells @ (gradients[0] - gradients[1]) ** 2)

    with np.errstate(all="ignore"):
        values, variance = delta_method(cells)
        estimate = centre = values[0] / values[1]
    if variance < 1e-15 or _is_sparse(cells):
        padded, variance = delta_method(cells + 0.5)
        centre = padded[0] / padded[1]
    factor = math.exp(z * math.sqrt(variance))
    low, high = np.fmin(centre / factor, estimate), np.fmax(centre * factor, estimate)
    return [*values, "ratio", estimate, low, high, _pvalue(math.log(centre), variance)]


def _is_sparse(cells: Floats) -> bool:
    """Say whether a class is small, or a test gives all of it the same call."""
    classes = _CASE, ~_CASE
    margins = [cells @ (member & call) for member in classes for call in _CALLS]
    return min(float(cells @ member) for member in classes) < _FEW or not all(margins)


def _pvalue(difference: float, variance: float) -> float:
    if variance <= 1e-15:
        return 1.0  # the tests never differ
    return tail_pvalue(difference / math.sqrt(variance), math.inf, "two-sided")
