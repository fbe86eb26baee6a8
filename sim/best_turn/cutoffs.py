"""How far a single turn can go, which is where tables of totals may end."""

import math
from functools import lru_cache

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.best_turn.backward import Payoffs, roll_values
from sim.best_turn.throw_tree import points_tree, tree_of
from sim.model.classes import Detail
from sim.model.course import last_useful_total, terms_of
from sim.model.situations import Situations
from sim.rulebook.keys import by_own_dice
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules

OVERSHOOT_CHANCE = 1e-5
"""Scores past the target are told apart until a turn gains that much this rarely at best."""

_FURTHEST = 200_000
_MOST_WORK = 4 * 10**8
"""In nodes of the tree times totals: about a second."""


@by_own_dice(maxsize=64)
def reach(rules: Rules, chance: float, for_points: bool = False) -> int:
    """A total, in steps, that no way of playing reaches in one turn with more than this chance.

    Dice that never fail reach any, so for them it is one that lies well past every win.
    """
    terms, tree = terms_of(rules), tree_of(rules, Detail.BEST_KEEPS)
    if never_fails(rules):
        return 2 * (terms.goal - terms.lowest + terms.entry) + 100 * int(tree.points.max())
    for top in (2**8, 2**10, 2**13, 2**16, _FURTHEST - 1):
        best = _chances_of_gaining(rules, top, for_points and rules.six_of_a_kind_wins)
        if best[-1] <= chance:
            return int(np.argmax(best <= chance)) + 1
        if rules.kinds and 8 * top * tree.nodes > _MOST_WORK and best[-1] < best[top // 2]:
            # Far out, each further round of hot dice is as risky as the one before.
            fall = math.log(best[-1] / best[top // 2]) / (top - 1 - top // 2)
            return top + min(math.ceil(1.25 * math.log(chance / best[-1]) / fall), _FURTHEST)
    return math.ceil(_FURTHEST * math.log(chance) / math.log(min(best[-1], 0.999)))


@lru_cache(maxsize=32)
def _chances_of_gaining(rules: Rules, top: int, for_points: bool) -> Floats:
    """Entry n is the best chance of gaining n + 1 more steps, with any hand."""
    tree = (points_tree if for_points else tree_of)(rules, Detail.BEST_KEEPS).without_ceiling()
    tree = tree._replace(bankable=frozen(np.ones_like(tree.bankable)))
    bank = (np.arange(top + 1.0) == top).reshape(1, -1, 1)
    payoffs = Payoffs(bank.astype(float), np.array([top]), np.zeros_like(tree.endings[:1]))
    return np.asarray(roll_values(tree, payoffs)[0, top - 1 :: -1].max(axis=1))


def highest_score(rules: Rules) -> int:
    """The highest score, in steps, that exact methods tell apart from those above it."""
    terms = terms_of(rules)
    if not terms.has_last_turns:
        return terms.goal - 1
    past = max(
        reach(each, OVERSHOOT_CHANCE) for each in (rules, rules.with_dice(rules.rival_kinds))
    )
    return terms.goal - 1 + past + (terms.goal - terms.lowest) * terms.has_offers


def highest_total(rules: Rules) -> int:
    """The total, in steps, past which more points change nothing for anyone."""
    terms = terms_of(rules)
    return max(highest_score(rules) + 1 - terms.lowest, terms.entry)


def top_total(rules: Rules, situations: Situations) -> Ints:
    """The total from which banking wins, or at which play past the target is cut off."""
    terms, score = terms_of(rules), situations.score
    _, needed, finish = situations.stakes(terms)
    return np.asarray(last_useful_total(terms, score, needed, finish, highest_score(rules)))
