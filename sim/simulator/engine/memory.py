"""The memory that the game kernel works in.

Each *lane* holds one game. All lanes live in a single record of fixed-size arrays, so that the
compiler knows every field's offset, and that no two fields overlap.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Ints
from sim.base.limits import MAX_PLAYERS
from sim.policy.policy import Policy

Record = Any
LANES = 2112
"""Not a power of two, which would send the same lane of every field to one set of the cache."""
STRIDE = 64
"""Passes run over a multiple of this many lanes, so that vector loops leave no remainder."""
LARGEST_HAND = 2**30

EMPTY = -1
ASKING = 64
"""Added to a lane's mover while it waits for an answer."""
NOBODY = -1

TURN_BINS = 401
LENGTH_BINS = 1001

_BY_PLACE = (MAX_PLAYERS, LANES)
LANE_RECORD = np.dtype(
    [
        # A game's turn. `hand` is a packed move that holds the total and the dice to throw.
        ("counter", "u8", LANES),
        ("hand", "i4", LANES),
        # The turns that are still throwing, packed to the front.
        ("open_counter", "u8", LANES),
        ("open_hand", "i4", LANES),
        ("lane_and_plan", "u8", LANES),
        ("winning_and_useful", "u8", LANES),
        # What one pass leaves for the next.
        ("roll", "u4", LANES),
        ("row", "u4", LANES),
        ("move", "i4", LANES),
        ("best_bank", "i4", LANES),
        ("goes_on", "u4", LANES),
        ("listed", "u4", LANES),
        ("news", "i4", LANES),
        ("turn_bin", "u4", LANES),
        # The game. Bots are known by their place at the table, whatever their seat.
        ("mover", "i4", LANES),
        ("turns", "i4", LANES),
        ("last_turns", "i4", LANES),
        ("leader", "i4", LANES),
        ("winner", "i4", LANES),
        ("first", "i4", LANES),
        ("game", "i8", LANES),
        ("score", "i4", _BY_PLACE),
        ("farkles", "i4", _BY_PLACE),
        ("next", "i4", _BY_PLACE),
        ("order", "i8", MAX_PLAYERS),
        # The games still to deal.
        ("next_game", "i8"),
        ("end_game", "i8"),
        ("dice_key", "u8"),
        ("seat_key", "u8"),
        ("used", "i8"),
        ("live", "i8"),
        ("max_turns", "i8"),
        ("hand_bits", "i8"),
    ],
    align=True,
)

BOT_TALLY = np.dtype(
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

GAME_ROW = np.dtype(
    [
        ("winner", "i1"),
        ("turns", "i4"),
        ("seats", "i1", MAX_PLAYERS),
        ("scores", "i8", MAX_PLAYERS),
    ]
)
"""One game: the place in each seat, and each place's score in steps."""


class Counts(NamedTuple):
    """Where the kernel adds up one table's games. `rows` is empty unless games are kept."""

    bots: Any
    lengths: Ints
    rows: Any
    checks: Ints
    first_row: int
    bin_shift: int
    block_shift: int


def no_counts(players: int) -> Counts:
    """For games whose counts nobody reads."""
    lengths = np.zeros(LENGTH_BINS, np.int64)
    bots, rows = np.zeros(players, BOT_TALLY), np.zeros(0, GAME_ROW)
    return Counts(bots, lengths, rows, np.zeros(1, np.uint64), 0, 0, 62)


class Book(NamedTuple):
    """A playbook with its classes of throws, flat for the kernel."""

    by_score: Ints
    by_rival: Ints
    by_farkles: Ints
    by_rival_farkles: Ints
    plans: Ints
    rows: Ints
    moves: Ints
    class_of_roll: Ints
    best_bank: Ints
    width: int
    assisted: bool


def book_of(policy: Policy) -> Book:
    offsets, plans, rows, moves, width = policy.playbook
    tables = *offsets, plans, rows, moves, policy.classes.of_roll, policy.classes.best_bank
    return Book._make([*tables, width, policy.assisted])


def full_table(books: Sequence[Book]) -> tuple[Book, ...]:
    """A tuple's length is part of its type, so one length serves every size of table."""
    return (*books, *[books[0]] * (MAX_PLAYERS - len(books)))
