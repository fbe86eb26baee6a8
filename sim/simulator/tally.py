"""A tournament's results as counts, whose size does not depend on the number of games."""

import math
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints
from sim.model.course import terms_of
from sim.rulebook.ruleset import Rules
from sim.simulator.counts import LENGTH_BINS, TURN_BINS

_HISTOGRAM_POINTS = 10_000
_BLOCKS = 4096


class SpanCounts(NamedTuple):
    """What some games at consecutive tables came to."""

    places: Array
    """A `BOT_TALLY` for each [table, place]."""
    lengths: Ints
    checks: Ints
    rows: Array
    """A `GAME_ROW` for each game, if they are kept."""


class Tally(NamedTuple):
    """All that a run has counted, in the arrays and under the names that saved runs hold.

    In an exact result, games are chances.
    """

    tables: Ints
    """The bot in each [table, place]."""
    wins: Array
    """The games won, by [table, place]."""
    seat_games: Array
    seat_wins: Array
    """The games won by [bot, seat]. The counts below are by bot too, up to `lengths`."""
    turns: Ints
    throws: Ints
    steps: Ints
    farkles: Ints
    wipes: Ints
    turn_scores: Ints
    lengths: Ints
    """Games by their number of turns. In both histograms the last bin holds all above it."""
    checks: Ints
    """The sum of `game_check` by [table, block of games]. Format 1 has no blocks."""
    wins_by_seat: Array
    """The games won by [table, place, seat]. Before format 3 it has no seats."""

    @classmethod
    def empty(cls, tables: Ints, bots: int, games: int | None) -> "Tally":
        """A tally of nothing yet, for so many games at each table; None is for exact chances."""
        wins = [tables.shape, (bots, tables.shape[1]), (bots, tables.shape[1])]
        others = [*[bots] * 5, (bots, TURN_BINS), LENGTH_BINS]
        arrays: list[Array] = [np.zeros(shape, np.int64 if games else float) for shape in wins]
        arrays += [np.zeros(shape, np.int64) for shape in others]
        blocks = blocks_of(games, len(tables)) if games else 0
        checks = np.zeros((len(tables), blocks), np.uint64)
        # A million tables of twelve would take over a gigabyte in 64 bits.
        narrow = np.min_scalar_type(games) if games else float
        by_seat = np.zeros((*tables.shape, tables.shape[1]), narrow)
        return cls._make([tables, *arrays, checks, by_seat])

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Tally":
        shape = arrays["tables"].shape
        checks, by_seat = np.zeros((shape[0], 0), np.uint64), np.zeros((*shape, 0), np.uint8)
        in_older_runs: dict[str, Array] = {"checks": checks, "wins_by_seat": by_seat}
        return cls(**in_older_runs | arrays)

    def grown(self, games: int, more: int) -> "Tally":
        """This tally, which was made for so many games at each table, with room for `more`."""
        tables, blocks = self.checks.shape
        checks = np.zeros((tables, blocks_of(more, tables)), np.uint64)
        merged = np.arange(blocks) >> block_shift(more, tables) - block_shift(games, tables)
        np.add.at(checks.T, merged, self.checks.T)
        by_seat = self.wins_by_seat.astype(np.min_scalar_type(more))
        return self._replace(checks=checks, wins_by_seat=by_seat)

    def add(self, first_table: int, counts: SpanCounts) -> None:
        places, lengths, checks, _ = counts
        tables, players = slice(first_table, first_table + len(places)), places.shape[1]
        self.wins[tables] += places["seat_wins"].sum(axis=2)
        by_seat = self.wins_by_seat[tables]
        by_seat += places["seat_wins"][..., : by_seat.shape[2]].astype(by_seat.dtype)
        self.lengths[:] += lengths
        self.checks[tables] += checks[:, : self.checks.shape[1]]
        for name in places.dtype.names or ():
            more = places[name][..., :players] if name.startswith("seat") else places[name]
            np.add.at(getattr(self, name), self.tables[tables], more)


def block_shift(games: int, tables: int) -> int:
    """The power of two that is the size of a block of checked games. Saved runs rely on it."""
    return ((games - 1) // max(1, _BLOCKS // tables)).bit_length()


def blocks_of(games: int, tables: int) -> int:
    return (games - 1 >> block_shift(games, tables)) + 1


def bin_shift(rules: Rules) -> int:
    """The power of two that is the width, in steps, of a bin of turn scores."""
    bins_per_step = _HISTOGRAM_POINTS / terms_of(rules).step / (TURN_BINS - 1)
    return max(0, math.ceil(math.log2(bins_per_step)))
