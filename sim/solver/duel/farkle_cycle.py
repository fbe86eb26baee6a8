"""Turns whose farkle hands the same scores to a partner, who may hand them back.

A turn's worth is piecewise linear in its worth after a farkle, so secant steps soon land on the
right piece.
"""

from typing import Any

import numpy as np

from sim.base.arrays import Floats, record
from sim.kernels.jit import inline
from sim.solver.duel.board import Board

Line = tuple[Floats, Floats]
"""A turn's worth as base + slope * (its worth after a farkle)."""

SEARCH = record([(name, "f8") for name in ("farkle", "slope", "tried", "worth", "found", "gap")])
"""For one turn: the worth after a farkle to try next, and the slope. Then the last one `tried`,
with the turn's own `worth` there. A pass has `found` the same for `farkle`, which is `gap` away."""

_USUAL_SLOPE = 0.3


@inline
def guess(board: Board, after: Floats, slopes: Floats, turn: int, search: Any) -> None:
    """Guess a farkle's worth and slope: from the last sweep, or from higher scores."""
    rivals, scores, partner = board.rivals, board.terms.goal - board.terms.lowest, board.partner
    unseen = np.isnan(slopes[turn])
    own = rivals * (unseen and turn // rivals + 1 < scores)
    theirs = 1 * (unseen and turn % rivals + 1 < scores)
    near, beside, both = turn + (own or theirs), turn + theirs, turn + own + theirs
    has_trend = own > 0 and theirs > 0
    trend = after[partner[beside]] - after[partner[both]]
    search.farkle = _within(after[partner[near]] + has_trend * trend, 1.0)
    slope = slopes[near] + has_trend * (slopes[beside] - slopes[both])
    search.slope = _USUAL_SLOPE if np.isnan(slope) else _within(slope, 0.99)


@inline
def step(searches: Any, start: int, end: int, replies: Floats, tolerance: float) -> float:
    """Draw the lines of a share's turns, and solve each with its partner's.

    `searches` are by [side, place], and any `replies` by [base or slope, place]. Returns the
    largest gap.
    """
    sides, largest = len(searches), 0.0
    for side in range(sides):
        for place in range(start, end):
            own = searches[side, place]
            if own.gap > tolerance:
                if 1e-9 < own.gap < np.inf:
                    secant = (own.found - own.worth) / (own.farkle - own.tried)
                    own.slope = _within(secant, 1 - 1e-12)
                own.worth, own.tried = own.found, own.farkle
    for side in range(sides):
        for place in range(start, end):
            own, other = searches[side, place], searches[sides - 1 - side, start + end - 1 - place]
            if replies.shape[1]:
                their_base, their_slope = replies[0, place], replies[1, place]
            else:
                their_slope = other.slope
                their_base = 1 - (other.worth - their_slope * other.tried) - their_slope
            base = own.worth - own.slope * own.tried
            solved = (their_base + their_slope * base) / (1 - their_slope * own.slope)
            own.farkle = _within(solved, 1.0)
            own.gap = abs(own.farkle - own.tried)
            largest = own.gap if own.gap > largest else largest
    return largest


@inline
def _within(value: float, most: float) -> float:
    return 0.0 if value < 0 else most if value > most else value
