"""A criterion with checked parameters, and the search for its optima."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._numerics import Bools, Floats
from .._numerics.ranks import TOLERANCE, Counts
from .._validation import check_flag, check_number, check_option
from ._candidates import Candidates
from ._criteria import DEFINITIONS, R_NAMES, Steps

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


class InfeasibleCutoffError(ValueError):
    """No cut-off meets the criterion. The message says what is attainable.

    Examples
    --------
    >>> from skdtcomb.cutoffs import InfeasibleCutoffError, optimal_cutoff
    >>> try:
    ...     optimal_cutoff([0, 1, 1, 0], [1, 2, 3, 4], "specificity_at_least")
    ... except InfeasibleCutoffError as error:
    ...     print(error)
    No cut-off has specificity >= 0.85. The highest specificity is 0.5. ...
    """


class Criterion:
    """A named criterion or a function of (tp, fp, tn, fn), with its parameters."""

    def __init__(self, criterion: Any, params: Mapping[str, Any] | None) -> None:
        if params is not None and not isinstance(params, Mapping):
            raise ValueError(f"cutoff_params must be a dictionary; got {params!r}.")
        params = dict(params or {})
        self.params, self.prevalence = params, None
        if callable(criterion):
            self.name = getattr(criterion, "__name__", repr(criterion))
            self.depends_on_class = True
            self._steps = lambda at: _user_steps(criterion, at, self.params)
            return
        self.name = _readable_name(criterion)
        rule, known, symmetric = DEFINITIONS[self.name]
        self.params = params = _check_params(self.name, known, params)
        if params.get("generalized"):  # it is no longer Youden's index that is best
            self.name = "min_misclassification_cost"
        self.prevalence = params.pop("prevalence", None)
        self.depends_on_class = (
            not symmetric
            or self.prevalence not in (None, 0.5)
            or params.get("cost_ratio", 1) != 1
            or params.get("cost_fp", 1) != params.get("cost_fn", 1)
        )
        self._steps = lambda at: rule(at, **params)

    def optima(self, at: Candidates, allowed: Bools | None = None) -> Bools:
        """Mark the best of the `allowed` candidates; none if none is feasible."""
        with np.errstate(all="ignore"):
            return follow_steps(self._steps(at), at, allowed)

    def solve(self, counts: Counts, sign: int) -> tuple[Candidates, Bools]:
        """Return the candidates and the optimal ones, or raise if there is none."""
        at = Candidates(counts, sign, self.prevalence)
        optimal = self.optima(at)
        if not optimal.any():
            with np.errstate(all="ignore"):
                raise InfeasibleCutoffError(self._why_infeasible(at))
        return at, optimal

    def _why_infeasible(self, at: Candidates) -> str:
        floors = self._steps(at)[0]
        if len(at.tp) == 1:
            return (
                f"No cut-off meets {self.name}: every subject has the same score, so "
                "only sensitivity 1 with specificity 0 is attainable."
            )
        if not isinstance(floors, dict):
            return f"The criterion {self.name} is undefined (NaN) at every cut-off."
        sentences = [f"No cut-off has {_floors_text(floors)}."]
        for name in floors:
            others = {other: floors[other] for other in floors if other != name}
            if not (meets := _meets(others, at)).any():
                others, meets = {}, _meets({}, at)
            best = np.fmax.reduce(getattr(at, name)[meets])
            # Rounded down, so that the figure shown is a floor that can be met.
            shown = np.floor((best + TOLERANCE) * 1e6) / 1e6
            given = f" with {_floors_text(others)}" if others else ""
            sentences.append(f"The highest {name}{given} is {shown:g}.")
        return " ".join([*sentences, "Lower the floor, or check the direction."])


def follow_steps(steps: Steps, at: Any, tied: Bools | None = None) -> Bools:
    """Narrow the candidates step by step, along the last axis."""
    for number, step in enumerate(steps):
        if isinstance(step, dict):
            tied = _meets(step, at) if tied is None else tied & _meets(step, at)
            continue
        value = step if tied is None else np.where(tied, step, np.nan)
        best = np.fmax.reduce(value, axis=-1, keepdims=True)
        lowest = np.fmin(best - TOLERANCE, best * (1 - TOLERANCE * np.sign(best)))
        # An undefined value drops out of the first step, and ranks last in others.
        undecided = tied & np.isnan(best) if number and tied is not None else None
        tied = value >= lowest if undecided is None else (value >= lowest) | undecided
    assert tied is not None
    return tied


def _meets(floors: dict[str, float], at: Candidates) -> Bools:
    meets = np.ones(at.tp.shape, dtype=bool)
    for name, floor in floors.items():
        meets &= getattr(at, name) >= floor - TOLERANCE
    return meets


def _floors_text(floors: dict[str, float]) -> str:
    return " and ".join(f"{name} >= {floor}" for name, floor in floors.items())


def _readable_name(name: Any) -> str:
    if isinstance(name, str) and name in DEFINITIONS:
        return name
    name = check_option("cut-off criterion", name, [*R_NAMES, *DEFINITIONS])
    return R_NAMES.get(name, name)


def _check_params(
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
    if name in ("cutoff", "method", "methods"):
        return " The functions of skdtcomb.cutoffs take the rule as `criterion`."
    if name == "prevalence":
        return " For predictive values at a prevalence, use metrics.accuracy_table."
    return ""


def _check_param(name: str, value: Any, known: list[str]) -> Any:
    if name in _SWITCHES:
        return check_flag(name, value)
    if name == "prefer":
        measures = ["ppv", "npv"] if "ppv" in known else ["sensitivity", "specificity"]
        return check_option(name, value, measures)
    if name == "p_adjust":
        return check_option(name, value, P_ADJUSTMENTS)
    if name.startswith("cost_") or name.endswith("_lr"):
        return check_number(name, value, 0, strict=True)
    return check_number(name, value, 0, 1, strict=name == "prevalence")


def _user_steps(
    function: Callable[..., Any], at: Candidates, params: dict[str, Any]
) -> Steps:
    """Call a user's function on one sample's own cut-offs at a time."""
    cells = np.stack([at.tp, at.fp, at.tn, at.fn], axis=-2)
    present = at.weight > 0
    values = np.full(present.shape, np.nan)
    for sample in np.ndindex(present.shape[:-1]):
        kept = present[sample]
        values[sample][kept] = _user_values(function, cells[sample][:, kept], params)
    return [values]


def _user_values(
    function: Callable[..., Any], cells: Floats, params: dict[str, Any]
) -> Floats:
    try:
        values = np.asarray(function(*cells.copy(), **params), dtype=float)
    except (TypeError, ValueError):  # written for numbers, with `if`, `min` or `math`
        values = np.array([function(*table, **params) for table in cells.T], float)
    if values.shape != cells.shape[1:]:
        raise ValueError(
            "A criterion takes the arrays (tp, fp, tn, fn) and returns one number for "
            f"each of the {cells.shape[1]} cut-offs; it returned shape {values.shape}."
        )
    # Values in tiny units must not all be within the tolerance of each other.
    size = np.abs(values).max(initial=0, where=np.isfinite(values))
    return values / size if 0 < size < 1 else values
