"""All games take one throw at each tick, in lock step.

Whether a turn goes on is a coin toss that no branch predictor can call, so nothing here branches
on it: the end of a turn is a mask. A tick is a few passes over the lanes. Those that only do
arithmetic vectorise, and those that follow indices do nothing else.

Indices are unsigned, which spares numba's test for negative ones. numba widens every sum to 64
bits, so `int32` narrows it again: twice the lanes fit a vector.

The chain of loads in `_look_up` is the largest cost. It gains nothing from making the random words
there, even with AVX2 alone, nor from narrower tables. For small playbooks, prefetching slows it.
"""

from typing import Any

from numba import int32, int64, uint32, uint64

from sim.base.arrays import Ints
from sim.kernels.jit import inline, lean_kernel, part
from sim.kernels.rolling import GAMMA, mix
from sim.model import course
from sim.model.course import GOES_ON, NEVER, Terms, pick
from sim.model.hands import FRESH
from sim.model.moves import ASK, BANK, FARKLE, FIRST_KEEP, HANDS, unpack
from sim.simulator.counts import Counts
from sim.simulator.engine.drawing import draw_banks, draw_slips
from sim.simulator.engine.games import deal_next, finish
from sim.simulator.engine.instructions import prefetch
from sim.simulator.engine.masks import has_bit, in_use, list_chosen, where
from sim.simulator.engine.memory import BANKED, COPIES, THROWS_ON, Record
from sim.simulator.engine.offers import answer_offers, note_offers, pass_offers
from sim.simulator.engine.plans import find_plans, find_rivals, find_stakes
from sim.simulator.engine.shelf import Draws, Tables, roll_in, row_at

_FEWEST_TICKS = 64
_CACHED_ENTRIES = 2**18
"""About as many entries of playbooks as a core's own caches hold."""


@lean_kernel
def play_ticks(
    block: Any,
    tables: Tables,
    draws: Draws,
    terms: Terms,
    counts: Counts,
    histogram: Ints,
    most: int,
) -> bool:
    """Play up to `most` ticks, or fewer if many lanes wait. True if some lane can still move.

    `histogram` counts what came of the throws, by [place, kind, copy].
    """
    lanes, players = block[0], len(counts.bots)
    for lane in range(lanes.used):
        if not lanes.playing[lane]:
            deal_next(lanes, uint32(lane), players)
    for tick in range(most):
        find_rivals(lanes, terms, players)
        if terms.has_last_turns or terms.has_clock:  # otherwise they never change
            find_stakes(lanes, terms, players)
        find_plans(lanes, tables, players)
        if terms.has_offers and not lanes.offers_tick:
            answer_offers(lanes, tables)
        _throw(lanes, tables)
        _look_up(lanes, tables)
        if terms.exact:
            _fit(lanes, tables, terms)
        if lanes.wavers:
            draw_banks(lanes, draws)
        if lanes.slips:
            draw_slips(lanes, tables, draws, terms)
        if lanes.answered:
            _take_answers(lanes)
        if terms.has_offers:
            note_offers(lanes)
        moved = _move(lanes, terms)
        if moved < lanes.live:
            _wait(lanes)
        if terms.has_offers:
            pass_offers(lanes, terms)
        _end_turns(lanes, terms, histogram.shape[1])
        _pass_dice(lanes, terms, players)
        if terms.has_clock:
            _wind_clocks(lanes, terms, players)
        if lanes.counts_streaks:
            _count_streaks(lanes, players)
        _count(lanes, counts, histogram)
        has_waited = tick >= _FEWEST_TICKS and 4 * moved < 3 * lanes.live
        if not moved or has_waited or (lanes.is_eager and 3 * moved < lanes.live):
            return moved > 0
    return True


@part
def _throw(lanes: Record, tables: Tables) -> None:
    for lane in in_use(lanes):
        lanes.counter[lane] += GAMMA
        lanes.word[lane] = mix(lanes.counter[lane])
    for lane in in_use(lanes):
        lanes.seat_hand[lane] = lanes.place[0, lane] * HANDS + lanes.hand[lane]
        lanes.row[lane] = row_at(tables, lanes.plan[lane], lanes.total[lane])


@inline
def _class_in(lanes: Record, lane: Any, tables: Tables) -> Any:
    return uint32(tables.class_of_roll[roll_in(lanes, lane, tables)])


