"""The best cut-off of one score."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._numerics import Floats
from .._numerics.ranks import Counts, counts_at, merge_equal
from .._public import public
from ..metrics import EXACT, SIGNS, Result, check_sample
from ._candidates import Candidates
from ._estimate import estimate_cutoff
from ._floors import warn_if_short
from ._search import Criterion
from ._subjects import Subjects, count_subjects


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
        Of tied optima, the one that calls most subjects positive. An empirical one is
        an observed score, or infinite if it is best to call nobody positive.
    direction : {"higher", "lower"}
        Whether scores at or above, or at or below, `cutoff` are positive.
    sensitivity, specificity : float
        Observed at `cutoff`, whatever the method.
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
    method : str
        How the cut-off was estimated.
    note : str
        Says so if the cut-off calls one class only.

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
    method: str = "empirical"
    note: str = ""


def optimal_cutoff(
    y_true: Any,
    y_score: Any,
    criterion: Any = "youden",
    *,
    method: str = "empirical",
    pos_label: Any = None,
    direction: str | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    **params: Any,
) -> CutoffResult:
    """Find the best cut-off of a score under a criterion.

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
    method : {"empirical", "smoothed", "binormal", "neural"}, default="empirical"
        Where the criterion reads sensitivity and specificity: from the observed
        counts, from a smooth risk that suits any marker, from a normal distribution
        for each class, or from a monotone network for each. "smoothed" loses the
        least on new patients.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower", "auto"}, default=None
        Whether scores at or above, or at or below, the cut-off are positive.
        None is "higher", with a warning if the AUC is clearly below 0.5.
        "auto" takes the direction whose AUC is at least 0.5.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Any others are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient of each row. Alike rows of one then count as fewer subjects, in a
        floor for new patients, a smoothed cut-off and a p-value.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.
    **params
        The criterion's parameters, such as ``specificity=0.9``, ``cost_fn=3`` or
        ``prevalence=0.05``. One that it does not use is an error. A floor on
        sensitivity or specificity describes the sample. To make it hold on new
        patients, add ``on_average=True``, or ``confidence_level=0.9`` for that share
        of studies. It then rests on ranks alone, whatever the method.

    Returns
    -------
    CutoffResult
        The cut-off with its 2x2 table, and all tied optima.

    Raises
    ------
    InfeasibleCutoffError
        If no cut-off meets the criterion, or a class is too small for
        `confidence_level`.

    References
    ----------
    .. [1] López-Ratón M, Rodríguez-Álvarez MX, Cadarso-Suárez C, Gude-Sampedro F
       (2014). OptimalCutpoints: an R package for selecting optimal cutpoints in
       diagnostic tests. Journal of Statistical Software 61(8).
    .. [2] Tong X, Feng Y, Li JJ (2018). Neyman-Pearson classification algorithms and
       NP receiver operating characteristics. Science Advances 4(2), eaao1659.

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
    rule = Criterion(criterion, params | {"method": method})
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        groups=groups,
    )
    counts, direction = sample.counts(direction)
    sign = SIGNS[direction]
    subjects = count_subjects(
        sample.columns[0],
        sample.positive,
        sample.weights,
        None if groups is None else sample.units,
    )
    optima = estimate_cutoff(rule, counts, sign, subjects).optima
    warn_if_short(rule, subjects)
    # The first column carries the class sizes; the rest need not be computed.
    few = counts_at(counts, np.append(-np.inf, optima))
    at = Candidates(few, sign, rule.prevalence)
    measures = ["sensitivity", "specificity", "ppv", "npv", "tp", "fp", "tn", "fn"]
    with np.errstate(all="ignore"):
        chosen = {name: getattr(at, name).item(1) for name in measures}
        if rule.name == "min_p_value" and not rule.is_custom:
            chosen |= _p_values(merge_equal(counts), few, subjects, **rule.params)
    return CutoffResult(
        criterion=rule.name,
        method=rule.method,
        cutoff=sign * optima.item(0),
        direction=direction,
        cutoffs=sign * optima[::sign],
        sensitivities=at.sensitivity[1:][::sign],
        specificities=at.specificity[1:][::sign],
        n_optima=len(optima),
        note=_one_class_note(**{cell: chosen[cell] for cell in measures[4:]}),
        n_omitted=sample.n_omitted,
        **chosen,
    )


def _one_class_note(tp: float, fp: float, tn: float, fn: float) -> str:
    if tp + fp and tn + fn:
        return ""
    return f"The cut-off calls {'everybody' if tp else 'nobody'} positive."


def _p_values(
    counts: Counts, best: Counts, subjects: Subjects, p_adjust: str = "miller_siegmund"
) -> dict[str, float]:
    tp = best.tp * (subjects.cases / best.n_positive)
    fp = best.fp * (subjects.controls / best.n_negative)
    at = Candidates(Counts(best.cutoffs, tp, fp), 1, None)
    z = math.sqrt(np.nan_to_num(at.chi_square[1]))
    p = math.erfc(z / math.sqrt(2))
    if p == 0 or p > 0.2:  # past 0.2 the approximations fall as p rises
        adjusted = float(p > 0)
    elif p_adjust == "miller_siegmund":
        n, *called = (counts.tp[[0, 1, -1]] + counts.fp[[0, 1, -1]]).tolist()
        most, fewest = (count / (n - count) for count in called)
        density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        adjusted = density * ((z - 1 / z) * math.log(most / fewest) + 4 / z)
    else:
        scale, slope = (3.13, 1.65) if p_adjust == "altman_5" else (1.63, 2.35)
        adjusted = -scale * p * (1 + slope * math.log(p))
    return {"pvalue": p, "adjusted_pvalue": min(max(adjusted, p), 1.0)}
