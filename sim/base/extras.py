"""Optional dependencies."""

import importlib.util

_MODULES = {"dask": ["distributed"], "parquet": ["pyarrow"], "rl": ["gymnasium", "pettingzoo"]}
_MODULES |= {"web": ["flask", "segno", "waitress"]}


class MissingExtra(ImportError):
    """An optional dependency that is not installed."""


def require(extra: str, purpose: str) -> None:
    """Refuse a purpose whose extra is not installed, and say how to install it."""
    if not all(importlib.util.find_spec(module) for module in _MODULES[extra]):
        raise MissingExtra(
            f"{purpose} needs the extra {extra!r}; in a clone of dice10000, run: "
            f'pip install ".[{extra}]"'
        )
