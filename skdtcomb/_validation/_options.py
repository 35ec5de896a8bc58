"""Checks of parameters."""

import difflib
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._tables import typed_decimals

# What users of R and of other libraries type, and the option that they mean.
_MEANT = {"<": "higher", ">": "lower", "true": "zscore"}


def check_option(name: str, value: Any, options: Iterable[str]) -> str:
    """Return the option that `value` spells, in any letter case."""
    spellings = {option.lower(): option for option in options}
    typed = str(value).lower()
    if isinstance(value, str) and typed in spellings:
        return spellings[typed]
    close = difflib.get_close_matches(typed, spellings, n=3)
    if _MEANT.get(typed) in spellings:
        close = [_MEANT[typed]]
    hint = " or ".join(repr(spellings[option]) for option in close)
    raise ValueError(
        f"Unknown {name} {value!r}. "
        + (f"Did you mean {hint}? " if hint else "")
        + f"The choices are {', '.join(spellings.values())}."
    )


def check_number(
    name: str,
    value: Any,
    low: float = -np.inf,
    high: float = np.inf,
    *,
    strict: bool = False,
    integer: bool = False,
) -> Any:
    """Return a finite number between `low` and `high`, which `strict` excludes."""
    if isinstance(value, np.float32):  # it must equal the marker value it came from
        value = typed_decimals(np.array([value])).item()
    if (
        isinstance(value, Integral if integer else Real)
        and not isinstance(value, bool)
        and abs(number := float(value)) < np.inf
        and (low < number < high if strict else low <= number <= high)
    ):
        return value
    opening = "(" if strict or low == -np.inf else "["
    closing = ")" if strict or high == np.inf else "]"
    raise ValueError(
        f"{name} must be {'an integer' if integer else 'a number'} in "
        f"{opening}{low}, {high}{closing}; got {value!r}."
    )


def check_flag(name: str, value: Any) -> bool:
    """Refuse text such as "no", which Python would take for True."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


Check = Callable[[str, Any], Any]


def number(
    low: float = -np.inf,
    high: float = np.inf,
    *,
    strict: bool = False,
    integer: bool = False,
) -> Check:
    """Make an entry of a parameter table from the arguments of `check_number`."""
    return partial(check_number, low=low, high=high, strict=strict, integer=integer)


def one_of(*options: str) -> Check:
    """Make an entry of a parameter table for a choice among names."""
    return partial(check_option, options=options)


def optional(check: Check) -> Check:
    """Let an entry of a parameter table take None too."""
    return lambda name, value: None if value is None else check(name, value)


def check_params(estimator: Any) -> SimpleNamespace:
    """Check parameters by the `_checks` tables of a class and its bases.

    The result holds their values, with each option in its own spelling.
    """
    table = _checks_of(estimator.__class__)
    return SimpleNamespace(
        **{name: check(name, getattr(estimator, name)) for name, check in table.items()}
    )


@lru_cache
def _checks_of(kind: type) -> dict[str, Check]:
    tables = (vars(cls).get("_checks", {}) for cls in reversed(kind.__mro__))
    return {name: check for table in tables for name, check in table.items()}