@inline
def _entry_in(lanes: Record, lane: Any, tables: Tables, number: Any) -> Any:
    return uint32(tables.rows[lanes.row[lane]] + number)


@part
def _look_up(lanes: Record, tables: Tables) -> None:
    """Follow each lane's indices, from its random word to its move."""
    every = range(uint64(lanes.used))
    is_large = len(tables.rows) + len(tables.moves) > _CACHED_ENTRIES
    if is_large:  # first send for the entries, so that many are under way at once
        for lane in every:
            lanes.number[lane] = _class_in(lanes, lane, tables)
            prefetch(tables.rows, lanes.row[lane])
        for lane in every:
            lanes.entry[lane] = _entry_in(lanes, lane, tables, lanes.number[lane])
            prefetch(tables.moves, lanes.entry[lane])
    for lane in every:
        number = lanes.number[lane] if is_large else _class_in(lanes, lane, tables)
        entry = lanes.entry[lane] if is_large else _entry_in(lanes, lane, tables, number)
        lanes.move[lane], lanes.best_points[lane] = tables.moves[entry], tables.best_points[number]


@part
def _fit(lanes: Record, tables: Tables, terms: Terms) -> None:
    """Under an exact target, only a keep that fits can win, and with none the throw is a farkle."""
    most = int32(len(tables.row_of_room) - 1)
    for lane in in_use(lanes):
        left = course.room(terms, lanes.score[0, lane]) - lanes.total[lane]
        lanes.room[lane] = course.lower(course.higher(left, 0), most)
    for lane in range(uint64(lanes.used)):
        row = uint32(tables.row_of_room[lanes.room[lane]])
        lanes.best_points[lane] = tables.fitting_points[row + _class_in(lanes, lane, tables)]
    for lane in in_use(lanes):
        is_stuck = -int32(lanes.best_points[lane] == 0)
        lanes.move[lane] = where(is_stuck, FARKLE, lanes.move[lane])
        # An offer can put the total on the target, which is no win.
        lanes.best_points[lane] = where(is_stuck, -NEVER, lanes.best_points[lane])


@part
def _take_answers(lanes: Record) -> None:
    """An answer's points may not fit in a move, so all but one go straight onto the total."""
    for lane in in_use(lanes):
        answer = lanes.answer[lane]
        ahead = pick(answer >= FIRST_KEEP, lanes.answer_points[lane] - 1, 0)
        lanes.total[lane] += ahead
        lanes.best_points[lane] -= ahead
        lanes.move[lane] |= answer
        lanes.answer[lane] = ASK
    lanes.answered = False


@part
def _move(lanes: Record, terms: Terms) -> int:
    """Make each lane's move, with the engine's help. Returns how many lanes had one."""
    moves, total_bits, helped_places = int32(0), int32(0), int32(lanes.assisted)
    for lane in in_use(lanes):
        score, needed, total = lanes.score[0, lane], lanes.needed[lane], lanes.total[lane]
        move, best = lanes.move[lane], int32(total + lanes.best_points[lane])
        helped = has_bit(helped_places, lanes.place[0, lane])
        wins = helped & (best >= course.winning_bank(terms, score, needed, lanes.finish[lane]))
        points, hand, stop = unpack(move)
        after = pick(wins, best, total + points)
        useful = after >= course.useful_bank(terms, score, pick(helped, needed, -NEVER))
        ending = pick(wins, BANK, pick(move < FIRST_KEEP, move, pick(useful, stop, 0)))
        moved = int32(lanes.playing[lane] & -int32(wins | (move != ASK)))
        lanes.ending[lane] = pick(ending != 0, ending, THROWS_ON) & moved
        lanes.gain[lane] = pick(ending == BANK, after, 0) & moved
        lanes.total[lane] = where(moved, pick(ending != 0, 0, after), total)
        lanes.hand[lane] = where(moved, pick(ending != 0, FRESH, hand), lanes.hand[lane])
        moves, total_bits = int32(moves - moved), int32(total_bits | after & moved)
    lanes.total_bits |= total_bits
    return int(moves)


@part
def _wait(lanes: Record) -> None:
    """A lane that had no move keeps its throw until it is answered."""
    for lane in in_use(lanes):
        lanes.waiting[lane] = lanes.playing[lane] & -int32(lanes.ending[lane] == 0)
        lanes.counter[lane] -= GAMMA & uint64(int64(lanes.waiting[lane]))


