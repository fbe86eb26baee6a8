"""What each ending of a turn is worth in a game of two."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Floats, Ints, frozen
from sim.best_turn.backward import Payoffs
from sim.kernels.jit import inline, lean_kernel
from sim.model.course import Terms, least_bank, terms_of, useful_bank
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.policy.situations import Situations, grid_of
from sim.policy.value_policy import top_total
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import successor, worth_of
from sim.solver.duel.offers import NONE, Offers, row_of, sums

TO_WIN = 1.0, 0.0
"""The prizes for the mover's win and its loss."""


class Outlook(NamedTuple):
    """A number for each situation in which one side is to move: with no offer, and with each."""

    fresh: Floats
    offers: Offers

    def in_all(self) -> Floats:
        """By situation, where the numbers say how often."""
        return self.fresh + sums(self.offers, len(self.fresh))


def payoffs_of(rules: Rules, after: Outlook, situations: Situations) -> Payoffs:
    """For a mover who plays to win. `after` has its chances once the other side is to move."""
    payoffs = _payoffs(rules, after, situations, *useful_totals(rules, situations), TO_WIN)
    return payoffs.barred(rules, situations.score)


def useful_totals(rules: Rules, situations: Situations) -> tuple[Ints, Ints]:
    """The least total that is worth banking, and the top."""
    return useful_bank(terms_of(rules), *situations[:2]), top_total(rules, situations)


def prizes_of(
    rules: Rules, after: Outlook, situations: Situations, top: Ints, prizes: tuple[float, float]
) -> Payoffs:
    """For a mover with moves of its own, given the prizes for its win and its loss."""
    least = least_bank(terms_of(rules), situations.score)
    return _payoffs(rules, after, situations, least, top, prizes)


def _payoffs(
    rules: Rules,
    after: Outlook,
    situations: Situations,
    least: Ints,
    top: Ints,
    prizes: tuple[float, float],
) -> Payoffs:
    terms, turns = terms_of(rules), len(top)
    bank = np.empty((turns, top.max() + 1, after.offers.table.shape[1] if terms.has_offers else 1))
    endings = np.empty((turns, len(THROWN_ENDINGS)))
    columns = np.array([*situations, least], np.int64)
    after = Outlook(frozen(after.fresh), after.offers)
    _fill(terms, grid_of(rules).shape[1], after, columns, prizes, bank, endings)
    return Payoffs(bank, top, endings)


@lean_kernel
def _fill(
    terms: Terms,
    rivals: int,
    after: Outlook,
    columns: Ints,
    prizes: tuple[float, float],
    bank: Floats,
    endings: Floats,
) -> None:
    """`columns` are those of the situations, and then the least bank."""
    for turn in range(uint64(len(bank))):
        here = columns[0, turn], columns[1, turn], columns[2, turn], columns[3, turn]
        fill_turn(terms, rivals, after, here, columns[4, turn], prizes, bank[turn], endings[turn])


@inline
def fill_turn(
    terms: Terms,
    rivals: int,
    after: Outlook,
    here: Any,
    least: int,
    prizes: tuple[float, float],
    bank: Floats,
    endings: Floats,
) -> None:
    """The payoffs in one situation, with `bank` by [total, hand]."""
    won, lost = prizes
    for total in range(len(bank)):
        reached = successor(terms, rivals, here, BANK, total)
        worth = -np.inf if total < least else worth_of(reached, after.fresh, won, lost)
        bank[uint64(total), 0] = worth
    for total in range(len(bank) * terms.has_offers):
        row = row_of(after.offers, successor(terms, rivals, here, BANK, total), total)
        for hand in range(bank.shape[1]):
            is_fresh = row == NONE or total < least
            bank[total, hand] = bank[total, 0] if is_fresh else after.offers.table[row, hand]
    for kind in range(len(THROWN_ENDINGS)):
        reached = successor(terms, rivals, here, THROWN_ENDINGS[kind], 0)
        endings[kind] = worth_of(reached, after.fresh, won, lost)
