"""What a learning agent sees. The environments and batched bots share this."""

import numpy as np

from sim.base.arrays import Array
from sim.model.course import is_last_turn, least_bank, terms_of
from sim.model.hands import throws_of
from sim.policy.networks.actions import BEST_SLOTS, Actions
from sim.policy.networks.positions import open_columns, open_sets
from sim.policy.policy import Questions
from sim.rulebook.ruleset import Rules

POINTS_UNIT = 1000
_TURN = "score", "rival", "total", "dice", "least_bank", "farkles", "rival_farkles", "last_turn"


class Observer:
    """Turns questions into observations. What only some rules need comes after all the rest."""

    def __init__(self, rules: Rules, players: int) -> None:
        self.rules, self.terms, self.players = rules, terms_of(rules), players
        self.actions = Actions(rules)
        throws, slots, opened = throws_of(rules), self.actions.slots, open_columns(rules)
        self._hand, self._dice, self._open = throws.hand, throws.hands.dice, open_sets(rules) / 6
        others = [f"other_{seat}" for seat in range(1, players)] if players > 2 else []
        self.others = slice(len(_TURN) + BEST_SLOTS, len(_TURN) + BEST_SLOTS + len(others))
        """The features that hold the other scores."""
        self.names = (
            *_TURN,
            *slots[:BEST_SLOTS],
            *others,
            *slots[BEST_SLOTS:],
            *opened,
            *(f"{slot}_{column}" for column in opened for slot in slots),
            *["offer"] * self.terms.has_offers,
        )
        self.size = len(self.names)

    def observe(self, questions: Questions) -> Array:
        (score, rival, farkles, rival_farkles), total, throw, others = questions
        terms, hand, (points, left) = self.terms, self._hand[throw], self.actions.keeps(questions)
        of_target, of_unit = terms.step / self.rules.target, terms.step / POINTS_UNIT
        least, shown = least_bank(terms, score), points * terms.step / POINTS_UNIT
        seen = np.empty((len(total), self.size), np.float32)
        columns = score * of_target, rival * of_target, total * of_unit, self._dice[hand] / 6
        extras = np.where(least > 1, least * of_unit, 0), farkles / 2, rival_farkles / 2
        for place, column in enumerate([*columns, *extras, is_last_turn(terms, rival)]):
            seen[:, place] = column
        seen[:, len(_TURN) : self.others.start] = shown[:, :BEST_SLOTS]
        if others is not None and self.players > 2:
            seen[:, self.others] = others * of_target
        if self.size > self.others.stop:
            # An empty slot has the fresh hand, with no set open.
            more = [shown[:, BEST_SLOTS:], self._open[hand], *(each[left] for each in self._open.T)]
            offer = [self.actions.is_offer(questions)] * terms.has_offers
            seen[:, self.others.stop :] = np.column_stack([*more, *offer])
        return seen
