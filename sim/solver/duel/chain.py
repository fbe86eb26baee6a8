"""The chain of two fixed policies, where every turn starts afresh."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.best_turn.cutoffs import highest_total
from sim.kernels.jit import inline, kernel, lean_kernel
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.policy.policy import Policy
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import NO_PARTNER, Board, board_of, situation_at, successor, worth_of
from sim.solver.turn_results import TurnResults, results_in

_results: WeakKeyDictionary[Policy, dict[int, TurnResults]] = WeakKeyDictionary()


def results_of(policy: Policy, rules: Rules) -> TurnResults:
    """How a policy's turn ends, from every situation of a match under these rules."""
    known, most = _results.setdefault(policy, {}), highest_total(rules)
    if most not in known:
        known[most] = results_in(policy, board_of(rules).situations, most)
    return known[most]


@inline
def line(
    board: Board, side: TurnResults, number: Any, after: Floats, won: float, lost: float
) -> tuple[float, float]:
    """A turn's expected prize apart from staying, and its chance of not staying.

    To stay is to hand the same scores to the partner.
    """
    terms, kind, here = board.terms, side.kind[number], situation_at(board.situations, number)
    prize, leaves, least = 0.0, 0.0, side.least_gain[kind] - side.first[kind]
    for place in range(side.first[kind], side.first[kind + 1]):
        reached = successor(terms, board.rivals, here, BANK, least + place)
        prize += side.banked[place] * worth_of(reached, after, won, lost)
        leaves += side.banked[place]
    for column, ending in enumerate(THROWN_ENDINGS):
        reached = successor(terms, board.rivals, here, ending, 0)
        if reached != board.partner[number]:
            prize += side.endings[kind, column] * worth_of(reached, after, won, lost)
            leaves += side.endings[kind, column]
    return prize, 1.0 if board.partner[number] == NO_PARTNER else leaves


@inline
def _partner(board: Board, number: Any) -> Any:
    return number if board.partner[number] == NO_PARTNER else board.partner[number]


@lean_kernel
def sweep(
    board: Board, sides: tuple[TurnResults, TurnResults], prizes: tuple[float, float], table: Floats
) -> None:
    """Update the expected prize by [side to move, situation]."""
    ours, theirs = table[0], table[1]
    for number in board.last_turns:
        ours[number] = line(board, sides[0], number, theirs, prizes[0], prizes[1])[0]
        theirs[number] = line(board, sides[1], number, ours, prizes[1], prizes[0])[0]
    for number in board.order:
        partner = _partner(board, number)
        a, a_leaves = line(board, sides[0], number, theirs, prizes[0], prizes[1])
        b, b_leaves = line(board, sides[1], partner, ours, prizes[1], prizes[0])
        ends = a_leaves + b_leaves - a_leaves * b_leaves
        ours[number] = (a + (1 - a_leaves) * b) / ends if ends else 0.0
        theirs[partner] = b + (1 - b_leaves) * ours[number]


@kernel
def lines(board: Board, side: TurnResults, numbers: Ints, after: Floats) -> tuple[Floats, Floats]:
    """The other side's win chance as base + slope * (that after staying), in these turns."""
    base, slope = np.empty(len(numbers)), np.empty(len(numbers))
    for place, number in enumerate(numbers):
        base[place], leaves = line(board, side, number, after, 0.0, 1.0)
        slope[place] = 1 - leaves
    return base, slope


def stays(board: Board, sides: tuple[TurnResults, TurnResults]) -> Floats:
    """The chance of staying, by [side, situation]."""
    every = frozen(np.arange(len(board.partner)))
    return np.array([lines(board, side, every, np.zeros(len(every)))[1] for side in sides])


@lean_kernel
def flow(
    board: Board,
    sides: tuple[TurnResults, TurnResults],
    stays: Floats,
    arriving: Floats,
    seen: Floats,
) -> None:
    """Pass on all that arrives at each side's situations, and add it to `seen`."""
    for number in board.order[::-1]:
        partner = _partner(board, number)
        ours, theirs = arriving[0, number], arriving[1, partner]
        if ours or theirs:
            arriving[0, number] = arriving[1, partner] = 0.0
            ours = (ours + stays[1, partner] * theirs) / (1 - stays[0, number] * stays[1, partner])
            theirs += stays[0, number] * ours
            seen[0, number] += ours
            seen[1, partner] += theirs
            _pass_on(board, sides[0], number, ours, arriving[1])
            _pass_on(board, sides[1], partner, theirs, arriving[0])
    for number in board.last_turns:
        for side in range(2):
            seen[side, number] += arriving[side, number]
            arriving[side, number] = 0.0


@inline
def _pass_on(board: Board, side: TurnResults, number: Any, often: float, arriving: Floats) -> None:
    """Pass a turn's visits on to the situations that follow it, apart from its partner."""
    terms, kind, here = board.terms, side.kind[number], situation_at(board.situations, number)
    least = side.least_gain[kind] - side.first[kind]
    for place in range(side.first[kind], side.first[kind + 1]):
        reached = successor(terms, board.rivals, here, BANK, least + place)
        if reached >= 0:
            arriving[reached] += often * side.banked[place]
    for column, ending in enumerate(THROWN_ENDINGS):
        reached = successor(terms, board.rivals, here, ending, 0)
        if reached >= 0 and reached != board.partner[number]:
            arriving[reached] += often * side.endings[kind, column]
