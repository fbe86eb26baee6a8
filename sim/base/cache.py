"""Solutions kept on disk. The cache only ever saves time: any trouble with it means recomputing."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from sim.base import own_code, parse
from sim.base.errors import InputError
from sim.base.files import drafted, read_arrays, write_arrays
from sim.base.progress import notice

_DEFAULT_MEGABYTES = 4000
_ENTRY = re.compile(r"[a-z]+-[0-9a-f]{32}\.npz")
_LONGEST_WRITE = 3600
"""The age in seconds from which a draft must have been left by a process that was killed."""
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
    path, limit = _path(kind, digest), _limit()
    with suppress(InputError):
        stored = read_arrays(path)
        if str(stored.pop("digest", "")) == digest:
            with suppress(OSError):
                os.utime(path)  # an entry's time is that of its last use
            return stored
    arrays = compute()
    size = sum(getattr(array, "nbytes", 0) for array in arrays.values())
    if size <= min(largest, limit):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_arrays(path, {**arrays, "digest": digest})
        except OSError as error:
            _say_unwritable(path.parent, error.strerror)
    _trim(limit)
    return arrays


def holds(kind: str, key: object, module: str) -> bool:
    """Whether there is an entry that a function of this module has computed."""
    return not is_bypassed() and _path(kind, _digest(key, module)).is_file()


def _limit() -> int:
    """The most bytes that the entries may take together."""
    megabytes = os.environ.get("DICE10000_CACHE_MB") or _DEFAULT_MEGABYTES
    return parse.whole(megabytes, "DICE10000_CACHE_MB", 0, 10**9) * 10**6


def _trim(limit: int) -> None:
    """Delete the entries that were used longest ago, whichever version made them, until all fit.

    This takes no lock. A process that loses an entry has it open already, or computes it again.
    """
    entries = []
    with suppress(OSError), os.scandir(folder()) as files:
        for file in files:
            with suppress(OSError):
                status = file.stat()
                if _ENTRY.fullmatch(file.name):
                    entries.append((status.st_mtime_ns, status.st_size, file.path))
                elif status.st_mtime < time.time() - _LONGEST_WRITE and _is_draft(Path(file)):
                    Path(file).unlink()
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > limit:
            with suppress(OSError):
                Path(path).unlink()


def _is_draft(file: Path) -> bool:
    return bool(_ENTRY.fullmatch(drafted(file) or ""))


def _digest(key: object, module: str) -> str:
    """A digest of a key and the code that computes it, so a new solver meets no old entries."""
    return hashlib.sha256(f"{own_code.digest(module)} {key!r}".encode()).hexdigest()[:32]


def _path(kind: str, digest: str) -> Path:
    return folder() / f"{kind}-{digest}.npz"


@cache
def _say_unwritable(place: Path, why: str) -> None:
    notice(f"cannot write the cache in {place} ({why}); set DICE10000_CACHE to keep solutions")
