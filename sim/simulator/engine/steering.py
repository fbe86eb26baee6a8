"""Steering lanes from outside: taking their questions, and dealing them chosen games."""

from typing import Any

import numpy as np

from sim.base.arrays import Ints
from sim.kernels.jit import kernel
from sim.simulator.engine.games import deal
from sim.simulator.engine.kernel import roll_in
from sim.simulator.engine.shelf import Tables


@kernel
def open_questions(block: Any, tables: Tables, place: int, players: int) -> Ints:
    """A row for each lane that waits for this place.

    It has the lane, total, roll, seat and round, then the scores, and then the farkle counts.
    """
    lanes = block[0]
    waiting = np.flatnonzero(lanes.waiting[: lanes.used] & (lanes.place[0, : lanes.used] == place))
    questions = np.empty((len(waiting), 5 + 2 * players), np.int64)
    for listed, lane in enumerate(waiting):
        row = questions[listed]
        row[0], row[1], row[2] = lane, lanes.total[lane], roll_in(lanes, lane, tables)
        row[3], row[4] = lanes.seat[lane], lanes.round_now[lane]
        for player in range(players):
            row[5 + player] = lanes.score[player, lane]
            row[5 + players + player] = lanes.farkles[player, lane]
    return questions


@kernel
def deal_games(block: Any, players: int, chosen: Ints, keys: Ints, games: Ints) -> None:
    """Each game has a row of `keys`: for its dice and for its seats."""
    for listed, lane in enumerate(chosen):
        deal(block[0], lane, keys[listed, 0], keys[listed, 1], games[listed], players)
