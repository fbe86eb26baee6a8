"""The stated limits. Input past one is refused before any memory is taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sim.base import container
from sim.base.errors import InputError

MAX_POINTS = 1_000_000
MAX_PLAYERS = 12
MAX_BOTS = 20_000
MAX_TABLES = 1_000_000
MAX_GAMES = 10**12
MAX_GAMES_IN_MEMORY = 50_000_000
MAX_TURNS = 1_000_000
MAX_MEAN_TURNS = 10**9
"""Rounding grows with a mean number of turns, and beyond this would reach its seventh digit."""
MAX_JOBS = 1024
MAX_SEED = 2**64 - 1
MAX_RULES_BYTES = 100_000
MAX_BOT_BYTES = 10_000_000
MAX_SAVED_BYTES = 2**31
MAX_SOLVED_STATES = 50 * 10**9

DEFAULT_MAX_TURNS = 10_000

_TOO_LITTLE_TO_CHECK = 2**22
"""In bytes. Looking the free memory up takes longer than filling so many."""
_jobs = ContextVar[int | None]("jobs", default=None)


@contextmanager
def using_cores(jobs: int | None) -> Iterator[None]:
    """Limit the exact methods inside this block, which a bot may start while it is prepared."""
    token = _jobs.set(jobs or _jobs.get())
    try:
        yield
    finally:
        _jobs.reset(token)


def cores() -> int:
    """How many cores work may use here: as `using_cores` says, or else all."""
    return _jobs.get() or cores_present()


def cores_present() -> int:
    import joblib

    return int(joblib.cpu_count())


def memory_free() -> float:
    """The bytes that this process can still take, on its machine and in its container."""
    import psutil

    return min(psutil.virtual_memory().available, container.memory_left())


def require_memory(needed: float, purpose: str) -> None:
    """Refuse work that would not fit in the memory that is free."""
    if needed > _TOO_LITTLE_TO_CHECK and needed > (free := memory_free()):
        raise InputError(
            f"{purpose} needs about {needed / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} "
            "GiB is free; lower the target, or use scores with a larger common divisor"
        )


def require_room(states: int, needed: float, purpose: str) -> None:
    """Refuse an exact method that has too many states or needs too many bytes."""
    require_memory(needed, f"{purpose} ({states:,} states)")
    if states > MAX_SOLVED_STATES:
        raise InputError(
            f"{purpose} has {states:,} states and needs about {needed / 2**30:,.1f} GiB, past the "
            f"limit of {MAX_SOLVED_STATES:,} states; lower the target, or use scores with a "
            "larger common divisor"
        )
