"""All games take one throw at each tick, in lock step.

Whether a turn goes on is a coin toss that no branch predictor can call, so nothing here branches
on it: the end of a turn is a mask. A tick is a few passes over the lanes. Those that only do
arithmetic vectorise, and those that follow indices do nothing else.

Indices are unsigned, which spares numba's test for negative ones. numba widens every sum to 64
bits, so `int32` narrows it again: twice the lanes fit a vector.
"""

from typing import Any

from numba import int32, int64, uint32, uint64

from sim.base.arrays import Ints
from sim.jit import inline, lean_kernel
from sim.model import course
from sim.model.course import GOES_ON, NEVER, Terms, pick
from sim.model.hands import FRESH
from sim.model.moves import ASK, BANK, DECLINE, FARKLE, FIRST_KEEP, HANDS, TAKE, unpack
from sim.policy.situations import number_on
from sim.rolling import GAMMA, mix, roll_of
from sim.simulator.counts import Counts
from sim.simulator.engine.games import deal_next, finish
from sim.simulator.engine.memory import BANKED, COPIES, LANES, OFFERED, STRIDE, THROWS_ON, Record
from sim.simulator.engine.shelf import Tables

_FEWEST_TICKS = 64


@lean_kernel
def play_ticks(
    block: Any, tables: Tables, terms: Terms, counts: Counts, histogram: Ints, most: int
) -> bool:
    """Play up to `most` ticks, or fewer if many lanes wait. True if some lane can still move.

    `histogram` counts what came of the throws, by [place, kind, copy].
    """
    lanes, players = block[0], len(counts.bots)
    for lane in range(lanes.used):
        if not lanes.playing[lane]:
            deal_next(lanes, lane, players)
    for tick in range(most):
        _find_rivals(lanes, players)
        _find_plans(lanes, tables, players)
        _throw(lanes, tables.width)
        _look_up(lanes, tables)
        if terms.exact:
            _fit(lanes, tables, terms)
        if terms.has_offers:
            _note_offers(lanes)
        moved = _move(lanes, terms)
        if terms.has_offers:
            _pass_offers(lanes, terms)
        _end_turns(lanes, terms, histogram.shape[1])
        _pass_dice(lanes.place, lanes, players)
        _pass_dice(lanes.score, lanes, players)
        if terms.farkle_counts > 1:
            _pass_dice(lanes.farkles, lanes, players)
        _count(lanes, counts, histogram)
        if not moved or (tick >= _FEWEST_TICKS and 4 * moved < 3 * lanes.live):
            return moved > 0
    return True


@inline
def _lanes(lanes: Record) -> Any:
    # The bound shows the compiler that no field runs into the next.
    return range(min(uint64((lanes.used + STRIDE - 1) & -STRIDE), uint64(LANES)))


@inline
def _where(mask: Any, if_set: Any, if_clear: Any) -> Any:
    """`pick` for a value that is stored back: some processors are slow at conditional stores."""
    return int32(if_clear ^ (if_set ^ if_clear) & mask)


@inline
def _has_bit(bits: Any, place: Any) -> Any:
    return uint32(uint32(bits) >> (place & 31)) & uint32(1) != 0


@lean_kernel
def _find_rivals(lanes: Record, players: int) -> None:
    """The rival has the highest other score; of several, it is the one who moves soonest."""
    for lane in _lanes(lanes):
        lanes.lead[lane], lanes.rival_farkles[lane] = lanes.score[1, lane], lanes.farkles[1, lane]
    for other in range(uint64(2), uint64(players)):
        for lane in _lanes(lanes):
            lead, score, count = (
                lanes.lead[lane],
                lanes.score[other, lane],
                lanes.rival_farkles[lane],
            )
            lanes.lead[lane] = max(lead, score)
            lanes.rival_farkles[lane] = _where(
                -int32(score > lead), lanes.farkles[other, lane], count
            )


@lean_kernel
def _find_plans(lanes: Record, tables: Tables, players: int) -> None:
    """Each mover's plan. If every playbook has but one, that takes no look-up."""
    for book in range(uint64(lanes.playbooks)):
        places, first, last = lanes.places[book], lanes.first_plan[book], lanes.last_plan[book]
        axes = _in_registers(lanes.axes[book])
        if last > first + 1:
            _see_rival(lanes, tables, book, players)
        only = first if lanes.many_plans else int32(tables.plans[uint64(first)])
        for lane in _lanes(lanes):
            number = only
            if last > first + 1:
                own = lanes.score[0, lane], lanes.farkles[0, lane]
                seen = own[0], lanes.rival[lane], own[1], lanes.rival_farkles[lane]
                number = min(int32(first + number_on(axes, seen)), last)
            is_its = -int32(_has_bit(places, lanes.place[0, lane]))
            lanes.plan[lane] = _where(is_its, number, lanes.plan[lane])
    if lanes.many_plans:
        for lane in range(uint64(lanes.used)):
            lanes.plan[lane] = tables.plans[lanes.plan[lane]]


