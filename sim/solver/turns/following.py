"""A policy's turns, followed from every total and hand that they can start on.

A turn that always starts afresh comes down to the chances of its endings, as in `results.py`. One
that may start on any offer does not. So its moves are written out, and passed over either way.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Bools, Floats, Ints, frozen
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import reach, top_total
from sim.kernels.jit import inline, kernel, lean_kernel
from sim.model.classes import Classes
from sim.model.course import terms_of
from sim.model.hands import FRESH
from sim.model.moves import ASK, STOP, TAKE, THROWN_ENDINGS, pack, unpack
from sim.model.situations import Situations
from sim.policy.playbook import Playbook
from sim.policy.policy import Policy, Questions
from sim.rulebook.playable import totals_by_hand
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.solver.turns.branches import helped
from sim.solver.turns.forward import bounds
from sim.solver.turns.walking import NEGLIGIBLE, Bounds

_PAST_THE_WIN = 1e-10
"""A policy that gets no help is followed until it has gone on past a win this rarely at most."""
_MOST_ROUNDS = 100_000


class Moves(NamedTuple):
    """By [turn, total, class]. The top total of each turn serves all above it."""

    packed: Ints
    top: Ints
    occurs: Bools
    """By [turn, total, hand]. Elsewhere there are no moves."""


def last_totals(policy: Policy, situations: Situations) -> Ints:
    """The total as at which each turn is played from there on."""
    is_cut_off = policy.assisted or policy.terms.exact or not policy.sees_past_top
    more = 0 if is_cut_off else reach(policy.rules, _PAST_THE_WIN)
    return top_total(policy.rules, situations) + more


def moves_in(policy: Policy, situations: Situations, largest_offer: Ints) -> Moves:
    """The moves as the engine makes them, and the answers to offers of up to these totals."""
    last = last_totals(policy, situations)
    # Most policies bank a win, and then the far more totals past it need not be asked about.
    near = np.clip(largest_offer, top_total(policy.rules, situations), last)
    moves = _moves_up_to(near, policy, situations, largest_offer)
    if (near < last).any() and _throws_past_top(moves):
        return _moves_up_to(last, policy, situations, largest_offer)
    return moves


def _throws_past_top(moves: Moves) -> bool:
    points, _, stop = unpack(moves.packed)
    after = np.arange(points.shape[1])[:, np.newaxis] + points
    return bool(((points > 0) & (stop == 0) & (after > moves.top.reshape(-1, 1, 1))).any())


def _moves_up_to(top: Ints, policy: Policy, situations: Situations, largest_offer: Ints) -> Moves:
    classes, top = policy.classes, frozen(top, np.int64)
    totals = int(max(top.max(), largest_offer.max())) + 1
    occurs = _occurring(policy.rules, 1 << totals.bit_length())[:totals]
    occurs = frozen(occurs | (np.arange(totals) == top[:, np.newaxis])[..., None] & occurs.any(0))
    moves = Moves(np.empty((len(top), totals, len(classes.chance)), np.int32), top, occurs)
    plans, limits = policy.playbook.plan_of(situations), bounds(policy, situations)
    if _look_up(policy.playbook, classes, plans, limits, frozen(largest_offer, np.int64), moves):
        turn, total, number = asked = np.nonzero(moves.packed == ASK)
        questions = Questions(situations.take(turn), total, classes.example[number])
        answers = policy.decide(questions)
        points, hand, stop = unpack(answers)
        stop &= total + points >= limits.useful[turn]
        moves.packed[asked] = np.where(points, pack(points.clip(0, totals), hand, stop), answers)
    return moves


def taken_offers(classes: Classes, moves: Moves) -> Bools:
    """By [turn, total, hand]."""
    return np.asarray(moves.packed[:, :, classes.first[-1] :] == TAKE)


@lru_cache(maxsize=16)
def _occurring(rules: Rules, totals: int) -> Bools:
    """By [total, hand]: the positions that a turn can reach, so that no other is asked about."""
    by_hand = totals_by_hand(scorer(rules), terms_of(rules).step, totals - 1).values()
    occurs: Bools = np.array([list(f"{bits:0{totals}b}"[::-1]) for bits in by_hand]).T == "1"
    occurs[0, FRESH] = True
    return occurs


@kernel
def _look_up(
    playbook: Playbook,
    classes: Classes,
    plans: Ints,
    limits: Bounds,
    largest_offer: Ints,
    moves: Moves,
) -> bool:
    """Fill in what the playbook and the engine know. Returns whether anything is left to ask."""
    asks, totals = False, moves.packed.shape[1]
    moves.packed[:] = STOP
    for turn, total, hand in np.ndindex(moves.occurs.shape):
        if not moves.occurs[turn, total, hand]:
            continue
        row = uint64(playbook.rows[plans[turn] + min(total, playbook.width)])
        out, offer = moves.packed[turn, total], classes.first[-1] + hand
        if 0 < total <= largest_offer[turn]:
            out[offer] = playbook.moves[row + uint64(offer)]
            asks |= out[offer] == ASK
        if total > moves.top[turn]:
            continue
        to_win, room_left = limits.winning[turn] - total, limits.room[turn] - total
        to_bank = limits.useful[turn] - total
        for number in range(uint64(classes.first[hand]), uint64(classes.first[hand + 1])):
            move = helped(classes, number, playbook.moves[row + number], to_win, room_left)
            points, left, stop = unpack(move)
            stop &= points == 0 or points >= to_bank
            out[number] = pack(min(points, totals), left, stop)
            asks |= move == ASK
    return asks


@inline
def _cells(moves: Moves, turn: int, total: int, number: Any) -> tuple[Any, Any, int, Any]:
    """Where a move leads: its total, its hand, the ending if it was thrown, and any stop."""
    points, hand, stop = unpack(moves.packed[uint64(turn), uint64(total), number])
    thrown = hand if points == 0 else 0  # the endings are odd numbers, which read as hands 1 to 3
    return uint64(min(total + points, moves.top[turn])), uint64(hand), thrown, stop


def values_of(classes: Classes, moves: Moves, payoffs: Payoffs) -> Floats:
    """The worth of throwing, by [turn, total, hand, channel]. It takes two channels at least."""
    channels = payoffs.bank.shape[3]
    roll = np.zeros((*moves.occurs.shape, channels))
    for first in range(0, channels, 2):
        _carry_pair(classes, moves, payoffs.bank, payoffs.endings, min(first, channels - 2), roll)
    return roll


@lean_kernel
def _carry_pair(
    classes: Classes, moves: Moves, bank: Floats, endings: Floats, channel: int, roll: Floats
) -> None:
    """Fill in this channel of `roll` and the next, which costs little more than one."""
    a, b = uint64(channel), uint64(channel + 1)
    turns, totals, hands = moves.occurs.shape
    for turn in range(uint64(turns)):
        top = moves.top[turn]
        for total in range(top, -1, -1):
            for _ in range(_MOST_ROUNDS if total == top else 1):  # the top leads back to itself
                change = 0.0
                for hand in range(hands):
                    if not moves.occurs[turn, total, hand]:
                        continue
                    one = other = 0.0
                    first, end = uint64(classes.first[hand]), uint64(classes.first[hand + 1])
                    for number in range(first, end):
                        after, left, thrown, stop = _cells(moves, turn, total, number)
                        if thrown:
                            worth = endings[turn, thrown - 1, a], endings[turn, thrown - 1, b]
                        elif stop:
                            worth = bank[turn, after, left, a], bank[turn, after, left, b]
                        else:
                            worth = roll[turn, after, left, a], roll[turn, after, left, b]
                        one += classes.chance[number] * worth[0]
                        other += classes.chance[number] * worth[1]
                    change += abs(one - roll[turn, total, hand, a])
                    change += abs(other - roll[turn, total, hand, b])
                    roll[turn, total, hand, a], roll[turn, total, hand, b] = one, other
                if change < NEGLIGIBLE:
                    break
        for total in range(top + 1, totals):
            for hand in range(hands):
                roll[turn, total, hand, a] = roll[turn, top, hand, a]
                roll[turn, total, hand, b] = roll[turn, top, hand, b]


@kernel
def endings_of(classes: Classes, moves: Moves, starts: Floats) -> tuple[Floats, Floats]:
    """How often turns end each way, if they start so often by [turn, total, hand].

    The banks are by [turn, total, hand] too, and the rest by [turn, each of `THROWN_ENDINGS`].
    """
    going, banked = np.zeros(starts.shape), np.zeros(starts.shape)
    endings = np.zeros((len(starts), len(THROWN_ENDINGS)))
    for turn, total, hand in np.ndindex(starts.shape):
        going[turn, min(total, moves.top[turn]), hand] += starts[turn, total, hand]
    for turn in range(len(starts)):
        total = 0
        while total < moves.top[turn] or going[turn, total].sum() > NEGLIGIBLE:
            for hand in range(starts.shape[2]):
                often, going[turn, total, hand] = going[turn, total, hand], 0.0
                if often == 0:
                    continue
                for number in range(uint64(classes.first[hand]), uint64(classes.first[hand + 1])):
                    after, left, thrown, stop = _cells(moves, turn, total, number)
                    if thrown:
                        endings[turn, thrown - 1] += often * classes.chance[number]
                    elif stop:
                        banked[turn, after, left] += often * classes.chance[number]
                    else:
                        going[turn, after, left] += often * classes.chance[number]
            total = min(total + 1, moves.top[turn])
    return banked, endings
