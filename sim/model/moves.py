"""A move packed into one integer, as tables and kernels hold it.

    points in steps << 4 | dice to throw next << 1 | 1 to stop

A throw that ends the turn by itself is a stop without points, and 0 is no move at all.
"""

from typing import Any

from sim.model.scoring import Ending

POINTS_SHIFT = 4
LEFT_SHIFT = 1
LEFT_MASK = 7
STOP = 1

ASK = 0
FARKLE = 3
WIPE = 5
SIX_ALIKE = 7
FIRST_KEEP = 1 << POINTS_SHIFT

OF_ENDING = {None: ASK, Ending.FARKLE: FARKLE, Ending.WIPE: WIPE, Ending.SIX_ALIKE: SIX_ALIKE}


def pack(points: Any, left: Any, bank: Any) -> Any:
    """Works on numbers and on arrays alike."""
    return points << POINTS_SHIFT | left << LEFT_SHIFT | bank


def unpack(move: Any) -> tuple[Any, Any, Any]:
    """Points in steps, dice left, and whether to stop."""
    return move >> POINTS_SHIFT, move >> LEFT_SHIFT & LEFT_MASK, move & STOP