@lean_kernel
def _see_rival(lanes: Record, tables: Tables, book: Any, players: int) -> None:
    """The rival's score as one playbook sees it: the lead, or all the others as one."""
    first, size, lowest = lanes.first_as_one[book], lanes.as_one_size[book], lanes.axes[book, 1, 0]
    for lane in _lanes(lanes):
        lanes.rival[lane] = lanes.score[1, lane] if size else lanes.lead[lane]
    for other in range(uint64(2), uint64(players if size else 2)):
        for lane in _lanes(lanes):
            row = min(uint32(lanes.rival[lane] - lowest), uint32(size - 1))
            column = min(uint32(lanes.score[other, lane] - lowest), uint32(size - 1))
            lanes.rival[lane] = first + row * size + column
        for lane in range(uint64(lanes.used)):
            lanes.rival[lane] = tables.as_one[uint32(lanes.rival[lane])] + lowest


@inline
def _in_registers(axes: Ints) -> Any:
    return _four(axes[0]), _four(axes[1]), _four(axes[2]), _four(axes[3])


@inline
def _four(values: Ints) -> Any:
    return values[0], values[1], values[2], values[3]


@lean_kernel
def _throw(lanes: Record, width: int) -> None:
    for lane in _lanes(lanes):
        lanes.word[lane] = mix(lanes.counter[lane] + GAMMA)
    for lane in _lanes(lanes):
        lanes.seat_hand[lane] = lanes.place[0, lane] * HANDS + lanes.hand[lane]
        lanes.row[lane] = lanes.plan[lane] + min(uint32(lanes.total[lane]), uint32(width))


@inline
def roll_in(lanes: Record, lane: Any, tables: Tables) -> Any:
    rolls = lanes.rolls[lanes.seat_hand[lane]]
    return roll_of(lanes.word[lane], rolls >> uint64(32), uint32(rolls), tables.cut, tables.alias)


@lean_kernel
def _look_up(lanes: Record, tables: Tables) -> None:
    """In short loops, so that many loads from a large playbook are under way at once."""
    for lane in range(uint64(lanes.used)):
        number = tables.class_of_roll[roll_in(lanes, lane, tables)]
        lanes.number[lane], lanes.best_points[lane] = number, tables.best_points[number]
    for lane in range(uint64(lanes.used)):
        lanes.row[lane] = tables.rows[lanes.row[lane]]
    for lane in range(uint64(lanes.used)):
        lanes.move[lane] = tables.moves[lanes.row[lane] + lanes.number[lane]]


@lean_kernel
def _fit(lanes: Record, tables: Tables, terms: Terms) -> None:
    """Under an exact target, only a keep that fits can win, and with none the throw is a farkle."""
    most = int32(len(tables.row_of_room) - 1)
    for lane in _lanes(lanes):
        left = course.room(terms, lanes.score[0, lane]) - lanes.total[lane]
        lanes.room[lane] = course.lower(course.higher(left, 0), most)
    for lane in range(uint64(lanes.used)):
        row = uint32(tables.row_of_room[lanes.room[lane]])
        lanes.best_points[lane] = tables.fitting_points[row + lanes.number[lane]]
    for lane in _lanes(lanes):
        is_stuck = -int32(lanes.best_points[lane] == 0)
        lanes.move[lane] = _where(is_stuck, FARKLE, lanes.move[lane])
        # An offer can put the total on the target, which is no win.
        lanes.best_points[lane] = _where(is_stuck, -NEVER, lanes.best_points[lane])


@lean_kernel
def _note_offers(lanes: Record) -> None:
    """Note what an offer would be, made or taken, as ending the turn will clear the lane."""
    for lane in _lanes(lanes):
        hand, left = lanes.hand[lane], unpack(lanes.move[lane] | lanes.answer[lane])[1]
        lanes.offered_hand[lane] = pick(hand >= OFFERED, hand - OFFERED, left + OFFERED)
        lanes.total_before[lane] = lanes.total[lane]


@lean_kernel
def _pass_offers(lanes: Record, terms: Terms) -> None:
    """A bank leaves its total and hand on offer. Answering an offer uses none of the dice."""
    for lane in _lanes(lanes):
        ending = lanes.ending[lane]
        is_offered = (ending == BANK) & course.may_take(terms, lanes.score[1, lane])
        carries_on = -int32(is_offered | (ending == TAKE))
        total = pick(is_offered, lanes.gain[lane], lanes.total_before[lane])
        lanes.total[lane] = _where(carries_on, total, lanes.total[lane])
        lanes.hand[lane] = _where(carries_on, lanes.offered_hand[lane], lanes.hand[lane])
    for lane in _lanes(lanes):
        is_answer = (lanes.ending[lane] == TAKE) | (lanes.ending[lane] == DECLINE)
        lanes.counter[lane] -= GAMMA & uint64(-int64(is_answer))


