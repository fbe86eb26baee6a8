"""One turn played as well as possible from some positions: what it is worth, and how it ends."""

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.best_turn.backward import Payoffs, roll_values
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import first_highest, keeps_in
from sim.model.moves import FARKLE_COLUMN, THROWN_ENDINGS
from sim.policy.policy import Policy

_NEGLIGIBLE = 1e-7


def throwing_on(
    policy: Policy, payoffs: Payoffs, totals: Ints, hands: Ints
) -> tuple[Floats, Floats, Floats]:
    """For throwing these hands on these totals: the worth, and the chances of how the turn ends.

    Those of banks are by [position, total up to the top, hand], and the others by [position, each
    of `THROWN_ENDINGS`]. What is negligible is left out. `payoffs` are of a single turn, and
    `policy` gives its classes.
    """
    classes, tree, top = policy.classes, tree_of(policy.rules, policy.detail), int(payoffs.top[0])
    roll = roll_values(tree, payoffs)[0]
    bank = np.where(tree.bankable, payoffs.bank[0], -np.inf)
    banks, after = bank >= roll, np.maximum(bank, roll)
    banks[top], after[top] = tree.bankable, np.where(tree.bankable, bank[top], roll[top])
    scoring = np.flatnonzero(np.diff(classes.keeps.first))
    keeps, owner, starts = keeps_in(classes, classes.example[scoring])
    points, left = classes.keeps.points[keeps], classes.keeps.hand[keeps]
    thrown, count = np.searchsorted(classes.first, scoring, "right") - 1, len(tree.bankable)
    totals, chance = np.minimum(totals, top), classes.chance[scoring]
    going, banked = np.zeros((2, len(totals), top + 1, count))
    going[np.arange(len(totals)), totals, hands] = 1
    ended, total = np.zeros((len(totals), len(THROWN_ENDINGS))), int(totals.min())
    while going.max() > _NEGLIGIBLE:
        now, going[:, total] = going[:, total].copy(), 0
        reached, fits = np.minimum(total + points, top), total + points <= top
        fits |= not policy.terms.exact
        best = first_highest(np.where(fits, after[reached, left], -np.inf), owner, starts)
        cell = (thrown * (top + 1) + reached[best]) * count + left[best]
        step = np.bincount(cell, chance * fits[best], count * after.size).reshape(count, -1)
        arriving = (now @ step).reshape(going.shape)
        banked += arriving * banks
        ended += now @ tree.endings
        ended[:, FARKLE_COLUMN] += now @ np.bincount(thrown, chance * ~fits[best], count)
        going += arriving * ~banks
        total = min(total + 1, top)
    return roll[totals, hands], banked, ended
