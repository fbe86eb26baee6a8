"""What each of a policy's decisions costs against perfect play.

A decision loses the gap between the best move's win chance and its own. Weighted by how often
each comes up, the losses add up to its distance from perfect play with its dice.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Floats, Ints, record
from sim.base.progress import progress
from sim.jit import inline, kernel
from sim.model.classes import Classes, classes_of
from sim.model.course import room
from sim.model.hands import FRESH
from sim.model.moves import DECLINE, FIRST_KEEP, POINTS_SHIFT, TAKE, pack, pack_answer, unpack
from sim.policy.policy import Policy
from sim.policy.value_policy import TurnValues, ValuePolicy
from sim.solver.duel import match, offers
from sim.solver.duel.board import board_of
from sim.solver.forward import Decisions, Walk, batches

_ROUNDING = 1e-12
"""A smaller gap counts towards the total, but is not listed as a mistake."""
_FIRST_SLOTS = 1 << 16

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
    by_situation, slots = np.zeros(len(often)), np.zeros(_FIRST_SLOTS, MISTAKE)
    visited, used = np.flatnonzero(often), 0
    with progress(f"auditing {policy.name}", len(visited), "turns") as advance:
        for numbers in batches(visited, classes):
            situations = board.situations.take(numbers)
            values, offered = perfect.values(situations), None
            if terms.has_offers:
                totals = int(visits.offers.largest(numbers).max()) + 1
                offered = offers.read(visits.offers, numbers, totals) / often[numbers, None, None]
            rooms = room(terms, situations.score)
            for total, decisions in Walk(policy, situations, classes, 0, offered=offered):
                if 2 * (used + len(decisions.move)) > len(slots):
                    slots = _moved(slots, 1 << (2 * (used + len(decisions.move))).bit_length())
                where = total, numbers, rooms, often, by_situation
                used += _weigh(classes, values, decisions, where, slots)
            advance(len(numbers))
    mistakes = slots[slots["made"] != 0]
    return Losses(by_situation, mistakes[np.argsort(-mistakes["loss"], kind="stable")])


@inline
def _slot_of(slots: Any, made: int, better: int) -> int:
    """Open addressing: the slot that holds this mistake, or the empty one where it belongs."""
    slot = ((made * 1_000_003 + better) * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
    while slots[slot].made and (slots[slot].made != made or slots[slot].better != better):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _moved(slots: Any, size: int) -> Any:
    larger = np.zeros(size, MISTAKE)
    for mistake in slots:
        if mistake.made:
            larger[_slot_of(larger, mistake.made, mistake.better)] = mistake
    return larger


@inline
def _beside_best_move(
    classes: Classes, values: TurnValues, turn: Any, total: int, most: int, number: Any, move: int
) -> tuple[float, int, float, int]:
    """The worth of a move and the move, and then the same for the best."""
    keeps, last, best, better = classes.keeps, values.bank.shape[1] - 1, -1.0, 0
    for keep in range(uint64(keeps.first[number]), uint64(keeps.first[number + uint64(1)])):
        after, left = total + keeps.points[keep], keeps.hand[keep]
        at = turn, uint64(min(after, last)), uint64(left)
        bank, roll = values.bank[at], values.roll[at]
        if max(bank, roll) > best and after <= most:
            best, better = max(bank, roll), pack(after, left, bank >= roll)
    made = move + (total << POINTS_SHIFT)
    after, left, stop = unpack(made)
    at = turn, uint64(min(after, last)), uint64(left)
    return max(values.bank[at], 0) if stop else values.roll[at], made, best, better


@inline
def _beside_best_answer(
    values: TurnValues, turn: Any, total: int, hand: int, takes: bool
) -> tuple[float, int, float, int]:
    fresh = values.roll[turn, 0, FRESH]
    taken = values.roll[turn, min(total, values.roll.shape[1] - 1), hand]
    made, better = pack_answer(total, hand, takes), pack_answer(total, hand, taken > fresh)
    return taken if takes else fresh, made, max(taken, fresh), better


@kernel
def _weigh(
    classes: Classes,
    values: TurnValues,
    decisions: Decisions,
    where: tuple[int, Ints, Ints, Floats, Floats],
    slots: Any,
) -> int:
    """Add up the losses of one total's decisions. Returns how many new mistakes there were."""
    total, numbers, rooms, often, by_situation = where
    new = 0
    for place in range(uint64(len(decisions.move))):
        turn, number, move = decisions.turn[place], decisions.number[place], decisions.move[place]
        if move >= FIRST_KEEP:
            at = turn, total, rooms[turn], number
            own, made, best, better = _beside_best_move(classes, values, *at, move)
        elif move in (TAKE, DECLINE):
            hand = np.int64(number) - classes.first[-1]
            own, made, best, better = _beside_best_answer(values, turn, total, hand, move == TAKE)
        else:
            continue
        chance = decisions.chance[place] * often[numbers[turn]]
        loss = chance * (best - own)
        by_situation[numbers[turn]] += loss
        if best - own > _ROUNDING:
            mistake = slots[_slot_of(slots, made, better)]
            new += mistake.made == 0
            mistake.made, mistake.better = made, better
            mistake.loss += loss
            mistake.often += chance
            if loss >= mistake.worst:
                mistake.worst, mistake.gap, mistake.situation = loss, best - own, numbers[turn]
                mistake.total, mistake.throw = total, classes.example[number]
    return new
