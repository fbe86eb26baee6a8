"""A move packed into one integer, as tables and kernels hold it.

    points in steps << 11 | the hand that it leaves << 1 | 1 to stop

A throw that ends the turn by itself is a stop without points, and 0 is no move at all.
"""

from typing import Any

from sim.rulebook.throws import Ending

POINTS_SHIFT = 11
HAND_SHIFT = 1
HANDS = 1024
STOP = 1
FIRST_KEEP = 1 << POINTS_SHIFT

ASK = 0
BANK, FARKLE, WIPE, SIX_ALIKE = 1, 3, 5, 7
"""The endings of a turn."""
TAKE, DECLINE = 4, 6
"""The answers to an offer, which neither end the turn nor use a throw."""

OF_ENDING = {None: ASK, Ending.FARKLE: FARKLE, Ending.WIPE: WIPE, Ending.SIX_ALIKE: SIX_ALIKE}
THROWN_ENDINGS = FARKLE, WIPE, SIX_ALIKE
"""Arrays with a column for each ending but a bank have them in this order."""
FARKLE_COLUMN = THROWN_ENDINGS.index(FARKLE)


def pack(points: Any, hand: Any, bank: Any) -> Any:
    """Works on numbers and on arrays alike."""
    return points << POINTS_SHIFT | hand << HAND_SHIFT | bank


def pack_answer(total: Any, hand: Any, takes: Any) -> Any:
    """An answer together with its offer. It is negative, so that no move is taken for one."""
    return -pack(total, hand, takes)


def unpack(move: Any) -> tuple[Any, Any, Any]:
    """Points in steps, the hand, and whether to stop."""
    return move >> POINTS_SHIFT, move >> HAND_SHIFT & HANDS - 1, move & STOP
