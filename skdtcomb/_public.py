"""Pickling under public names, so that saved objects survive a move of files."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def public[Class: type](module: str) -> Callable[[Class], Class]:
    """Make the instances of a class pickle under its name in `module`."""

    def decorate(cls: Any) -> Any:
        def reduce(self: Any, protocol: int) -> Any:
            if type(self) is not cls:
                return object.__reduce_ex__(self, protocol)
            return _new, (f"{module}:{cls.__name__}",), self.__getstate__()

        cls.__reduce_ex__ = reduce
        return cls

    return decorate


def _new(path: str) -> Any:
    """Start to unpickle an instance. Saved files call this as ``skdtcomb._new``."""
    return object.__new__(resolve_name(path))


_new.__module__ = "skdtcomb"
