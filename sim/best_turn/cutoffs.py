"""How far a single turn can go, which is where tables of totals may end."""

import math
from functools import lru_cache

import numpy as np

from sim.base.arrays import frozen
from sim.best_turn.backward import Payoffs, roll_values, tree_of
from sim.model.classes import Detail
from sim.model.course import terms_of
from sim.rulebook.ruleset import Rules

OVERSHOOT_CHANCE = 1e-5
"""Scores past the target are told apart until a turn gains that much this rarely at best."""

_FURTHEST = 200_000


@lru_cache(maxsize=64)
def reach(rules: Rules, chance: float) -> int:
    """A total, in steps, that no way of playing reaches in one turn with more than this chance."""
    tree = tree_of(rules, Detail.BEST_KEEPS)
    tree = tree._replace(bankable=frozen(np.ones_like(tree.bankable)), stuck=tree.stuck[:0])
    for top in (2**8, 2**10, 2**13, 2**16, _FURTHEST - 1):
        bank = (np.arange(top + 1.0) == top).reshape(1, -1, 1)
        payoffs = Payoffs(bank.astype(float), np.array([top]), np.zeros_like(tree.endings[:1]))
        # With only the top worth anything, entry n is the best chance of gaining n + 1 more.
        best = roll_values(tree, payoffs)[0, top - 1 :: -1].max(axis=1)
        if best[-1] <= chance:
            return int(np.argmax(best <= chance)) + 1
    return math.ceil(_FURTHEST * math.log(chance) / math.log(min(best[-1], 0.999)))


def highest_score(rules: Rules) -> int:
    """The highest score, in steps, that exact methods tell apart from those above it."""
    terms = terms_of(rules)
    offer = (terms.goal - terms.lowest) * terms.has_offers
    return terms.goal - 1 + (offer + reach(rules, OVERSHOOT_CHANCE) if terms.final_round else 0)


def highest_total(rules: Rules) -> int:
    """The total, in steps, past which more points change nothing for anyone."""
    terms = terms_of(rules)
    return max(highest_score(rules) + 1 - terms.lowest, terms.entry)
