"""How far a cut-off moves from sample to sample, and how it does on other subjects."""

import contextlib
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from .._numerics import Floats, Ints, Random, make_rng, stratified_sampler
from .._numerics.ranks import Counts, counts_at, merge_equal, weight_at
from .._public import public
from .._validation import check_number, check_option
from ..metrics import EXACT, SIGNS, Result, check_sample, tail_probability
from ._candidates import Candidates
from ._estimate import estimate_cutoff
from ._floors import warn_if_short
from ._search import Criterion, InfeasibleCutoffError
from ._subjects import Subjects

_MAX_RESAMPLES = 1_000_000
_MAX_SUBJECTS = 20_000_000
_DRAWS_AT_ONCE = 2**15  # few enough to stay in the cache
_COLUMNS = [
    "cutoff",
    "in_bag_sensitivity",
    "in_bag_specificity",
    "out_of_bag_sensitivity",
    "out_of_bag_specificity",
]


@public("skdtcomb.cutoffs")
@dataclass(frozen=True, repr=False, eq=False)
class BootstrapCutoff(Result):
    """The result of `bootstrap_cutoff`.

    Attributes
    ----------
    criterion : str
        The criterion's readable name.
    cutoff : float
        The cut-off on all subjects, as `optimal_cutoff` gives it.
    low, high : float
        The percentile interval of the resamples' cut-offs.
    confidence_level : float
        Its level.
    direction : {"higher", "lower"}
        Whether scores at or above, or at or below, a cut-off are positive.
    sensitivity, specificity : dict
        Under "apparent", the value at `cutoff` on all subjects. Under "in_bag" and
        "out_of_bag", the mean at each resample's own cut-off, on the subjects that
        it drew and on those that it left out. "out_of_bag" is the one to report.
    resamples : DataFrame
        Each resample's cut-off and measures. NaN marks an infeasible resample, or a
        class with nobody out of the bag.
    n_infeasible : int
        Resamples in which no cut-off met the criterion. The summaries omit them.
    note : str
        What limits the interval's meaning, if anything.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.
    method : str
        How the cut-offs were estimated.

    Examples
    --------
    >>> from skdtcomb.cutoffs import bootstrap_cutoff
    >>> bootstrap_cutoff([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]).resamples.shape
    (1000, 5)
    """

    criterion: str
    cutoff: float = field(metadata=EXACT)
    low: float = field(metadata=EXACT)
    high: float = field(metadata=EXACT)
    confidence_level: float
    direction: str
    sensitivity: dict[str, float]
    specificity: dict[str, float]
    resamples: pd.DataFrame = field(repr=False)
    n_infeasible: int = 0
    note: str = ""
    n_omitted: int = 0
    method: str = "empirical"


