"""The best cut-off of one score."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._numerics import Floats
from .._numerics.ranks import Counts
from .._public import public
from ..metrics import EXACT, SIGNS, Result, check_sample
from ._candidates import Candidates
from ._direction import directed_counts
from ._search import Criterion


@public("skdtcomb.cutoffs")
@dataclass(frozen=True, repr=False, eq=False)
class CutoffResult(Result):
    """The result of `optimal_cutoff`.

    Its measures come from the subjects that chose the cut-off, so they are
    optimistic. `bootstrap_cutoff` gives out-of-bag ones.

    Attributes
    ----------
    criterion : str
        The criterion's readable name.
    cutoff : float
        An observed score. Of tied optima, the one that calls most subjects positive.
    direction : {"higher", "lower"}
        Whether scores at or above, or at or below, `cutoff` are positive.
    sensitivity, specificity : float
        At `cutoff`.
    ppv, npv : float
        At `cutoff`, and at `prevalence` if that was given.
    tp, fp, tn, fn : float
        The 2x2 table at `cutoff`.
    cutoffs : ndarray
        All optima, in ascending order.
    sensitivities, specificities : ndarray
        At each of `cutoffs`.
    n_optima : int
        The length of `cutoffs`.
    pvalue, adjusted_pvalue : float or None
        For "min_p_value": the smallest p-value, and the same corrected for the search.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.cutoffs import optimal_cutoff
    >>> result = optimal_cutoff([0, 1, 0, 1], [1.0, 2.0, 3.0, 4.0])
    >>> result.cutoff, result.cutoffs
    (2.0, array([2., 4.]))
    """

    criterion: str
    cutoff: float = field(metadata=EXACT)
    direction: str
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    tp: float
    fp: float
    tn: float
    fn: float
    cutoffs: Floats = field(repr=False)
    sensitivities: Floats = field(repr=False)
    specificities: Floats = field(repr=False)
    n_optima: int = 1
    pvalue: float | None = None
    adjusted_pvalue: float | None = None
    n_omitted: int = 0


def optimal_cutoff(
    y_true: Any,
    y_score: Any,
    criterion: Any = "youden",
    *,
    pos_label: Any = None,
    direction: str | None = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    **params: Any,
) -> CutoffResult:
    """Find the observed score that is the best cut-off under a criterion.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker or a model's score.
    criterion : str or callable, default="youden"
        One of the 34 criteria in the guide to cut-offs, by its readable name or its
        name in R's OptimalCutpoints. Or a function to maximise,
        ``f(tp, fp, tn, fn, **params)``, of the counts at each cut-off.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"}, default=None
        Whether scores at or above, or at or below, the cut-off are positive.
        None is "higher", with a warning if the AUC is clearly below 0.5.
        "auto" takes the direction whose AUC is at least 0.5.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights equal repeated rows.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.
    **params
        The criterion's parameters, such as ``specificity=0.9``, ``cost_fn=3`` or
        ``prevalence=0.05``. One that it does not use is an error.

    Returns
    -------
    CutoffResult
        The cut-off with its 2x2 table, and all tied optima.

    Raises
    ------
    InfeasibleCutoffError
        If no cut-off meets the criterion.

    Examples
    --------
    >>> from skdtcomb.cutoffs import optimal_cutoff
    >>> y = ["well", "well", "ill", "well", "ill", "ill", "ill"]
    >>> marker = [0.2, 0.4, 0.5, 0.9, 1.3, 2.0, 2.6]
    >>> best = optimal_cutoff(y, marker, pos_label="ill")
    >>> best.cutoff, best.sensitivity, best.specificity
    (1.3, 0.75, 1.0)
    >>> optimal_cutoff(y, marker, pos_label="ill", cost_fn=5).cutoff
    0.5
    """
    rule = Criterion(criterion, params)
    sample = check_sample(
        y_true, {"y_score": y_score}, pos_label, sample_weight, nan_policy
    )
    counts, direction = directed_counts(sample, direction)
    sign = SIGNS[direction]
    at, optimal = rule.solve(counts, sign)
    places = np.flatnonzero(optimal)
    # The first column carries the class sizes; the rest need not be computed.
    columns = np.append(0, places)
    few = Candidates(Counts(*(c[columns] for c in counts)), sign, rule.prevalence)
    measures = ["sensitivity", "specificity", "ppv", "npv", "tp", "fp", "tn", "fn"]
    with np.errstate(all="ignore"):
        chosen = {name: getattr(few, name).item(1) for name in measures}
    if rule.name == "min_p_value" and not callable(criterion):
        chosen |= _p_values(at, places[0], **rule.params)
    return CutoffResult(
        criterion=rule.name,
        cutoff=sign * counts.cutoffs.item(places[0]),
        direction=direction,
        cutoffs=sign * counts.cutoffs[places][::sign],
        sensitivities=few.sensitivity[1:][::sign],
        specificities=few.specificity[1:][::sign],
        n_optima=len(places),
        n_omitted=sample.n_omitted,
        **chosen,
    )


def _p_values(
    at: Candidates, best: int, p_adjust: str = "miller_siegmund"
) -> dict[str, float]:
    z = math.sqrt(at.chi_square[best])
    p = math.erfc(z / math.sqrt(2))
    if p == 0 or p > 0.2:  # past 0.2 the approximations fall as p rises
        adjusted = float(p > 0)
    elif p_adjust == "miller_siegmund":
        called = (at.tp[[1, -1]] + at.fp[[1, -1]]).tolist()
        most, fewest = (count / (at.n - count) for count in called)
        density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        adjusted = density * ((z - 1 / z) * math.log(most / fewest) + 4 / z)
    else:
        scale, slope = (3.13, 1.65) if p_adjust == "altman_5" else (1.63, 2.35)
        adjusted = -scale * p * (1 + slope * math.log(p))
    return {"pvalue": p, "adjusted_pvalue": min(max(adjusted, p), 1.0)}
