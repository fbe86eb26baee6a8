"""Policies that take the move of the highest value."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.base.limits import require_memory
from sim.base.progress import progress
from sim.best_turn.cutoffs import highest_score, highest_total
from sim.model import moves
from sim.model.classes import first_highest, keeps_in, ladder_of
from sim.model.course import terms_of
from sim.policy.playbook import Playbook, PlaybookWriter, Verdicts
from sim.policy.policy import Policy, Questions, table_width
from sim.policy.situations import Situations, grid_of
from sim.rulebook.ruleset import Rules

_TOTALS_PER_BATCH = 50_000
_QUESTIONS_PER_PLAN = 4
"""Writing a plan costs about as much as answering this many questions."""


class TurnValues(NamedTuple):
    """The worth of stopping and of going on, for a batch of situations.

    The last total serves all above it. Where banking is barred by the total, it is worth -inf.
    """

    bank: Floats
    """By [situation, total]."""
    roll: Floats
    """By [situation, total, dice - 1]."""


class ValuePolicy(Policy):
    def values(self, situations: Situations) -> TurnValues:
        raise NotImplementedError

    def worth(self, situations: Situations, total: Ints, dice: Ints) -> tuple[Floats, Floats]:
        """The values of banking and of rolling at single positions."""
        first, which = self.kinds(situations)
        bank, roll = np.empty(len(total)), np.empty(len(total))
        for batch in self.batches(len(first)):
            values = self.values(situations.take(first[batch]))
            here = (which >= batch.start) & (which < batch.stop)
            at = which[here] - batch.start, np.minimum(total[here], values.bank.shape[1] - 1)
            bank[here], roll[here] = values.bank[at], values.roll[*at, dice[here] - 1]
        return bank, roll

    def batches(self, situations: int) -> Iterator[slice]:
        size = max(1, _TOTALS_PER_BATCH // highest_total(self.rules))
        return (slice(start, start + size) for start in range(0, situations, size))

    def decide(self, questions: Questions) -> Ints:
        classes = self.classes
        keeps, owner, starts = keeps_in(classes, classes.of_throw[questions.throw])
        points, left = classes.keeps.points[keeps], classes.keeps.left[keeps]
        total = questions.total[owner] + points
        bank, roll = self.worth(questions.situations.take(owner), total, left)
        if self.terms.forced_hot_dice:
            bank[left == self.terms.dice] = -np.inf
        best = first_highest(np.maximum(bank, roll), owner, starts)
        return np.asarray(moves.pack(points[best], left[best], (bank >= roll)[best]))

    def _playbook_for(self, decisions: float) -> Playbook | None:
        worthwhile = decisions >= grid_of(self.rules, self.aspects).size * _QUESTIONS_PER_PLAN
        return self._write_playbook() if worthwhile else None

    def _write_playbook(self) -> Playbook:
        grid = grid_of(self.rules, self.aspects)
        plans, plan_of_situation = self.kinds(grid.situations())
        terms, classes, width = self.terms, self.classes, table_width(self.rules)
        require_memory(4 * len(plans) * width, f"tabulating {self.name}")
        writer = PlaybookWriter(terms, classes, ladder_of(classes), len(plans), width)
        with progress(f"preparing {self.name}", len(plans), "turns") as advance:
            for batch in self.batches(len(plans)):
                situations = grid.situations(plans[batch])
                bank, roll = self.values(situations)
                banks = bank[:, :, np.newaxis] >= roll
                if terms.forced_hot_dice:
                    banks[:, :, -1] = False
                ratings = np.where(banks, bank[:, :, np.newaxis], roll)
                where = classes.keeps.left - 1, np.arange(len(bank))
                verdicts = Verdicts(ratings, *where), Verdicts(banks.view(np.int8), *where)
                writer.add(*verdicts, self._totals_reached(situations))
                advance(len(bank))
        return writer.finish(grid, plan_of_situation)

    def _totals_reached(self, situations: Situations) -> Ints:
        """How many totals each plan should cover."""
        return top_total(self.rules, situations)


def top_total(rules: Rules, situations: Situations) -> Ints:
    """The total from which banking wins, or at which play past the target is cut off."""
    terms = terms_of(rules)
    least = terms.useful_bank(situations.score, situations.rival)
    cut_off = highest_score(rules) + 1 - situations.score
    return np.where(situations.rival >= terms.goal, least, np.maximum(least, cut_off))
