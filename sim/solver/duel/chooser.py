"""The side of a two-player game that plays to win, whoever the other side is.

Everything here works from the outlook `after`: the chooser's win chance in each situation in which
the other side is to move.
"""

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.errors import InputError
from sim.best_turn.backward import Payoffs, roll_values, start_values
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail, finest_needed
from sim.model.course import Terms, is_last_turn, least_bank, terms_of, useful_bank, winning_bank
from sim.model.moves import SIX_ALIKE, THROWN_ENDINGS
from sim.policy.situations import Situations
from sim.policy.value_policy import TurnValues, ValuePolicy, top_total
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.duel.board import board_of
from sim.solver.duel.endings import Outlook, payoffs_of, useful_totals
from sim.solver.duel.offers import Offers, write_choices

_HOPELESS = 1e-7
_TURNS_PER_BATCH = 192


def require_a_game(*sides: Rules) -> None:
    """Refuse rules under which none of these players can be expected ever to bank."""
    if any(map(_has_hope, sides)):
        return
    rules, least = sides[0], max(sides[0].entry, sides[0].min_bank)
    what = f"the {least:,} that it takes to bank"
    if terms_of(rules).near_goal_differs or not least:
        what = "a total that may be banked"
    whose = f"with the dice {loadout_of(rules.kinds)}, " if rules.kinds else ""
    raise InputError(f"there is no game to solve: {whose}a turn all but never reaches {what}")


def _has_hope(rules: Rules) -> bool:
    terms, tree = terms_of(rules), tree_of(rules, finest_needed(rules))
    score = np.zeros(1, np.int64)
    top = np.array([winning_bank(terms._replace(final_round=False), 0, 0, 0)])
    bank = np.where(np.arange(top[0] + 1) >= least_bank(terms, 0), 1.0, -np.inf)
    wins = np.equal([THROWN_ENDINGS], SIX_ALIKE).astype(float)
    payoffs = Payoffs(bank.reshape(1, -1, 1), top, wins).barred(rules, score)
    return bool(roll_values(tree, payoffs)[0, 0].max() > _HOPELESS)


def chooser_kinds(terms: Terms, situations: Situations) -> tuple[Ints, Ints]:
    """A last turn depends only on the points needed, and any other turn on everything."""
    last = is_last_turn(terms, situations.rival)
    needed = useful_bank(terms, situations.score, situations.rival)
    return distinct_rows(-needed * last, *(column * ~last for column in situations))


def choosers_offers(rules: Rules) -> Offers:
    """A blank table for the offers that a side which plays to win can get."""
    if not rules.piggyback:
        return Offers.blank(rules)
    every = board_of(rules).situations
    return Offers.blank(rules, chooser_kinds(terms_of(rules), every)[1], top_total(rules, every))


class Chooser:
    """The turns of the side that plays to win."""

    def __init__(self, rules: Rules, detail: Detail) -> None:
        self.rules, self.board, self.tree = rules, board_of(rules), tree_of(rules, detail)
        require_a_game(rules, rivals_rules(rules))
        self.least, self.top = useful_totals(rules, self.board.situations)

    def last_turns(self, after: Outlook, offers: Offers, *, for_rival: bool) -> Floats:
        """The win chance in each last turn, which depends only on the points needed.

        The chances with each offer are written down too: the chooser's, or its rival's.
        """
        turns, every = self.board.last_turns, self.board.situations
        if not len(turns):
            return np.empty(0)
        if self.board.terms.has_offers:
            offered = offers.one_of_each(turns)
            for start in range(0, len(offered), _TURNS_PER_BATCH):
                batch = offered[start : start + _TURNS_PER_BATCH]
                rolls = roll_values(self.tree, payoffs_of(self.rules, after, every.take(batch)))
                write_choices(offers, frozen(batch), frozen(rolls[..., np.newaxis]), for_rival)
        first, which = chooser_kinds(self.board.terms, every.take(turns))
        payoffs = payoffs_of(self.rules, after, every.take(turns[first]))
        return start_values(self.tree, payoffs)[which]


class ChooserPolicy(ValuePolicy):
    """Plays by a solved table. At a larger table it plays that way against the leading rival."""

    def __init__(self, name: str, rules: Rules, after: Outlook, detail: Detail) -> None:
        super().__init__(name, rules, detail)
        self.after = after

    def values(self, situations: Situations) -> TurnValues:
        payoffs = payoffs_of(self.rules, self.after, situations)
        return TurnValues.of(
            self.hands, payoffs.bank, roll_values(tree_of(self.rules, self.detail), payoffs)
        )

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        return chooser_kinds(self.terms, situations)
