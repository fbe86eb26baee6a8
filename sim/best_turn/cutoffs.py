"""How far a single turn can go, which is where tables of totals may end."""

import math
from functools import lru_cache

import numpy as np

from sim.model.classes import Detail, classes_of
from sim.model.course import terms_of
from sim.rulebook.ruleset import Rules

OVERSHOOT_CHANCE = 1e-5
"""Scores past the target are told apart until a turn gains that much this rarely at best."""

_FURTHEST = 200_000


@lru_cache(maxsize=64)
def reach(rules: Rules, chance: float) -> int:
    """A total, in steps, that no way of playing reaches in one turn with more than this chance."""
    classes = classes_of(rules, Detail.BEST_KEEPS)
    keeps = classes.keeps
    scoring = np.flatnonzero(np.diff(keeps.first))
    dice = np.searchsorted(classes.first, scoring, side="right") - 1
    margin = int(keeps.points.max())
    # best[margin + n, d] is the best chance of gaining n more with d dice in hand.
    best = np.ones((margin + _FURTHEST + 1, rules.dice + 1))
    for needed in range(1, _FURTHEST):
        onward = best[margin + needed - keeps.points, keeps.left]
        by_class = np.maximum.reduceat(onward, keeps.first[scoring]) * classes.chance[scoring]
        best[margin + needed] = np.bincount(dice, by_class, minlength=rules.dice + 1)
        if best[margin + needed].max() <= chance:
            return needed
    tail = max(best[margin + _FURTHEST - 1].max(), chance)
    return math.ceil(_FURTHEST * math.log(chance) / math.log(min(tail, 0.999)))


def highest_score(rules: Rules) -> int:
    """The highest score, in steps, that exact methods tell apart from those above it."""
    terms = terms_of(rules)
    return terms.goal - 1 + (reach(rules, OVERSHOOT_CHANCE) if terms.final_round else 0)


def highest_total(rules: Rules) -> int:
    """The total, in steps, past which more points change nothing for anyone."""
    terms = terms_of(rules)
    return max(highest_score(rules) + 1 - terms.lowest, terms.entry)
