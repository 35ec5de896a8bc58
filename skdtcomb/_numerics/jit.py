"""The one place that says how loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# NumPy's error model divides by zero without a branch, which lets loops vectorise.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def jit(function: _Function, **options: Any) -> _Function:
    """Compile on first call, and keep the result on disk where that is possible."""
    options |= _OPTIONS
    try:
        return cast(_Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # neither the package folder nor the home folder is writable
        return cast(_Function, numba.njit(function, **options))


def jit_sums(function: _Function) -> _Function:
    """Like `jit`, but sums may be reordered, so that reductions vectorise."""
    return jit(function, fastmath={"reassoc", "contract"})


def jit_inner(function: _Function) -> _Function:
    """Compile a function that only compiled code calls; that takes half the time."""
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))
