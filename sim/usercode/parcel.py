"""Packing bots for another process, which may have none of the user's files."""

import dataclasses
import importlib
import io
import sys
import threading
from contextlib import suppress
from functools import cached_property, lru_cache
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from sim.usercode.fingerprint import own_modules
from sim.usercode.libraries import is_library

_NOT_SENT = ("__builtins__", "__loader__", "__spec__")
_REMEMBERING = type(lru_cache(len))
_lock = threading.Lock()


def pack(thing: object, bots: object = None) -> bytes:
    """A pickle that holds the user's modules behind these bots as they are now.

    A worker that imported them itself would miss values that were set since, or find none at all.
    """
    names = own_modules(bots) & sys.modules.keys() - {"__main__"}
    with _lock:
        names -= cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names if name.partition(".")[0] != "strategies"]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            with suppress(Exception):  # one holds a lock or a file, say, and has to be imported
                return _pickled(thing, modules)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
        return _pickled(thing, [])


def _pickled(thing: object, by_value: list[ModuleType]) -> bytes:
    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            """How to pickle what cloudpickle gets wrong.

            It would send a neighbour by name, for one, if any module had that name.
            """
            is_users = type(part) is ModuleType and not is_library(part)
            if is_users and (part in by_value or sys.modules.get(part.__name__) is not part):
                members = {n: v for n, v in vars(part).items() if n not in _NOT_SENT}
                return ModuleType, (part.__name__,), members
            if part is dataclasses.MISSING:  # which is told by its identity
                return getattr, (dataclasses, "MISSING")
            if type(part) is cached_property:  # which holds a lock before Python 3.12
                return cached_property, (part.func,), {"attrname": part.attrname}
            if type(part) is _REMEMBERING and not is_library(part):  # which would go by name
                return _remembering, (part.__wrapped__, part.cache_parameters())
            if type(part) is FunctionType and sys.version_info >= (3, 14):
                _settle_annotations(part)
            return super().reducer_override(part)

    file = io.BytesIO()
    Pickler(file).dump(thing)
    return file.getvalue()


def _remembering(function: Any, parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


def _settle_annotations(function: FunctionType) -> None:
    """Turn annotations that cannot be evaluated into text, as cloudpickle evaluates them all."""
    try:
        function.__annotations__  # noqa: B018
    except Exception:
        library = importlib.import_module("annotationlib")
        function.__annotations__ = library.get_annotations(function, format=library.Format.STRING)
