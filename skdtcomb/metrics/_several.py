"""One test across several AUCs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import fdtrc

from .._numerics import Floats
from .._public import public
from .._validation import column_names, table_columns
from ._result import Result
from ._sample import check_sample, each_direction
from ._variance import covariance_parts

_MAX_SCORES = 200


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class AUCEquality(Result):
    """The result of `compare_aucs`.

    Attributes
    ----------
    aucs : dict
        The AUC of each score, by its name.
    statistic : float
        DeLong's chi-square.
    degrees_of_freedom : int
        One less than the number of scores that rank the subjects differently.
    pvalue : float
        The test that all AUCs are equal.
    directions : tuple of str
        The direction of each score.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import compare_aucs
    >>> compare_aucs([0, 0, 0, 1, 1], [[1, 1], [2, 3], [4, 4], [3, 2], [5, 5]]).aucs
    {'x0': 0.83..., 'x1': 0.66...}
    """

    aucs: dict[str, float]
    statistic: float
    degrees_of_freedom: int
    pvalue: float
    directions: tuple[str, ...]
    n_omitted: int = 0


def compare_aucs(
    y_true: Any,
    y_scores: Any,
    *,
    pos_label: Any = None,
    direction: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> AUCEquality:
    """Test whether several scores of the same subjects all have the same AUC.

    DeLong's statistic [1]_ is referred to Hotelling's distribution, with the degrees
    of freedom of [2]_. The chi-square, its limit, rejects too often with few cases.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_scores : array-like of shape (n_samples, n_scores)
        From 2 to 200 scores, none of them fitted to these rows.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"} or a list of them, default=None
        The scores that point to disease. None is "higher", with a warning if the AUC
        is clearly below 0.5. "auto" takes the larger AUC.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Any others are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row. Any weights are then sampling weights.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack any value.

    Returns
    -------
    AUCEquality
        The AUCs and the test.

    References
    ----------
    .. [1] DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44, 837-845.
    .. [2] Krishnamoorthy and Yu (2004). Statistics and Probability Letters 66, 161-169.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.metrics import compare_aucs
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare_aucs(y, X[:, :3], pos_label=0)
    >>> result.degrees_of_freedom, result.pvalue < 0.001
    (2, True)
    """
    names, columns = column_names(y_scores), table_columns(y_scores)
    if not 2 <= len(names) <= _MAX_SCORES or len(set(names)) < len(names):
        raise ValueError(
            f"y_scores needs from 2 to {_MAX_SCORES} columns with different names; it "
            f"has {len(names)}, with {len(set(names))} names."
        )
    named = {f"Score {n!r}": column for n, column in zip(names, columns, strict=True)}
    sample = check_sample(
        y_true, named, pos_label, sample_weight, nan_policy, groups=groups
    )
    placed, directions = sample.each_placed(each_direction(direction, len(names)))
    aucs = list(map(sample.mean_of_cases, placed))
    parts = covariance_parts(sample, [each - placed[0] for each in placed[1:]])
    test = _hotelling(np.subtract(aucs[1:], aucs[0]), parts, sample.sizes())
    return AUCEquality(
        dict(zip(names, aucs, strict=True)), *test, directions, sample.n_omitted
    )


def _hotelling(
    differences: Floats, parts: Floats, sizes: tuple[float, float]
) -> tuple[float, int, float]:
    """Return the statistic, its rank and the p-value."""
    too_few = ValueError(
        f"About {min(sizes):.0f} independent subjects in the smaller class are too few "
        f"to estimate how {len(differences) + 1} such AUCs vary together. Compare "
        "fewer, or use delong_test(interval='score') on pairs."
    )
    if np.isnan(parts).any():
        raise too_few
    variances, axes = np.linalg.eigh(parts.sum(axis=0))
    varies = variances > 1e-12 * variances.max()
    if np.abs(differences @ axes[:, ~varies]).max(initial=0) > 1e-6:
        raise too_few  # a difference without variance
    if not (rank := int(varies.sum())):
        return 0.0, 0, 1.0
    whiten = axes[:, varies] / np.sqrt(variances[varies])
    statistic = float(np.sum((differences @ whiten) ** 2))
    shares = whiten.T @ (parts[:2] + parts[2] / 2) @ whiten
    noise = (shares**2).sum(axis=(1, 2)) + np.trace(shares, axis1=1, axis2=2) ** 2
    degrees = rank * (rank + 1) / (noise / np.subtract(sizes, 1)).sum()
    if (spare := degrees - rank + 1) <= 0:
        raise too_few
    return (
        statistic,
        rank,
        float(fdtrc(rank, spare, statistic * spare / (rank * degrees))),
    )
