"""One bot takes its turn in many games at once.

Whether a turn goes on is a coin toss that no branch predictor can call, so nothing here branches
on it. A throw is four passes over the open turns: the two that only do arithmetic vectorise, and
the two that follow indices do nothing else. Indices are unsigned, which spares numba's test for
negative ones. numba widens every sum to 64 bits, so `int32` narrows it again: twice the lanes
fit a vector.
"""

from typing import Any

import numpy as np
from numba import int32, uint32, uint64

from sim.jit import inline, lean_kernel
from sim.model.course import Terms
from sim.model.moves import ASK, FIRST_KEEP, LEFT_MASK, LEFT_SHIFT, POINTS_SHIFT, STOP
from sim.simulator.engine.dice import GAMMA, next_roll
from sim.simulator.engine.memory import STRIDE, Book, Record

_UNREACHABLE = 2**31 - 1
_THROWS_PER_PACKING = 2
"""Packing costs about as much as a throw, so finished turns ride along for one."""


@lean_kernel
def take_turns(lanes: Record, book: Book, terms: Terms, place: Any, players: int) -> int:
    """Throw until each of this place's turns stops or has to ask. Returns the number of throws."""
    throwing = _open_turns(lanes, book, terms, place)
    count, throws = lanes.used, 0
    if len(book.plans) > 2 or terms.final_round:
        _look_around(lanes, book, terms, place, players)
    packed = 4 * throwing < 3 * count
    if packed:
        count = _pack(lanes, count)
    while count:
        for _ in range(_THROWS_PER_PACKING):
            _throw(lanes, book, count)
            _look_up(lanes, book, count)
            throws += _move(lanes, count)
        _write_back(lanes, count, packed)
        count, packed = _pack(lanes, count), True
    return throws


@inline
def in_strides(count: Any) -> Any:
    return uint64((count + STRIDE - 1) & -STRIDE)


@inline
def _pair(high: Any, low: Any) -> Any:
    """Two numbers in one word, because packing costs a load and a store for each word."""
    return uint64(uint32(high)) << uint64(32) | uint64(uint32(low))


@inline
def _high(pair: Any) -> Any:
    return uint32(pair >> uint64(32))


@inline
def rival_of(lanes: Record, lane: Any, place: Any, players: int) -> Any:
    """The place of the highest other score; of several, the one who moves soonest."""
    rival = other = lanes.next[place, lane]
    for _ in range(players - 2):
        other = lanes.next[other, lane]
        rival = other if lanes.score[other, lane] > lanes.score[rival, lane] else rival
    return rival


@inline
def hand_after(hand: int, move: int, useful: int) -> int:
    """A keep adds to the total, and stops only where banking is of use. An ending wipes it."""
    kept = move >= FIRST_KEEP
    after = int32((hand & -FIRST_KEEP if kept else 0) + move)
    return int(int32(after & ~STOP) if kept & (after < useful) else after)


@inline
def useful_hand(lanes: Record, lane: Any, terms: Terms, score: int, rival: int) -> int:
    """The least hand that may be banked and is no certain loss."""
    least = terms.entry if score <= 0 else terms.min_bank
    return max(least, rival - score + 1 if lanes.last_turns[lane] else 0) << POINTS_SHIFT


@lean_kernel
def _open_turns(lanes: Record, book: Book, terms: Terms, place: Any) -> int:
    """Set up every lane as if the bot had one plan. Returns how many have a throw to make."""
    plan, throwing = book.plans[0], int32(0)
    helped = book.assisted and not terms.final_round
    entry, min_bank = int32(terms.entry << POINTS_SHIFT), int32(terms.min_bank << POINTS_SHIFT)
    for lane in range(in_strides(lanes.used)):
        hand, score = lanes.hand[lane], lanes.score[place, lane]
        useful = entry if score <= 0 else min_bank
        winning = max(useful, int32(terms.goal - score << POINTS_SHIFT))
        goes_on = (lanes.mover[lane] == int32(place)) & (hand & STOP == 0)
        lanes.open_counter[lane], lanes.open_hand[lane] = lanes.counter[lane], hand
        lanes.lane_and_plan[lane], lanes.goes_on[lane] = _pair(lane, plan), goes_on
        lanes.winning_and_useful[lane] = _pair(winning if helped else _UNREACHABLE, useful)
        throwing = int32(throwing + goes_on)
    return int(throwing)


@inline
def _entry(table: Any, index: Any) -> Any:
    return table[min(uint64(index), uint64(len(table) - 1))]


