"""The card of the first two releases, so that the runs in which it played can be played again.

It had seven fixed rows, one row of bonuses and no finish. Nothing here may change how it plays.
"""

from statistics import median_low

import numpy as np

from sim.base.arrays import Ints
from sim.best_turn.cutoffs import highest_total
from sim.model.course import NEVER, Terms
from sim.model.situations import Situations
from sim.policy.points import PointsPolicy
from sim.rulebook.ruleset import Rules
from sim.solver.card.fitting import best_lines
from sim.solver.card.policy import CardPolicy, Figures
from sim.solver.card.rows import Row, columns, first_fitting
from sim.solver.card.sample import Sample
from sim.solver.card.typical_turns import typical_turns
from sim.solver.perfect.optimal import optimal_policy


class FirstCardPolicy(CardPolicy):
    """Plays as the first card for the same rules and table did."""

    def __init__(self, card: CardPolicy) -> None:
        rules, rows = card.rules, _rows(card.terms)
        perfect, rng = optimal_policy(rules), np.random.default_rng(0)
        perfect.prepare(np.inf)
        turns, hands = typical_turns(perfect, card.players), len(card.hands.dice)
        row_of_turn = first_fitting(rows, card.rows.view(turns.seen))
        bank_at = np.full((len(rows), hands), NEVER)
        by_declining = np.zeros((highest_total(rules) + 1, hands))
        for row in np.unique(row_of_turn[turns.often > 0]):
            sample = Sample(perfect, turns, turns.often * (row_of_turn == row), rng, 256)
            bank, roll = sample.values
            gain = sample.arrivals() * np.where((bank > -np.inf) & (bank < 1), roll - bank, 0)
            bank_at[row] = best_lines(rules, gain.sum(axis=0), 1e-9)
            sample.add_gain_by_declining(by_declining)
        bank_at[:, ~card.hands.bankable] = NEVER
        bonus = np.tile(_bonus(rules), (len(card.rows.keeping), 1))
        take_at = best_lines(rules, by_declining, 1e-9)[np.newaxis]
        figures = Figures(np.empty(0, np.int64), bank_at, bank_at[:0], bonus, take_at)
        super().__init__(rules, card.players, figures)
        self.bank_rows = rows

    def _identity(self) -> object:
        return ("card", self.rules) if self.players == 2 else ("card", self.rules, self.players)


def _rows(terms: Terms) -> list[Row]:
    gap = max(1, terms.goal // 5)
    near, brink = terms.goal - gap, terms.goal - max(1, terms.goal // 20)
    return [
        Row("rival on the brink", lambda view, _: view.rival >= brink),
        Row("both near", lambda view, _: (view.score >= near) & (view.rival >= near)),
        Row("rival near", lambda view, _: view.rival >= near),
        Row("near", lambda view, _: view.score >= near),
        Row("behind", lambda view, _: view.rival - view.score >= gap),
        Row("ahead", lambda view, _: view.score - view.rival >= gap),
        Row("otherwise", lambda view, _: True),
    ]


def _bonus(rules: Rules) -> Ints:
    """What each hand adds to a turn that stands at three tenths of the mean."""
    points = PointsPolicy(Rules.load(rules, exact_target=False))
    step, score = points.terms.step, 1 if rules.may_bank else points.terms.goal
    total = round(0.3 * max(points.mean_points(), 0) / step)
    roll = points.values(Situations.alone(score)).roll[0, total].copy()
    for hands in columns(rules).values():
        roll[hands] = median_low(roll[hands])
    grain = max(1, step // 5)
    return np.asarray(np.maximum(np.round((roll - total) * step / grain), 1) * grain, np.int64)
