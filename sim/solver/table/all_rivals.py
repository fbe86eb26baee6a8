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
from sim.model.course import terms_of
from sim.model.situations import Situations
from sim.policy.grid import grid_of
from sim.policy.points import PointsPolicy
from sim.policy.policy import Policy, Questions
from sim.policy.value_policy import TablePolicy
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.matches.race import Runner
from sim.solver.perfect.optimal import OptimalPolicy
from sim.solver.table.last_turns import LastTurnPolicy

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
        if self.terms.rounds and self.playbook.width:  # the last round is asked about
            is_last = grid_of(self.rules).situations().round == self.terms.rounds
            plans = self.playbook.plans * np.append(~is_last, True)
            self.playbook = self.playbook._replace(plans=frozen(plans))

    def decide(self, questions: Questions) -> Ints:
        is_last = questions.situations.is_last_turn(self.terms)
        others, packed = questions.take(~is_last), np.empty(len(is_last), np.int64)
        imagined = others._replace(situations=self.imagined(others.situations))
        packed[~is_last] = self._perfect.decide(imagined)
        packed[is_last] = self._last_turn.decide(questions.take(is_last))
        return packed

    def imagined(self, situations: Situations) -> Situations:
        """The same turns, short of the last, against one rival who stands for all the others."""
        as_one, lowest = _as_one(self.rules), self.terms.lowest
        rival = reduce(lambda one, other: as_one[one, other], situations.scores.T[1:] - lowest)
        return situations.against(rival + lowest)

    def payoffs(self, situations: Situations) -> Payoffs:
        """What each ending is worth to it, in turns that are all last turns or all are not."""
        if situations.is_last_turn(self.terms).any():
            return self._last_turn.payoffs(situations)
        return self._perfect.payoffs(self.imagined(situations))

    def _identity(self) -> object:
        return "all rivals", self.rules


class StandInPolicy(Policy):
    """Plays as `all-rivals`, but in a last turn only to pass the lead, which is far quicker."""

    def __init__(self, perfect: OptimalPolicy) -> None:
        super().__init__("all-rivals", perfect.rules, perfect.detail)
        self._perfect = perfect
        perfect.prepare(np.inf)
        as_one, size = _as_one(self.rules).copy(), self.terms.goal - self.terms.lowest
        as_one[:size, size:] = np.arange(size, len(as_one))
        self.playbook = perfect.playbook._replace(as_one=frozen(as_one))

    def decide(self, questions: Questions) -> Ints:
        """Play what the playbook lacks, which is rare, as against the leader."""
        return self._perfect.decide(questions)


@lru_cache(maxsize=2)
def _as_one(rules: Rules) -> Ints:
    """For each pair of rivals' scores, the score of one rival who is as dangerous as both."""
    terms = terms_of(rules)
    size, off_grid = terms.goal - terms.lowest, highest_score(rules) + 1 - terms.lowest
    require_memory(40 * off_grid**2, "preparing all-rivals")
    alone = PointsPolicy(rivals_rules(rules))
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
