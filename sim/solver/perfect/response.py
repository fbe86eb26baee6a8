"""The policy that does best against one known opponent, its victim."""

from collections.abc import Callable

import numpy as np

from sim.base.arrays import Array, Floats
from sim.model.classes import Detail
from sim.policy.policy import Policy
from sim.rulebook.dice import Kinds
from sim.rulebook.ruleset import Rules
from sim.solver.board import board_of
from sim.solver.matches.sides import side_of
from sim.solver.outlook import Outlook, prizes_by_place
from sim.solver.perfect.optimal import DuelPolicy
from sim.solver.perfect.stages import Stage
from sim.solver.perfect.sweep import Sweep, to_win

_DETAIL = Detail.ALL_KEEPS
"""Fewer points can pay, by staying under whatever provokes the victim."""
_OWN_WIN = prizes_by_place(2, 1)


class ResponsePolicy(DuelPolicy):
    def _identity(self) -> object:
        return "best response", self.rules, self.after.fresh[:, 0].round(9)


class _SweepAgainst(Sweep):
    """A sweep in which the second side plays as a given policy does.

    Each side's part of the table has the other's chance. So the victim's turns are followed for
    its own win, and what is left is written down.
    """

    has_victim = True

    def __init__(self, victim: Policy, rules: Rules) -> None:
        super().__init__(board_of(rules), [rules], _DETAIL, to_win(2))
        self._victim = side_of(victim, self.board)
        self.victims_offers = self._next_offers = self._victim.blank_offers(1)

    def _solve_last_turns(self, table: Floats, advance: Callable[[int], object]) -> None:
        victims = Outlook(table[1], self.victims_offers)
        self._victim.write_closing(victims, prizes_by_place(2, 1, mover=1))
        self._is_closing = True
        super()._solve_last_turns(table, advance)
        self._is_closing = False

    def _solve_stage(self, table: Floats, stage: Stage, searches: Array, tolerance: float) -> float:
        if self._is_closing:
            return super()._solve_stage(table, stage, searches, tolerance)
        in_circles, turns = len(stage.onward) > 0, stage.turns.astype(np.int64)
        replies = self.board.after_farkle(turns) if in_circles else turns
        lines = self._victim.lines(replies, Outlook(table[0], self.offers), _OWN_WIN, in_circles)
        own, leaves = lines.fresh.T
        if in_circles:
            theirs = searches[len(turns) :]
            theirs["gone"][:, 0], theirs["gone"][:, 1], theirs["slope"] = (
                own,
                leaves - own,
                1 - leaves,
            )
        gap = super()._solve_stage(table, stage, searches, tolerance)
        if in_circles:
            ours = searches[: len(turns)]
            table[0, turns, 0] = 1 - (ours["gone"][:, 0] + ours["slope"] * ours["staying"])
        else:
            table[1, turns, 0] = 1 - own
        if self.board.has_offers:
            lines.write_offers(self.victims_offers, replies, table[0, turns], for_rival=True)
        return gap


def best_response(policy: Policy, kinds: Kinds = ()) -> tuple[ResponsePolicy, Floats]:
    """The response with dice of these kinds, and its win chance by seat."""
    rules = policy.rules.with_dice(kinds, policy.rules.kinds)
    sweep = _SweepAgainst(policy, rules)
    after = sweep.solve(f"answering {policy.name}").after
    response = ResponsePolicy(
        "best-response", rules, Outlook(after[1], sweep.victims_offers), _DETAIL
    )
    first, second = after[:, sweep.board.opening(), 0]
    return response, np.array([1 - first, second])
