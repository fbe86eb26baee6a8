"""Two fixed policies against each other: a Markov chain over the situations."""

from typing import Any

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.jit import inline, kernel, lean_kernel
from sim.policy.policy import Policy
from sim.policy.situations import Situations, grid_of
from sim.rulebook.ruleset import Rules
from sim.solver.duel.board import Board, board_of, on_bank, repeats
from sim.solver.duel.iteration import NotConverged
from sim.solver.outcomes import Outcomes, outcomes_on_board

_TOLERANCE = 1e-13
_MOST_SWEEPS = 10_000


def opening(rules: Rules) -> int:
    """The number of the situation in which a game starts."""
    return int(grid_of(rules).number(Situations.one(0, 0))[0])


def win_chances(one: Policy, other: Policy) -> Floats:
    """By [policy, seat]."""
    rules, sides = one.rules, (outcomes_on_board(one), outcomes_on_board(other))
    first = _solve(rules, sides, (1.0, 0.0))[:, opening(rules)]
    second = _solve(rules, sides, (0.0, 1.0))[::-1, opening(rules)]
    return np.clip([first, second], 0, 1)


def _solve(rules: Rules, sides: tuple[Outcomes, Outcomes], prizes: tuple[float, float]) -> Floats:
    """The expected prize by [side to move, situation], given the prize when each side wins."""
    board = board_of(rules)

    def swept(values: Floats, prizes: tuple[float, float]) -> Floats:
        table = values.reshape(2, -1).copy()
        _sweep(board, sides, prizes, table)
        return table.ravel()

    values = swept(np.zeros(2 * len(board.on_farkle)), prizes)
    if repeats(rules):
        # Weak bots can fall back for thousands of turns, which plain sweeps would have to follow.
        from scipy.sparse.linalg import LinearOperator, lgmres

        size = len(values)
        system = LinearOperator((size, size), lambda x: x - swept(x, (0.0, 0.0)), dtype=float)
        values, _ = lgmres(system, values, rtol=_TOLERANCE, inner_m=20, maxiter=200)
        residual = float(abs(swept(values, prizes) - values).max())
        if residual > 1e-10:
            raise NotConverged(residual)
    return values.reshape(2, -1)


@inline
def line(
    board: Board, side: Outcomes, number: Any, after: Floats, won: float, lost: float
) -> tuple[float, float]:
    """A turn's expected prize apart from staying, and its chance of not staying.

    To stay is to hand the same scores to the partner, which only rules without a penalty allow.
    """
    terms, kind = board.terms, side.kind[number]
    score, rival = board.situations.score[number], board.situations.rival[number]
    prize, leaves = side.six_alike[kind] * won, side.six_alike[kind]
    score += side.least_gain[kind] - side.first[kind]
    for place in range(side.first[kind], side.first[kind + 1]):
        if rival >= terms.goal:
            worth = won if score + place > rival else lost
        elif score + place >= terms.goal and not terms.final_round:
            worth = won
        else:
            count = board.situations.rival_farkles[number]
            worth = after[on_bank(terms, board.rivals, score + place, rival, count)]
        prize, leaves = prize + side.banked[place] * worth, leaves + side.banked[place]
    if rival >= terms.goal:
        return prize + (1 - leaves) * lost, 1.0
    if terms.penalty or board.on_wipe[number] != board.on_farkle[number]:
        prize += side.wipe[kind] * after[board.on_wipe[number]]
        leaves += side.wipe[kind]
    if terms.penalty:
        return prize + side.farkle[kind] * after[board.on_farkle[number]], 1.0
    return prize, leaves


@inline
def _partner(board: Board, number: Any) -> Any:
    return number if board.terms.penalty else board.on_farkle[number]


@lean_kernel
def _sweep(
    board: Board, sides: tuple[Outcomes, Outcomes], prizes: tuple[float, float], table: Floats
) -> None:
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
def lines(board: Board, side: Outcomes, numbers: Ints, after: Floats) -> tuple[Floats, Floats]:
    """The other side's win chance as base + slope * (that after staying), in these turns."""
    base, slope = np.empty(len(numbers)), np.empty(len(numbers))
    for place, number in enumerate(numbers):
        base[place], leaves = line(board, side, number, after, 0.0, 1.0)
        slope[place] = 1 - leaves
    return base, slope


def visits(one: Policy, other: Policy) -> Floats:
    """How often a game brings the first policy to each situation, with seats balanced.

    One of the two must be sure to finish, as perfect play is.
    """
    board, sides = board_of(one.rules), (outcomes_on_board(one), outcomes_on_board(other))
    arriving, seen = np.zeros((2, 2, len(board.on_farkle)))
    arriving[:, opening(one.rules)] = 0.5
    nothing = np.zeros(len(board.on_farkle))
    every = frozen(np.arange(len(nothing)))
    stays = np.array([lines(board, side, every, nothing)[1] for side in sides])
    for _ in range(_MOST_SWEEPS):
        _flow(board, sides, stays, arriving, seen)
        if arriving.sum() < _TOLERANCE:
            return np.asarray(seen[0])
    raise NotConverged(float(arriving.sum()))


@lean_kernel
def _flow(
    board: Board, sides: tuple[Outcomes, Outcomes], stays: Floats, arriving: Floats, seen: Floats
) -> None:
    for number in board.order[::-1]:
        partner = _partner(board, number)
        ours, theirs = arriving[0, number], arriving[1, partner]
        if ours or theirs:
            arriving[0, number] = arriving[1, partner] = 0.0
            ours = (ours + stays[1, partner] * theirs) / (1 - stays[0, number] * stays[1, partner])
            theirs += stays[0, number] * ours
            seen[0, number] += ours
            seen[1, partner] += theirs
            _hand_over(board, sides[0], number, ours, arriving[1])
            _hand_over(board, sides[1], partner, theirs, arriving[0])
    for number in board.last_turns:
        for side in range(2):
            seen[side, number] += arriving[side, number]
            arriving[side, number] = 0.0


@inline
def _hand_over(board: Board, side: Outcomes, number: Any, often: float, arriving: Floats) -> None:
    terms, kind, situations = board.terms, side.kind[number], board.situations
    rival, count = situations.rival[number], situations.rival_farkles[number]
    score = situations.score[number] + side.least_gain[kind] - side.first[kind]
    for place in range(side.first[kind], side.first[kind + 1]):
        if score + place < terms.goal or terms.final_round:
            following = on_bank(terms, board.rivals, score + place, rival, count)
            arriving[following] += often * side.banked[place]
    if terms.penalty or board.on_wipe[number] != board.on_farkle[number]:
        arriving[board.on_wipe[number]] += often * side.wipe[kind]
    if terms.penalty:
        arriving[board.on_farkle[number]] += often * side.farkle[kind]
