"""The one place that says how loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache

# NumPy's error model divides by zero without a branch, which lets loops vectorise.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    """A file that a full disk or a crash has cut short is compiled again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except EOFError, UnpicklingError:
            self.flush()
            return None


def jit[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile on first call, and keep the result on disk where that is possible."""
    compiled = numba.njit(function, **options | _OPTIONS)
    with suppress(RuntimeError):  # neither the package nor the home folder is writable
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def jit_sums[F: Callable[..., Any]](function: F) -> F:
    """Like `jit`, but sums may be reordered, so that reductions vectorise."""
    return jit(function, fastmath={"reassoc", "contract"})


def jit_inner[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only compiled code calls; that takes half the time."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))
