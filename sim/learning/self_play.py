"""Temporal-difference learning by self-play.

After each throw, the estimate of the position before it moves towards that of the best move.
The move made is that one, except that now and then it swaps banking and throwing on: otherwise
whichever looks bad at first would never be tried again.
"""

from typing import Any

import numpy as np

from sim.base.arrays import Floats
from sim.jit import inline, lean_kernel
from sim.learning.estimate import Shape, estimate, nudge
from sim.model.classes import Classes
from sim.model.course import GOES_ON, WON, hand_over, may_bank
from sim.model.hands import FRESH
from sim.model.moves import BANK
from sim.rolling import drawn_roll

_THROWING_ON, _BANKING_EARLY = 0.1, 0.02
_MOST_THROWS = 2_000
"""An untrained learner may never finish a game."""


@lean_kernel
def play_games(
    shape: Shape, classes: Classes, weights: Floats, rng: Any, games: int, rate: float
) -> None:
    for _ in range(games):
        _play_game(shape, classes, weights, rng, rate)


@inline
def _play_game(shape: Shape, classes: Classes, weights: Floats, rng: Any, rate: float) -> None:
    terms, hands = shape.terms, classes.hands
    situation, total, hand = (0, 0, 0, 0), 0, FRESH
    for _ in range(_MOST_THROWS):
        number, dice = classes.of_roll[drawn_roll(hands, hand, rng.random())], hands.dice[hand]
        ending, points, banks = classes.ending[number], 0, False
        if ending:
            target = _worth(shape, classes, weights, situation, ending, 0)[1]
        else:
            target, points, hand, banks = _best_move(
                shape, classes, weights, situation, total, number
            )
        error = target - estimate(shape, weights, situation, total, dice)
        nudge(shape, weights, situation, total, dice, rate * error)
        total += points
        if banks and (terms.final_round or hand_over(terms, situation, BANK, total)[0] != WON):
            banks = rng.random() >= _THROWING_ON
        elif not (banks or ending) and may_bank(terms, hands, situation[0], total, hand):
            banks = rng.random() < _BANKING_EARLY
        if banks or ending:
            outcome, situation = hand_over(terms, situation, ending or BANK, total * banks)
            if outcome != GOES_ON:
                return
            total, hand = 0, FRESH


@inline
def _worth(
    shape: Shape, classes: Classes, weights: Floats, situation: Any, ending: int, gain: int
) -> tuple[int, float]:
    """The outcome of ending a turn so, and the win chance that it leaves."""
    outcome, handed = hand_over(shape.terms, situation, ending, gain)
    if outcome != GOES_ON:
        return outcome, 1.0 if outcome == WON else 0.0
    return outcome, 1 - estimate(shape, weights, handed, 0, classes.hands.dice[FRESH])


@inline
def _best_move(
    shape: Shape, classes: Classes, weights: Floats, situation: Any, total: int, number: int
) -> tuple[float, int, int, bool]:
    """Its worth, its points, the hand that it leaves, and whether it banks."""
    terms, hands, keeps = shape.terms, classes.hands, classes.keeps
    best, banked = (-np.inf, 0, 0, False), False
    for keep in range(keeps.first[number], keeps.first[number + 1]):
        points, hand = keeps.points[keep], keeps.hand[keep]
        # Keeps come most points first, and only a final round makes it worth banking fewer.
        is_open = terms.final_round or not banked
        if is_open and may_bank(terms, hands, situation[0], total + points, hand):
            outcome, worth = _worth(shape, classes, weights, situation, BANK, total + points)
            if outcome == WON and not terms.final_round:
                return worth, points, hand, True
            best, banked = ((worth, points, hand, True) if worth > best[0] else best), True
        worth = estimate(shape, weights, situation, total + points, hands.dice[hand])
        best = (worth, points, hand, False) if worth > best[0] else best
    return best
