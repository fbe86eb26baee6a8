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
from sim.model.course import Terms
from sim.model.moves import FARKLE, SIX_ALIKE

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
    terms = shape.terms
    situation, total, dice = (0, 0, 0, 0), 0, terms.dice
    for _ in range(_MOST_THROWS):
        score, rival, _, rival_farkles = situation
        number = classes.of_roll[int((1 + rng.random()) * 6**dice)]
        ending, last_turn = classes.ending[number], rival >= terms.goal
        points, left, banks = 0, terms.dice, False
        handed = _after_failure(shape, situation, ending == FARKLE)
        if ending == SIX_ALIKE:
            target = 1.0
        elif ending:
            target = 0.0 if last_turn else 1 - estimate(shape, weights, handed, 0, terms.dice)
        else:
            target, points, left, banks = _best_move(
                shape, classes, weights, situation, total, number
            )
        error = target - estimate(shape, weights, situation, total, dice)
        nudge(shape, weights, situation, total, dice, rate * error)
        total, dice = total + points, left
        reaches = score + total >= terms.goal and not terms.final_round
        if banks and not reaches:
            banks = rng.random() >= _THROWING_ON
        elif not (banks or ending) and _may_bank(terms, score, total, left):
            banks = rng.random() < _BANKING_EARLY
        if not (banks or ending):
            continue
        if (banks and reaches) or last_turn or ending == SIX_ALIKE:
            return
        situation = handed if ending else (rival, score + total, rival_farkles, 0)
        total, dice = 0, terms.dice


@inline
def _may_bank(terms: Terms, score: int, total: int, left: int) -> bool:
    enough = total >= (terms.entry if score <= 0 else terms.min_bank)
    return enough and not (terms.forced_hot_dice and left == terms.dice)


@inline
def _after_failure(shape: Shape, situation: Any, farkled: bool) -> Any:
    score, rival, farkles, rival_farkles = situation
    count = (farkles + 1) % shape.terms.farkle_counts
    fined = max(score - shape.terms.penalty * (count == 0), shape.terms.lowest)
    return rival, fined if farkled else min(score, 0), rival_farkles, count * farkled


@inline
def _best_move(
    shape: Shape, classes: Classes, weights: Floats, situation: Any, total: int, number: int
) -> tuple[float, int, int, bool]:
    """Its worth, its points, the dice that it leaves, and whether it banks."""
    terms, keeps = shape.terms, classes.keeps
    score, rival, _, rival_farkles = situation
    best, banked = (-np.inf, 0, 0, False), False
    for keep in range(keeps.first[number], keeps.first[number + 1]):
        points, left = keeps.points[keep], keeps.left[keep]
        reached = score + total + points
        # Keeps come most points first, and only a final round makes it worth banking fewer.
        if _may_bank(terms, score, total + points, left) and (terms.final_round or not banked):
            if rival >= terms.goal:
                worth = 1.0 if reached > rival else 0.0
            elif reached >= terms.goal and not terms.final_round:
                return 1.0, points, left, True
            else:
                handed = rival, reached, rival_farkles, 0
                worth = 1 - estimate(shape, weights, handed, 0, terms.dice)
            best, banked = ((worth, points, left, True) if worth > best[0] else best), True
        worth = estimate(shape, weights, situation, total + points, left)
        best = (worth, points, left, False) if worth > best[0] else best
    return best
