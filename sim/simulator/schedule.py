"""Which bots sit at which table, and how a run's games are numbered.

They are numbered round after round, and in each round table after table.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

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


class Round(NamedTuple):
    """The games from `first` up to `games` at every table. A run of fixed length is one round."""

    tables: int
    games: int
    first: int = 0

    @property
    def start(self) -> int:
        return self.tables * self.first

    @property
    def stop(self) -> int:
        return self.tables * self.games

    def locate(self, number: Any) -> tuple[Any, Any]:
        """The table of a game of this round, and the game's number there. Arrays will do too."""
        table, game = divmod(number - self.start, self.games - self.first)
        return table, self.first + game

    def tables_of(self, span: range) -> slice:
        return slice(self.locate(span.start)[0], self.locate(span.stop - 1)[0] + 1)

    def parts(self, span: range) -> Iterator[tuple[int, range]]:
        """Each table that a span touches, with its games there."""
        for table in range(self.tables)[self.tables_of(span)]:
            yield table, range(self.played(table, span.start), self.played(table, span.stop))

    def played(self, table: int, done: int) -> int:
        """How many games a table has had, once so many of the run are done."""
        each = self.games - self.first
        return self.first + min(max(done - self.start - table * each, 0), each)
