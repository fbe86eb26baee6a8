"""Playing to win at a table of any size, from the solution for two.

All the rivals count as one imagined rival, who finishes on average as soon as the first of them.
Last turns need no such thing, and are solved as they come up, but for the `SLACK`.
"""

from functools import lru_cache, reduce

import numpy as np

from sim.base.arrays import Ints, frozen
from sim.base.limits import require_memory
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import highest_score
from sim.model.course import is_last_turn, terms_of
from sim.policy.points import PointsPolicy
from sim.policy.policy import Questions
from sim.policy.situations import Situations
from sim.policy.table_policy import TablePolicy, Tables
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.duel.endings import payoffs_of
from sim.solver.duel.optimal import OptimalPolicy
from sim.solver.table.final_round import LastTurnPolicy
from sim.solver.table.race import Runner

SLACK = 0.03
"""It spares most of the work of a last turn, for some millionths of a win at close tables."""


class AllRivalsPolicy(TablePolicy):
    """For three players or more. Its values guide its moves, but are not win chances."""

    def __init__(self, perfect: OptimalPolicy) -> None:
        super().__init__("all-rivals", perfect.rules, perfect.detail)
        self._perfect, self._last_turn = perfect, LastTurnPolicy(perfect.rules, SLACK)

    def prepare(self, decisions: float) -> None:
        self._perfect.prepare(decisions)
        self.playbook = self._perfect.playbook._replace(as_one=_as_one(self.rules))

    def decide(self, questions: Questions) -> Ints:
        is_last = is_last_turn(self.terms, questions.situations.rival)
        others, packed = questions.take(~is_last), np.empty(len(is_last), np.int64)
        imagined = others.situations._replace(rival=self.imagined(Tables.of(others)).rival)
        packed[~is_last] = self._perfect.decide(others._replace(situations=imagined, others=None))
        packed[is_last] = self._last_turn.decide(questions.take(is_last))
        return packed

    def imagined(self, tables: Tables) -> Situations:
        """Against the one rival who stands for all the others, before a final round."""
        as_one, lowest = _as_one(self.rules), self.terms.lowest
        rival = reduce(lambda one, other: as_one[one, other], tables.scores[:, 1:].T - lowest)
        return tables.situations()._replace(rival=np.asarray(rival + lowest, np.int64))

    def payoffs(self, tables: Tables) -> Payoffs:
        """For tables that are all in a final round, or all before it."""
        if is_last_turn(self.terms, tables.situations().rival).any():
            return self._last_turn.payoffs(tables)
        return payoffs_of(self.rules, self._perfect.after, self.imagined(tables))

    def _identity(self) -> object:
        return "all rivals", self.rules


@lru_cache(maxsize=2)
def _as_one(rules: Rules) -> Ints:
    """The `as_one` of its playbook."""
    terms = terms_of(rules)
    size, off_grid = terms.goal - terms.lowest, highest_score(rules) + 1 - terms.lowest
    require_memory(40 * off_grid**2, "preparing all-rivals")
    alone = PointsPolicy(Rules.load(rivals_rules(rules), final_round=False, piggyback=False))
    alone.prepare(np.inf)
    unfinished = Runner(alone).unfinished_by_score()
    turns, turns_of_first = unfinished.sum(axis=0), unfinished.T @ unfinished
    scores = np.arange(off_grid + 1)
    as_one = np.maximum.outer(scores, scores)
    # A lead does not always save turns: near the target, every score needs the same least bank.
    falling = np.minimum.accumulate(turns)
    midway = (falling[:-1] + falling[1:]) / 2
    imagined = np.searchsorted(-midway, -turns_of_first - 1e-9)
    as_one[:size, :size] = np.maximum(as_one[:size, :size], imagined)
    as_one[:size, size:] = off_grid  # a last turn with someone still to come is asked about
    return frozen(as_one, np.int32)
