"""What each of a policy's decisions costs against perfect play.

A decision loses the gap between the best move's win chance and its own. Weighted by how often
each comes up, the losses add up to its distance from perfect play with its dice.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Floats, Ints, record
from sim.base.progress import progress
from sim.base.threads import in_order
from sim.kernels.jit import inline, lean_kernel
from sim.model.classes import Classes, classes_of
from sim.model.course import room
from sim.model.hands import FRESH
from sim.model.moves import ASK, DECLINE, FIRST_KEEP, POINTS_SHIFT, TAKE, pack, pack_answer, unpack
from sim.policy.policy import Policy
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.solver.board import board_of
from sim.solver.matches.visits import visits
from sim.solver.turns.branches import KnownBranches
from sim.solver.turns.forward import Walk, batches
from sim.solver.turns.walking import Decisions

_ROUNDING = 1e-12
"""A smaller gap counts towards the total, but is not listed as a mistake."""
_FIRST_SLOTS, _DECISIONS_AT_ONCE = 1 << 15, 1 << 13

MISTAKE = record(
    [
        # Both moves are packed with the turn's total in place of the keep's points.
        # Answers to offers are as `pack_answer` has them.
        ("made", "i8"),
        ("better", "i8"),
        ("loss", "f8"),
        ("often", "f8"),
        # The single position that loses most by it.
        ("worst", "f8"),
        ("gap", "f8"),
        ("situation", "i8"),
        ("total", "i8"),
        ("throw", "i8"),
    ]
)


class Losses(NamedTuple):
    by_situation: Floats
    mistakes: Array
    """Costliest first. A mistake is one move made for one better move, in whatever situation."""


def losses_of(policy: Policy, perfect: ValuePolicy, rival: Policy) -> Losses:
    """What a policy loses against `rival`, who is perfect, beside `perfect` play with its dice."""
    board, visited_so = board_of(perfect.rules), visits(policy, rival)
    often, terms = visited_so.in_all(), policy.terms
    classes = classes_of(policy.rules, max(policy.detail_with_slips, perfect.detail))
    by_situation, visited, tally = np.zeros(len(often)), np.flatnonzero(often), _Tally()
    # With the same farkle counts, neighbours mostly play alike, which is when a walk is fastest.
    visited = visited[np.argsort(visited % terms.farkle_counts**2, kind="stable")]
    known = KnownBranches()

    def weighed(numbers: Ints) -> tuple[Ints, Floats, Array]:
        situations, own, lost = board.situations(numbers), _Tally(), np.zeros(len(numbers))
        values, offered = perfect.values(situations), None
        if terms.has_offers:
            totals = int(visited_so.offers.largest(numbers).max()) + 1
            offered = visited_so.offers.read(numbers, totals) / often[numbers, None, None]
        turns = numbers, room(terms, situations.score), often[numbers], lost
        walk = Walk(policy, situations, classes, 0, offered=offered, known=known)
        for decisions in walk.decisions(perfect):
            own.weigh(classes, values, decisions, turns)
        return numbers, lost, own.mistakes()

    with progress(f"auditing {policy.name}", len(visited), "turns") as advance:
        for numbers, lost, mistakes in in_order(weighed, batches(visited, classes)):
            by_situation[numbers] = lost
            tally.add(mistakes)
            advance(len(numbers))
    mistakes = tally.mistakes()
    return Losses(by_situation, mistakes[np.argsort(-mistakes["loss"], kind="stable")])


class _Tally:
    """Mistakes in a hash table, which is never more than half full."""

    def __init__(self) -> None:
        self._slots, self._used = np.zeros(_FIRST_SLOTS, MISTAKE), 0

    def mistakes(self) -> Array:
        return self._slots.compress(self._slots["made"] != 0)

    def add(self, mistakes: Array) -> None:
        self._reserve(len(mistakes))
        self._used += _add(mistakes, self._slots)

    def weigh(self, classes: Classes, values: TurnValues, decisions: Decisions, turns: Any) -> None:
        for start in range(0, len(decisions.move), _DECISIONS_AT_ONCE):
            some = start, min(start + _DECISIONS_AT_ONCE, len(decisions.move))
            self._reserve(some[1] - start)
            self._used += _weigh(classes, values, decisions, some, turns, self._slots)

    def _reserve(self, more: int) -> None:
        if (needed := 2 * (self._used + more)) > len(self._slots):
            mistakes, self._slots = self.mistakes(), np.zeros(1 << needed.bit_length(), MISTAKE)
            _add(mistakes, self._slots)


@inline
def _slot_of(slots: Any, made: int, better: int) -> int:
    """Open addressing: the slot that holds this mistake, or the empty one where it belongs."""
    slot = ((made * 1_000_003 + better) * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
    while slots[slot].made and (slots[slot].made != made or slots[slot].better != better):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inline
def _count(slots: Any, moves: Any, loss: float, often: float, worst: Any) -> bool:
    """Add to a mistake. Returns whether it is a new one."""
    mistake = slots[_slot_of(slots, moves[0], moves[1])]
    is_new = mistake.made == 0
    mistake.made, mistake.better = moves
    mistake.loss += loss
    mistake.often += often
    if worst[0] >= mistake.worst:
        mistake.worst, mistake.gap, mistake.situation, mistake.total, mistake.throw = worst
    return bool(is_new)


@lean_kernel
def _add(mistakes: Any, slots: Any) -> int:
    """Add mistakes to the table. Returns how many of them were new."""
    new = 0
    for each in mistakes:
        worst = each.worst, each.gap, each.situation, each.total, each.throw
        new += _count(slots, (each.made, each.better), each.loss, each.often, worst)
    return new


@inline
def _best_move(
    classes: Classes, values: TurnValues, turn: Any, total: Any, most: int, number: Any
) -> int:
    keeps, last, best, better = classes.keeps, values.bank.shape[1] - 1, -1.0, 0
    for keep in range(uint64(keeps.first[number]), uint64(keeps.first[number + uint64(1)])):
        after, left = total + keeps.points[keep], keeps.hand[keep]
        at = turn, uint64(min(after, last)), uint64(left)
        bank, roll = values.bank[at], values.roll[at]
        if max(bank, roll) > best and after <= most:
            best, better = max(bank, roll), pack(keeps.points[keep], left, bank >= roll)
    return better


@inline
def _worth(values: TurnValues, turn: Any, made: int) -> float:
    """The win chance after a move that is packed as in `MISTAKE`."""
    total, hand, stop = unpack(abs(made))
    if made < 0:  # an offer, which is declined for a fresh turn
        total, hand, stop = (total, hand, 0) if stop else (0, FRESH, 0)
    at = turn, uint64(min(total, values.bank.shape[1] - 1)), uint64(hand)
    return max(values.bank[at], 0.0) if stop else values.roll[at]


@lean_kernel
def _weigh(
    classes: Classes,
    values: TurnValues,
    decisions: Decisions,
    some: tuple[int, int],
    turns: tuple[Ints, Ints, Floats, Floats],
    slots: Any,
) -> int:
    """Add up the losses of this range of decisions. Returns how many new mistakes there were."""
    numbers, rooms, often, lost = turns
    new = 0
    for at in range(uint64(some[0]), uint64(some[1])):
        turn, number, move = uint64(decisions.turn[at]), decisions.number[at], decisions.move[at]
        total, perfect = np.int64(decisions.total[at]), decisions.usual[at]
        if move >= FIRST_KEEP:
            if perfect == ASK:
                perfect = _best_move(classes, values, turn, total, rooms[turn], number)
            made, better = move + (total << POINTS_SHIFT), perfect + (total << POINTS_SHIFT)
        elif move in (TAKE, DECLINE):
            hand = np.int64(number) - classes.first[-1]
            take, decline = pack_answer(total, hand, True), pack_answer(total, hand, False)
            made = take if move == TAKE else decline
            better = take if _worth(values, turn, take) > _worth(values, turn, decline) else decline
        else:
            continue
        losses, chances, worst, widest, where = 0.0, 0.0, 0.0, 0.0, turn
        for place in range(uint64(decisions.first[at]), uint64(decisions.first[at + uint64(1)])):
            chance = decisions.chance[place] * often[turn]
            gap = _worth(values, turn, better) - _worth(values, turn, made)
            lost[turn] += chance * gap
            if gap > _ROUNDING and decisions.chance[place]:
                losses, chances = losses + chance * gap, chances + chance
                if chance * gap >= worst:
                    worst, widest, where = chance * gap, gap, turn
            turn += uint64(1)
        if widest:
            throw = classes.example[number]
            position = worst * decisions.share[at], widest, numbers[where], total, throw
            new += _count(slots, (made, better), losses, chances, position)
    return new
