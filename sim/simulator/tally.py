"""A tournament's results as counts, whose size does not depend on the number of games."""

import math
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array, Ints
from sim.rulebook.ruleset import Rules
from sim.simulator.layout import LENGTH_BINS, TURN_BINS
from sim.throws.terms import terms_of

_HISTOGRAM_POINTS = 10_000


class Tally(NamedTuple):
    """Saved runs hold these arrays under these names. In an exact result, games are chances."""

    tables: Ints
    """The bot in each [table, place]."""
    wins: Array
    """By [table, place]."""
    seat_games: Array
    seat_wins: Array
    """By [bot, seat]; the rest, but for `lengths`, are by bot too."""
    turns: Ints
    throws: Ints
    steps: Ints
    farkles: Ints
    wipes: Ints
    turn_scores: Ints
    lengths: Ints
    """Games by their number of turns. In both histograms the last bin holds all above it."""

    @classmethod
    def empty(cls, tables: Ints, bots: int, games_as: type = np.int64) -> "Tally":
        games = [tables.shape, (bots, tables.shape[1]), (bots, tables.shape[1])]
        others = [*[bots] * 5, (bots, TURN_BINS), LENGTH_BINS]
        arrays: list[Array] = [np.zeros(shape, games_as) for shape in games]
        return cls(tables, *arrays, *(np.zeros(shape, np.int64) for shape in others))

    def add(self, first_table: int, places: Array, lengths: Ints) -> None:
        """Add the kernel's tallies by [table, place] for a run of tables."""
        tables, players = slice(first_table, first_table + len(places)), places.shape[1]
        self.wins[tables] += places["seat_wins"].sum(axis=2)
        self.lengths[:] += lengths
        for name in places.dtype.names or ():
            counts = places[name][..., :players] if name.startswith("seat") else places[name]
            np.add.at(getattr(self, name), self.tables[tables], counts)


def bin_shift(rules: Rules) -> int:
    """Turn scores are counted in bins of `step << bin_shift` points."""
    bins_per_step = _HISTOGRAM_POINTS / terms_of(rules).step / (TURN_BINS - 1)
    return max(0, math.ceil(math.log2(bins_per_step)))
