"""The built-in bots. Any file dropped into this folder adds its own."""

import importlib
import inspect
import pkgutil
from typing import Any

import sim


def _discover() -> dict[str, Any]:
    found = {}
    for file in pkgutil.iter_modules(__path__):
        if not file.name.startswith("_"):
            for name, thing in vars(importlib.import_module(f"{__name__}.{file.name}")).items():
                is_player = inspect.isclass(thing) and hasattr(thing, "move")
                if not name.startswith("_") and (is_player or isinstance(thing, sim.Bot)):
                    found[name] = thing
    return found


_BOTS = _discover()
globals().update(_BOTS)
__all__ = sorted(_BOTS)


def __getattr__(name: str) -> Any:
    """Tells type checkers that the bots, which they cannot see, may be here."""
    raise AttributeError(f"there is no built-in bot {name!r}; choose from {', '.join(__all__)}")
