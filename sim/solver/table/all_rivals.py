"""Playing to win at a table of any size, from the solution for two.

All the rivals count as one imagined rival, who finishes on average as soon as the first of them.
Last turns are played against one imagined pursuer. Under rules where that does not serve, they are
solved as they come up, but for the `SLACK`.
"""

from functools import cached_property, lru_cache, reduce
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from sim.base import cache
from sim.base.arrays import Ints, frozen
from sim.base.limits import require_memory
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import highest_score
from sim.model.course import is_last_round, terms_of
from sim.model.situations import Situations
from sim.policy.grid import grid_of
from sim.policy.playbook import Playbook
from sim.policy.points import PointsPolicy
from sim.policy.policy import Questions
from sim.policy.value_policy import TablePolicy
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.matches.race import Runner
from sim.solver.perfect.optimal import OptimalPolicy
from sim.solver.table.last_turns import LastTurnPolicy
from sim.solver.table.pursuer import PursuerPolicy, one_pursuer_serves

SLACK = 0.03
"""It spares most of the work of a last turn, for some millionths of a win at close tables."""


class AllRivalsPolicy(TablePolicy):
    """For three players or more. Its values guide its moves, but are not win chances."""

    def __init__(self, perfect: OptimalPolicy) -> None:
        super().__init__("all-rivals", perfect.rules, perfect.detail)
        self._perfect = perfect

    @cached_property
    def _last_turn(self) -> PursuerPolicy | LastTurnPolicy:
        if one_pursuer_serves(self.rules):
            return PursuerPolicy(self.rules)
        return LastTurnPolicy(self.rules, SLACK)

    def _playbook_for(self, decisions: float) -> Playbook | None:
        self._perfect.prepare(decisions)
        playbook, as_one, terms = self._perfect.playbook, _as_one(self.rules), self.terms
        if not playbook.width:
            return None
        if isinstance(self._last_turn, PursuerPolicy):
            return self._last_turn.written_into(playbook)._replace(as_one=as_one)
        # The last round is asked about, and so is a last turn with someone still to come.
        as_one, size = as_one.copy(), terms.goal - terms.lowest
        as_one[:size, size:] = len(as_one) - 1
        is_last = is_last_round(terms, grid_of(self.rules).situations().round)
        plans = playbook.plans * np.append(~is_last, True)
        return playbook._replace(plans=frozen(plans), as_one=frozen(as_one))

    def decide(self, questions: Questions) -> Ints:
        is_last = questions.situations.is_last_turn(self.terms)
        if is_last.all():
            return self._last_turn.decide(questions)
        others, packed = questions.take(~is_last), np.empty(len(is_last), np.int64)
        imagined = others._replace(situations=self.imagined(others.situations))
        packed[~is_last] = self._perfect.decide(imagined)
        if is_last.any():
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


def solves_last_turns(rules: Rules) -> bool:
    """Whether `all-rivals` solves last turns as they come up, which makes its games slow."""
    return terms_of(rules).knows_last_turns and not one_pursuer_serves(rules)


_in_use = WeakValueDictionary[OptimalPolicy, AllRivalsPolicy]()


def all_rivals_policy(perfect: OptimalPolicy) -> AllRivalsPolicy:
    """The policy that goes with this perfect play. All seats share it, as its playbook is large."""
    return _in_use.setdefault(perfect, AllRivalsPolicy(perfect))


@lru_cache(maxsize=2)
def _as_one(rules: Rules) -> Ints:
    """For each pair of rivals' scores, the score of one rival who is as dangerous as both."""
    return frozen(cache.cached("rivals", rules, lambda: _imagine_rivals(rules))["as_one"], np.int32)


def _imagine_rivals(rules: Rules) -> dict[str, Any]:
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
    return {"as_one": as_one.astype(np.int32)}
