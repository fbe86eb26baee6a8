"""Perfect play at a table of three.

Each player plays for their own chance and banks when indifferent. A turn's pass also carries the
next player's chance and the chance of staying, so the cycle of three farkles is a linear equation.
Passes and equations take turns until no choice changes. In a few cycles no choice is stable: each
makes another one better. They are left as they stand, and the residual says what that gives away.
"""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats, Ints
from sim.best_turn.backward import Payoffs, start_values
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail
from sim.model.course import terms_of
from sim.policy.table_policy import TablePolicy, Tables
from sim.rulebook.ruleset import Rules
from sim.solver.duel.chooser import require_a_game
from sim.solver.table import three_board as board
from sim.solver.table.three_board import NEXT, OWN, STAYS, Chances
from sim.solver.table.three_order import sweeping

_DETAIL = Detail.ALL_KEEPS
"""Fewer points can pay, by provoking the others less."""
_TOLERANCE = 1e-11
_MOST_PASSES, _USUAL_PASSES = 12, 3
_SETTLED_MEAN_CHANGE = 1e-9
_LARGEST_ENTRY = 2**30
_QUICK_STATES = 10**7
"""About a second of one core."""


class ThreePolicy(TablePolicy):
    def __init__(self, rules: Rules, chances: Chances, residual: float) -> None:
        super().__init__("optimal-3", rules, _DETAIL)
        self.chances, self.residual = chances, residual

    def payoffs(self, tables: Tables) -> Payoffs:
        bank, top, endings = board.payoffs_of(self.rules, self.chances, tables, STAYS + 1)
        own, following, third = np.minimum(tables.scores, self.terms.goal - 1).T
        if_staying = self.chances.of_table[following, third, own, 2, np.newaxis]
        return Payoffs(bank[..., OWN], top, endings[..., OWN] + endings[..., STAYS] * if_staying)

    def _identity(self) -> object:
        return "optimal of three", self.rules


def optimal_three(rules: Rules) -> ThreePolicy:
    """Solved once for each rule set, and then found in memory or on disk."""
    return _load(rules) if cache.is_bypassed() else _remembered(rules, cache.folder())


def is_at_hand(rules: Rules) -> bool:
    """Whether the solution is on disk, or takes about a second."""
    terms = terms_of(rules)
    can_be_solved = terms.farkle_counts == 1 and not (
        terms.has_offers or rules.kinds or rules.rival_kinds
    )
    work = board.states(rules) * (10 if terms.scores_fall else 1)
    return (can_be_solved and work <= _QUICK_STATES) or cache.holds("three", rules, __name__)


@lru_cache(maxsize=1)
def _remembered(rules: Rules, folder: object) -> ThreePolicy:
    return _load(rules)


def _load(rules: Rules) -> ThreePolicy:
    stored = cache.cached("three", rules, lambda: _solve(rules), _LARGEST_ENTRY)
    chances = Chances._make(stored[name] for name in Chances._fields)
    return ThreePolicy(rules, chances, float(stored["residual"]))


def _solve(rules: Rules) -> dict[str, Any]:
    terms = terms_of(rules)
    board.require_room(rules, "the game of three", 2 + terms.scores_fall)
    require_a_game(rules)
    with sweeping(rules, "solving for three", _USUAL_PASSES) as sweeps:
        chances = Chances.blank(rules)
        sweeps.over_last_turns(partial(_solve_last_turns, rules, chances))
        ordinary, change = chances.of_table[:, :, : terms.goal], np.inf
        while True:
            before = ordinary.copy() if terms.scores_fall else ordinary
            settle = partial(_settle, rules, chances, change == np.inf)
            residual = sweeps.over_cycles(settle, each_once=True)
            if not terms.scores_fall:
                break
            # A wipe leads to lower scores, whose chances are still those of the sweep before.
            moved = np.abs(before - ordinary)
            residual, last_change, change = residual + moved[..., 0, 2].max(), change, moved.mean()
            if change < _SETTLED_MEAN_CHANGE or change > 0.95 * last_change:
                break
    return chances._asdict() | {"residual": residual}


def _solve_last_turns(rules: Rules, chances: Chances, scores: Ints) -> float:
    payoffs = board.payoffs_of(rules, chances, Tables(scores), NEXT + 1)
    own, following = start_values(tree_of(rules, _DETAIL), payoffs).T
    board.store(rules, chances, scores, np.column_stack([own, following, 1 - own - following]))
    return 0.0


def _settle(rules: Rules, chances: Chances, is_first: bool, leading: Ints) -> float:
    """Solve the cycles that start at these scores. Returns the most that a mover could gain."""
    scores = np.concatenate([np.roll(leading, -turn, axis=1) for turn in range(3)])
    order = np.argsort(scores[:, 0], kind="stable")  # the pass is fastest with tops descending
    payoffs = board.payoffs_of(rules, chances, Tables(scores[order]), STAYS + 1)
    can_stay, tree = payoffs.endings[..., STAYS] > 0, tree_of(rules, _DETAIL)
    own_alone = Payoffs(payoffs.bank[..., OWN], payoffs.top, payoffs.endings[..., OWN])
    if_staying = _guess(chances.of_table, scores, is_first)
    np.copyto(own_alone.endings, if_staying[order, np.newaxis], where=can_stay)
    gone, stays, gains = np.zeros((len(scores), 3)), np.zeros(len(scores)), np.ones(len(scores))
    for _ in range(_MOST_PASSES):
        improvable = np.flatnonzero(gains > _TOLERANCE)
        if not len(improvable):
            break
        own, following, stay = start_values(tree, payoffs.take(improvable)).T
        turns, tried = order[improvable], if_staying
        own, stays[turns], gains[improvable] = own - stay * tried[turns], stay, 0
        gone[turns] = np.column_stack([own, following, 1 - stay - own - following])
        cycles = board.round_the_table(gone.reshape(3, -1, 3), stays.reshape(3, -1))
        solved, if_staying = cycles.reshape(-1, 3), np.roll(cycles[..., 2], -1, axis=0).ravel()
        np.copyto(own_alone.endings, if_staying[order, np.newaxis], where=can_stay)
        # One channel is enough to see that a turn's choices still stand, as most do.
        if len(moved := np.flatnonzero((if_staying != tried)[order])):
            gains[moved] = start_values(tree, own_alone.take(moved)) - solved[order[moved], 0]
    board.store(rules, chances, scores, solved)
    return float(max(gains.max(), _TOLERANCE))


def _guess(of_table: Floats, scores: Ints, is_first: bool) -> Floats:
    """Each mover's chance after a farkle: from the sweep before, or from higher scores."""
    own, following, third = scores.T
    if not is_first:
        return np.asarray(of_table[following, third, own, 2])
    higher, further = (np.minimum(each + 1, len(of_table) - 1) for each in (own, following))
    trend = of_table[further, third, own, 2] - of_table[further, third, higher, 2]
    return np.asarray(np.clip(of_table[following, third, higher, 2] + trend, 0, 1))
