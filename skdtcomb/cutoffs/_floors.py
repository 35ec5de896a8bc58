"""What a sample must reach for a floor to hold on new patients.

Cut at the k-th lowest of n cases, and the share of new cases below the cut-off is
Beta(k, n + 1 - k), whatever the scores' distribution. Its mean gives the rule for a
floor that holds on average, and its upper quantile that for a confidence level.
"""

import math

from scipy.optimize import brentq
from scipy.special import betainc

from .._numerics.ranks import TOLERANCE
from ..exceptions import FloorWarning
from ..metrics import warn_caller
from ._search import Criterion, InfeasibleCutoffError
from ._subjects import Subjects

# Ranks of out-of-fold scores only approximate those under the final fit. In simulation,
# keeping this many errors in hand makes up for that.
_RESERVE = 0.25
_CLASSES = {"sensitivity": "cases", "specificity": "controls"}


def warn_if_short(rule: Criterion, subjects: Subjects) -> None:
    """Give the figure to expect where a floor is out of reach even on average."""
    if not rule.promises or rule.confidence_level:
        return
    for name, floor in rule.floors.items():
        if _spare(n := getattr(subjects, _CLASSES[name]), floor) < 0:
            needed = floor / (1 - floor) if floor < 1 else math.inf
            warn_caller(
                f"A {name} of {floor} on new patients {_shortage(name, needed, n)}. "
                "The cut-off calls all of them rightly, so expect a "
                f"{name} of {n / (n + 1):.3f}.",
                FloorWarning,
            )


def _refuse_if_short(name: str, n: float, floor: float, level: float) -> None:
    if floor**n > 1 - level + TOLERANCE:
        needed = math.log(1 - level, floor) if floor < 1 else math.inf
        raise InfeasibleCutoffError(
            f"A {name} of {floor} at confidence_level={level} "
            f"{_shortage(name, needed, n)}. Lower the floor or the level, or leave the "
            "level out."
        )


def _shortage(name: str, needed: float, n: float) -> str:
    found = f"there are {n:,.0f}" if n % 1 == 0 else f"these count as {n:,.1f}"
    if needed == math.inf:
        return f"holds for no number of {_CLASSES[name]}; {found}"
    return f"needs {math.ceil(needed - 1e-9):,} {_CLASSES[name]}; {found}"


def sample_rules(rule: Criterion, subjects: Subjects) -> list[tuple[float, Criterion]]:
    """Return the criteria to apply to the sample, each with its cut-off's weight.

    The average usually asks for a place between two ranks, and so for two criteria.
    """
    sizes = {name: getattr(subjects, _CLASSES[name]) for name in rule.floors}

    reserve = _RESERVE * subjects.refitted

    def allowing(errors: dict[str, float]) -> Criterion:
        return rule.with_floors({k: 1 - errors[k] / n for k, n in sizes.items()})

    level, spare = rule.confidence_level, {}
    for name, floor in rule.floors.items():
        n = sizes[name]
        errors = _spare_at(name, n, floor, level) if level else _spare(n, floor)
        spare[name] = errors - reserve if level else max(errors - reserve, 0)
    # The cut-off rests on the floor of the measure that is not maximised.
    held = min(spare, key=lambda name: name == rule.params.get("prefer", "specificity"))
    if level:  # with no error to keep in hand, it goes part of a rank past the last
        allowed = {name: max(errors, 0.0) for name, errors in spare.items()}
    else:
        allowed = {name: float(int(errors)) for name, errors in spare.items()}
    fraction = spare[held] - allowed[held]
    rules = [(1 - fraction, allowing(allowed))]
    if abs(fraction) > 1e-6:
        rules.append((fraction, allowing(allowed | {held: allowed[held] + 1})))
    return rules


def _spare(n: float, floor: float) -> float:
    """Return how many of n may be miscalled for the floor to hold on average."""
    return round((n + 1) * (1 - floor) - 1, 9)


def _spare_at(name: str, n: float, floor: float, level: float) -> float:
    """Return how many may be miscalled for it to hold in a share of studies."""

    def excess(errors: float) -> float:
        return betainc(n - errors, errors + 1, floor) - (1 - level)

    _refuse_if_short(name, n, floor, level)
    most = n * (1 - TOLERANCE)
    if excess(0) >= 0:
        return 0.0
    return n if excess(most) <= 0 else brentq(excess, 0, most)
