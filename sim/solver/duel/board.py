"""The situations of a two-player game, and how one turn's end leads to the next."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base import limits
from sim.base.arrays import Bools, Floats, Ints, frozen
from sim.best_turn.cutoffs import highest_total
from sim.kernels.jit import inline
from sim.model.course import GOES_ON, WON, Terms, hand_over, is_last_turn, pick, terms_of
from sim.model.hands import hands_of
from sim.model.moves import FARKLE, THROWN_ENDINGS
from sim.policy.situations import Situations, grid_of
from sim.rulebook.ruleset import Rules

NO_PARTNER = -9
_BYTES_PER_SITUATION = 400


class Board(NamedTuple):
    """The situations by their number, and an order in which to solve them."""

    terms: Terms
    rivals: int
    """The length of the rival's axis."""
    situations: Situations
    partner: Ints
    """The situation that a farkle leads to, if a second always leads back; else `NO_PARTNER`."""
    order: Ints
    """The situations outside the final round, in solving order: each comes after those that it
    leads to, except for its partner and where scores fall."""
    last_turns: Ints
    group_starts: Ints

    @property
    def has_partners(self) -> bool:
        return bool(self.partner[self.order[0]] != NO_PARTNER)

    def partners_of(self, numbers: Ints) -> Ints:
        """Where there are no partners, the same situations."""
        return self.partner[numbers] if self.has_partners else numbers

    def groups(self) -> list[Ints]:
        """Runs of `order` whose members lead to no other member, except to a partner."""
        return np.split(self.order, self.group_starts[1:])


def states(rules: Rules) -> int:
    """About how many positions there are with a throw to make, outside the last turns."""
    terms = terms_of(rules)
    scores = terms.goal - terms.lowest
    totals = highest_total(rules) - scores // 2
    return (scores * terms.farkle_counts) ** 2 * totals * len(hands_of(rules).dice)


def require_room(rules: Rules, purpose: str) -> None:
    """Refuse an exact method that is too large, before it starts."""
    terms = terms_of(rules)
    last_turns = highest_total(rules) ** 2 * terms.final_round  # their payoffs are one array
    needed = grid_of(rules).size * _BYTES_PER_SITUATION + 8 * last_turns
    limits.require_room(states(rules), needed, purpose)


@lru_cache(maxsize=2)
def board_of(rules: Rules) -> Board:
    grid, terms = grid_of(rules), terms_of(rules)
    every = Situations(*map(frozen, grid.situations()))
    last = is_last_turn(terms, every.rival)
    counts = every.farkles + every.rival_farkles
    # A bank has to raise the height by more than clearing the count of farkles lowers it.
    per_step = (terms.farkle_counts - 1) // terms.min_bank + 1
    height = (every.score + every.rival) * per_step + counts
    order = np.flatnonzero(~last)
    order = order[np.argsort(-height[order], kind="stable")]
    starts = np.flatnonzero(np.diff(height[order], prepend=height.max() + 1))
    farkled = successor(terms, grid.shape[1], every, FARKLE, 0)
    pairs_up = (farkled[farkled[order]] == order).all()
    partner = np.where(~last & pairs_up, farkled, NO_PARTNER)
    arrays = partner, order, np.flatnonzero(last), starts
    return Board._make([terms, grid.shape[1], every, *map(frozen, arrays)])


def staying(board: Board, numbers: Ints) -> Bools:
    """By [turn, each of `THROWN_ENDINGS`]: whether it hands the same scores to the partner."""
    endings, situations = np.array(THROWN_ENDINGS)[:, np.newaxis], board.situations.take(numbers)
    reached = successor(board.terms, board.rivals, situations, endings, 0)
    return np.asarray(reached == board.partner[numbers]).T


@inline
def successor(terms: Terms, rivals: int, situation: Any, ending: Any, gain: Any) -> Any:
    """The number of the situation that a turn's ending leads to, or else `WON` or `LOST`."""
    outcome, (score, rival, farkles, rival_farkles) = hand_over(terms, situation, ending, gain)
    scores = (score - terms.lowest) * rivals + pick(
        rival - terms.lowest < rivals, rival - terms.lowest, rivals - 1
    )
    number = (scores * terms.farkle_counts + farkles) * terms.farkle_counts + rival_farkles
    return pick(outcome == GOES_ON, number, outcome)


@inline
def worth_of(successor: Any, after: Floats, won: float, lost: float) -> float:
    return after[np.uint64(successor)] if successor >= 0 else won if successor == WON else lost


@inline
def situation_at(situations: Situations, number: Any) -> Any:
    score, rival, farkles, rival_farkles = situations
    return score[number], rival[number], farkles[number], rival_farkles[number]
