"""The chain of two fixed policies, where a turn may start on an offer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, distinct_rows, frozen
from sim.base.threads import in_order
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import highest_total
from sim.kernels.jit import lean_kernel
from sim.model.course import is_last_turn, least_bank
from sim.model.hands import FRESH
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.policy.policy import Policy
from sim.solver import following
from sim.solver.duel import offers
from sim.solver.duel.board import Board, board_of, situation_at, staying, successor
from sim.solver.duel.endings import Outlook, prizes_of
from sim.solver.forward import bounds

_MOVES_PER_BATCH = 2**24
_REMEMBERED_BYTES = 2**28


class Turns(NamedTuple):
    """Turns of one side. Their values are by [turn, total, hand], with two channels.

    Those are the prize apart from staying, and the chance of not staying.
    """

    numbers: Ints
    values: Floats
    takes: Bools

    def lines(self) -> tuple[Floats, Floats]:
        return self.values[:, 0, FRESH, 0], self.values[:, 0, FRESH, 1]

    def write(self, outlook: Outlook, if_staying: Floats) -> None:
        """Write down what these turns are worth, once the worth of staying is known."""
        worth = self.values[..., 0] + (1 - self.values[..., 1]) * if_staying.reshape(-1, 1, 1)
        outlook.fresh[self.numbers] = fresh = worth[:, 0, FRESH]
        by_offer = np.where(self.takes, worth, fresh.reshape(-1, 1, 1))
        offers.write(outlook.offers, frozen(self.numbers), by_offer)


class Side:
    """One policy, with a table for what its offers are worth."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._board = policy, board_of(policy.rules)
        every, terms = self._board.situations, policy.terms
        alike = policy.kinds(every)[1], bounds(policy, every).useful, least_bank(terms, every.score)
        # A last turn's worth depends only on how it is played, and on what it needs.
        own = np.arange(len(every.score)) * ~is_last_turn(terms, every.rival)
        needed = (every.rival - every.score + 1) * is_last_turn(terms, every.rival)
        self._kinds = distinct_rows(own, needed, *alike)[1]
        self.offers = offers.Offers.blank(policy.rules, self._kinds)
        self._moves: dict[bytes, following.Moves] = {}
        self._bytes = 0
        self._last_turns: tuple[tuple[float, float] | None, Floats] = None, np.empty(0)

    def turns(self, numbers: Ints, after: Outlook, prizes: tuple[float, float]) -> Turns:
        """`after` is for when the other side is to move, and `prizes` for a win and a loss."""
        moves, classes = self.moves(numbers), self._policy.classes
        situations = self._board.situations.take(numbers)
        bank, top, endings = prizes_of(self._policy.rules, after, situations, moves.top, prizes)
        leaves = ~staying(self._board, numbers)
        both = np.stack([bank, np.ones_like(bank)], -1), np.stack([endings * leaves, leaves], -1)
        values = following.values_of(classes, moves, Payoffs(both[0], top, both[1]))
        return Turns(numbers, values, following.taken_offers(classes, moves))

    def write_last_turns(self, outlook: Outlook, prizes: tuple[float, float]) -> None:
        """They end the game, so nothing that comes after them counts."""
        last = self._board.last_turns
        if self._last_turns[0] != prizes:
            self._last_turns = prizes, self._solved_last_turns(outlook, prizes)
        outlook.fresh[last] = self._last_turns[1]

    def _solved_last_turns(self, outlook: Outlook, prizes: tuple[float, float]) -> Floats:
        last = self._board.last_turns
        _, first, which = np.unique(self._kinds[last], return_index=True, return_inverse=True)
        for batch in self.batches(np.union1d(last[first], self.offers.one_of_each(last))):
            self.turns(batch, outlook, prizes).write(outlook, np.zeros(len(batch)))
        return np.asarray(outlook.fresh[last[first]][which])

    def batches(self, numbers: Ints) -> Iterator[Ints]:
        moves = highest_total(self._policy.rules) * len(self._policy.classes.chance)
        size = max(1, _MOVES_PER_BATCH // moves)
        return (numbers[start : start + size] for start in range(0, len(numbers), size))

    def moves(self, numbers: Ints) -> following.Moves:
        """Falling scores take many sweeps, so as many as fit are remembered."""
        if (moves := self._moves.get(numbers.tobytes())) is None:
            situations = self._board.situations.take(numbers)
            moves = following.moves_in(self._policy, situations, self.offers.largest(numbers))
            if self._policy.terms.scores_fall and self._bytes < _REMEMBERED_BYTES:
                self._moves[numbers.tobytes()] = moves
                self._bytes += moves.packed.nbytes
        return moves

    def flows(self, numbers: Ints, arriving: Outlook) -> tuple["Flow", "Flow", Floats]:
        """How the turns that take an offer end; how one fresh turn does; and how many are fresh."""
        moves, classes = self.moves(numbers), self._policy.classes
        offered = offers.read(arriving.offers, numbers, moves.packed.shape[1])
        taken, once = offered * following.taken_offers(classes, moves), np.zeros_like(offered)
        once[:, 0, FRESH] = 1
        taking, fresh = (Flow(*following.endings_of(classes, moves, s)) for s in (taken, once))
        return taking, fresh, arriving.fresh[numbers] + (offered - taken).sum(axis=(1, 2))


class Flow(NamedTuple):
    banked: Floats
    endings: Floats


def sweep(
    board: Board, sides: tuple[Side, Side], prizes: tuple[float, float], table: Floats
) -> None:
    """Update the expected prize by [side to move, situation]. Offers are worked out on the way."""
    outlooks = [Outlook(table[n], side.offers) for n, side in enumerate(sides)]
    own_prizes = prizes, prizes[::-1]
    for side, outlook, own in zip(sides, outlooks, own_prizes, strict=True):
        side.write_last_turns(outlook, own)
    for group in board.groups():
        for numbers in sides[0].batches(group):
            both = zip(
                sides,
                (numbers, board.partners_of(numbers)),
                outlooks[::-1],
                own_prizes,
                strict=True,
            )
            ours, theirs = in_order(lambda each: Side.turns(*each), both)
            (a, a_leaves), (b, b_leaves) = ours.lines(), theirs.lines()
            ends = a_leaves + b_leaves - a_leaves * b_leaves
            worth = np.divide(a + (1 - a_leaves) * b, ends, out=np.zeros_like(a), where=ends > 0)
            theirs.write(outlooks[1], worth)
            ours.write(outlooks[0], b + (1 - b_leaves) * worth)


def flow(board: Board, sides: tuple[Side, Side], arriving: list[Outlook], seen: Outlook) -> None:
    """Pass on all that arrives at each side's situations, and add the first side's to `seen`."""
    for group in reversed(board.groups()):
        for batch in sides[0].batches(group):
            numbers = batch, board.partners_of(batch)
            stays = [staying(board, each) for each in numbers]
            each_side = zip(sides, numbers, arriving, strict=True)
            flows = in_order(lambda each: Side.flows(*each), each_side)
            taking, fresh, often = zip(*flows, strict=True)
            back, stay = (
                [(each.endings * mask).sum(axis=1) for each, mask in zip(kind, stays, strict=True)]
                for kind in (taking, fresh)
            )
            ours = (often[0] + back[1] + stay[1] * (often[1] + back[0])) / (1 - stay[0] * stay[1])
            started = ours, often[1] + back[0] + stay[0] * ours
            seen.fresh[batch] += ours - (often[0] - arriving[0].fresh[batch])
            for side in range(2):
                arriving[side].fresh[numbers[side]] = 0
            for side, times in enumerate(started):
                banked = taking[side].banked + times.reshape(-1, 1, 1) * fresh[side].banked
                endings = taking[side].endings + times.reshape(-1, 1) * fresh[side].endings
                both = Flow(banked, endings * ~stays[side])
                _pass_on(board, frozen(numbers[side]), both, arriving[1 - side])
    seen.fresh[board.last_turns] += arriving[0].fresh[board.last_turns]
    seen.offers.table[:] += arriving[0].offers.table
    for each in arriving:
        each.fresh[board.last_turns] = each.offers.table[:] = 0


@lean_kernel
def _pass_on(board: Board, numbers: Ints, ended: Flow, arriving: Outlook) -> None:
    for turn in range(len(numbers)):
        here = situation_at(board.situations, numbers[turn])
        for total in range(ended.banked.shape[1]):
            reached = successor(board.terms, board.rivals, here, BANK, total)
            row = offers.row_of(arriving.offers, reached, total)
            for hand in range(ended.banked.shape[2]):
                if row != offers.NONE:
                    arriving.offers.table[row, hand] += ended.banked[turn, total, hand]
                elif reached >= 0:
                    arriving.fresh[reached] += ended.banked[turn, total, hand]
        for column, ending in enumerate(THROWN_ENDINGS):
            reached = successor(board.terms, board.rivals, here, ending, 0)
            if reached >= 0:
                arriving.fresh[reached] += ended.endings[turn, column]
