"""Turns whose farkle hands the same scores to a partner, who may hand them back.

A turn's worth is piecewise linear in its worth after a farkle, so secant steps soon land on the
right piece.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.base.errors import NotConverged
from sim.base.threads import in_order
from sim.best_turn.backward import BackwardPass
from sim.jit import inline, lean_kernel
from sim.solver.duel.board import staying
from sim.solver.duel.chooser import Chooser
from sim.solver.duel.endings import Outlook

Line = tuple[Floats, Floats]
"""A turn's worth as base + slope * (its worth after a farkle)."""

_MOST_STEPS = 200
_USUAL_STEPS = 3
_USUAL_SLOPE = 0.3


class _Search(NamedTuple):
    """By [side, turn]."""

    farkle: Floats
    """The worth after a farkle that is to be tried next."""
    slope: Floats
    tried: Floats
    worth: Floats
    """The turn's own, with the last that was tried."""
    found: Floats
    """The same with `farkle`, once a pass has found it."""
    gap: Floats
    """Between `farkle` and `tried`."""


class FarkleCycles:
    """Settles groups of turns for one chooser, or for two with different dice."""

    def __init__(self, choosers: Sequence[Chooser]) -> None:
        self._choosers, self._board = choosers, choosers[0].board
        self._stays = staying(self._board, np.arange(len(self._board.partner)))
        self._slopes = np.full((len(choosers), len(self._stays)), np.nan)

    def settle(
        self, afters: Sequence[Outlook], group: Ints, tolerance: float, replies: Line | None = None
    ) -> tuple[Floats, float]:
        """Update each chooser's `after` for the group's partners.

        `replies` are the partners' lines, if they play the same whatever the chooser does. Returns
        the first chooser's worth of the turns, and the size of the last step.
        """
        worth, places = np.empty(len(group)), np.arange(len(group))
        fixed = np.empty((2, 0)) if replies is None else np.array(replies)

        def settle_share(own: Ints) -> float:
            lines = fixed if replies is None else fixed.take(own, axis=1)
            search = self._search(afters, group[own], tolerance, lines)
            worth[own] = (search.worth + search.slope * (search.farkle - search.tried))[0]
            return float(search.gap.max())

        # A group runs through its scores in order, so reversed it lists its own partners. Each
        # share has to be like that too.
        shares = self._choosers[0].shares(group, _USUAL_STEPS * len(afters))
        share = np.minimum(places, places[::-1]) * 2 * shares // len(group)
        return worth, max(in_order(settle_share, [places[share == n] for n in range(shares)]))

    def _search(
        self, afters: Sequence[Outlook], turns: Ints, tolerance: float, replies: Floats
    ) -> _Search:
        board, terms = self._board, self._board.terms
        search = _Search(*np.zeros((len(_Search._fields), len(afters), len(turns))))
        search.tried[:] = search.gap[:] = np.inf
        stays, passes = self._stays[turns], []
        for side, (chooser, after) in enumerate(zip(self._choosers, afters, strict=True)):
            payoffs = chooser.payoffs(after, turns)
            passes.append((BackwardPass(chooser.tree, payoffs), payoffs.endings))
            known = board.partner, after.fresh, self._slopes[side]
            guessed = search.farkle[side], search.slope[side]
            _guess(board.rivals, terms.goal - terms.lowest, *known, turns, *guessed)
        for _ in range(_MOST_STEPS):
            for side, (backward, endings) in enumerate(passes):
                np.copyto(endings, search.farkle[side, :, np.newaxis], where=stays)
                moved = (search.gap[side] > tolerance).nonzero()[0]
                search.found[side, moved] = backward.start_values(moved)
            if _step(search, replies, tolerance) <= tolerance:
                for after, farkle in zip(afters, search.farkle, strict=True):
                    after.fresh[board.partner[turns]] = farkle
                self._slopes[:, turns] = search.slope
                return search
        raise NotConverged(float(search.gap.max()))


@lean_kernel
def _guess(
    rivals: int,
    scores: int,
    partner: Ints,
    after: Floats,
    slopes: Floats,
    turns: Ints,
    farkle: Floats,
    slope: Floats,
) -> None:
    """Guess each farkle's worth and slope: from the last sweep, or from higher scores."""
    for place in range(len(turns)):
        turn = turns[place]
        unseen = np.isnan(slopes[turn])
        own = rivals * (unseen and turn // rivals + 1 < scores)
        theirs = 1 * (unseen and turn % rivals + 1 < scores)
        near, beside, both = turn + (own or theirs), turn + theirs, turn + own + theirs
        has_trend = own > 0 and theirs > 0
        trend = after[partner[beside]] - after[partner[both]]
        farkle[place] = _within(after[partner[near]] + has_trend * trend, 1.0)
        guess = slopes[near] + has_trend * (slopes[beside] - slopes[both])
        slope[place] = _USUAL_SLOPE if np.isnan(guess) else _within(guess, 0.99)


@lean_kernel
def _step(search: _Search, replies: Floats, tolerance: float) -> float:
    """Draw each turn's line, and solve it with its partner's. Returns the largest gap."""
    farkle, slope, tried, worth, found, gap = search
    sides, turns = farkle.shape
    for side in range(sides):
        for turn in range(turns):
            at = side, turn
            if gap[at] > tolerance:
                if 1e-9 < gap[at] < np.inf:
                    secant = (found[at] - worth[at]) / (farkle[at] - tried[at])
                    slope[at] = _within(secant, 1 - 1e-12)
                worth[at], tried[at] = found[at], farkle[at]
    largest = 0.0
    for side in range(sides):
        for turn in range(turns):
            at, partner = (side, turn), (sides - 1 - side, turns - 1 - turn)
            if replies.shape[1]:
                their_base, their_slope = replies[0, turn], replies[1, turn]
            else:
                their_slope = slope[partner]
                their_base = 1 - (worth[partner] - their_slope * tried[partner]) - their_slope
            base = worth[at] - slope[at] * tried[at]
            solved = (their_base + their_slope * base) / (1 - their_slope * slope[at])
            farkle[at] = _within(solved, 1.0)
            gap[at] = abs(farkle[at] - tried[at])
            largest = gap[at] if gap[at] > largest else largest
    return largest


@inline
def _within(value: float, most: float) -> float:
    return 0.0 if value < 0 else most if value > most else value
