"""A criterion with checked parameters, and the search for its optima."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._numerics import Bools, Ints, repeated_values
from .._numerics.ranks import TOLERANCE, Counts
from ._candidates import Candidates
from ._criteria import DEFAULT_FLOOR, DEFINITIONS, Definition, Steps
from ._custom import check_function, user_steps
from ._settings import PROMISES, check_criterion_params, check_method, readable_name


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
    """A named criterion or a function of (tp, fp, tn, fn), with its parameters.

    With `new_patients`, as in estimators, floors hold on average unless the parameters
    say otherwise.
    """

    def __init__(
        self,
        criterion: Any,
        params: Mapping[str, Any] | None,
        *,
        new_patients: bool = False,
    ) -> None:
        params = as_dictionary(params)
        method = params.pop("method", None)
        self.method = "empirical" if method is None else check_method(method)
        self.is_custom = callable(criterion)
        self.params, self.prevalence, self.confidence_level = params, None, None
        self.promises, self.depends_on_class = False, True
        if self.is_custom:
            self.name = getattr(criterion, "__name__", repr(criterion))
            self.definition = Definition(criterion, [])
            check_function(criterion, self.name, params)
            return
        self.name = readable_name(criterion)
        self.definition = definition = DEFINITIONS[self.name]
        known = definition.parameters + PROMISES * bool(definition.floors)
        self.params = params = check_criterion_params(self.name, known, params)
        if params.get("generalized"):  # it is no longer Youden's index that is best
            self.name = "min_misclassification_cost"
            self.definition = definition._replace(counts_errors=True)
        self.prevalence = params.pop("prevalence", None)
        if definition.floors:
            described = method is not None and self.method == "empirical"
            self._read_promise(by_default=new_patients and not described)
        self.depends_on_class = (
            not definition.symmetric
            or self.prevalence not in (None, 0.5)
            or params.get("cost_ratio", 1) != 1
            or params.get("cost_fp", 1) != params.get("cost_fn", 1)
        )

    def _read_promise(self, by_default: bool) -> None:
        self.confidence_level = self.params.pop("confidence_level", None)
        on_average = self.params.pop("on_average", None)
        if on_average and self.confidence_level:
            raise ValueError(
                "A floor holds either on average or at a confidence_level. Leave one "
                "of them out."
            )
        asked = by_default if on_average is None else on_average
        self.promises = bool(asked or self.confidence_level)

    @property
    def floors(self) -> dict[str, float]:
        """The floors on sensitivity and specificity."""
        return {n: self.params.get(n, DEFAULT_FLOOR) for n in self.definition.floors}

    def with_floors(self, floors: dict[str, float]) -> Self:
        """Return the criterion that asks the sample for other floors."""
        other = copy.copy(self)
        other.params = self.params | floors
        return other

    def candidates(self, counts: Counts, sign: int) -> Candidates:
        """List the cut-offs, and infinity where calling nobody positive may be best."""
        if self.definition.counts_errors or self.promises:
            pad = [(0, 0)] * (counts.tp.ndim - 1) + [(0, 1)]
            cutoffs = np.append(counts.cutoffs, np.inf)
            counts = Counts(cutoffs, np.pad(counts.tp, pad), np.pad(counts.fp, pad))
        return Candidates(counts, sign, self.prevalence)

    def optima(self, at: Candidates, allowed: Bools | None = None) -> Bools:
        """Mark the best of the `allowed` candidates; none if none is feasible."""
        with np.errstate(all="ignore"):
            return follow_steps(self._steps(at), at, allowed)

    def solve(self, counts: Counts, sign: int) -> Ints:
        """Return the places of the optimal cut-offs, or raise if there is none.

        One place past the last score means that nobody is positive.
        """
        at = self.candidates(counts, sign)
        optimal = self.optima(at)
        # No cut-off may part two floats that are one value.
        if optimal[repeats := repeated_values(counts.cutoffs)].any():
            allowed = np.ones(len(optimal), dtype=bool)
            allowed[repeats] = False
            optimal = self.optima(at, allowed)
        if not len(places := np.flatnonzero(optimal)):
            with np.errstate(all="ignore"):
                raise InfeasibleCutoffError(self._why_infeasible(at))
        return places if len(places) == 1 else places[places < len(counts.cutoffs)]

    def _steps(self, at: Candidates) -> Steps:
        if self.is_custom:
            return user_steps(self.definition.rule, at, self.params)
        return self.definition.rule(at, **self.params)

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
        if self.promises:
            sentences.append("The floors need that much here to hold on new patients.")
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


def as_dictionary(params: Any) -> dict[str, Any]:
    """Copy a criterion's parameters."""
    if params is not None and not isinstance(params, Mapping):
        raise ValueError(f"cutoff_params must be a dictionary; got {params!r}.")
    return dict(params or {})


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
    return " and ".join(f"{name} >= {floor:.6g}" for name, floor in floors.items())
