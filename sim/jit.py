"""The decorators for compiled code."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from sim.base import own_code

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function to run without the GIL, and cache it on disk where that is possible."""
    return _cached(function)


def lean_kernel(function: F) -> F:
    """A kernel that makes no arrays, and so can do without numba's atomic reference counts."""
    return _cached(function, _nrt=False)


def inline(function: F) -> F:
    """A small part of a kernel, which makes no arrays either."""
    return cast(F, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))


def _cached(function: F, **options: Any) -> F:
    # numba's cache misses edits to other files, so the name that it caches under has to change.
    function.__qualname__ += f"_{own_code.digest(function.__module__)[:8]}"
    options |= {"nogil": True, "error_model": "numpy"}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # numba found no folder that it can write to
        compiled._cache = _Cache(function)
    return cast(F, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own fails for good on a file that was cut short, and on a full disk."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*entry)
