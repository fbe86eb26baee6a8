"""The policy that does exactly what a card says."""

from typing import NamedTuple

import numpy as np

from sim.base.arrays import Bools, Ints, distinct_rows
from sim.best_turn.cutoffs import top_total
from sim.model.classes import Detail
from sim.model.course import NEVER, may_bank, room
from sim.model.situations import Situations
from sim.policy.playbook_writer import Answers
from sim.policy.policy import Questions, table_width
from sim.policy.value_policy import GridPolicy, TurnValues, best_moves
from sim.rulebook.ruleset import Rules
from sim.solver.card.rows import Rows, View, first_fitting, fitting


class Figures(NamedTuple):
    """The numbers that are printed on a card, by [row, hand]. `NEVER` stands for no number."""

    bank_rows: Ints
    """Which of `Rows.banking` are on the card."""
    bank_at: Ints
    """The total to bank from, in steps, while that stays short of the target."""
    lead_at: Ints
    """The lead over the best chaser to bank from, where others then get one more turn."""
    bonus: Ints
    """What dice that will be thrown add to a keep's rating, in points."""
    take_at: Ints
    """The total to take an offer from, in steps. It has a single row."""


class CardPolicy(GridPolicy):
    """Banks from a line on, and rates a keep by its points, plus a bonus if it would throw on.

    Like the printed page, it knows of a hand only its column.
    """

    aspects = frozenset({"score", "rival", "ends_round", "round"})
    questions_per_plan = 40  # since it solves no turn to answer one

    def __init__(self, rules: Rules, players: int, figures: Figures) -> None:
        super().__init__("card", rules, Detail.ALL_KEEPS)
        self.players, self.figures, self.rows = players, figures, Rows(rules, players)
        self.bank_rows = [self.rows.banking[number] for number in figures.bank_rows]
        self._has_finish = len(figures.lead_at) > 0
        self.sees_table = self._has_finish and players > 2

    def banks(self, view: View, total: Ints, hand: Ints) -> Bools:
        """Whether the card says to bank a total that leaves this hand, and the rules allow it."""
        terms, figures, reached = self.terms, self.figures, view.score + total
        says_so = total >= figures.bank_at[first_fitting(self.bank_rows, view, total), hand]
        if self._has_finish:
            margin = figures.lead_at[first_fitting(self.rows.finishing, view), hand]
            is_safe = (reached - view.chaser >= margin) | (view.chasers == 0)
            says_so = np.where(view.is_finishing(terms, total), is_safe, says_so)
        is_useful = total >= view.useful
        return np.asarray(
            says_so & is_useful & may_bank(terms, self.hands, view.score, total, hand)
        )

    def _rated(self, view: View, total: Ints, hand: Ints) -> TurnValues:
        """A keep's rating in points, as the worth of whichever the card says to do after it."""
        banks, points = self.banks(view, total, hand), total * float(self.terms.step)
        bonus = self.figures.bonus[first_fitting(self.rows.keeping, view, total), hand]
        return TurnValues(np.where(banks, points, -np.inf), np.where(banks, -1.0, points + bonus))

    def _choose(self, questions: Questions) -> Ints:
        view = self.rows.view(questions.situations)
        return best_moves(
            self, questions, lambda n, total, hand: self._rated(view.take(n), total, hand)
        )

    def values(self, situations: Situations) -> TurnValues:
        """The ratings for a playbook. NaN leaves out those that depend on the rest of the table."""
        view = self.rows.view(situations.against_the_leader())
        totals = self._totals_reached(situations).max() + self.classes.keeps.points.max() + 1
        turn, total, hand = np.ix_(*map(range, (len(view.score), totals, len(self.hands.dice))))
        bank, roll = self._rated(view.take(turn), total, hand)
        if self.sees_table:
            roll = np.where(view.take(turn).is_finishing(self.terms, total), np.nan, roll)
        return TurnValues(bank, roll)

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        terms, view = self.terms, self.rows.view(situations.against_the_leader())
        # At a total so high that no row fails on it, the rows that fit tell the scores apart.
        fits = fitting([*self.bank_rows, *self.rows.keeping], view, NEVER)
        is_plain = view.rival >= terms.goal  # only the points needed then matter
        seen = [np.where(is_plain, 0, distinct_rows(*fits)[1]), np.where(is_plain, 0, view.score)]
        seen.append(view.useful)
        if terms.rounds:
            seen.append(view.rounds_left == 1)
        if self.sees_table:
            seen += [view.score, is_plain]
        elif self._has_finish:
            seen += [np.minimum(view.rival, terms.goal), view.chasers]
        return distinct_rows(*seen)

    def _totals_reached(self, situations: Situations) -> Ints:
        width = table_width(self.rules)
        if self.sees_table:
            return np.minimum(self.terms.goal - situations.score, width)
        if self._has_finish:
            leads = self.figures.lead_at
            banked_from = self.terms.goal + leads[leads < NEVER].max(initial=0) - situations.score
            is_last = situations.is_last_turn(self.terms)
            return np.minimum(
                np.where(
                    is_last, top_total(self.rules, situations.against_the_leader()), banked_from
                ),
                width,
            )
        return np.full(len(situations.score), width)

    def _takes(self, offers: Questions, hands: Ints) -> Bools:
        return self._is_taken(offers.situations.score, offers.total, hands)

    def _taken(self, situations: Situations, values: TurnValues) -> Answers:
        turns, _, hands = map(np.arange, values.roll.shape)
        totals = np.arange(table_width(self.rules))
        taken = self._is_taken(*np.ix_(situations.score, totals, hands))
        return Answers(taken.view(np.int8), hands, turns)

    def _is_taken(self, score: Ints, total: Ints, hand: Ints) -> Bools:
        is_enough = total >= self.figures.take_at[0, hand]
        return np.asarray(is_enough & (total < room(self.terms, score)))

    def _identity(self) -> object:
        return "card", self.rules, self.players, [table.tolist() for table in self.figures]
