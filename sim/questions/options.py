"""Checks of the options that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sim.base import cache, parse
from sim.base.errors import InputError
from sim.base.limits import MAX_GAMES, MAX_JOBS, MAX_PLAYERS, using_cores
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules, RulesLike

Count = int | float | str
"""A whole number, or one as people type it: 1e6, "1,000,000", "1M"."""


def games(value: Count, name: str = "games") -> int:
    return parse.whole(value, name, 1, MAX_GAMES)


def players(value: Count) -> int:
    return parse.whole(value, "players", 2, MAX_PLAYERS)


def jobs(value: Count | None) -> int | None:
    """The most cores to use, or None for all (as -1 asks). The default is joblib's setting."""
    if value is None and "joblib" not in sys.modules:  # then nothing is set, and it is slow to load
        return None
    if value is None:
        from sim.simulator.dispatch.cores import configured_jobs

        return configured_jobs()
    return None if value in (-1, "-1") else parse.whole(value, "jobs", 1, MAX_JOBS)


def fair_rules(given: RulesLike, what: str) -> Rules:
    """The rules that a prepared bot is given can hold loaded dice, which agents cannot see."""
    rules = Rules.load(given)
    if rules.kinds:
        raise InputError(
            f"{what} is for fair dice only, not for the loadout {loadout_of(rules.kinds)}"
        )
    return rules.with_dice()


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
