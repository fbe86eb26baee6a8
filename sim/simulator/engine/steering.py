"""Steering lanes from outside: taking their questions, and putting in answers and games."""

from typing import Any

import numpy as np

from sim.base.arrays import Ints
from sim.jit import kernel
from sim.model.course import Terms
from sim.model.moves import LEFT_MASK, LEFT_SHIFT, POINTS_SHIFT
from sim.simulator.engine.dice import GAMMA, branch, draw_order, next_roll
from sim.simulator.engine.kernel import deal
from sim.simulator.engine.memory import ASKING
from sim.simulator.engine.turn_kernel import hand_after, rival_of, useful_hand


@kernel
def open_questions(block: Any, place: int, players: int) -> Ints:
    """A column for each lane that waits for this place: lane, situation, total, roll, scores."""
    lanes = block[0]
    waiting = np.flatnonzero(lanes.mover[: lanes.used] == place + ASKING)
    questions = np.empty((6 + players, len(waiting)), np.int64)
    for listed, lane in enumerate(waiting):
        rival, hand = rival_of(lanes, lane, place, players), lanes.hand[lane]
        questions[0, listed] = lane
        questions[1, listed] = lanes.score[place, lane]
        questions[2, listed] = lanes.score[rival, lane]
        questions[3, listed] = lanes.farkles[place, lane]
        questions[4, listed] = lanes.farkles[rival, lane]
        questions[5, listed] = hand >> POINTS_SHIFT
        questions[6, listed] = next_roll(lanes.counter[lane], hand >> LEFT_SHIFT & LEFT_MASK)
        other = place
        for seat in range(1, players):
            other = lanes.next[other, lane]
            questions[6 + seat, listed] = lanes.score[other, lane]
    return questions


@kernel
def make_moves(block: Any, terms: Terms, waiting: Ints, moves: Ints, assisted: bool) -> None:
    """Spend each lane's throw on its answer. The next round takes it from there."""
    lanes = block[0]
    for listed, lane in enumerate(waiting):
        place = lanes.mover[lane] - ASKING
        score = lanes.score[place, lane]
        lead = lanes.score[lanes.leader[lane], lane] if assisted else score - 1
        useful = useful_hand(lanes, lane, terms, score, lead)
        lanes.hand[lane] = hand_after(lanes.hand[lane], moves[listed], useful)
        lanes.counter[lane] += GAMMA
        lanes.mover[lane] = place


@kernel
def deal_games(
    block: Any, terms: Terms, players: int, empty: Ints, keys: Ints, games: Ints
) -> None:
    """Start chosen games in chosen lanes. Each has a row of `keys`: for its dice and its seats."""
    lanes = block[0]
    for listed, lane in enumerate(empty):
        game = games[listed]
        draw_order(keys[listed, 1], game, lanes.order[:players])
        deal(lanes, lane, branch(keys[listed, 0], game), game % players, terms, players)
