"""The chances of given policies on a board: a Markov chain over its situations.

Going through the board in its order, each turn's chances follow from those of the turns that it
leads to, and a circle of farkles is one linear equation. Where scores fall, that is one step of an
iterative solver.
"""

import math
from collections.abc import Callable, Sequence
from itertools import permutations, product
from typing import Any

import numpy as np

from sim.base.arrays import Array, Bools, Floats, Ints, frozen
from sim.base.errors import NotConverged
from sim.base.limits import cores, using_cores
from sim.base.progress import progress
from sim.base.threads import in_order, stop_if_abandoned
from sim.kernels.jit import inline, lean_kernel
from sim.policy.policy import Policy
from sim.policy.value_policy import TablePolicy
from sim.solver.board import Board, Digits
from sim.solver.exactness import MOST_PLAYERS_SOLVED, board_between
from sim.solver.matches.sides import Lines, Side, side_of, write_line
from sim.solver.outlook import Outlook, prizes_by_place
from sim.solver.turns.results import NO_RESULTS, TurnResults

_TOLERANCE, _MOST_RESIDUAL = 1e-13, 1e-10
_TURNS_PER_CALL, _BATCHES_AT_ONCE = 2**17, 4
_LARGE_TABLE = 10**7
"""In floats. The iterative solver then keeps fewer copies of it."""
_USUAL_SWEEPS = 25


def win_chances(policies: Sequence[Policy], scores: Sequence[int] | None = None) -> Floats:
    """The win chances by [policy, seat], over all orders of the rest. Scores are in steps."""
    board, players = board_between(policies), len(policies)
    scores = scores or [0] * players
    sides = {policy: side_of(policy, board) for policy in dict.fromkeys(policies)}
    aspects = [policy.aspects for policy in policies]
    names = [
        (each._identity(), each.slip) if isinstance(each, TablePolicy) else each
        for each in policies
    ]
    known: dict[object, Floats] = {}
    chances = np.zeros((players, players))
    for order in permutations(range(players)):
        seated, start = [names[n] for n in order], tuple(scores[n] for n in order)
        if (tuple(seated), start) not in known:  # one chain serves whoever starts, on any scores
            table = _Chain(board, [sides[policies[n]] for n in order]).solve()
            for first in range(players):
                for each in permutations(scores):
                    by_seat = np.roll(table[first, board.opening(each)], -first)
                    known[(*seated[first:], *seated[:first]), each] = by_seat
        chances[order, range(players)] += known[tuple(seated), start]
    if aspects != [policy.aspects for policy in policies]:  # one tells more situations apart
        return win_chances(policies, scores)
    return np.clip(chances / math.factorial(players - 1), 0, 1)


