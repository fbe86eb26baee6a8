"""Solutions kept on disk. The cache only ever saves time: any trouble with it means recomputing."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from sim.base import own_code
from sim.base.errors import InputError
from sim.base.files import read_arrays, write_arrays
from sim.base.progress import notice

_bypassed = ContextVar("cache_bypassed", default=False)


def folder() -> Path:
    return Path(os.environ.get("DICE10000_CACHE") or platformdirs.user_cache_dir("dice10000"))


@contextmanager
def bypassed(bypass: bool = True) -> Iterator[None]:
    """Neither read nor write the disk cache inside this block."""
    token = _bypassed.set(bypass or _bypassed.get())
    try:
        yield
    finally:
        _bypassed.reset(token)


def is_bypassed() -> bool:
    return _bypassed.get()


def cached(
    kind: str, key: object, compute: Callable[[], dict[str, Any]], largest: int = 2**27
) -> dict[str, Any]:
    """Named arrays from the cache, or computed and stored. Processes may share the folder."""
    if is_bypassed():
        return compute()
    digest = _digest(key, compute.__module__)
    path = _path(kind, digest)
    with suppress(InputError):
        stored = read_arrays(path)
        if str(stored.pop("digest", "")) == digest:
            return stored
    arrays = compute()
    if sum(getattr(array, "nbytes", 0) for array in arrays.values()) <= largest:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_arrays(path, {**arrays, "digest": digest})
        except OSError as error:
            _say_unwritable(path.parent, error.strerror)
    return arrays


def holds(kind: str, key: object, module: str) -> bool:
    """Whether there is an entry that a function of this module has computed."""
    return not is_bypassed() and _path(kind, _digest(key, module)).is_file()


def _digest(key: object, module: str) -> str:
    """Entries are tied to the code that made them, so a corrected solver never meets old ones."""
    return hashlib.sha256(f"{own_code.digest(module)} {key!r}".encode()).hexdigest()[:32]


def _path(kind: str, digest: str) -> Path:
    return folder() / f"{kind}-{digest}.npz"


@cache
def _say_unwritable(place: Path, why: str) -> None:
    notice(f"cannot write the cache in {place} ({why}); set DICE10000_CACHE to keep solutions")