def bootstrap_cutoff(
    y_true: Any,
    y_score: Any,
    criterion: Any = "youden",
    *,
    method: str = "empirical",
    pos_label: Any = None,
    direction: str | None = None,
    n_resamples: int = 1000,
    confidence_level: float = 0.95,
    floor_confidence_level: float | None = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    random_state: Any = 0,
    **params: Any,
) -> BootstrapCutoff:
    """Choose the cut-off again in bootstrap resamples, drawn within each class.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    criterion : str or callable, default="youden"
        As in `optimal_cutoff`.
    method : {"empirical", "smoothed", "binormal", "neural"}, default="empirical"
        As in `optimal_cutoff`. It is fitted again in each resample.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}, default=None
        Whether scores at or above, or at or below, the cut-off are positive.
        None is "higher", with a warning if the AUC is clearly below 0.5.
    n_resamples : int, default=1000
        At most 1,000,000.
    confidence_level : float, default=0.95
        The level of the cut-off's interval.
    floor_confidence_level : float, default=None
        The share of studies in which a floor must hold on new patients, which
        `optimal_cutoff` takes as `confidence_level`.
    sample_weight : array-like of shape (n_samples,), default=None
        The whole number of subjects that each row stands for. Subjects are drawn,
        not rows; there may be 20,000,000.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the draws.
    **params
        The criterion's parameters.

    Returns
    -------
    BootstrapCutoff
        The cut-off's interval, and in-bag and out-of-bag sensitivity and specificity.

    Warns
    -----
    UndefinedMetricWarning
        If no cut-off meets the criterion in some resamples.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb.cutoffs import bootstrap_cutoff
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = bootstrap_cutoff(y, X[:, 0], pos_label=0)
    >>> result.low <= result.cutoff <= result.high
    True
    >>> result.sensitivity["out_of_bag"] < result.sensitivity["in_bag"]
    True
    """
    if floor_confidence_level is not None:
        params["confidence_level"] = floor_confidence_level
    rule = Criterion(criterion, params | {"method": method})
    # No "auto": a direction taken from all subjects would flatter those left out.
    if direction is not None:
        check_option("direction", direction, SIGNS)
    check_number("n_resamples", n_resamples, 2, _MAX_RESAMPLES, integer=True)
    tail = tail_probability(confidence_level)
    sample = check_sample(
        y_true,
        {"y_score": y_score},
        pos_label,
        sample_weight,
        nan_policy,
        frequencies=True,
    )
    counts, direction = sample.counts(direction)
    sign, counts = SIGNS[direction], merge_equal(counts)
    _check_size(counts)
    subjects = Subjects(counts.n_positive, counts.n_negative)
    cutoff = estimate_cutoff(rule, counts, sign, subjects).optima.item(0)
    warn_if_short(rule, subjects)
    at = Candidates(counts_at(counts, np.array([-np.inf, cutoff])), sign, None)
    values = _resample(rule, counts, sign, n_resamples, make_rng(random_state))
    resamples = pd.DataFrame(values.T, columns=_COLUMNS)
    cutoffs = np.sort(values[0][~np.isnan(values[0])])
    if not len(cutoffs):
        raise InfeasibleCutoffError("No resample met the criterion. Lower its floor.")
    beyond = int(tail * (len(cutoffs) - 1))
    low, high = cutoffs[[beyond, -1 - beyond]].tolist()
    n_infeasible, means = n_resamples - len(cutoffs), resamples.mean().to_dict()

    def summary(name: str) -> dict[str, float]:
        bags = {bag: float(means[f"{bag}_{name}"]) for bag in ("in_bag", "out_of_bag")}
        return {"apparent": getattr(at, name).item(1)} | bags

    return BootstrapCutoff(
        criterion=rule.name,
        method=rule.method,
        cutoff=sign * cutoff,
        low=low,
        high=high,
        confidence_level=confidence_level,
        direction=direction,
        sensitivity=summary("sensitivity"),
        specificity=summary("specificity"),
        resamples=resamples,
        n_infeasible=n_infeasible,
        note=_note(n_infeasible, n_resamples, low == high),
        n_omitted=sample.n_omitted,
    )


def _check_size(counts: Counts) -> None:
    if min(counts.n_positive, counts.n_negative) < 2:
        raise ValueError(
            "A class has one subject, who would be in every resample, so the bootstrap "
            "cannot show how the cut-off varies. Use optimal_cutoff."
        )
    if len(counts.cutoffs) == 1:
        raise ValueError("Every subject has the same score, so no cut-off can vary.")
    if (n := counts.n_positive + counts.n_negative) > _MAX_SUBJECTS:
        raise ValueError(
            f"There are {n:,.0f} subjects; at most {_MAX_SUBJECTS:,} are resampled. "
            "Use optimal_cutoff, or a random part of them."
        )


