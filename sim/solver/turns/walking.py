"""The kernels of a forward pass.

Turns are followed side by side, as the lanes of a vector. Neighbours mostly play alike, and then
take each step together.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, uint64

from sim.base.arrays import Floats, Ints
from sim.kernels.jit import inline, lean_kernel, part, write_as
from sim.kernels.vectors import WIDTH, all_of, plus, row, set_row, times, where_greater
from sim.model.classes import Classes
from sim.model.moves import ASK
from sim.solver.turns.branches import (
    EVERY_MOVE,
    KEY,
    Bounds,
    Branches,
    Play,
    as_made,
    key_of,
    lead_of,
    merge_throws,
    slot_for,
)

NEGLIGIBLE = 1e-17
"""A position less likely than this within its turn is dropped, which ends an endless turn."""
QUESTIONS, DIFFERENCES, EVERYTHING = range(3)
"""What a walk lists: what it has to ask about, that and where two plays differ, or all."""


class Decisions(NamedTuple):
    """Throws: in which turn, on what total, of what class, and the move made.

    One may stand for other classes with the same moves, and is then the likeliest of them.
    """

    turn: Ints
    total: Ints
    number: Ints
    move: Ints
    usual: Ints
    """What the playbook that they are held against has there, which may be `ASK`."""
    share: Floats
    """How much of the chance is that class's own."""
    first: Ints
    """Where each one's chances start, and where the last end. They are for `turn` and those that
    follow it. Only a known move that is held against another has more than one."""
    chance: Floats

    def up_to(self, count: int) -> "Decisions":
        *columns, first, chance = self
        shortened = (column[:count] for column in columns)
        return Decisions._make([*shortened, first[: count + 1], chance[: first[count]]])


class Chances(NamedTuple):
    """A walk's state. Its turns are in blocks of a row each."""

    rows: Floats
    """By block, as `lead_of` lays them out. No keep reaches further ahead than a ring is long."""
    ring: int
    starts: Floats
    """By [block, total, hand]."""
    total: Ints
    furthest: Ints
    """By block: the next total to follow, and the last that anything has reached."""
    thrown: Floats
    live: Ints
    """By hand: the chances of throwing it on the total in hand, and a bit for each above 0."""
    keys: Ints
    """By [column, lane]: the keys of their branches on that total."""
    lanes: Floats
    """Their numbers."""


@lean_kernel
def follow(
    classes: Classes,
    plays: tuple[Play, Play],
    listing: int,
    limits: Bounds,
    chances: Chances,
    known: Branches,
    out: Decisions,
) -> int:
    """Follow each block until it has to ask, or `out` is full. Returns how many it has listed."""
    count: int = int64(0)  # a literal would compile `_list` twice
    (own, usual), keys = plays, chances.keys
    longest, out.first[0] = chances.ring, 0
    for block in range(len(chances.rows)):
        first, asks = uint64(block * WIDTH), False
        while chances.total[block] <= chances.furthest[block] and not asks:
            if out.first[count] + WIDTH * own.most_branches >= len(out.move):
                return count
            total = chances.total[block]
            for lane in range(uint64(WIDTH)):
                turn = min(first + lane, uint64(len(own.plans) - 1))
                key = key_of(own, limits, turn, total, longest)
                for column in range(KEY - 1):
                    keys[column, lane] = key[column]
                keys[-1, lane] = usual.rows[uint64(usual.plans[turn] + min(total, usual.width))]
            if _take_throws(chances, block):
                asks = _pass_on(classes, plays, chances, known, block)
                if asks or listing != QUESTIONS:
                    count = _list(classes, plays, listing, chances, known, block, out, count)
            chances.total[block] += 1
    return count


@inline
def _take_throws(chances: Chances, block: int) -> bool:
    """Move the total in hand from the rings to `thrown`. Returns whether anything is there."""
    total, rows, any_live = chances.total[block], chances.rows[block], False
    for hand in range(len(chances.live)):
        place = hand * (chances.ring + 1) + (total & chances.ring - 1)
        now, live = row(rows, place), 0
        if total < chances.starts.shape[1]:
            now = plus(now, row(chances.starts[block, total], hand))
        set_row(chances.thrown, hand, where_greater(all_of(NEGLIGIBLE), now, all_of(0.0), now))
        set_row(rows, place, all_of(0.0))
        for lane in range(WIDTH):
            live |= (chances.thrown[hand, lane] > 0) << lane
        chances.live[hand], any_live = live, any_live | (live != 0)
    return any_live


def _lowest_bit(bits: int) -> int:
    return int(bits & -bits).bit_length() - 1


