"""The policy that does best against one known opponent."""

from collections.abc import Callable

import numpy as np

from sim.base.arrays import Floats, frozen
from sim.model.classes import Detail
from sim.policy.policy import Policy
from sim.solver.duel.chooser import Chooser, ChooserPolicy
from sim.solver.duel.iteration import converge
from sim.solver.duel.match import lines, opening, results_on_board

_DETAIL = Detail.ALL_KEEPS
"""Fewer points can pay, by staying under whatever provokes the victim."""


class ResponsePolicy(ChooserPolicy):
    def _identity(self) -> object:
        return "best response", self.rules, self.after.round(9)


def best_response(victim: Policy) -> tuple[ResponsePolicy, Floats]:
    """The response, and its win chance by seat."""
    rules, results = victim.rules, results_on_board(victim)
    chooser = Chooser(rules, _DETAIL)
    board = chooser.board

    def sweep(table: Floats, tolerance: float, advance: Callable[[int], object]) -> float:
        (before, after), residual = table.reshape(2, -1), 0.0
        for group in board.groups():
            if not board.has_partners:
                before[group] = chooser.values(after, group)
                after[group] = lines(board, results, group, before)[0]
            else:
                reply = lines(board, results, frozen(board.partner[group]), before)
                before[group], step = chooser.settle(after, group, lambda _: reply, tolerance)  # noqa: B023
                residual = max(residual, step)
            advance(len(group))
        return residual

    table = np.full((2, len(board.partner)), 0.5)
    table[0, board.last_turns] = chooser.last_turns()
    table[1, board.last_turns] = lines(board, results, board.last_turns, table[0])[0]
    table = converge(rules, sweep, table.ravel(), f"answering {victim.name}").table.reshape(2, -1)
    response = ResponsePolicy("best-response", rules, table[1].copy(), _DETAIL)
    return response, table[:, opening(rules)]
