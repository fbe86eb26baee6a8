"""Telling installed code from a user's own."""

import sys
import sysconfig
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import FunctionType, ModuleType

from sim.base.own_code import PACKAGE

BOT_MODULE_PREFIX = "dice10000_bots_"
"""The start of the name of each module that a user's file runs as."""
BUILT_IN_FOLDER = PACKAGE.resolve().parent / "strategies"

_ROOTS = {Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")}
_ROOTS.add(PACKAGE)


def is_library(thing: object) -> bool:
    """Whether a module, class or function is installed code. The built-in bots are not."""
    if isinstance(thing, FunctionType):
        space = thing.__globals__
    else:
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
        space = vars(module) if module else {"__name__": "__main__"}
    name = str(space.get("__name__")).partition(".")[0]
    if name in ("__main__", "strategies") or name.startswith(BOT_MODULE_PREFIX):
        return False
    place = space.get("__file__") or next(iter(space.get("__path__", ())), None)
    return _is_installed(place) if place else name in sys.stdlib_module_names


def is_known_by_name(thing: object) -> bool:
    """Whether a function or class is part of a built-in bot whose play stays as it was released."""
    module = sys.modules.get(getattr(thing, "__module__", None) or "")
    is_marked = getattr(module, "KNOWN_BY_NAME", False)
    return is_marked and Path(getattr(module, "__file__", "")).resolve().parent == BUILT_IN_FOLDER


def is_library_name(name: str) -> bool:
    """Whether importing this top-level name gives installed code."""
    if name in sys.stdlib_module_names or name in ("sim", "strategies"):
        return True
    if name in sys.modules and is_library(sys.modules[name]):
        return True
    spec = PathFinder.find_spec(name, [entry for entry in sys.path if _is_installed(entry)])
    return bool(spec and spec.origin)


@lru_cache(maxsize=1024)
def _is_installed(place: str) -> bool:
    path = Path(place)
    in_site = {"site-packages", "dist-packages"}.intersection(path.parts)
    return bool(in_site) or any(path.is_relative_to(root) for root in _ROOTS)
