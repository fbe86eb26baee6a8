"""Steering lanes from outside: their questions and answers, their throws, and their games."""

from typing import Any

import numpy as np

from sim.base.arrays import Ints
from sim.kernels.jit import kernel, lean_kernel
from sim.model.moves import BANK, HANDS, STOP, pack, unpack
from sim.simulator.engine.games import deal
from sim.simulator.engine.memory import THROWS_ON
from sim.simulator.engine.shelf import Tables, roll_in


@lean_kernel
def places_waiting(block: Any) -> int:
    """A bit for each place that some lane waits for."""
    lanes, places = block[0], 0
    for lane in range(np.uint64(lanes.used)):
        places |= (lanes.waiting[lane] != 0) << lanes.place[0, lane]
    return places


@kernel
def open_questions(block: Any, tables: Tables, place: int, players: int) -> Ints:
    """A column for each lane that waits for this place.

    Its rows are the lane, total, roll, seat, round and streak, then the scores, and then the farkle
    counts.
    """
    lanes = block[0]
    waiting, count = np.empty(lanes.used, np.uint64), 0
    for lane in range(np.uint64(lanes.used)):
        waiting[count] = lane
        count += (lanes.waiting[lane] != 0) & (lanes.place[0, lane] == place)
    found = np.empty((6 + 2 * players, count), np.int64)
    for listed in range(np.uint64(count)):
        lane = waiting[listed]
        seat, round = lanes.seat[lane], lanes.round_now[lane]
        if lanes.counts_streaks and not seat:
            seat, round = lanes.turns[lane] % players + 1, lanes.turns[lane] // players + 1
        found[0, listed], found[1, listed] = lane, lanes.total[lane]
        found[2, listed], found[3, listed] = roll_in(lanes, lane, tables), seat
        found[4, listed], found[5, listed] = round, lanes.streak[0, lane]
        for player in range(players):
            found[6 + player, listed] = lanes.score[player, lane]
            found[6 + players + player, listed] = lanes.farkles[player, lane]
    return found


@lean_kernel
def give_answers(block: Any, waiting: Ints, answers: Ints) -> None:
    """Give these lanes their packed moves. Points go apart, as they may not fit a lane's move."""
    lanes = block[0]
    for listed in range(len(waiting)):
        lane, (points, hand, bank) = waiting[listed], unpack(answers[listed])
        lanes.answer[lane], lanes.answer_points[lane] = pack(min(points, 1), hand, bank), points
        lanes.waiting[lane] = 0
    lanes.answered = True


@kernel
def deal_games(block: Any, players: int, chosen: Ints, keys: Ints, games: Ints) -> None:
    """Each game has a row of `keys`: for its dice and for its seats."""
    for listed, lane in enumerate(chosen):
        deal(block[0], lane, keys[listed, 0], keys[listed, 1], games[listed], players)


@lean_kernel
def note_throws(block: Any, tables: Tables, totals: Ints, noted: Ints) -> int:
    """Note the lane, the roll and the move of each throw of the last tick. Returns their count.

    `totals` holds each lane's total from before the tick, and is brought up to date.
    """
    lanes, count = block[0], 0
    for lane in range(np.uint64(lanes.used)):
        ending, total, move = lanes.ending[lane], lanes.total[lane], np.int64(lanes.ending[lane])
        if ending == BANK:
            move = pack(
                np.int64(lanes.gain[lane] - totals[lane]), unpack(lanes.move[lane])[1], STOP
            )
        elif ending == THROWS_ON:
            move = pack(np.int64(total - totals[lane]), lanes.hand[lane], 0)
        first_roll = lanes.first_roll[lanes.seat_hand[lane] // HANDS * HANDS]
        noted[0, count], noted[1, count] = lane, roll_in(lanes, lane, tables) - first_roll
        noted[2, count], totals[lane] = move, total
        count += ending != 0
    return count
