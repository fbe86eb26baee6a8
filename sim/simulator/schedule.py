"""Which bots sit at which table."""

import itertools
import math

import numpy as np

from sim.base.arrays import Ints
from sim.base.errors import InputError
from sim.base.limits import MAX_TABLES


def check_tables(bots: int, players: int, drawn: int | None) -> int:
    """The number of tables, or why there cannot be such a tournament."""
    if bots < players:
        raise InputError(
            f"a table of {players} needs at least {players} bots, not {bots}; "
            "name a bot twice to have it play itself"
        )
    if drawn is None and math.comb(bots, players) > MAX_TABLES:
        raise InputError(
            f"{bots:,} bots make {math.comb(bots, players):,} tables of {players}, and the limit "
            f"is {MAX_TABLES:,}; draw some with --tables, such as --tables {20 * bots // players}"
        )
    if drawn is not None and drawn * players < bots:
        raise InputError(
            f"{drawn:,} tables of {players} cannot seat {bots:,} bots; "
            f"--tables must be at least {math.ceil(bots / players):,}"
        )
    return drawn or math.comb(bots, players)


def tables_for(bots: int, players: int, drawn: int | None, seed: int) -> Ints:
    """Every table, or so many drawn ones, at which all bots sit equally often give or take one."""
    tables = check_tables(bots, players, drawn)
    if drawn is None:
        seats = itertools.chain.from_iterable(itertools.combinations(range(bots), players))
        return np.fromiter(seats, np.int32, tables * players).reshape(tables, players)
    rng, queue = np.random.default_rng(seed), np.empty(tables * players + bots, np.int32)
    for start in range(0, tables * players, bots):
        shuffled, seated = rng.permutation(bots), start % players
        if seated:  # the table that straddles two shuffles must not seat anyone twice
            free = np.flatnonzero(~np.isin(shuffled, queue[start - seated : start]))
            free = free[: players - seated]
            shuffled = np.concatenate([shuffled[free], np.delete(shuffled, free)])
        queue[start : start + bots] = shuffled
    return np.sort(queue[: tables * players].reshape(tables, players), axis=1)
