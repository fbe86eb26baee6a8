"""A lower bound on the turns that a set needs, for a small share of the work of solving it.

Take an easier game, in which scores never fall and no total is too low to bank. A turn there
depends only on score plus total, and on the cost x of a farkle. So one pass for a given x plays the
turns from all scores at once. The turns left on a score solve x = 1 + cost(x). That cost is the
least of lines in x, so it lies above its chords, and the passes for a few x bound the solution.
"""

import numpy as np

from sim.base.arrays import Floats
from sim.model.course import may_bank, room, terms_of
from sim.model.hands import FRESH, hands_of
from sim.model.moves import SIX_ALIKE, THROWN_ENDINGS
from sim.rulebook.ruleset import Rules
from sim.solver.loadouts.lanes import Lanes, LaneTurn

_PASSES = 5


def bounds_hold(rules: Rules) -> bool:
    """Under an exact target a lower score can be better, so the easier game need not be."""
    terms = terms_of(rules)
    return not (terms.exact and terms.scores_fall)


def least_turns(rules: Rules, lanes: Lanes, most: float) -> Floats:
    """The bounds by [score from 0 to the goal, lane]. They are close up to `most` turns."""
    terms, hands = terms_of(rules)._replace(entry=0, min_bank=0), hands_of(rules)
    hands = hands._replace(allows=hands.allows.max(axis=0, keepdims=True))
    totals = np.arange(terms.goal + 1)[:, np.newaxis]
    legal = may_bank(terms, hands, 0, totals, lanes.shape.fair_hand)
    farkles, turns = np.geomspace(1, most, _PASSES), lanes.blank(terms.goal + 1)
    endings = lanes.blank(_PASSES, len(THROWN_ENDINGS))
    endings += np.outer(farkles, np.not_equal(THROWN_ENDINGS, SIX_ALIKE))[..., np.newaxis]
    passes = [(LaneTurn(lanes, legal, int(room(terms, 0))), own) for own in endings]
    for turn, own in passes:
        turn.start(own)
    for score in range(terms.goal - 1, -1, -1):
        for turn, own in passes:
            turn.throw(score, own)
        turns[score] = _crossing(farkles, 1 + np.array([turn.roll[FRESH] for turn, _ in passes]))
        for turn, _ in passes:
            turn.choose(score, turns[score])
    return turns


def _crossing(farkles: Floats, turns: Floats) -> Floats:
    """Where the chords through `turns`, by [farkle's cost, lane], equal that cost."""
    excess = turns - farkles[:, np.newaxis]
    fall = np.maximum(excess[:-1] - excess[1:], 1e-300)
    covered = np.clip(excess[:-1], 0, fall) / fall
    return np.asarray(1 + (np.diff(farkles)[:, np.newaxis] * covered).sum(0) + excess[-1].clip(0))