@part
def _end_turns(lanes: Record, terms: Terms, kinds: int) -> None:
    """Settle the turns that have stopped, and note what is to be counted."""
    max_turns, last_kind = int32(lanes.max_turns), uint32(kinds - 1)
    for lane in in_use(lanes):
        ending, gain, before = lanes.ending[lane], lanes.gain[lane], lanes.score[0, lane]
        ended, score = -int32(ending & 1), int32(before + gain)
        if terms.scores_fall:
            count = lanes.farkles[0, lane]
            score, farkles = course.after_turn(terms, before, count, ending, gain)
            score, lanes.farkles[0, lane] = (
                where(ended, score, before),
                where(ended, farkles, count),
            )
        turns, kind = int32(lanes.turns[lane] - ended), pick(ending == BANK, BANKED + gain, ending)
        lanes.score[0, lane], lanes.turns[lane] = score, turns
        cell = int32(int32(lanes.place[0, lane] * int32(kinds)) + min(uint32(kind), last_kind))
        lanes.cell[lane] = int32(cell * COPIES) + lanes.own_copy[lane]
        outcome = course.outcome(ending, score, lanes.lead[lane], lanes.finish[lane])
        is_rare = (outcome != GOES_ON) | (turns >= max_turns) | (uint32(kind) > last_kind)
        lanes.chosen[lane] = ended & -int32(is_rare)


@part
def _pass_dice(lanes: Record, terms: Terms, players: int) -> None:
    """Where a turn has ended, move its player to the back of the order."""
    for row in range(uint64(players - 1)):
        for lane in in_use(lanes):
            ended = -int32(lanes.ending[lane] & 1)
            _swap_back(lanes.place, row, lane, ended)
            _swap_back(lanes.score, row, lane, ended)
            if terms.farkle_counts > 1:
                _swap_back(lanes.farkles, row, lane, ended)


@inline
def _swap_back(rows: Ints, row: Any, lane: Any, mask: Any) -> None:
    front, back = rows[row, lane], rows[row + uint64(1), lane]
    swap = (front ^ back) & mask
    rows[row, lane], rows[row + uint64(1), lane] = front ^ swap, back ^ swap


@part
def _wind_clocks(lanes: Record, terms: Terms, players: int) -> None:
    """Where a turn has ended, move on to the next seat."""
    for lane in in_use(lanes):
        ended = -int32(lanes.ending[lane] & 1)
        seat, round = course.next_clock(terms, players, lanes.seat[lane], lanes.round_now[lane])
        lanes.seat[lane] = where(ended, seat, lanes.seat[lane])
        lanes.round_now[lane] = where(ended, round, lanes.round_now[lane])


@part
def _count_streaks(lanes: Record, players: int) -> None:
    """Where a turn has ended, add to the streak or end it, and move that to the back."""
    for lane in in_use(lanes):
        ending, streak = lanes.ending[lane], lanes.streak[0, lane]
        after = pick(ending == FARKLE, streak + 1, 0)
        lanes.streak[0, lane] = where(-int32(ending & 1), after, streak)
    for row in range(uint64(players - 1)):
        for lane in in_use(lanes):
            _swap_back(lanes.streak, row, lane, -int32(lanes.ending[lane] & 1))


@inline
def _count(lanes: Record, counts: Counts, histogram: Ints) -> None:
    """Do what does not vectorise: the histogram, and the rare turns that are eventful."""
    cells, players = histogram.flat, len(counts.bots)
    for lane in range(uint64(lanes.used)):
        cells[lanes.cell[lane]] += 1
    for event in range(list_chosen(lanes)):
        lane, back = lanes.listed[event], uint64(players - 1)
        uncounted = BANKED + lanes.gain[lane] - (histogram.shape[1] - 1)
        if uncounted > 0:
            counts.bots[lanes.place[back, lane]].steps += uncounted
        scores = lanes.score[back, lane], lanes.lead[lane], lanes.finish[lane]
        outcome = course.outcome(lanes.ending[lane], *scores)
        if outcome != GOES_ON or lanes.turns[lane] >= lanes.max_turns:
            finish(lanes, lane, outcome, counts)
            deal_next(lanes, lane, players)
