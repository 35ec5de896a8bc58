"""From an estimator's `cutoff` and `cutoff_params` to its thresholds."""

from functools import cache
from typing import Any

import numpy as np

from .._numerics import Bools, Floats, midpoint
from .._numerics.ranks import count_table
from .._validation import check_number
from ..metrics import SIGNS
from ._estimate import estimate_cutoff
from ._floors import warn_if_short
from ._search import Criterion, as_dictionary
from ._settings import PROMISES, TWO_CUTOFFS, check_criterion_params
from ._subjects import count_subjects

_ZONE_FLOOR = 0.95


def is_fixed(cutoff: Any) -> bool:
    """Say whether `cutoff` is the threshold itself, or a pair, and not a criterion."""
    return not (isinstance(cutoff, str) or callable(cutoff))


def depends_on_class(cutoff: Any, params: dict[str, Any] | None) -> bool:
    """Check the settings, and say whether a criterion needs a known positive class."""
    if not is_fixed(cutoff):
        return any(rule.depends_on_class for rule in _criteria(cutoff, params))
    thresholds = fixed_thresholds(cutoff)
    if params:
        raise ValueError(
            f"The fixed cutoff={cutoff} does not use cutoff_params={params!r}. "
            "Name a criterion, or leave them out."
        )
    return len(thresholds) == 2


def is_plain_youden(cutoff: Any, params: dict[str, Any] | None) -> bool:
    """Say whether a calibrated risk has its best cut-off at the prevalence."""
    return isinstance(cutoff, str) and cutoff.lower() == "youden" and not params


def promises_floor(cutoff: Any, params: dict[str, Any] | None) -> bool:
    """Say whether a floor must hold on new patients, and so needs held-out scores."""
    return not is_fixed(cutoff) and _criteria(cutoff, params)[0].promises


def fixed_thresholds(cutoff: Any, direction: str | None = None) -> tuple[float, ...]:
    """Check a number, or a pair in the order rule out, rule in."""
    if not (isinstance(cutoff, tuple | list | np.ndarray) and np.shape(cutoff) == (2,)):
        return (float(check_number("cutoff", cutoff)),)
    rule_out, rule_in = (float(check_number("cutoff", each)) for each in cutoff)
    if direction and SIGNS[direction] * (rule_in - rule_out) < 0:
        raise ValueError(
            f"Two cut-offs come in the order rule out, rule in, and {direction} scores "
            f"mean disease here. Did you mean cutoff=({rule_in}, {rule_out})?"
        )
    return rule_out, rule_in


def fit_thresholds(
    score: Floats,
    positive: Bools,
    weights: Floats | None,
    cutoff: Any,
    params: dict[str, Any] | None,
    direction: str,
    *,
    groups: np.ndarray | None = None,
    logit: bool = False,
    refitted: bool = False,
) -> tuple[float, ...]:
    """Return one threshold, or the one that rules out and the one that rules in.

    Floors hold on new patients if `score` was not fitted to these rows; `refitted`
    says that it is out-of-fold. With `logit`, scores and thresholds are log-odds.
    """
    if is_fixed(cutoff):
        return fixed_thresholds(cutoff, direction)
    sign = SIGNS[direction]
    counts = count_table(score if sign > 0 else -score, positive, weights)
    rules, found = _criteria(cutoff, params), []
    if not (rules[0].promises or rules[0].method == "smoothed"):
        groups = None  # nothing else asks how many of the rows are independent
    subjects = count_subjects(score, positive, weights, groups)
    subjects = subjects._replace(refitted=refitted)
    for rule in rules:
        found.append(estimate_cutoff(rule, counts, sign, subjects, logit).threshold)
        warn_if_short(rule, subjects)
    if found[0] > found[-1]:  # any cut-off between the two meets both floors
        found = [midpoint(found[1], found[0])] * 2
    return tuple(sign * threshold for threshold in found)


def fit_threshold(
    score: Floats,
    positive: Bools,
    weights: Floats | None,
    cutoff: Any,
    params: dict[str, Any] | None,
    direction: str,
    *,
    groups: np.ndarray | None = None,
) -> float:
    """Return the threshold that `predict` applies: of two, the one that rules out."""
    return fit_thresholds(
        score, positive, weights, cutoff, params, direction, groups=groups
    )[0]


def is_empirical(cutoff: Any, params: dict[str, Any] | None) -> bool:
    """Say whether a criterion only chooses between the observed scores."""
    rule = _criteria(cutoff, params)[0]
    return rule.method == "empirical" and not rule.promises


def _criteria(cutoff: Any, params: dict[str, Any] | None) -> list[Criterion]:
    if params is None and isinstance(cutoff, str):
        return _default_criteria(cutoff)
    return _read_criteria(cutoff, params)


@cache  # each fit asks several times
def _default_criteria(name: str) -> list[Criterion]:
    return _read_criteria(name, None)


def _read_criteria(cutoff: Any, params: dict[str, Any] | None) -> list[Criterion]:
    if not (isinstance(cutoff, str) and cutoff.lower() == TWO_CUTOFFS):
        return [Criterion(cutoff, params, new_patients=True)]
    params, measures = as_dictionary(params), ["sensitivity", "specificity"]
    method = params.pop("method", None)
    shared = check_criterion_params(TWO_CUTOFFS, measures + PROMISES, params)
    floors = {name: shared.pop(name, _ZONE_FLOOR) for name in measures}
    return [
        Criterion(
            f"{name}_at_least",
            {name: floor, "method": method} | shared,
            new_patients=True,
        )
        for name, floor in floors.items()
    ]
