"""Policies that look at every score at the table."""

from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Ints, distinct_rows
from sim.best_turn.backward import Payoffs, roll_values
from sim.best_turn.throw_tree import tree_of
from sim.policy.policy import Questions
from sim.policy.situations import Situations
from sim.policy.value_policy import ChoosingByValue, TurnValues, top_total
from sim.rulebook.ruleset import Rules


class Tables(NamedTuple):
    """Tables at the start of a turn."""

    scores: Ints
    """In steps, by [table, player], in playing order from the mover."""

    @classmethod
    def of(cls, questions: Questions) -> "Tables":
        score, rival = questions.situations[:2]
        others = rival if questions.others is None else questions.others
        return cls(np.column_stack([score, others]))

    def take(self, which: Any) -> "Tables":
        return Tables(self.scores[which])

    def situations(self) -> Situations:
        """Against the leading rival, with no farkles counted."""
        score = self.scores[:, 0]
        return Situations(score, self.scores[:, 1:].max(axis=1), 0 * score, 0 * score)

    def top_total(self, rules: Rules) -> Ints:
        return top_total(rules, self.situations(), self.scores[:, 1])


class TablePolicy(ChoosingByValue[Tables]):
    """Plays each turn as well as possible for payoffs that depend on the whole table."""

    sees_table = True

    def payoffs(self, tables: Tables) -> Payoffs:
        """With a total for each of `tables.top_total` and below."""
        raise NotImplementedError

    def values(self, situations: Tables) -> TurnValues:
        payoffs = self.payoffs(situations)
        roll = roll_values(tree_of(self.rules, self.detail), payoffs)
        return TurnValues.of(self.hands, payoffs.bank, roll)

    def seen_in(self, questions: Questions) -> Tables:
        return Tables.of(questions)

    def _distinct(self, situations: Tables) -> tuple[Ints, Ints]:
        return distinct_rows(*situations.scores.T)
