"""The public import path of a class."""

from collections.abc import Callable
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)


def public(module: str) -> Callable[[_Class], _Class]:
    """Make a class pickle under `module`, so saved models survive a move of files."""

    def rename(cls: _Class) -> _Class:
        cls.__module__ = module
        return cls

    return rename
