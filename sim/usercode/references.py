"""What a function refers to outside itself."""

import builtins
import dis
import importlib
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from sim.usercode import neighbours
from sim.usercode.libraries import is_library, is_library_name

Path = tuple[str, ...]
"""A name and the attributes that are read from it: `lib.config.LIMIT`."""


def references(function: FunctionType) -> dict[Path, Any]:
    """The globals, builtins and enclosing variables that a function reads.

    A module is followed to the member that is read. It is listed itself only where the function
    handles it whole, as in `getattr(config, key)`.
    """
    enclosing = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            enclosing[name] = cell.cell_contents
    found = {}
    for is_global, (name, *attributes) in _paths(function.__code__):
        spaces = (function.__globals__, vars(builtins)) if is_global else (enclosing,)
        if homes := [space for space in spaces if name in space]:
            path, value = [name], homes[0][name]
            while isinstance(value, ModuleType) and attributes and _has(value, attributes[0]):
                path.append(attributes.pop(0))
                value = getattr(value, path[-1])
            found[tuple(path)] = value
    return dict(sorted(found.items()))


def imported_inside(function: FunctionType) -> dict[str, ModuleType | None]:
    """The modules that a function imports as it runs. None stands for a library or a failure."""
    beside = function.__globals__.get(neighbours.GLOBAL_NAME)
    importers: dict[str, Any] = {}
    at_hand = *references(function).values(), *(function.__defaults__ or ())
    has_importer = any(map(neighbours.is_localised, at_hand))
    for code in nested(function.__code__):
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME":
                importers[step.argval] = importlib.import_module
        if beside and (has_importer or neighbours.GLOBAL_NAME in code.co_names):
            texts = [const for const in code.co_consts if isinstance(const, str)]
            importers |= {text: beside.module for text in texts if beside.has(text)}
    found: dict[str, ModuleType | None] = dict.fromkeys(sorted(importers))
    for name in found:
        with suppress(Exception, SystemExit):  # the bot meets that itself, if it ever gets there
            if not is_library_name(name.partition(".")[0]):
                found[name] = importers[name](name)
    return found


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code of a function, and of all those written inside it."""
    yield code
    for const in code.co_consts:
        if isinstance(const, CodeType):
            yield from nested(const)


def _has(module: ModuleType, name: str) -> bool:
    # Asking a library for what it has not loaded yet could take seconds.
    if is_library(module):
        member = vars(module).get(name)
        return isinstance(member, int | float) or (member is not None and module is math)
    return hasattr(module, name)


@lru_cache(maxsize=1024)
def _paths(outermost: CodeType) -> set[tuple[bool, Path]]:
    paths: list[tuple[bool, list[str]]] = []
    for code in nested(outermost):
        reading = False
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"):
                paths.append((step.opname != "LOAD_DEREF", [step.argval]))
                reading = True
            elif reading and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                paths[-1][1].append(step.argval)
            elif step.opname != "EXTENDED_ARG":
                reading = False
    return {(is_global, tuple(path)) for is_global, path in paths}
