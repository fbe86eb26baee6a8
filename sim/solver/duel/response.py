"""The policy that does best against one known opponent."""

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.base.progress import waiting
from sim.model.classes import Detail
from sim.policy.policy import Policy
from sim.rulebook.dice import Kinds
from sim.rulebook.ruleset import Rules
from sim.solver.duel import chain, offered_chain
from sim.solver.duel.board import board_of
from sim.solver.duel.chooser import Chooser, ChooserPolicy, choosers_offers
from sim.solver.duel.endings import Outlook
from sim.solver.duel.farkle_cycle import Line
from sim.solver.duel.iteration import converge
from sim.solver.duel.match import opening
from sim.solver.duel.offers import Offers
from sim.solver.duel.settling import Settler
from sim.solver.duel.stages import Stage, stages_of

_DETAIL = Detail.ALL_KEEPS
"""Fewer points can pay, by staying under whatever provokes the victim."""
_PRIZES = 0.0, 1.0
"""For the victim's win and its loss."""


class ResponsePolicy(ChooserPolicy):
    def _identity(self) -> object:
        return "best response", self.rules, self.after.fresh.round(9)


class _Victim:
    """The known opponent, whose turns are worth the response's win chance."""

    def __init__(self, policy: Policy, rules: Rules) -> None:
        self._board, self._results = board_of(rules), chain.results_of(policy, rules)
        self.offers = Offers.blank(rules)

    def lines(self, numbers: Ints, before: Outlook) -> Line:
        return chain.lines(self._board, self._results, frozen(numbers), before.fresh)

    def write(self, numbers: Ints, before: Outlook, after: Outlook) -> None:
        """Write down these turns, once those that they lead to are solved."""
        if not self._board.has_partners:
            after.fresh[numbers] = self.lines(numbers, before)[0]

    def write_last_turns(self, after: Outlook) -> None:
        after.fresh[self._board.last_turns] = self.lines(self._board.last_turns, after)[0]


class _OfferedVictim(_Victim):
    def __init__(self, policy: Policy, rules: Rules) -> None:
        self._board, self._side = board_of(rules), offered_chain.Side(policy)
        self.offers = self._side.offers
        self._turns: offered_chain.Turns | None = None

    def lines(self, numbers: Ints, before: Outlook) -> Line:
        self._turns = self._side.turns(numbers, before, _PRIZES)
        base, leaves = self._turns.lines()
        return base, 1 - leaves

    def write(self, numbers: Ints, before: Outlook, after: Outlook) -> None:
        turns, self._turns = self._turns or self._side.turns(numbers, before, _PRIZES), None
        turns.write(after, before.fresh[self._board.partners_of(numbers)])

    def write_last_turns(self, after: Outlook) -> None:
        self._side.write_last_turns(after, _PRIZES)


def best_response(policy: Policy, kinds: Kinds = ()) -> tuple[ResponsePolicy, Floats]:
    """The response with dice of these kinds, and its win chance by seat."""
    rules = policy.rules.with_dice(kinds, policy.rules.kinds)
    victim = (_OfferedVictim if policy.terms.has_offers else _Victim)(policy, rules)
    chooser, offers = Chooser(rules, _DETAIL), choosers_offers(rules)
    board, stages = chooser.board, stages_of([chooser], joined=False)
    settler = Settler([chooser], stages, offers, has_victim=True)

    def outlooks(table: Floats) -> tuple[Outlook, Outlook]:
        """The response's chances before its own turns, and before the victim's."""
        own, victims = table.reshape(2, -1)
        return Outlook(own, offers), Outlook(victims, victim.offers)

    def solve_stage(table: Floats, stage: Stage, tolerance: float) -> float:
        (before, after), group = outlooks(table), stage.turns
        replies = victim.lines(board.partner[group], before) if board.has_partners else None
        before.fresh[group], residual = settler.settle([after], stage, tolerance, replies)
        victim.write(board.partners_of(group), before, after)
        return residual

    before, after = outlooks(table := np.full(2 * len(board.partner), 0.5))
    with waiting(f"answering the last turns of {policy.name}"):
        before.fresh[board.last_turns] = chooser.last_turns(after, offers, for_rival=False)
        victim.write_last_turns(after)
    solved = converge(board.terms, stages, solve_stage, table, f"answering {policy.name}")
    before, after = outlooks(solved.table)
    response = ResponsePolicy("best-response", rules, after, _DETAIL)
    return response, np.array([side.fresh[opening(rules)] for side in (before, after)])
