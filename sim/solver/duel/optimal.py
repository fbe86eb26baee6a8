"""Perfect two-player play."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats
from sim.model.classes import Detail
from sim.model.course import terms_of
from sim.policy.playbook import Playbook
from sim.policy.situations import grid_of
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import require_room, states
from sim.solver.duel.chooser import Chooser, ChooserPolicy, Line
from sim.solver.duel.iteration import Converged, converge

_QUICK_STATE_PASSES = 1.5e9
"""About half a minute of solving and tabulating on one core."""


class OptimalPolicy(ChooserPolicy):
    def __init__(self, rules: Rules, solved: Converged) -> None:
        super().__init__("dynamic-programming", rules, solved.table, _detail(rules))
        self.residual, self.sweeps = solved.residual, solved.sweeps

    def _identity(self) -> object:
        return "optimal", self.rules

    def _write_playbook(self) -> Playbook:
        write = super()._write_playbook
        return Playbook.from_arrays(cache.cached("play", self.rules, lambda: write()._asdict()))


def optimal_policy(rules: Rules) -> OptimalPolicy:
    """Solved once for each rule set, and then found in memory or on disk."""
    return _load(rules) if cache.is_bypassed() else _remembered(rules, cache.folder())


def solves_quickly(rules: Rules) -> bool:
    passes = 30 if terms_of(rules).scores_fall else 12
    return states(rules) * passes <= _QUICK_STATE_PASSES


@lru_cache(maxsize=2)
def _remembered(rules: Rules, folder: object) -> OptimalPolicy:
    return _load(rules)


def _load(rules: Rules) -> OptimalPolicy:
    stored = cache.cached("solution", rules, lambda: _solve(rules))
    solved = Converged(stored["table"], float(stored["residual"]), int(stored["sweeps"]))
    return OptimalPolicy(rules, solved)


def _detail(rules: Rules) -> Detail:
    """Only a final round can make fewer points better, by staying under the target."""
    return Detail.ALL_KEEPS if rules.final_round else Detail.BEST_KEEPS


def _solve(rules: Rules) -> dict[str, Any]:
    require_room(rules, "solving these rules")
    chooser = Chooser(rules, _detail(rules))
    board = chooser.board

    def mirrored(line: Line) -> Line:
        """A group runs through its scores in order, so reversed it lists its own partners."""
        base, slope = line[0][::-1], line[1][::-1]
        return 1 - base - slope, slope

    def sweep(after: Floats, tolerance: float, advance: Callable[[int], object]) -> float:
        residual = 0.0
        for group in board.groups():
            if not board.has_partners:
                after[group] = 1 - chooser.values(after, group)
            else:
                residual = max(residual, chooser.settle(after, group, mirrored, tolerance)[1])
            advance(len(group))
        return residual

    after = np.full(grid_of(rules).size, 0.5)
    after[board.last_turns] = 1 - chooser.last_turns()
    return converge(rules, sweep, after, "solving")._asdict()
