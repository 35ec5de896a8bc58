"""A rule as JSON: each dataclass is an object with its fields."""

import json
import math
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from .._numerics import Floats, Ints
from ._definition import Definition
from ._expression import Expression, Input

_FORMAT, _VERSION = "skdtcomb rule", 1
_DEEPEST = 60
_NAMES = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}


def dumps(definition: Definition) -> str:
    """Write a rule, without the fields that have their default."""
    document = {"format": _FORMAT, "version": _VERSION} | _encode(definition)
    return json.dumps(document, allow_nan=False)


def loads(text: str | bytes) -> Definition:
    """Read a rule, checking every value against the type of its field."""
    if not isinstance(text, str | bytes):
        raise ValueError(
            f"from_json takes JSON text, not {type(text).__name__}. For a file, pass "
            "path.read_bytes()."
        )
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError("This is no rule: it is nested too deeply.") from None
    except ValueError as error:
        raise ValueError(f"This is no rule: it is not valid JSON. {error}") from None
    if not isinstance(document, dict) or document.pop("format", None) != _FORMAT:
        raise ValueError(f'This is no rule: it lacks "format": "{_FORMAT}".')
    version = document.pop("version", None)
    if type(version) is not int or version != _VERSION:
        raise ValueError(
            f"The rule has the format version {version!r:.40}, and this release reads "
            f"version {_VERSION}. If the rule is newer, upgrade skdtcomb."
        )
    return _decode(document, Definition, ("rule",))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("An object has the same key twice.")
    return found


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        own = {"type": type(value).__name__} if isinstance(value, Expression) else {}
        pairs = ((field, getattr(value, field.name)) for field in fields(value))
        return own | {f.name: _encode(v) for f, v in pairs if not _same(v, f.default)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(map(_encode, value)) if isinstance(value, tuple) else value


def _same(value: Any, default: Any) -> bool:
    if isinstance(default, float) and math.isnan(default):
        return math.isnan(value)
    return type(value) is type(default) and value == default


def _damaged(path: tuple[Any, ...], cause: str) -> ValueError:
    return ValueError(f"The rule is damaged at {'.'.join(map(str, path))}: {cause}.")


def _decode(value: Any, kind: Any, path: tuple[Any, ...]) -> Any:
    if len(path) > _DEEPEST:
        raise _damaged(path[:4], f"it is nested more than {_DEEPEST} levels deep")
    origin, options = get_origin(kind), get_args(kind)
    if kind in (Floats, Ints):
        return _array(value, kind, path)
    if origin is Union:
        exact = [option for option in options if _written_as(option) is type(value)]
        return _decode(value, (exact or options)[0], path)
    if origin is Literal:
        if value not in options:
            raise _damaged(path, f"it must be one of {options}, not {value!r:.40}")
        return value
    if type(value) not in ((int, float) if kind is float else (_written_as(kind),)):
        wanted = _NAMES.get(kind, "a list" if origin is tuple else "an object")
        raise _damaged(path, f"it must be {wanted}, not {value!r:.40}")
    if origin is tuple:
        return tuple(_decode(v, options[0], (*path, i)) for i, v in enumerate(value))
    if is_dataclass(kind):
        return _instance(value, kind, path)
    if kind in (int, float) and not abs(value) <= (2**63 if kind is int else 1.79e308):
        raise _damaged(path, "the number is not finite, or too large")
    return float(value) if kind is float else value


def _written_as(kind: Any) -> type:
    """Return the Python type that the JSON of a field's type is read into."""
    if get_origin(kind) is tuple:
        return list
    return dict if is_dataclass(kind) else kind or NoneType


def _array(value: Any, kind: Any, path: tuple[Any, ...]) -> np.ndarray:
    item = float if kind == Floats else int
    is_table = isinstance(value, list) and value and isinstance(value[0], list)
    row = tuple[item, ...]  # type: ignore[valid-type]
    numbers = _decode(value, tuple[row, ...] if is_table else row, path)
    if is_table and len(set(map(len, numbers))) > 1:
        raise _damaged(path, "its rows differ in length")
    return np.array(numbers, dtype=item)


def _instance(given: dict[str, Any], kind: Any, path: tuple[Any, ...]) -> Any:
    if kind is Expression:
        name = given.pop("type", None)
        if not isinstance(name, str) or name not in _expressions():
            raise _damaged(path, f"the type {name!r:.40} is unknown")
        kind = _expressions()[name]
    types = _field_types(kind)
    if unknown := given.keys() - types.keys():
        raise _damaged(path, f"the field {min(unknown)!r:.40} is unknown")
    for field in fields(kind):
        if field.name not in given and field.default is MISSING:
            raise _damaged(path, f"the field {field.name!r} is missing")
    found = kind(**{k: _decode(v, types[k], (*path, k)) for k, v in given.items()})
    try:
        getattr(found, "_check", lambda: None)()
    except ValueError as error:
        raise _damaged(path, str(error)) from None
    return found


_field_types = cache(get_type_hints)


@cache
def _expressions() -> dict[str, type]:
    kinds = [*Expression.__subclasses__(), *Input.__subclasses__()]
    own = (kind for kind in kinds if kind.__module__.startswith(__package__))
    return {k.__name__: k for k in own if k is not Input and k.__name__[0] != "_"}
