"""Compiling a user's function with numba, helpers and all."""

import re
import threading
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from types import CellType, FunctionType
from typing import Any

import numba
import numpy as np

from sim.base.arrays import Floats
from sim.policy import parameters
from sim.policy.fingerprint import bytecode, fingerprint, is_library, names_in, surroundings
from sim.policy.positions import Positions, Viewer
from sim.policy.turn import FIELDS

_FIELD_TYPES = {"farkle_chance": "f8", "thrown": "7i8", "kept": "7i8", "can_bank": "?"}
_FIELD_TYPES["last_turn"] = "?"
_lock = threading.Lock()


class CannotCompile(Exception):
    """The message says why."""


class Compiled:
    """A function over many positions at once. Its parameters are data, so settings share it."""

    def __init__(self, function: Any, values: Mapping[str, Any], *, about_banking: bool) -> None:
        if not isinstance(function, FunctionType):
            raise CannotCompile("it is not a plain function")
        settings = {name: p.default for name, p in parameters.declared(function).items()}
        self._values = tuple(map(_as_constant, (settings | dict(values)).values()))
        with _lock:
            digest = fingerprint(function, bytecode(function.__code__))
            self._code = _code_for(function, digest)
            self._code.compile(self._values, about_banking)
        self.fields = self._code.fields

    def __call__(self, viewer: Viewer, positions: Positions) -> Floats:
        """The answers, with NaN wherever the function raised."""
        turns = np.empty(positions.shape, self._code.record)
        for name in self.fields:
            turns[name] = viewer.field(name, positions)
        answers = np.empty(turns.shape)
        self._code.answer_all(turns.ravel(), self._values, answers.ravel())
        return answers


class _Code:
    def __init__(self, function: FunctionType) -> None:
        names: set[str] = set()
        answer = self._answer = _jitted(function, {}, names)
        # The record has only the fields that the code names, so it cannot depend on any other.
        self.fields = [name for name in FIELDS if name in names] or ["target"]
        self.record = np.dtype([(f, _FIELD_TYPES.get(f, "i8")) for f in self.fields], align=True)
        self._verdicts: dict[object, str | None] = {}

        def answer_all(turns: Any, values: tuple[Any, ...], answers: Floats) -> None:
            for place in range(len(turns)):
                try:
                    arguments = (turns[place],) + values  # noqa: RUF005 (numba cannot splat here)
                    answers[place] = answer(*arguments)
                except Exception:
                    answers[place] = np.nan

        self.answer_all = numba.njit(nogil=True)(answer_all)

    def compile(self, values: tuple[Any, ...], about_banking: bool) -> None:
        key = (about_banking, *map(type, values))
        if key not in self._verdicts:
            self._verdicts[key] = self._trouble(values, about_banking)
        if self._verdicts[key]:
            raise CannotCompile(self._verdicts[key])

    def _trouble(self, values: tuple[Any, ...], about_banking: bool) -> str | None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.answer_all(np.empty(0, self.record), values, np.empty(0))
        except Exception as error:  # numba raises many kinds besides its own
            lines = re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()
            cause = next((ln for ln in lines if ln.strip() and not ln.startswith("Failed")), "")
            return f"numba cannot compile it ({cause.strip()[:120] or type(error).__name__})"
        returned = self._answer.nopython_signatures[-1].return_type
        wanted = numba.types.Boolean if about_banking else (numba.types.Number, numba.types.Boolean)
        return None if isinstance(returned, wanted) else "it does not always return the right type"


@lru_cache(maxsize=64)
def _code_for(function: FunctionType, digest: str) -> _Code:
    """numba freezes globals, so the digest of those is part of the key."""
    return _Code(function)


def _jitted(function: FunctionType, done: dict[Callable[..., Any], Any], names: set[str]) -> Any:
    """A compiled copy in which helpers are compiled copies too. Collects the names they use."""
    if function in done:
        return done[function]
    code, space = function.__code__, dict(function.__globals__)
    cells = tuple(CellType() for _ in code.co_freevars)
    twin = FunctionType(code, space, function.__name__, function.__defaults__, cells)
    # numba imports a function's module, which a helper from a bot's folder does not allow.
    twin.__kwdefaults__, twin.__module__ = function.__kwdefaults__, __name__
    done[function] = numba.njit(boundscheck=True)(twin)
    names |= names_in(code)
    for name, value in surroundings(function).items():
        value = getattr(value, "py_func", value)
        is_helper = isinstance(value, FunctionType) and not is_library(value)
        value = _jitted(value, done, names) if is_helper else _as_constant(value)
        if name in code.co_freevars:
            cells[code.co_freevars.index(name)].cell_contents = value
        else:
            space[name] = value
    return done[function]


def _as_constant(value: Any) -> Any:
    return tuple(map(_as_constant, value)) if isinstance(value, list) else value
