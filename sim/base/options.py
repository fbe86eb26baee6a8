"""The options that several commands share: games, players, jobs and the cache."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sim.base import cache, parse
from sim.base.errors import InputError
from sim.base.limits import MAX_GAMES, MAX_JOBS, MAX_PLAYERS, using_cores

Count = int | float | str
"""A whole number, or one as people type it: 1e6, "1,000,000", "1M"."""


def games(value: Count, name: str = "games") -> int:
    return parse.whole(value, name, 1, MAX_GAMES)


def players(value: Count) -> int:
    return parse.whole(value, "players", 2, MAX_PLAYERS)


def jobs(value: Count | None) -> int | None:
    """The most cores to use, or None for all (as -1 asks). The default is joblib's setting."""
    if value is None:
        return _configured_jobs()
    return None if value in (-1, "-1") else parse.whole(value, "jobs", 1, MAX_JOBS)


def _configured_jobs() -> int | None:
    """The `n_jobs` of a surrounding `joblib.parallel_config`. None means all cores."""
    if "joblib" not in sys.modules:  # then nothing is set, and it is slow to load
        return None
    import joblib

    # A hint or a constraint that leads to threads would make joblib answer 1.
    _, jobs = joblib.parallel.get_active_backend(prefer=None, require=None)
    if jobs in (None, -1):
        return None
    return int(jobs if jobs > 0 else joblib.effective_n_jobs(jobs))


@contextmanager
def working(jobs: int | None, no_cache: bool) -> Iterator[None]:
    """Apply `--jobs` and `--no-cache` to whatever is solved inside this block."""
    with using_cores(jobs), cache.bypassed(no_cache):
        yield


def refuse(why: str, **given: object) -> None:
    """Refuse options that would have no effect."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} has no effect {why}")