write_as(_lowest_bit, int64(int64), lambda code, bits: code.cttz(bits, ir.IntType(1)(0)))


@inline
def _key_in(keys: Ints, lane: int, against: int) -> Any:
    return keys[0, lane], keys[1, lane], keys[2, lane], keys[3, lane], keys[4, lane], int64(against)


@inline
def _runs(keys: Ints, columns: int) -> int:
    """A bit for each lane that ends a run of those that agree in the first so many columns."""
    ends = 1 << WIDTH - 1
    for column in range(columns):
        for lane in range(WIDTH - 1):
            ends |= (keys[column, lane] != keys[column, lane + 1]) << lane
    return ends


@part
def _pass_on(
    classes: Classes, plays: tuple[Play, Play], chances: Chances, known: Branches, block: int
) -> bool:
    """Make the throws on the total in hand. Returns whether some have to be asked about."""
    rows, total, keys = chances.rows[block], chances.total[block], chances.keys
    lanes, none, ends = row(chances.lanes, 0), all_of(0.0), _runs(keys, KEY - 1)
    start, furthest, asks = 0, 0, False
    while ends:
        end, ends = _lowest_bit(ends) + 1, ends & ends - 1
        slot = slot_for(known, _key_in(keys, start, EVERY_MOVE), plays[0].most_branches)
        for hand in range(len(chances.live)):
            if not chances.live[hand] & (1 << end) - (1 << start):
                continue
            span = known.spans[slot, hand]
            if not span.end:
                merge_throws(classes, plays, known, slot, hand, chances.ring)
            often = where_greater(all_of(end), lanes, row(chances.thrown, hand), none)
            often = where_greater(all_of(start), lanes, none, often)
            for branch in range(uint64(span.start), uint64(span.end)):
                lead = known.leads[branch]  # what is to be asked goes to the row of no ending
                place = min(lead.first + (total + lead.gain & lead.mask), len(rows) - 1)
                set_row(rows, place, plus(row(rows, place), times(often, all_of(lead.chance))))
            furthest, asks = max(furthest, span.furthest), asks | span.asks
        start = end
    chances.furthest[block] = max(chances.furthest[block], total + furthest)
    return asks


@part
def _list(
    classes: Classes,
    plays: tuple[Play, Play],
    listing: int,
    chances: Chances,
    known: Branches,
    block: int,
    out: Decisions,
    count: int,
) -> int:
    """Write down the decisions on the total in hand. Returns the new count."""
    total, keys, start, ends = chances.total[block], chances.keys, 0, _runs(chances.keys, KEY)
    while ends:
        end, ends = _lowest_bit(ends) + 1, ends & ends - 1
        against = EVERY_MOVE if listing == EVERYTHING else keys[-1, start]
        slot = slot_for(known, _key_in(keys, start, against), plays[0].most_branches)
        for hand in range(len(chances.live)):
            live = chances.live[hand] & (1 << end) - (1 << start)
            if not live:
                continue
            span = known.spans[slot, hand]
            if not span.end:
                merge_throws(classes, plays, known, slot, hand, chances.ring)
            for branch in range(uint64(span.start), uint64(span.end)):
                choice, chance, left = known.choices[branch], known.leads[branch].chance, live
                singly = listing == EVERYTHING or choice.move == ASK or choice.usual == ASK
                while left:
                    at, place, lane = uint64(count), uint64(out.first[count]), _lowest_bit(left)
                    out.turn[at], out.total[at] = block * WIDTH + lane, total
                    out.number[at], out.share[at] = choice.number, choice.chance / chance
                    out.move[at], out.usual[at] = choice.move, choice.usual
                    lanes = 1 if singly else _lowest_bit(~(left >> lane))
                    for each in range(uint64(lanes)):
                        out.chance[place + each] = (
                            chances.thrown[hand, uint64(lane) + each] * chance
                        )
                    count, left = count + 1, left & -1 << lane + lanes
                    out.first[count] = place + uint64(lanes)
        start = end
    return count


@lean_kernel
def follow_answers(
    decisions: Decisions, asked: Ints, useful: Ints, hands: int, chances: Chances
) -> None:
    for at in asked:
        turn, total = np.int64(decisions.turn[at]), np.int64(decisions.total[at])
        block = turn // WIDTH
        decisions.move[at] = move = as_made(decisions.move[at], useful[turn] - total)
        first, gain, mask = lead_of(move, chances.ring, hands)
        place = min(first + (total + gain & mask), chances.rows.shape[1] - 1)
        chances.rows[block, place, turn % WIDTH] += decisions.chance[decisions.first[at]]
        chances.furthest[block] = max(chances.furthest[block], total + gain * (mask > 0))
