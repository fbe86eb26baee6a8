"""Temporal-difference learning by self-play.

After each throw, the estimate of the position before it moves towards that of the best move.
The move made is that one, except that now and then it swaps banking and throwing on: otherwise
whichever looks bad at first would never be tried again. So it is with taking and declining.
"""

from typing import Any

import numpy as np

from sim.base.arrays import Floats
from sim.kernels.jit import inline, lean_kernel
from sim.kernels.rolling import drawn_roll
from sim.learning.estimate import Axes, estimate, nudge
from sim.model import course
from sim.model.classes import Classes
from sim.model.course import GOES_ON, WON, Terms, may_bank, may_take, room, winning_bank
from sim.model.hands import FRESH
from sim.model.moves import BANK, FARKLE

_THROWING_ON, _BANKING_EARLY = 0.1, 0.02
_OTHER_ANSWER = 0.2
_MOST_THROWS = 2_000
"""The limit on a game's throws, as an untrained learner may never finish one."""


@lean_kernel
def play_games(
    axes: Axes, classes: Classes, weights: Floats, rng: Any, games: int, rate: float
) -> None:
    for _ in range(games):
        _play_game(axes, classes, weights, rng, rate)


@inline
def _play_game(axes: Axes, classes: Classes, weights: Floats, rng: Any, rate: float) -> None:
    terms, hands = axes.terms, classes.hands
    situation, total, hand = (0, 0, 0, 0, 1, 1), 0, FRESH
    for _ in range(_MOST_THROWS):
        number, thrown = classes.of_roll[drawn_roll(hands, hand, rng.random())], hand
        ending, target, points, banks = classes.ending[number], 0.0, 0, False
        if not ending:
            target, points, hand, banks = _best_move(
                axes, classes, weights, situation, total, number
            )
            ending = 0 if points else FARKLE  # every keep went past the target
        if ending:
            target = _worth(axes, weights, situation, ending, 0, FRESH)[1]
        error = target - estimate(axes, weights, situation, total, thrown)
        nudge(axes, weights, situation, total, thrown, rate * error)
        total += points
        if banks and (terms.has_last_turns or _hand_over(terms, situation, BANK, total)[0] != WON):
            banks = rng.random() >= _THROWING_ON
        elif not (banks or ending) and may_bank(terms, hands, situation[0], total, hand):
            banks = rng.random() < _BANKING_EARLY
        if banks or ending:
            outcome, situation = _hand_over(terms, situation, ending or BANK, total * banks)
            if outcome != GOES_ON:
                return
            takes = False
            if banks and may_take(terms, situation[0]):
                taken = _offer_worth(axes, weights, situation, total, hand)
                takes = taken > estimate(axes, weights, situation, 0, FRESH)
                takes ^= rng.random() < _OTHER_ANSWER
            total, hand = (_as_taken(axes, situation, total), hand) if takes else (0, FRESH)


@inline
def _as_taken(axes: Axes, situation: Any, total: int) -> int:
    """An offer's total, cut to the least that wins, since a value bot never asks about more."""
    _, needed, finish = _stakes(axes.terms, situation)
    return int(min(total, winning_bank(axes.terms, situation[0], needed, finish)))


@inline
def _stakes(terms: Terms, situation: Any) -> Any:
    score, rival, farkles, rival_farkles, seat, round = situation
    return course.stakes(terms, (score, rival), (farkles, rival_farkles), seat, round)


@inline
def _hand_over(terms: Terms, situation: Any, ending: int, gain: int) -> Any:
    """A turn's outcome, and the situation as the other player then sees it."""
    before, rival, count, rival_farkles, seat, round = situation
    (lead, _, finish), clock = _stakes(terms, situation), course.next_clock(terms, 2, seat, round)
    score, farkles = course.after_turn(terms, before, count, ending, gain)
    standings = rival, np.int64(score), rival_farkles, np.int64(farkles)
    handed = (*standings, np.int64(clock[0]), np.int64(clock[1]))
    return course.outcome(ending, score, lead, finish), handed


@inline
def _offer_worth(axes: Axes, weights: Floats, situation: Any, total: int, hand: int) -> float:
    return estimate(axes, weights, situation, _as_taken(axes, situation, total), hand)


@inline
def _worth(
    axes: Axes, weights: Floats, situation: Any, ending: int, gain: int, hand: int
) -> tuple[int, float]:
    """The outcome of a turn's ending, and the win chance that it leaves."""
    outcome, handed = _hand_over(axes.terms, situation, ending, gain)
    if outcome != GOES_ON:
        return outcome, 1.0 if outcome == WON else 0.0
    theirs = estimate(axes, weights, handed, 0, FRESH)
    if ending == BANK and may_take(axes.terms, handed[0]):
        theirs = max(theirs, _offer_worth(axes, weights, handed, gain, hand))
    return outcome, 1 - theirs


@inline
def _best_move(
    axes: Axes, classes: Classes, weights: Floats, situation: Any, total: int, number: int
) -> tuple[float, int, int, bool]:
    """The best move of a throw: its worth, points (0 if none fits), hand left and if it banks."""
    terms, hands, keeps = axes.terms, classes.hands, classes.keeps
    best, banked = (-np.inf, 0, 0, False), False
    # Keeps come most points first, and only these rules can make it worth banking fewer.
    every_bank = terms.has_last_turns or terms.has_offers or terms.near_goal_differs
    for keep in range(keeps.first[number], keeps.first[number + 1]):
        points, hand = keeps.points[keep], keeps.hand[keep]
        if total + points > room(terms, situation[0]):
            continue
        is_open = every_bank or not banked
        if is_open and may_bank(terms, hands, situation[0], total + points, hand):
            outcome, worth = _worth(axes, weights, situation, BANK, total + points, hand)
            if outcome == WON and not terms.has_last_turns:
                return worth, points, hand, True
            best, banked = ((worth, points, hand, True) if worth > best[0] else best), True
        worth = estimate(axes, weights, situation, total + points, hand)
        best = (worth, points, hand, False) if worth > best[0] else best
    return best
