"""The side of a two-player game that plays to win, whoever the other side is.

Everything here works from the outlook `after`: the chooser's win chance in each situation in which
the other side is to move.
"""

import math

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.base.errors import InputError
from sim.base.limits import cores
from sim.base.threads import in_order
from sim.best_turn.backward import Payoffs, roll_values, start_values
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail, finest_needed
from sim.model.course import Terms, is_last_turn, least_bank, terms_of, useful_bank, winning_bank
from sim.model.hands import FRESH
from sim.model.moves import SIX_ALIKE, THROWN_ENDINGS
from sim.policy.situations import Situations
from sim.policy.value_policy import TurnValues, ValuePolicy, top_total
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.duel.board import board_of
from sim.solver.duel.endings import Outlook, payoffs_of, useful_totals
from sim.solver.duel.offers import Offers, write
from sim.vectors import WIDTH

_HOPELESS = 1e-7
_TURNS_PER_BATCH = 192
_LEAST_SHARE = 150_000
"""In nodes of the tree times totals times rows of turns. Less does not repay waking a thread."""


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

    def payoffs(self, after: Outlook, turns: Ints) -> Payoffs:
        return payoffs_of(self.rules, after, self.board.situations.take(turns))

    def work(self, turns: Ints) -> int:
        """The totals that a pass over these turns goes through, each for a row of them."""
        return int(self.top[turns[::WIDTH]].sum())

    def shares(self, turns: Ints, passes: int = 1) -> int:
        """Among how many cores these turns are worth sharing."""
        worthwhile = passes * self.work(turns) * self.tree.nodes // _LEAST_SHARE
        return max(1, min(cores(), worthwhile, len(turns) // WIDTH))

    def last_turns(self, after: Outlook) -> Floats:
        """The win chance in each last turn, which depends only on the points needed."""
        situations = self.board.situations.take(self.board.last_turns)
        if not len(situations.score):
            return np.empty(0)
        first, which = chooser_kinds(self.board.terms, situations)
        return start_values(self.tree, self.payoffs(after, self.board.last_turns[first]))[which]

    def write_offers(self, after: Outlook, turns: Ints, offers: Offers, *, for_rival: bool) -> None:
        """Write down the chooser's chance with each offer in these solved turns, or its rival's."""
        if not self.board.terms.has_offers or not len(numbers := offers.one_of_each(turns)):
            return

        def solve(batch: Ints) -> None:
            batch = frozen(batch[np.argsort(self.board.situations.score[batch], kind="stable")])
            roll = roll_values(self.tree, self.payoffs(after, batch))
            best = np.maximum(roll, roll[:, :1, FRESH, np.newaxis])
            write(offers, batch, 1 - best if for_rival else best)

        batches = max(self.shares(numbers), math.ceil(len(numbers) / _TURNS_PER_BATCH))
        list(in_order(solve, np.array_split(numbers, batches)))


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
