"""Compiling a user's function with numba, helpers and all."""

import dis
import re
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from sim.base.arrays import Floats
from sim.game.turn import FIELDS
from sim.policy.functions import faithful
from sim.policy.functions.faithful import CannotCompile
from sim.policy.functions.positions import Positions, Viewer
from sim.usercode.fingerprint import cache_key
from sim.usercode.libraries import is_library
from sim.usercode.references import nested, references

_FIELD_TYPES = {"farkle_chance": "f8", "thrown": "7i8", "kept": "7i8", "can_bank": "?"}
_FIELD_TYPES["last_turn"] = "?"


class Compiled:
    """A bot's function, compiled for many positions. All its settings share the code."""

    def __init__(self, call: partial[Any], players: int, *, is_choice: bool) -> None:
        function, values = call.func, call.keywords
        if not isinstance(function, FunctionType):
            raise CannotCompile("it is not a plain function")
        if numba.config.DISABLE_JIT:
            raise CannotCompile("NUMBA_DISABLE_JIT is set")
        self._values = tuple(map(faithful.constant, values.values()))
        # numba's own lock, as it and `_verdict` must not catch warnings in two threads at once.
        with global_compiler_lock:
            digest = cache_key(function)
            self._code = (
                _code_for(function, players, digest) if digest else _Code(function, players)
            )
            self._code.compile(self._values)
        self.fields, self._is_choice = self._code.fields, is_choice

    def __call__(self, viewer: Viewer, positions: Positions) -> Floats:
        """The answers at some positions, with NaN wherever Python must be asked instead."""
        turns = np.empty(positions.shape, self._code.record)
        for name in self.fields:
            turns[name] = viewer.field(name, positions)
        answers = np.full(turns.shape, np.nan)
        self._code.answer_all(turns.ravel(), self._values, answers.ravel())
        if self._is_choice:
            answers[(answers < 0) | (answers > 1)] = np.nan
        else:
            answers[(abs(answers) > faithful.LARGEST) & np.isfinite(answers)] = np.nan
        return answers


class _Code:
    def __init__(self, function: FunctionType, players: int) -> None:
        names: set[str] = set()
        answer = self._answer = _jitted(function, {}, names)
        # The record has only the fields that the code names, so it cannot depend on any other.
        self.fields = [name for name in FIELDS if name in names] or ["target"]
        types = _FIELD_TYPES | {"scores": f"{players}i8"}
        self.record = np.dtype([(f, types.get(f, "i8")) for f in self.fields], align=True)
        self._verdicts: dict[object, Any] = {}
        """The type of the answer, or why there is none, by the numba types of the parameters."""

        def answer_all(turns: Any, values: tuple[Any, ...], answers: Floats) -> None:
            # The `try` holds as little as it can, since every line of one is slow to compile.
            for place in range(len(turns)):
                arguments = (turns[place],) + values  # noqa: RUF005 (numba cannot splat here)
                try:
                    answer_here = answer(*arguments)
                except:  # noqa: E722
                    continue
                answers[place] = answer_here

        self.answer_all = numba.njit(nogil=True, no_cfunc_wrapper=True)(answer_all)

    def compile(self, values: tuple[Any, ...]) -> None:
        try:
            key = numba.typeof(values)
        except (ValueError, numba.NumbaError):
            raise CannotCompile("numba has no type for one of its parameters") from None
        if key not in self._verdicts:
            self._verdicts[key] = self._verdict(values)
        verdict = self._verdicts[key]
        if isinstance(verdict, str):
            raise CannotCompile(verdict)
        if not isinstance(verdict, numba.types.Number | numba.types.Boolean):
            raise CannotCompile("it does not always return the right type")

    def _verdict(self, values: tuple[Any, ...]) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.answer_all(np.empty(0, self.record), values, np.empty(0))
        except CannotCompile as reason:
            return str(reason)
        except Exception as error:  # numba raises many kinds besides its own
            lines = re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()
            cause = next((ln for ln in lines if ln.strip() and not ln.startswith("Failed")), "")
            return f"numba cannot compile it ({cause.strip()[:120] or type(error).__name__})"
        return self._answer.nopython_signatures[-1].return_type


@lru_cache(maxsize=64)
def _code_for(function: FunctionType, players: int, digest: str) -> _Code:
    """A function's compiled code. numba freezes globals, so their digest is part of the key."""
    return _Code(function, players)


def _jitted(function: FunctionType, done: dict[Callable[..., Any], Any], names: set[str]) -> Any:
    """A compiled copy of a function and its helpers, which sees only what is safe to compile.

    The attributes that they read are added to `names`.
    """
    if function in done:
        if done[function] is None:
            raise CannotCompile(f"{function.__name__} calls itself")
        return done[function]
    done[function], code = None, function.__code__
    if code.co_exceptiontable or len(list(nested(code))) > 1:
        raise CannotCompile("it has a try, a comprehension or a function inside it")
    # The function `round` is not the field of that name.
    names.update(each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_ATTR")
    # numba imports a function's module, which a helper from a bot's folder does not allow.
    space = ModuleType(__name__)
    for (*modules, name), value in references(function).items():
        place = space
        for module in modules:
            place = vars(place).setdefault(module, ModuleType(module))
        value = getattr(value, "py_func", value)
        is_helper = isinstance(value, FunctionType) and not is_library(value)
        vars(place)[name] = _jitted(value, done, names) if is_helper else faithful.constant(value)
    cells = tuple(CellType(vars(space).get(name)) for name in code.co_freevars)
    defaults = function.__defaults__ and faithful.constant(function.__defaults__)
    twin = FunctionType(code, vars(space), function.__name__, defaults, cells)
    twin.__kwdefaults__ = {
        n: faithful.constant(v) for n, v in (function.__kwdefaults__ or {}).items()
    }
    done[function] = faithful.jit(twin)
    return done[function]
