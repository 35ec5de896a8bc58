"""The 34 criteria.

Each returns its steps in order. A dictionary sets floors on measures. An array is
maximised over the candidates that the earlier steps left tied. A criterion's
parameters are those of its function, and `prevalence` if it is marked so.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._numerics import Floats
from ._candidates import Candidates

type Steps = list[Floats | dict[str, float]]
type Rule = Callable[..., Steps]


class Definition(NamedTuple):
    """A criterion, and what the search has to know about it."""

    rule: Rule
    parameters: list[str]
    # Its defaults treat the two classes alike.
    symmetric: bool = False
    # It counts errors, so calling nobody positive can be best.
    counts_errors: bool = False
    # It reads the scores' values, and neither sensitivity nor specificity.
    reads_values: bool = False
    # The parameters that are floors on sensitivity or specificity.
    floors: tuple[str, ...] = ()


DEFAULT_FLOOR = 0.85
DEFINITIONS: dict[str, Definition] = {}
R_NAMES: dict[str, str] = {}


def _criterion(
    r_name: str, *, prevalence: bool = False, **traits: Any
) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _, *parameters = inspect.signature(rule).parameters
        parameters += ["prevalence"] * prevalence
        DEFINITIONS[rule.__name__] = Definition(rule, parameters, **traits)
        R_NAMES[r_name] = rule.__name__
        return rule

    return register


def _preferred(at: Candidates, prefer: str, *measures: str) -> Steps:
    return [getattr(at, name) for name in sorted(measures, key=prefer.__ne__)]


@_criterion("Youden", symmetric=True, prevalence=True)
def youden(
    at: Candidates, cost_fp: float = 1, cost_fn: float = 1, generalized: bool = False
) -> Steps:
    if generalized:
        return cost_benefit(at, cost_fp / cost_fn)
    return [at.tp / at.n_positive - at.fp / at.n_negative]


@_criterion("CB", symmetric=True, prevalence=True, counts_errors=True)
def cost_benefit(at: Candidates, cost_ratio: float = 1) -> Steps:
    # In units of the cheaper error, so that no costs can make one subject a tie.
    slope = cost_ratio * (1 - at.prevalence) / at.prevalence
    cost = at.fn / at.n_positive + slope * (at.fp / at.n_negative)
    return [cost / -min(slope, 1)]


@_criterion("MCT", symmetric=True, prevalence=True, counts_errors=True)
def min_misclassification_cost(
    at: Candidates, cost_fp: float = 1, cost_fn: float = 1
) -> Steps:
    return cost_benefit(at, cost_fp / cost_fn)


@_criterion("MaxEfficiency", symmetric=True, prevalence=True, counts_errors=True)
def max_accuracy(at: Candidates) -> Steps:
    return cost_benefit(at)


@_criterion("Minimax", prevalence=True)
def minimax_error(at: Candidates, prefer: str = "specificity") -> Steps:
    worst = np.maximum(at.missed, at.alarmed)
    return [-worst, *_preferred(at, prefer, "sensitivity", "specificity")]


@_criterion("MaxKappa", symmetric=True, prevalence=True)
def max_kappa(
    at: Candidates, cost_fp: float = 1, cost_fn: float = 1, weighted: bool = False
) -> Steps:
    p, w = at.prevalence, cost_fn / (cost_fp + cost_fn) if weighted else 0.5
    called = p * at.sensitivity + at.alarmed
    chance = w * p * (1 - called) + (1 - w) * (1 - p) * called
    return [p * (1 - p) * (at.sensitivity + at.specificity - 1) / chance]


@_criterion("MinValueSp", floors=("specificity",))
def specificity_at_least(at: Candidates, specificity: float = DEFAULT_FLOOR) -> Steps:
    return [{"specificity": specificity}, at.sensitivity, at.specificity]


@_criterion("MinValueSe", floors=("sensitivity",))
def sensitivity_at_least(at: Candidates, sensitivity: float = DEFAULT_FLOOR) -> Steps:
    return [{"sensitivity": sensitivity}, at.specificity, at.sensitivity]


@_criterion("MinValueSpSe", floors=("sensitivity", "specificity"))
def sensitivity_specificity_at_least(
    at: Candidates,
    sensitivity: float = DEFAULT_FLOOR,
    specificity: float = DEFAULT_FLOOR,
    prefer: str = "specificity",
) -> Steps:
    floors = {"sensitivity": sensitivity, "specificity": specificity}
    return [floors, *_preferred(at, prefer, *floors)]


@_criterion("ValueSp")
def target_specificity(at: Candidates, specificity: float = DEFAULT_FLOOR) -> Steps:
    return [-abs(at.specificity - specificity), at.sensitivity]


@_criterion("ValueSe")
def target_sensitivity(at: Candidates, sensitivity: float = DEFAULT_FLOOR) -> Steps:
    return [-abs(at.sensitivity - sensitivity), at.specificity]


@_criterion("MaxSp")
def max_specificity(at: Candidates) -> Steps:
    return [at.specificity, at.sensitivity]


@_criterion("MaxSe")
def max_sensitivity(at: Candidates) -> Steps:
    return [at.sensitivity, at.specificity]


@_criterion("MaxSpSe", symmetric=True)
def maximin_sensitivity_specificity(at: Candidates) -> Steps:
    return [np.minimum(at.sensitivity, at.specificity)]


@_criterion("MaxProdSpSe", symmetric=True)
def max_sensitivity_specificity_product(at: Candidates) -> Steps:
    return [at.sensitivity * at.specificity]


@_criterion("ROC01", symmetric=True)
def closest_to_roc_corner(at: Candidates) -> Steps:
    # Without the root, a few errors in a million rows would tie with none.
    return [-np.sqrt((1 - at.sensitivity) ** 2 + (1 - at.specificity) ** 2)]


@_criterion("SpEqualSe", symmetric=True)
def equal_sensitivity_specificity(at: Candidates) -> Steps:
    return [-abs(at.sensitivity - at.specificity)]


@_criterion("MinValuePPV", prevalence=True)
def ppv_at_least(at: Candidates, ppv: float = DEFAULT_FLOOR) -> Steps:
    return [{"ppv": ppv}, at.npv, at.ppv]


@_criterion("MinValueNPV", prevalence=True)
def npv_at_least(at: Candidates, npv: float = DEFAULT_FLOOR) -> Steps:
    return [{"npv": npv}, at.ppv, at.npv]


@_criterion("MinValueNPVPPV", prevalence=True)
def ppv_npv_at_least(
    at: Candidates,
    ppv: float = DEFAULT_FLOOR,
    npv: float = DEFAULT_FLOOR,
    prefer: str = "npv",
) -> Steps:
    floors = {"ppv": ppv, "npv": npv}
    return [floors, *_preferred(at, prefer, *floors)]


@_criterion("ValuePPV", prevalence=True)
def target_ppv(at: Candidates, ppv: float = DEFAULT_FLOOR) -> Steps:
    return [-abs(at.ppv - ppv), at.npv]


@_criterion("ValueNPV", prevalence=True)
def target_npv(at: Candidates, npv: float = DEFAULT_FLOOR) -> Steps:
    return [-abs(at.npv - npv), at.ppv]


@_criterion("PROC01", symmetric=True, prevalence=True)
def closest_to_predictive_corner(at: Candidates) -> Steps:
    return [-np.sqrt((1 - at.ppv) ** 2 + (1 - at.npv) ** 2)]


@_criterion("NPVEqualPPV", symmetric=True, prevalence=True)
def equal_ppv_npv(at: Candidates) -> Steps:
    return [-abs(at.ppv - at.npv)]


@_criterion("MaxNPVPPV", symmetric=True, prevalence=True)
def maximin_ppv_npv(at: Candidates) -> Steps:
    return [np.minimum(at.ppv, at.npv)]


@_criterion("MaxSumNPVPPV", symmetric=True, prevalence=True)
def max_ppv_npv_sum(at: Candidates) -> Steps:
    return [at.ppv + at.npv]


@_criterion("MaxProdNPVPPV", symmetric=True, prevalence=True)
def max_ppv_npv_product(at: Candidates) -> Steps:
    return [at.ppv * at.npv]


@_criterion("ValueDLR.Positive")
def target_positive_lr(at: Candidates, positive_lr: float = 2) -> Steps:
    return [-abs(at.sensitivity * at.n_negative / at.fp - positive_lr)]


@_criterion("ValueDLR.Negative")
def target_negative_lr(at: Candidates, negative_lr: float = 0.5) -> Steps:
    return [-abs(at.fn / at.n_positive / at.specificity - negative_lr)]


@_criterion("MaxDOR", symmetric=True)
def max_odds_ratio(at: Candidates) -> Steps:
    tp, fp, tn, fn = (np.where(n == 0, 0.5, n) for n in (at.tp, at.fp, at.tn, at.fn))
    return [tp * tn / (fp * fn)]


@_criterion("MinPvalue", symmetric=True)
def min_p_value(at: Candidates, p_adjust: str = "miller_siegmund") -> Steps:
    # P-values underflow, so rank on the statistic. `p_adjust` moves no cut-off.
    return [at.chi_square]


@_criterion("ObservedPrev", reads_values=True)
def closest_to_prevalence(at: Candidates) -> Steps:
    low, high = at.extremes
    is_probability = (low >= 0) & (high <= 1)
    risk = np.where(is_probability, at.values, (at.values - low) / (high - low))
    return [-abs((risk if at.sign > 0 else 1 - risk) - at.prevalence)]


@_criterion("MeanPrev", reads_values=True)
def closest_to_mean(at: Candidates) -> Steps:
    low, high = at.extremes
    place = (at.values - low) / (high - low)
    mean = np.nansum(place * at.weight, axis=-1, keepdims=True) / at.n
    return [-abs(place - mean)]


@_criterion("PrevalenceMatching", symmetric=True)
def prevalence_matching(at: Candidates) -> Steps:
    return [-abs((at.tp + at.fp) / at.n - at.prevalence)]
