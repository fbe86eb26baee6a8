"""What each ending of a turn is worth in a game of two."""

from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.best_turn.backward import Payoffs
from sim.jit import kernel
from sim.model.course import Terms, least_bank, terms_of, useful_bank
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.policy.situations import Situations, grid_of
from sim.policy.value_policy import top_total
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import situation_at, successor, worth_of
from sim.solver.duel.offers import NONE, Offers, row_of, sums


class Outlook(NamedTuple):
    """A number for each situation in which one side is to move: with no offer, and with each."""

    fresh: Floats
    offers: Offers

    def in_all(self) -> Floats:
        """By situation, where the numbers say how often."""
        return self.fresh + sums(self.offers, len(self.fresh))


def payoffs_of(rules: Rules, after: Outlook, situations: Situations) -> Payoffs:
    """For a mover who plays to win. `after` has its chances once the other side is to move."""
    top, least = top_total(rules, situations), useful_bank(terms_of(rules), *situations[:2])
    payoffs = _payoffs(rules, after, situations, least, top, (1.0, 0.0))
    return payoffs.barred(rules, situations.score)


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
    situations = Situations(*(frozen(column, np.int64) for column in situations))
    after, totals = after._replace(fresh=frozen(after.fresh)), (frozen(least, np.int64), top.max())
    bank, endings = _worths(
        terms_of(rules), grid_of(rules).shape[1], after, situations, *totals, *prizes
    )
    return Payoffs(bank, top, endings)


@kernel
def _worths(
    terms: Terms,
    rivals: int,
    after: Outlook,
    situations: Situations,
    least: Ints,
    top: int,
    won: float,
    lost: float,
) -> tuple[Floats, Floats]:
    turns, hands = len(least), after.offers.table.shape[1] if terms.has_offers else 1
    bank, endings = (
        np.full((turns, top + 1, hands), -np.inf),
        np.empty((turns, len(THROWN_ENDINGS))),
    )
    for turn in range(turns):
        here = situation_at(situations, turn)
        for total in range(least[turn], top + 1):
            reached = successor(terms, rivals, here, BANK, total)
            worth, row = (
                worth_of(reached, after.fresh, won, lost),
                row_of(after.offers, reached, total),
            )
            for hand in range(hands):
                bank[turn, total, hand] = worth if row == NONE else after.offers.table[row, hand]
        for kind, ending in enumerate(THROWN_ENDINGS):
            reached = successor(terms, rivals, here, ending, 0)
            endings[turn, kind] = worth_of(reached, after.fresh, won, lost)
    return bank, endings
