"""The decorators for compiled code, and the model's functions made ready for it.

The disk cache uses private names of numba, which is why `pyproject.toml` bounds its version. Each
is read outside any `try`, so that a numba without it fails at once and never just runs uncached.
"""

import gc
import pickle
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import boolean, int32, types, uint64
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, overload, register_jitable, type_callable

from sim.base import own_code
from sim.base.progress import notice, restart_estimates, waiting
from sim.model import course, moves

F = TypeVar("F", bound=Callable[..., Any])
_ALWAYS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_PART = _ALWAYS | {"_nrt": False}
_INLINE = _PART | {"forceinline": True}

COMPILING = "compiling for this processor, once, in about a minute at most"
DISABLED: bool = numba.config.DISABLE_JIT
if DISABLED:
    notice("NUMBA_DISABLE_JIT is set, so everything runs as plain Python, and far more slowly")


def kernel(function: F) -> F:
    """Compile a function to run without the GIL, and cache it on disk where that is possible."""
    return _cached(function)


def lean_kernel(function: F) -> F:
    """A kernel that makes no arrays, and so can do without numba's atomic reference counts."""
    return _cached(function, _nrt=False)


def part(function: F) -> F:
    """A large part of a kernel, which makes no arrays. It compiles sooner than a kernel would."""
    return cast(F, register_jitable(**_PART)(function))


def inline(function: F) -> F:
    """A small part of a kernel, which makes no arrays either. Python can still call it."""
    return cast(F, register_jitable(**_INLINE)(function))


def _cached(function: F, **options: Any) -> F:
    if DISABLED:
        return np.errstate(all="ignore")(function)  # kernels rely on integers wrapping round
    # numba's cache misses edits to other files, so the name that it caches under has to change.
    function.__qualname__ += f"_{own_code.digest(function.__module__)[:8]}"
    compiled = numba.njit(nogil=True, **_ALWAYS, **options)(function)
    with suppress(RuntimeError):  # numba found no folder that it can write to
        cache = _Cache(function)
        del compiled._cache  # which fails if numba now keeps its cache under another name
        compiled._cache = cache
    return cast(F, compiled)


def awaits_compiling(function: Any) -> bool:
    """Whether a kernel has a place on disk, and nothing in it."""
    if DISABLED or function.signatures or not isinstance(function._cache, _Cache):
        return False
    with suppress(Exception):  # a damaged file is mended when the kernel is called
        return not function._cache.read_index()
    return False


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own fails for good on a file that was cut short, and on a full disk."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self.read_index, self._read_kernel = self._cache_file._load_index, self._load_overload

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it needs to compile, which takes longer than NumPy.
        rtsys.initialize(context)
        try:
            return self._read_kernel(signature, context)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*entry)


class _Compiling(event.Listener):  # type: ignore[misc]
    """Says so while numba compiles a kernel of ours, which it does for one thread at a time."""

    def __init__(self) -> None:
        self._depth, self._afterwards = 0, ExitStack()

    def on_start(self, started: Any) -> None:
        self._depth += 1
        home = started.data["dispatcher"].py_func.__module__ or ""
        if self._depth == 1 and home.startswith("sim."):
            self._afterwards.enter_context(waiting(COMPILING))
            self._afterwards.callback(restart_estimates)
            if gc.isenabled():  # numba makes millions of objects, and frees few
                self._afterwards.callback(gc.enable)
                gc.disable()

    def on_end(self, ended: Any) -> None:
        self._depth = max(self._depth - 1, 0)
        if not self._depth:
            self._afterwards.close()


event.register("numba:compile", _Compiling())


def high_word(one: Any, other: Any) -> Any:
    """The upper half of the product of two unsigned 64-bit numbers."""
    return np.uint64(int(one) * int(other) >> 64)


def _write_high_word(code: Any, one: Any, other: Any) -> Any:
    wide = type(one.type)(128)
    product = code.mul(code.zext(one, wide), code.zext(other, wide))
    return code.trunc(code.lshr(product, wide(64)), one.type)


def compile_as(function: Callable[..., Any], compiled: Callable[..., Any]) -> None:
    overload(function, jit_options=_INLINE, strict=False)(lambda *kinds: compiled)


def write_as(function: Callable[..., Any], signature: Any, write: Callable[..., Any]) -> None:
    """For a function of numbers: `write(code, *values)` puts its instructions at each call.

    That is quicker than compiling a function for each mix of types that it is called with.
    """
    infer_global(function)(type("Template", (ConcreteTemplate,), {"cases": [signature]}))
    lower_builtin(function, *signature.args)(lambda _, code, __, values: write(code, *values))


def write_in_place(function: Callable[..., Any], write: Callable[..., Any], gives: Any) -> None:
    """The same for arguments of any type: `write(context, code, their types, *values)`."""
    type_callable(function)(lambda context: wraps(function)(lambda *kinds: gives))
    lower_builtin(function, types.VarArg(types.Any))(
        lambda context, code, signature, values: write(context, code, signature.args, *values)
    )


def _whichever_is(order: str) -> Callable[..., Any]:
    return lambda code, one, other: code.select(code.icmp_signed(order, one, other), one, other)


write_as(high_word, uint64(uint64, uint64), _write_high_word)
write_as(course.pick, int32(boolean, int32, int32), lambda code, *values: code.select(*values))
write_as(course.higher, int32(int32, int32), _whichever_is(">"))
write_as(course.lower, int32(int32, int32), _whichever_is("<"))
for _function in (*course.SHARED, moves.pack, moves.pack_answer, moves.unpack):
    inline(_function)
