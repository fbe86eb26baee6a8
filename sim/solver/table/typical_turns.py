"""A sample of the turns that come up at a table, for fitting a card."""

import numpy as np

from sim.base.arrays import Ints
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.best_turn.cutoffs import highest_total
from sim.model.course import after_turn
from sim.model.moves import BANK, SIX_ALIKE, THROWN_ENDINGS
from sim.policy.table_policy import Tables
from sim.solver.duel.card import TypicalTurns
from sim.solver.duel.optimal import OptimalPolicy
from sim.solver.forward import BATCH, Walk
from sim.solver.table.all_rivals import AllRivalsPolicy


def typical_turns(perfect: OptimalPolicy, players: int) -> TypicalTurns:
    """From games of `all-rivals` against itself, until someone is on the target."""
    policy, terms, rng = AllRivalsPolicy(perfect), perfect.terms, np.random.default_rng(0)
    scores, farkles = np.zeros((2, BATCH, players), np.int64)
    endings = np.array([*THROWN_ENDINGS, BANK])
    met: list[Ints] = []
    while len(scores) and len(met) < DEFAULT_MAX_TURNS:
        met.append(scores.copy())
        imagined = policy.imagined(Tables(scores))._replace(farkles=farkles[:, 0])
        walk = Walk(perfect, imagined, perfect.classes, highest_total(perfect.rules))
        for _ in walk:
            pass
        chances = np.column_stack([walk.endings[:, THROWN_ENDINGS], walk.banked])
        drawn = (chances.cumsum(axis=1) < rng.random((len(scores), 1))).sum(axis=1)
        gain = np.maximum(drawn - len(THROWN_ENDINGS), 0)
        ending = endings[drawn - gain]
        scores[:, 0], farkles[:, 0] = after_turn(terms, scores[:, 0], farkles[:, 0], ending, gain)
        goes_on = (scores[:, 0] < terms.goal) & (ending != SIX_ALIKE)
        scores, farkles = (np.roll(each[goes_on], -1, axis=1) for each in (scores, farkles))
    tables = Tables(np.concatenate(met))
    often = np.ones(len(tables.scores))
    return TypicalTurns(tables.situations(), policy.imagined(tables), often, players)
