"""The win chance before each logged turn, and what each logged decision cost."""

import copy
from collections.abc import Sequence

import numpy as np

from sim.base.arrays import Floats
from sim.base.errors import InputError
from sim.base.progress import notice
from sim.model.course import terms_of
from sim.model.hands import FRESH, throws_of
from sim.model.moves import FIRST_KEEP
from sim.policy.value_policy import ValuePolicy
from sim.questions.audit.mistakes import weighed
from sim.rulebook.dice import Kinds
from sim.rulebook.ruleset import Rules
from sim.simulator.throw_log import ThrowLog
from sim.solver import exactness
from sim.solver.perfect.optimal import optimal_policy, optimal_three
from sim.solver.table.last_turns import LastTurnPolicy


class Grader:
    """Grades a run's logs by perfect play. Where that is not known exactly, a grade is NaN."""

    def __init__(self, rules: Rules, players: int, decisions: float) -> None:
        """Get ready for about so many decisions, or refuse if none of them could be graded."""
        self._rules, self._terms, self._players = rules, terms_of(rules), players
        self._decisions = decisions
        self._known: dict[Rules, ValuePolicy] = {}
        self._is_solved = players == 2 or (players == 3 and exactness.is_solvable(rules, 3))
        if self._is_solved:
            return
        why = f"win chances at this table of {players} are exact only in last turns"
        if not (self._terms.has_last_turns or self._terms.rounds):
            raise InputError(f"--grade has no effect here: {why}, and these rules have none")
        notice(f"{why}, so the other turns get no grade")

    def grades(self, log: ThrowLog, dice: Sequence[Kinds]) -> tuple[Floats, Floats]:
        """The mover's win chance before each turn, and the cost of each decision."""
        turns, decisions = log.turns, log.decisions
        chances, costs = np.full(len(turns.game), np.nan), np.full(len(decisions.move), np.nan)
        is_exact = turns.situations.is_last_turn(self._terms) | self._is_solved
        for place, kinds in enumerate(dice):
            perfect = self._perfect(kinds, {*dice[:place], *dice[place + 1 :]})
            is_own = is_exact & (turns.place == place)
            own, made = np.flatnonzero(is_own), np.flatnonzero(is_own[decisions.turn])
            if not len(own):
                continue
            start = np.zeros(len(own), np.int64)
            chances[own] = perfect.worth(turns.situations.take(own), start, start + FRESH)[1]
            costs[made] = weighed(perfect, log.questions(made), decisions.move[made])[0]
            if len(offers := made[decisions.move[made] < FIRST_KEEP]):
                situations, total, throw = log.questions(offers)
                taken = perfect.worth(situations, total, throws_of(perfect.rules).hand[throw])[1]
                np.maximum.at(chances, decisions.turn[offers], taken)
        return chances, costs

    def _perfect(self, kinds: Kinds, rival_kinds: set[Kinds]) -> ValuePolicy:
        if len(rival_kinds) > 1:
            raise InputError("--grade needs exact win chances, and so rivals with the same dice")
        rules = self._rules.with_dice(kinds, *rival_kinds)
        if rules not in self._known:
            if self._players == 2:
                self._known[rules] = duel = copy.copy(optimal_policy(rules))
                duel.remember(self._decisions)
            else:
                self._known[rules] = (optimal_three if self._is_solved else LastTurnPolicy)(rules)
        return self._known[rules]
