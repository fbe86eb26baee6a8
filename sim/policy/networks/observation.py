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
        least, shown = least_bank(terms, score), (points * terms.step / POINTS_UNIT).T
        columns: list[Array] = [score * of_target, rival * of_target, total * of_unit]
        columns += self._dice[hand] / 6, np.where(least > 1, least * of_unit, 0)
        columns += farkles / 2, rival_farkles / 2, is_last_turn(terms, rival), *shown[:BEST_SLOTS]
        if others is not None and self.players > 2:
            columns.extend(others.T * of_target)
        columns.extend(shown[BEST_SLOTS:])
        columns.extend(column[hand] for column in self._open.T)
        for column in self._open.T:  # an empty slot has the fresh hand, with no set open
            columns.extend(column[left.T])
        if terms.has_offers:
            columns.append(self.actions.is_offer(questions))
        return np.array(columns, np.float32).T.copy()