@lean_kernel
def _look_around(lanes: Record, book: Book, terms: Terms, place: Any, players: int) -> None:
    """Correct the set-up for what depends on the rival: the plan, and a final round."""
    if len(book.plans) > 2:
        for lane in range(uint64(lanes.used)):
            if players == 2 or lanes.goes_on[lane]:
                rival = rival_of(lanes, lane, place, players)
                situation = (
                    _entry(book.by_score, lanes.score[place, lane] - terms.lowest)
                    + _entry(book.by_rival, lanes.score[rival, lane] - terms.lowest)
                    + _entry(book.by_farkles, lanes.farkles[place, lane])
                    + _entry(book.by_rival_farkles, lanes.farkles[rival, lane])
                )
                lanes.lane_and_plan[lane] = _pair(lane, _entry(book.plans, situation))
    if terms.final_round and book.assisted:
        for lane in range(uint64(lanes.used)):
            if lanes.last_turns[lane]:
                lead = lanes.score[lanes.leader[lane], lane]
                useful = useful_hand(lanes, lane, terms, lanes.score[place, lane], lead)
                winning = useful if lanes.last_turns[lane] == 1 else _UNREACHABLE
                lanes.winning_and_useful[lane] = _pair(winning, useful)


@lean_kernel
def _throw(lanes: Record, book: Book, count: int) -> None:
    for turn in range(in_strides(count)):
        hand = lanes.open_hand[turn]
        lanes.roll[turn] = next_roll(lanes.open_counter[turn], hand >> LEFT_SHIFT & LEFT_MASK)
        total = min(uint32(hand >> POINTS_SHIFT), uint32(book.width))
        lanes.row[turn] = uint32(lanes.lane_and_plan[turn]) + total


@lean_kernel
def _look_up(lanes: Record, book: Book, count: int) -> None:
    for turn in range(uint64(count)):
        number = book.class_of_roll[lanes.roll[turn]]
        lanes.move[turn] = book.moves[uint64(book.rows[lanes.row[turn]]) + number]
        lanes.best_bank[turn] = book.best_bank[number]


@lean_kernel
def _move(lanes: Record, count: int) -> int:
    """A turn with no move in the book leaves its throw unspent, to be asked about."""
    throws, hand_bits = int32(0), int32(0)
    for turn in range(in_strides(count)):
        hand, best, move = lanes.open_hand[turn], lanes.best_bank[turn], lanes.move[turn]
        bounds = lanes.winning_and_useful[turn]
        move = best if int32((hand & -FIRST_KEEP) + best) >= int32(_high(bounds)) else move
        # A mask, since a conditional store is slow on some processors.
        moved = int32(-int32((move != ASK) & (lanes.goes_on[turn] != 0)))
        hand = int32(hand ^ (hand ^ hand_after(hand, move, int32(bounds))) & moved)
        lanes.open_hand[turn], lanes.goes_on[turn] = hand, moved & ~hand & STOP
        lanes.open_counter[turn] += GAMMA & uint64(np.int64(moved))
        throws, hand_bits = int32(throws - moved), int32(hand_bits | hand)
    lanes.hand_bits |= hand_bits
    return int(throws)


@lean_kernel
def _write_back(lanes: Record, count: int, packed: bool) -> None:
    if packed:
        for turn in range(uint64(count)):
            lane = _high(lanes.lane_and_plan[turn])
            lanes.hand[lane], lanes.counter[lane] = lanes.open_hand[turn], lanes.open_counter[turn]
    else:  # each turn still stands in its own lane's place, so this vectorises
        for lane in range(in_strides(count)):
            lanes.hand[lane], lanes.counter[lane] = lanes.open_hand[lane], lanes.open_counter[lane]


@lean_kernel
def _pack(lanes: Record, count: int) -> int:
    """Move the turns that go on to the front. Listing them first halves the stores."""
    kept = uint64(0)
    for turn in range(uint64(count)):
        lanes.listed[kept] = turn
        kept += uint64(lanes.goes_on[turn])
    for front in range(kept):
        turn = lanes.listed[front]
        lanes.lane_and_plan[front] = lanes.lane_and_plan[turn]
        lanes.open_hand[front] = lanes.open_hand[turn]
        lanes.open_counter[front] = lanes.open_counter[turn]
        lanes.winning_and_useful[front] = lanes.winning_and_useful[turn]
    for turn in range(in_strides(np.int64(kept))):
        lanes.goes_on[turn] = uint32(turn) < uint32(kept)
    return int(np.int64(kept))
