"""The names and parameters that criteria take."""

from typing import Any

from .._validation import check_flag, check_number, check_option
from ._criteria import DEFINITIONS, R_NAMES

METHODS = ["empirical", "smoothed", "binormal", "neural"]
TWO_CUTOFFS = "rule_out_rule_in"
# What a floor on sensitivity or specificity promises about new patients.
PROMISES = ["on_average", "confidence_level"]
P_ADJUSTMENTS = ["miller_siegmund", "altman_5", "altman_10"]
_R_PARAMETERS = {
    "valueSe": "sensitivity",
    "valueSp": "specificity",
    "valuePPV": "ppv",
    "valueNPV": "npv",
    "CFP": "cost_fp",
    "CFN": "cost_fn",
}
# R ignores costs unless one of these is set. Here, giving a cost sets it.
_SWITCHES = {
    "generalized": {"cost_fp", "cost_fn", "prevalence"},
    "weighted": {"cost_fp", "cost_fn"},
}


def readable_name(name: Any) -> str:
    if isinstance(name, str) and name in DEFINITIONS:
        return name
    name = check_option(
        "cut-off criterion", name, [*R_NAMES, *DEFINITIONS, TWO_CUTOFFS]
    )
    if name == TWO_CUTOFFS:
        raise ValueError(
            f"{name!r} is an estimator's `cutoff`. For one score, use "
            "'sensitivity_at_least' and 'specificity_at_least', or inconclusive_range."
        )
    return R_NAMES.get(name, name)


def check_criterion_params(
    criterion: str, known: list[str], params: dict[str, Any]
) -> dict[str, Any]:
    checked = {}
    for name, value in params.items():
        if name not in known:
            raise ValueError(
                f"The criterion {criterion} does not use {name!r}. "
                f"It takes {', '.join(known) or 'no parameters'}.{_hint(name, known)}"
            )
        if value is not None:
            checked[name] = _check_param(name, value, known)
    for switch, implied_by in _SWITCHES.items():
        given = sorted(implied_by & checked.keys())
        if switch in known and given and not checked.setdefault(switch, True):
            raise ValueError(
                f"With {switch}=False, {criterion} does not use {given[0]!r}. "
                "Leave one of them out."
            )
    return checked


def _hint(name: str, known: list[str]) -> str:
    if (meant := _R_PARAMETERS.get(name)) in known:
        return f" Did you mean {meant!r}?"
    if name in ("cutoff", "methods"):
        return " The functions of skdtcomb.cutoffs take the rule as `criterion`."
    if name in PROMISES:
        return " That is for a floor, as in 'sensitivity_at_least'."
    if name == "groups":
        return " Among functions, only optimal_cutoff allows for groups."
    if name == "prevalence":
        return " For predictive values at a prevalence, use metrics.accuracy_table."
    return ""


def _check_param(name: str, value: Any, known: list[str]) -> Any:
    if name in _SWITCHES or name == "on_average":
        return check_flag(name, value)
    if name == "prefer":
        measures = ["ppv", "npv"] if "ppv" in known else ["sensitivity", "specificity"]
        return check_option(name, value, measures)
    if name == "p_adjust":
        return check_option(name, value, P_ADJUSTMENTS)
    if name.startswith("cost_") or name.endswith("_lr"):
        return check_number(name, value, 0, strict=True)
    strict = name in ("prevalence", "confidence_level")
    return check_number(name, value, 0, 1, strict=strict)


def check_method(method: Any) -> str:
    """Return the way to estimate a cut-off. In R, the word means the criterion."""
    if isinstance(method, str) and (method in R_NAMES or method in DEFINITIONS):
        raise ValueError(
            f"{method!r} is a criterion: pass it as `criterion`, or as an estimator's "
            f"`cutoff`. The methods are {', '.join(METHODS)}."
        )
    return check_option("method", method, METHODS)
