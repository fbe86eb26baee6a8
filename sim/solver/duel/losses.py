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
from sim.jit import inline, lean_kernel
from sim.model.classes import Classes, classes_of
from sim.model.course import room
from sim.model.hands import FRESH
from sim.model.moves import ASK, DECLINE, FIRST_KEEP, POINTS_SHIFT, TAKE, pack, pack_answer, unpack
from sim.policy.policy import Policy
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.solver.duel import match, offers
from sim.solver.duel.board import board_of
from sim.solver.forward import Decisions, Walk, batches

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
    """`perfect` has the policy's dice, and `rival` is perfect too."""
    board, visits = board_of(perfect.rules), match.visits(policy, rival)
    often, terms = visits.in_all(), policy.terms
    classes = classes_of(policy.rules, max(policy.detail, perfect.detail))
    by_situation, visited, tally = np.zeros(len(often)), np.flatnonzero(often), _Tally()
    # With the same farkle counts, neighbours mostly play alike, which is when a walk is fastest.
    visited = visited[np.argsort(visited % terms.farkle_counts**2, kind="stable")]

    def weighed(numbers: Ints) -> tuple[Ints, Floats, Array]:
        situations, own, lost = board.situations.take(numbers), _Tally(), np.zeros(len(numbers))
        values, offered = perfect.values(situations), None
        if terms.has_offers:
            totals = int(visits.offers.largest(numbers).max()) + 1
            offered = offers.read(visits.offers, numbers, totals) / often[numbers, None, None]
        turns = numbers, room(terms, situations.score), often[numbers], lost
        for decisions in Walk(policy, situations, classes, 0, offered=offered).decisions(perfect):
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
            some = Decisions._make(each[start : start + _DECISIONS_AT_ONCE] for each in decisions)
            self._reserve(len(some.move))
            self._used += _weigh(classes, values, some, turns, self._slots)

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
    """Returns how many of them were new."""
    new = 0
    for each in mistakes:
        worst = each.worst, each.gap, each.situation, each.total, each.throw
        new += _count(slots, (each.made, each.better), each.loss, each.often, worst)
    return new


@inline
def _best_move(
    classes: Classes, values: TurnValues, turn: Any, total: int, most: int, number: Any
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
def _made_on(total: int, move: int, values: TurnValues, turn: Any) -> tuple[float, int]:
    """A move's worth, and the move with the turn's total in place of its points."""
    made = move + (total << POINTS_SHIFT)
    after, left, stop = unpack(made)
    at = turn, uint64(min(after, values.bank.shape[1] - 1)), uint64(left)
    return max(values.bank[at], 0.0) if stop else values.roll[at], made


@inline
def _beside_best_answer(
    values: TurnValues, turn: Any, total: int, hand: int, takes: bool
) -> tuple[float, int, float, int]:
    fresh = values.roll[turn, 0, FRESH]
    taken = values.roll[turn, min(total, values.roll.shape[1] - 1), hand]
    made, better = pack_answer(total, hand, takes), pack_answer(total, hand, taken > fresh)
    return taken if takes else fresh, made, max(taken, fresh), better


@lean_kernel
def _weigh(
    classes: Classes,
    values: TurnValues,
    decisions: Decisions,
    turns: tuple[Ints, Ints, Floats, Floats],
    slots: Any,
) -> int:
    """Add up the losses of some decisions. Returns how many new mistakes there were."""
    numbers, rooms, often, lost = turns
    new = 0
    for place in range(uint64(len(decisions.move))):
        turn, number, move = decisions.turn[place], decisions.number[place], decisions.move[place]
        total = int(decisions.total[place])
        if move >= FIRST_KEEP:
            perfect = int(decisions.usual[place])
            if perfect == ASK:
                perfect = _best_move(classes, values, turn, total, rooms[turn], number)
            own, made = _made_on(total, move, values, turn)
            best, better = _made_on(total, perfect, values, turn)
        elif move in (TAKE, DECLINE):
            hand = np.int64(number) - classes.first[-1]
            own, made, best, better = _beside_best_answer(values, turn, total, hand, move == TAKE)
        else:
            continue
        chance = decisions.chance[place] * often[turn]
        loss = chance * (best - own)
        lost[turn] += loss
        if best - own > _ROUNDING:
            position = loss, best - own, numbers[turn], total, classes.example[number]
            new += _count(slots, (made, better), loss, chance, position)
    return new
