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
    """A column for each lane that waits for this place: lane, situation, total, roll, scores."""
    lanes = block[0]
    waiting = np.flatnonzero(lanes.waiting[: lanes.used] & (lanes.place[0, : lanes.used] == place))
    questions = np.empty((6 + players, len(waiting)), np.int64)
    for listed, lane in enumerate(waiting):
        questions[0, listed], questions[1, listed] = lane, lanes.score[0, lane]
        questions[2, listed], questions[3, listed] = lanes.lead[lane], lanes.farkles[0, lane]
        questions[4, listed], questions[5, listed] = lanes.rival_farkles[lane], lanes.total[lane]
        questions[6, listed] = roll_in(lanes, lane, tables)
        for other in range(1, players):
            questions[6 + other, listed] = lanes.score[other, lane]
    return questions


@kernel
def deal_games(block: Any, players: int, chosen: Ints, keys: Ints, games: Ints) -> None:
    """Each game has a row of `keys`: for its dice and for its seats."""
    for listed, lane in enumerate(chosen):
        deal(block[0], lane, keys[listed, 0], keys[listed, 1], games[listed], players)
