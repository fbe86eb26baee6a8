"""The memory that the kernel works in.

Each *lane* holds one game. All lanes live in a single record of fixed-size arrays, so that the
compiler knows every field's offset, and that no two fields overlap.
"""

from typing import Any

from sim.base.arrays import record
from sim.base.limits import MAX_PLAYERS
from sim.model.moves import HANDS
from sim.policy.grid import AXES

Record = Any
LANES = 2112
"""Not a power of two, which would send the same lane of every field to one set of the cache."""
CACHED_LANES = 256
"""As many as fit in a processor's fastest cache. More pay only when Python has to be asked."""
STRIDE = 64
"""Passes run over a multiple of this many lanes, so that vector loops leave no remainder."""
LARGEST_TOTAL = 2**26
COPIES = 4
"""Neighbouring lanes count in different copies, so that none waits for the one before."""
MOST_STARTS = 256
OFFERED = HANDS // 2

THROWS_ON, BANKED = 2, 8
"""Besides the endings, what a throw can count as. A bank counts as `BANKED` + its gain."""

_MOST_MOVES = 2 * 2**6
"""Each subset of six dice, thrown on or banked."""
_BY_TURN = (MAX_PLAYERS, LANES)
_BY_HAND = MAX_PLAYERS * HANDS
LANE_RECORD = record(
    [
        # The turn in progress.
        ("counter", "u8", LANES),
        ("total", "i4", LANES),
        ("hand", "i4", LANES),
        # The players in the order of their coming turns: row 0 is the mover's.
        ("place", "i4", _BY_TURN),
        ("score", "i4", _BY_TURN),
        ("farkles", "i4", _BY_TURN),
        ("streak", "i4", _BY_TURN),
        # The clock, which stays at 0 unless it matters.
        ("seat", "i4", LANES),
        ("round_now", "i4", LANES),
        # What one pass leaves for the next.
        ("lead", "i4", LANES),
        ("needed", "i4", LANES),
        ("finish", "i4", LANES),
        ("rival", "i4", LANES),
        ("rival_farkles", "i4", LANES),
        ("situation", "i4", LANES),
        ("plan", "u4", LANES),
        ("word", "u8", LANES),
        ("seat_hand", "u4", LANES),
        ("row", "u4", LANES),
        ("number", "u4", LANES),
        ("entry", "u4", LANES),
        ("move", "i4", LANES),
        ("best_points", "i4", LANES),
        ("room", "u4", LANES),
        ("total_before", "i4", LANES),
        ("offered_hand", "i4", LANES),
        ("ending", "i4", LANES),
        ("gain", "i4", LANES),
        ("own_copy", "u4", LANES),
        ("cell", "u4", LANES),
        ("chosen", "i4", LANES),
        ("listed", "u4", LANES),
        # The game. `playing` and `waiting` are masks: all bits set, or none.
        ("playing", "i4", LANES),
        ("waiting", "i4", LANES),
        ("answer", "i4", LANES),
        ("answer_points", "i4", LANES),
        ("turns", "i4", LANES),
        ("first", "i4", LANES),
        ("winner", "i4", LANES),
        ("game", "i8", LANES),
        # By place * HANDS + hand: the first of its rolls on the shelf, and how many it has.
        # A hand that is on offer has a number `OFFERED` higher.
        ("first_roll", "u8", _BY_HAND),
        ("rolls", "u8", _BY_HAND),
        # The table's distinct playbooks. `places` and `assisted` have a bit for each place.
        ("axes", "i4", (MAX_PLAYERS, len(AXES), 4)),
        ("numbering", "i4", (MAX_PLAYERS, 3)),
        ("places", "i4", MAX_PLAYERS),
        ("first_as_one", "i8", MAX_PLAYERS),
        ("as_one_size", "i8", MAX_PLAYERS),
        ("order", "i8", MAX_PLAYERS),
        ("slip", "f8", MAX_PLAYERS),
        ("legal_moves", "i8", _MOST_MOVES),
        # The passes that only some tables need, and whether to stop as soon as most lanes wait.
        *((name, "?") for name in ("wavers", "slips", "counts_streaks", "offers_tick", "is_eager")),
        *((name, "i8") for name in ("playbooks", "shares_plans", "assisted", "max_turns")),
        *((name, "i8") for name in ("used", "live", "total_bits", "next_game", "end_game")),
        ("answered", "i8"),
        ("dice_key", "u8"),
        ("seat_key", "u8"),
        # Where games start, as in `Starts`.
        ("start_score", "i4", (MOST_STARTS, MAX_PLAYERS)),
        ("start_farkles", "i4", (MOST_STARTS, MAX_PLAYERS)),
        ("start_total", "i4", MOST_STARTS),
        ("start_hand", "i4", MOST_STARTS),
        ("start_until", "i8", MOST_STARTS),
        ("start_seat", "i8"),
        ("start_round", "i8"),
        ("in_order", "i8"),
    ],
)
