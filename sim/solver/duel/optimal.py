"""Perfect two-player play."""

import threading
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats
from sim.base.progress import waiting
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail, finest_needed
from sim.model.course import terms_of
from sim.model.hands import hands_of
from sim.policy.playbook import Playbook
from sim.policy.situations import grid_of
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.duel.board import require_room, states
from sim.solver.duel.chooser import Chooser, ChooserPolicy, choosers_offers
from sim.solver.duel.endings import Outlook
from sim.solver.duel.iteration import converge
from sim.solver.duel.settling import Settler
from sim.solver.duel.stages import Stage, stages_of

_QUICK_STATE_PASSES = 1.5e9
"""About half a minute of solving and tabulating on one core."""
_NODES_PER_HAND = 80
_LARGEST_ENTRY = 2**30
_locks = WeakValueDictionary[Rules, threading.RLock]()
"""A user's bot may ask for a solution that another thread is working on."""


class OptimalPolicy(ChooserPolicy):
    def __init__(self, rules: Rules, solution: dict[str, Any]) -> None:
        sides, self._solution = _sides(rules), solution
        offers = choosers_offers(rules)._replace(table=solution["offers"])
        after = Outlook(solution["table"].reshape(len(sides), -1)[sides.index(rules)], offers)
        super().__init__("dynamic-programming", rules, after, _detail(rules))
        self.residual, self.sweeps = float(solution["residual"]), int(solution["sweeps"])

    @cached_property
    def rival(self) -> "OptimalPolicy":
        """Perfect play on the other side, which with the same dice is this."""
        rules = rivals_rules(self.rules)
        return self if rules == self.rules else OptimalPolicy(rules, self._solution)

    def _identity(self) -> object:
        return "optimal", self.rules

    def _write_playbook(self) -> Playbook:
        write = super()._write_playbook
        return Playbook.from_arrays(cache.cached("play", self.rules, lambda: write()._asdict()))


def optimal_policy(rules: Rules) -> OptimalPolicy:
    """Solved once for both sides of a match, and then found in memory or on disk."""
    first = _sides(rules)[0]
    with _locks.setdefault(first, threading.RLock()):
        policy = _load(first) if cache.is_bypassed() else _remembered(first, cache.folder())
    return policy if first == rules else policy.rival


def solves_quickly(rules: Rules) -> bool:
    passes = (30 if terms_of(rules).scores_fall else 12) * (1 + rules.piggyback)
    # Mixed dice have more hands, as `states` knows, and many more throws for each.
    work = (tree_of(side, _detail(rules)).nodes / _NODES_PER_HAND for side in _sides(rules))
    hands = sum(work) / len(hands_of(rules).dice) if rules.kinds or rules.rival_kinds else 1
    return states(rules) * hands * passes <= _QUICK_STATE_PASSES


@lru_cache(maxsize=2)
def _remembered(rules: Rules, folder: object) -> OptimalPolicy:
    return _load(rules)


def _load(rules: Rules) -> OptimalPolicy:
    return OptimalPolicy(
        rules, cache.cached("solution", rules, lambda: _solve(rules), _LARGEST_ENTRY)
    )


def _sides(rules: Rules) -> list[Rules]:
    """With the same dice, one side stands for both."""
    return sorted({rules, rivals_rules(rules)}, key=lambda side: side.kinds)


def _detail(rules: Rules) -> Detail:
    """Fewer points can be better: to stay short of a final round, or to offer less."""
    return Detail.ALL_KEEPS if rules.final_round or rules.piggyback else finest_needed(rules)


def _solve(rules: Rules) -> dict[str, Any]:
    require_room(rules, "solving these rules")
    with waiting("setting the solver up"):
        choosers = [Chooser(side, _detail(rules)) for side in _sides(rules)]
        board, offers = choosers[0].board, choosers_offers(rules)
        stages = stages_of(choosers, joined=True)
        settler = Settler(choosers, stages, offers)

    def afters_in(table: Floats) -> list[Outlook]:
        return [Outlook(row, offers) for row in table.reshape(len(choosers), -1)]

    def solve_stage(table: Floats, stage: Stage, tolerance: float) -> float:
        return settler.settle(afters_in(table), stage, tolerance)[1]

    afters = afters_in(table := np.full(len(choosers) * grid_of(rules).size, 0.5))
    with waiting("solving last turns"):
        for chooser, after, rivals in zip(choosers, afters, afters[::-1], strict=True):
            rivals.fresh[board.last_turns] = 1 - chooser.last_turns(after, offers, for_rival=True)
    solved = converge(board.terms, stages, solve_stage, table, "solving")
    return solved._asdict() | {"offers": offers.table}