@lean_kernel
def _move(lanes: Record, terms: Terms) -> int:
    """Make each lane's move, with the engine's help. Without one, it waits on the same throw."""
    moves, total_bits, helped_places = int32(0), int32(0), int32(lanes.assisted)
    for lane in _lanes(lanes):
        score, lead, total = lanes.score[0, lane], lanes.lead[lane], lanes.total[lane]
        move, best = lanes.move[lane] | lanes.answer[lane], int32(total + lanes.best_points[lane])
        helped = _has_bit(helped_places, lanes.place[0, lane])
        wins = helped & (best >= course.winning_bank(terms, score, lead, lanes.score[1, lane]))
        points, hand, stop = unpack(move)
        points = pick(lanes.answer[lane] != ASK, lanes.answer_points[lane], points)
        after = pick(wins, best, total + points)
        useful = after >= course.useful_bank(terms, score, pick(helped, lead, 0))
        ending = pick(wins, BANK, pick(move < FIRST_KEEP, move, pick(useful, stop, 0)))
        moved = int32(lanes.playing[lane] & -int32(wins | (move != ASK)))
        lanes.ending[lane] = pick(ending != 0, ending, THROWS_ON) & moved
        lanes.gain[lane] = pick(ending == BANK, after, 0) & moved
        lanes.total[lane] = _where(moved, pick(ending != 0, 0, after), total)
        lanes.hand[lane] = _where(moved, pick(ending != 0, FRESH, hand), lanes.hand[lane])
        lanes.waiting[lane], lanes.answer[lane] = lanes.playing[lane] & ~moved, ASK
        moves, total_bits = int32(moves - moved), int32(total_bits | after & moved)
    for lane in _lanes(lanes):  # apart, as a loop over one width of number vectorises best
        lanes.counter[lane] += GAMMA & uint64(-int64(lanes.ending[lane] != 0))
    lanes.total_bits |= total_bits
    return int(moves)


@lean_kernel
def _end_turns(lanes: Record, terms: Terms, kinds: int) -> None:
    """Settle the turns that have stopped, and note what is to be counted."""
    max_turns, last_kind = int32(lanes.max_turns), uint32(kinds - 1)
    for lane in _lanes(lanes):
        ending, gain = lanes.ending[lane], lanes.gain[lane]
        before, count, ended = lanes.score[0, lane], lanes.farkles[0, lane], -int32(ending & 1)
        score, farkles = course.after_turn(terms, before, count, ending, gain)
        outcome = course.outcome(terms, ending, score, lanes.lead[lane], lanes.score[1, lane])
        turns, kind = int32(lanes.turns[lane] - ended), pick(ending == BANK, BANKED + gain, ending)
        lanes.score[0, lane] = _where(ended, score, before)
        lanes.farkles[0, lane] = _where(ended, farkles, count)
        lanes.turns[lane], lanes.outcome[lane] = turns, outcome
        lanes.cell[lane] = (
            lanes.place[0, lane] * kinds + min(uint32(kind), last_kind)
        ) * COPIES + lanes.own_copy[lane]
        is_rare = (outcome != GOES_ON) | (turns >= max_turns) | (uint32(kind) > last_kind)
        lanes.eventful[lane] = ended & is_rare


@inline
def _pass_dice(rows: Ints, lanes: Record, players: int) -> None:
    """Where a turn has ended, move its player to the back of the order."""
    for row in range(uint64(players - 1)):
        for lane in _lanes(lanes):
            front, back = rows[row, lane], rows[row + uint64(1), lane]
            swap = (front ^ back) & -int32(lanes.ending[lane] & 1)
            rows[row, lane], rows[row + uint64(1), lane] = front ^ swap, back ^ swap


@lean_kernel
def _count(lanes: Record, counts: Counts, histogram: Ints) -> None:
    """Do what does not vectorise: the histogram, and the rare turns that are eventful."""
    cells, listed = histogram.flat, uint64(0)
    for lane in range(uint64(lanes.used)):
        cells[lanes.cell[lane]] += 1
        lanes.listed[listed] = lane
        listed += uint64(lanes.eventful[lane])
    for event in range(listed):
        _settle_event(lanes, lanes.listed[event], counts, histogram.shape[1])


@inline
def _settle_event(lanes: Record, lane: Any, counts: Counts, kinds: int) -> None:
    players, uncounted = len(counts.bots), BANKED + lanes.gain[lane] - (kinds - 1)
    if uncounted > 0:
        counts.bots[lanes.place[players - 1, lane]].steps += uncounted
    if lanes.outcome[lane] != GOES_ON or lanes.turns[lane] >= lanes.max_turns:
        finish(lanes, lane, counts)
        deal_next(lanes, lane, players)