class _Chain:
    """Sides that move in this order. Tables are by [side to move, situation, side that wins]."""

    def __init__(self, board: Board, sides: list[Side]) -> None:
        self._board, self._sides, players = board, sides, board.players
        self._prizes = np.array([prizes_by_place(players, players, n) for n in range(players)])
        self._offers = [side.blank_offers(players) for side in sides]
        self._is_given = frozen([side.results is None for side in sides])
        summed = [side.results or NO_RESULTS for side in sides]
        # Always as many, so that the kernel is compiled once.
        self._results: Any = tuple((summed * MOST_PLAYERS_SOLVED)[:MOST_PLAYERS_SOLVED])
        self._advance: Callable[[int], object] = int
        self._closing: tuple[bytes, Floats] | None = None
        order = board.order
        self._steps = [(batches, False) for batches in self._batched(order.last)]
        self._steps += [(batches, order.has_circles) for batches in self._batched(order.ordinary)]

    def _batched(self, groups: list[Ints]) -> list[list[Ints]]:
        """The turns to go through at each step, in batches that need no other of that step."""
        if not groups:
            return []
        if not self._is_given.any():  # the kernel then needs nothing from Python between groups
            every = np.concatenate(groups)
            return [[each] for each in np.array_split(every, len(every) // _TURNS_PER_CALL + 1)]
        slowest = min(self._sides, key=lambda side: side.turns_per_batch)
        by_group, most = [list(slowest.batches(group)) for group in groups], _BATCHES_AT_ONCE
        return [each[n : n + most] for each in by_group for n in range(0, len(each), most)]

    def solve(self) -> Floats:
        board, players = self._board, self._board.players
        shape, names = (players, board.size, players), [side.policy.name for side in self._sides]
        turns = (len(board.listed) - len(board.order.closing)) * (
            _USUAL_SWEEPS if board.leads_back else 1
        )
        task = f"evaluating {' against '.join(names)}"
        # The cores are counted once, since that takes as long as a step.
        with using_cores(cores()), progress(task, turns, "turns") as self._advance:
            table = self._swept(np.zeros(shape), self._prizes)
            return self._iterated(table) if board.leads_back else table

    def _iterated(self, first: Floats) -> Floats:
        """The table that a sweep leaves as it is, given the first sweep from nothing.

        Weak bots can fall back for thousands of turns, which plain sweeps would have to follow.
        """
        from scipy.sparse.linalg import LinearOperator, lgmres

        def change(values: Floats) -> Floats:
            table = values.reshape(first.shape).copy()
            return values.ravel() - self._swept(table, 0 * self._prizes).ravel()

        system = LinearOperator((first.size, first.size), change, dtype=float)
        kept = {"inner_m": 20} if first.size < _LARGE_TABLE else {"inner_m": 4, "outer_k": 1}
        values, _ = lgmres(system, first.ravel(), rtol=_TOLERANCE, maxiter=200, **kept)
        table: Floats = values.reshape(first.shape)
        residual = float(abs(self._swept(table.copy(), self._prizes) - table).max())
        if residual > _MOST_RESIDUAL:
            raise NotConverged(residual)
        return table

    def _swept(self, table: Floats, prizes: Floats) -> Floats:
        """Update a table in place, and return it."""
        outlooks = [Outlook(*each) for each in zip(table, self._offers, strict=True)]
        closing = self._board.order.closing
        if self._closing is None or self._closing[0] != prizes.tobytes():
            for side, outlook, own in zip(self._sides, outlooks, prizes, strict=True):
                side.write_closing(outlook, own)
            self._closing = prizes.tobytes(), table[:, closing]
        table[:, closing] = self._closing[1]
        for batches, in_circles in self._steps:
            stop_if_abandoned()
            self._step(table, outlooks, frozen(prizes), batches, in_circles)
            self._advance(sum(map(len, batches)))
        return table

    def _step(
        self,
        table: Floats,
        outlooks: list[Outlook],
        prizes: Floats,
        batches: list[Ints],
        in_circles: bool,
    ) -> None:
        board, players = self._board, self._board.players
        circles = [self._circles(batch, in_circles) for batch in batches]
        tasks = list(product(range(len(batches)), np.flatnonzero(self._is_given).tolist()))

        def lines_of(task: tuple[int, int]) -> Lines:
            batch, side = task
            after = outlooks[(side + 1) % players]
            return self._sides[side].lines(circles[batch][side], after, prizes[side], in_circles)

        given = dict(zip(tasks, in_order(lines_of, tasks), strict=True))
        for batch, turns in enumerate(circles):
            own = {side: lines for (number, side), lines in given.items() if number == batch}
            room = np.empty((turns.shape[1] if own else 1, players, players + 1))
            for side, lines in own.items():
                room[:, side] = lines.fresh
            sides = self._results, self._is_given, prizes
            _go_through(board.digits, board.exits, *sides, turns, in_circles, room, table)
            for side, lines in own.items():
                following = (side + 1) % players
                lines.write_offers(
                    self._offers[side], turns[side], table[following, turns[following]]
                )

    def _circles(self, numbers: Ints, in_circles: bool) -> Ints:
        """By [side, circle]: these turns of the first side, and those that farkles lead on to."""
        turns = [numbers]
        for _ in range(self._board.players - 1):
            turns.append(self._board.after_farkle(turns[-1]) if in_circles else numbers)
        return frozen(turns, np.int64)


@lean_kernel
def _go_through(
    digits: Digits,
    exits: Array,
    results: tuple[TurnResults, TurnResults, TurnResults],
    is_given: Bools,
    prizes: Floats,
    turns: Ints,
    in_circles: bool,
    lines: Floats,
    table: Floats,
) -> None:
    """Write each circle of `turns` into the table.

    `lines` has those of the sides that are given, by [circle, side, channel]. If there are none, it
    has room for one circle.
    """
    players = digits.players
    for circle in range(turns.shape[1]):
        own = lines[min(circle, len(lines) - 1)]
        for side in range(players):
            if not is_given[side]:
                number, summed, after = (
                    turns[side, circle],
                    results[side],
                    table[(side + 1) % players],
                )
                kind, turn = summed.kind[number], exits[number]
                write_line(digits, turn, summed, kind, after, prizes[side], in_circles, own[side])
        for channel in range(players):
            worth = _round_the_table(own, channel)
            for side in range(players - 1, -1, -1):
                worth = own[side, channel] + (1 - own[side, players]) * worth
                table[side, turns[side, circle], channel] = worth


@inline
def _round_the_table(lines: Floats, channel: int) -> float:
    """What the first turn of a circle is worth. One that is never left is nobody's win."""
    worth, ends, share = 0.0, 0.0, 1.0
    for side in range(len(lines)):
        leaves = lines[side, len(lines)]
        worth, ends, share = (
            worth + share * lines[side, channel],
            ends + share * leaves,
            share * (1 - leaves),
        )
    return worth / ends if ends else 0.0