def _resample(
    rule: Criterion, counts: Counts, sign: int, n_resamples: int, rng: Random
) -> Floats:
    """Return a row for each of `_COLUMNS` and a column for each resample."""
    # Subjects stand in order of class and score, so the order of rows is immaterial.
    n1, n = int(counts.n_positive), int(counts.n_positive + counts.n_negative)
    draw = stratified_sampler(np.arange(n) >= n1, rng)
    # The first case and the first control at or above each cut-off, and past the last.
    cases = np.append(n1 - counts.tp, n1).astype(np.intp)
    controls = np.append(n - counts.fp, n).astype(np.intp)
    is_plain = rule.method == "empirical" and not rule.promises
    choose = _choose_at_once if is_plain else _choose_in_turn
    values = np.empty((len(_COLUMNS), n_resamples))
    batch = max(_DRAWS_AT_ONCE // n, 1)
    for start in range(0, n_resamples, batch):
        part = values[:, start : start + batch]
        drawn = _count_in_rows(draw(part.shape[1]), n)
        before = np.zeros((len(drawn), n + 1), np.intp)
        drawn.cumsum(axis=1, out=before[:, 1:])
        tp = np.subtract(n1, before.take(cases[:-1], axis=1), dtype=np.float64)
        fp = np.subtract(n, before.take(controls[:-1], axis=1), dtype=np.float64)
        cutoffs = choose(rule, Counts(counts.cutoffs, tp, fp), sign)
        best, each = counts.cutoffs.searchsorted(cutoffs), np.arange(len(drawn))
        part[0] = sign * cutoffs
        part[1] = 1 - before[each, cases[best]] / n1
        part[2] = (before[each, controls[best]] - n1) / (n - n1)
        fn, tp, tn, fp = _count_left_out(drawn, [0, cases[best], n1, controls[best], n])
        with np.errstate(invalid="ignore"):
            part[3], part[4] = tp / (tp + fn), tn / (tn + fp)
        part[:, np.isnan(cutoffs)] = np.nan
    return values


def _choose_at_once(rule: Criterion, resamples: Counts, sign: int) -> Floats:
    """Return each resample's best observed score, or NaN if it has none."""
    at, cutoffs = rule.candidates(resamples, sign), np.append(resamples.cutoffs, np.inf)
    allowed = at.weight > 0
    allowed[:, len(resamples.cutoffs) :] = True  # nobody positive
    optimal = rule.optima(at, allowed)
    best = optimal.argmax(axis=1)
    return np.where(optimal[np.arange(len(best)), best], cutoffs[best], np.nan)


def _choose_in_turn(rule: Criterion, resamples: Counts, sign: int) -> Floats:
    """Return each resample's estimate, or NaN if it has none."""
    cutoffs = np.full(len(resamples.tp), np.nan)
    for number, (tp, fp) in enumerate(zip(resamples.tp, resamples.fp, strict=True)):
        drawn = weight_at(tp + fp) > 0
        counts = Counts(resamples.cutoffs[drawn], tp[drawn], fp[drawn])
        with contextlib.suppress(InfeasibleCutoffError):
            found = estimate_cutoff(rule, counts, sign, Subjects(tp[0], fp[0]))
            cutoffs[number] = found.optima[0]
    return cutoffs


def _count_left_out(drawn: Ints, edges: list[Any]) -> Ints:
    """Count each resample's undrawn subjects between each edge and the next."""
    offsets = drawn.shape[1] * np.arange(len(drawn))
    places = np.flatnonzero(drawn == 0).searchsorted([offsets + e for e in edges])
    return np.diff(places, axis=0)


def _count_in_rows(codes: Ints, n_codes: int) -> Ints:
    offsets = n_codes * np.arange(len(codes))[:, None]
    counted = np.bincount((codes + offsets).ravel(), minlength=n_codes * len(codes))
    return counted.reshape(-1, n_codes)


def _note(n_infeasible: int, n_resamples: int, is_point: bool) -> str:
    if n_infeasible:
        note = (
            f"No cut-off met the criterion in {n_infeasible} of {n_resamples} "
            "resamples. The summaries describe the rest, which flatters the marker."
        )
        warnings.warn(note, UndefinedMetricWarning, stacklevel=3)
        return note
    if is_point:
        return (
            "Nearly all resamples chose one value, as happens with few distinct "
            "scores. That says nothing of the values between it and its neighbours."
        )
    return ""
