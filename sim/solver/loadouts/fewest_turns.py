"""The fewest mean turns to the target, as `alone.py` finds them, for many sets at once.

Scores are solved from the highest down. A farkle that leads back to the same score is settled by
secant steps. Where scores fall, the sweep is repeated, and its figures rise towards the answer.
"""

import numpy as np

from sim.base.arrays import Bools, Floats
from sim.base.progress import counted
from sim.model.course import after_turn, least_bank, may_bank, room, terms_of
from sim.model.hands import hands_of
from sim.model.moves import BANK, SIX_ALIKE, THROWN_ENDINGS
from sim.rulebook.ruleset import Rules
from sim.solver.loadouts.bounds import bounds_hold, least_turns
from sim.solver.loadouts.lanes import Lanes, LaneTurn

_TOLERANCE = 1e-12
"""As a share of the turns."""
_MOST_STEPS = _MOST_SWEEPS = 60
_NEVER = 1e9
"""Stands for the turns from a score that cannot finish, which good play then avoids."""
_MOST_TURNS = 1000
"""Beyond this, the tolerance would leave too few digits."""


def fewest_turns(rules: Rules, lanes: Lanes, most: float, cutoff: float) -> tuple[Floats, Bools]:
    """Each lane's turns from the start, and whether they are exact; if not, they are too few.

    `most` is as for `least_turns`. Lanes that pass `cutoff` need not be exact.
    """
    terms = terms_of(rules)
    turns = lanes.blank(terms.goal + 1 - terms.lowest, terms.farkle_counts)
    if bounds_hold(rules):
        scores = np.arange(terms.lowest, terms.goal + 1)
        turns += least_turns(rules, lanes, most)[scores.clip(0), np.newaxis]
    turns.clip(1, out=turns)
    turns[-1], start = 0, turns[-terms.lowest, 0]
    slope = np.zeros(len(start))
    downwards = range(terms.goal - 1, terms.lowest - 1, -1)
    for sweep in range(1, _MOST_SWEEPS + 1):
        task = f"solving the best, sweep {sweep}" if terms.scores_fall else "solving the best"
        before, settled = turns.copy(), np.ones(len(start), bool)
        for score in counted(task, downwards, "scores"):
            settled &= _solve_score(rules, lanes, turns, score, slope)
        if terms.scores_fall:
            settled &= (abs(turns - before) <= 10 * _TOLERANCE * turns).all(axis=(0, 1))
        if not terms.scores_fall or (settled | (start > cutoff)).all():
            break
    return start, settled & (start < _MOST_TURNS)


def _solve_score(rules: Rules, lanes: Lanes, turns: Floats, score: int, slope: Floats) -> Bools:
    """Update `turns`, by [score from the lowest, farkles, lane], and say which lanes settled."""
    terms, settled = terms_of(rules), np.ones(turns.shape[-1], bool)
    totals = np.arange(max(terms.goal - score, least_bank(terms, score)) + 1)
    legal = may_bank(terms, hands_of(rules), score, totals[:, np.newaxis], lanes.shape.fair_hand)
    turn, thrown = LaneTurn(lanes, legal, int(room(terms, score))), np.array(THROWN_ENDINGS)
    for farkles in reversed(range(terms.farkle_counts)):
        banked, count = after_turn(terms, score, farkles, BANK, totals)
        bank = turns[np.minimum(banked, terms.goal) - terms.lowest, count]
        ended, counts = after_turn(terms, score, farkles, thrown, 0)
        goes_on = thrown != SIX_ALIKE
        endings = turns[ended - terms.lowest, counts] * goes_on[:, np.newaxis]
        stays = goes_on & (ended == score) & (counts == farkles)
        own = turns[score - terms.lowest, farkles]
        if stays[goes_on & lanes.shape.can_end].any():
            own[:], done = _settle(turn, bank, endings, stays, own.copy(), slope)
            settled &= done
        else:
            own[:] = np.minimum(1 + turn.cost(bank, endings), _NEVER)
    return settled


def _settle(
    turn: LaneTurn, bank: Floats, endings: Floats, stays: Bools, guess: Floats, slope: Floats
) -> tuple[Floats, Bools]:
    """Solve x = 1 + cost(x), where x is the cost of the endings that stay on this score.

    `slope` is that of the cost. It is updated, as the next score's will be much the same.
    """
    tried = found = guess
    for _ in range(_MOST_STEPS):
        endings[stays] = guess
        turns = np.minimum(1 + turn.cost(bank, endings), _NEVER)
        done = abs(turns - guess) <= _TOLERANCE * guess
        step, rise, tried, found = guess - tried, turns - found, guess, turns
        if done.all():
            break
        np.divide(rise, step, out=slope, where=abs(step) > 100 * _TOLERANCE * guess)
        onward = guess + (turns - guess) / (1 - slope.clip(0, 1 - 1 / _NEVER))
        guess = np.where(done, guess, onward.clip(1, _NEVER))
    # Never too many, settled or not: the cost lies above its chord from x = 0.
    return np.where(found >= tried, found, tried / (1 + (tried - found).clip(0))), done
