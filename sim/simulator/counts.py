"""Where the engine and the plain game add up the games of one table."""

from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Ints, record
from sim.base.limits import MAX_PLAYERS

NOBODY = -1
TURN_BINS = 401
LENGTH_BINS = 1001

BOT_TALLY = record(
    [
        ("turns", "i8"),
        ("throws", "i8"),
        ("steps", "i8"),
        ("farkles", "i8"),
        ("wipes", "i8"),
        ("seat_games", "i8", MAX_PLAYERS),
        ("seat_wins", "i8", MAX_PLAYERS),
        ("turn_scores", "i8", TURN_BINS),
    ]
)
"""What one bot did. It is all int64, so tallies add up as plain arrays."""

GAME_ROW = record(
    [
        ("winner", "i1"),
        ("turns", "i4"),
        ("seats", "i1", MAX_PLAYERS),
        ("scores", "i8", MAX_PLAYERS),
    ]
)
"""One game: the place in each seat, and each place's score in steps."""


class Counts(NamedTuple):
    """The arrays in which one table's games are added up.

    `bots` has a `BOT_TALLY` for each place. `rows` is empty unless games are kept.
    """

    bots: Any
    lengths: Ints
    rows: Any
    checks: Ints
    first_row: int
    bin_shift: int
    block_shift: int


def no_counts(players: int) -> Counts:
    """Somewhere to add up games whose counts nobody reads."""
    lengths = np.zeros(LENGTH_BINS, np.int64)
    bots, rows = np.zeros(players, BOT_TALLY), np.zeros(0, GAME_ROW)
    return Counts(bots, lengths, rows, np.zeros(1, np.uint64), 0, 0, 62)
