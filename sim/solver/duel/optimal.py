"""Perfect two-player play."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats
from sim.model.classes import Detail, finest_needed
from sim.model.course import terms_of
from sim.policy.playbook import Playbook
from sim.policy.situations import grid_of
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import require_room, states
from sim.solver.duel.chooser import Chooser, ChooserPolicy, Line, choosers_offers
from sim.solver.duel.endings import Outlook
from sim.solver.duel.iteration import Converged, converge
from sim.solver.duel.offers import Offers

_QUICK_STATE_PASSES = 1.5e9
"""About half a minute of solving and tabulating on one core."""
_LARGEST_ENTRY = 2**30


class OptimalPolicy(ChooserPolicy):
    def __init__(self, rules: Rules, solved: Converged, offers: Offers) -> None:
        after = Outlook(solved.table, offers)
        super().__init__("dynamic-programming", rules, after, _detail(rules))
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
    stored = cache.cached("solution", rules, lambda: _solve(rules), _LARGEST_ENTRY)
    solved = Converged(stored["table"], float(stored["residual"]), int(stored["sweeps"]))
    return OptimalPolicy(rules, solved, choosers_offers(rules)._replace(table=stored["offers"]))


def _detail(rules: Rules) -> Detail:
    """Fewer points can be better: to stay short of a final round, or to offer less."""
    return Detail.ALL_KEEPS if rules.final_round or rules.piggyback else finest_needed(rules)


def _solve(rules: Rules) -> dict[str, Any]:
    require_room(rules, "solving these rules")
    chooser = Chooser(rules, _detail(rules))
    board, offers = chooser.board, choosers_offers(rules)

    def mirrored(line: Line) -> Line:
        """A group runs through its scores in order, so reversed it lists its own partners."""
        base, slope = line[0][::-1], line[1][::-1]
        return 1 - base - slope, slope

    def sweep(table: Floats, tolerance: float, advance: Callable[[int], object]) -> float:
        after, residual = Outlook(table, offers), 0.0
        for group in board.groups():
            if not board.has_partners:
                table[group] = 1 - chooser.values(after, group)
            else:
                residual = max(residual, chooser.settle(after, group, mirrored, tolerance)[1])
            chooser.write_offers(after, group, offers, for_rival=True)
            advance(len(group))
        return residual

    after = Outlook(np.full(grid_of(rules).size, 0.5), offers)
    after.fresh[board.last_turns] = 1 - chooser.last_turns(after)
    chooser.write_offers(after, board.last_turns, offers, for_rival=True)
    return converge(rules, sweep, after.fresh, "solving")._asdict() | {"offers": offers.table}
