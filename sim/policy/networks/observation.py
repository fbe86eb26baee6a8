"""What a learning agent sees and does. The environments and batched bots share this."""

from functools import lru_cache

import numpy as np

from sim.base.arrays import Array, Bools, Ints
from sim.model import moves
from sim.model.classes import Detail, classes_of
from sim.model.course import is_last_turn, least_bank, may_bank, terms_of
from sim.model.hands import hands_of, throws_of
from sim.model.keeps import FACES
from sim.policy.policy import Questions
from sim.rulebook.ruleset import Rules

ACTIONS = 12
"""Action 2 * (n - 1) keeps the best n dice and rolls; one more keeps them and banks."""

POINTS_UNIT = 1000
FEATURES = (
    "score",
    "rival",
    "total",
    "dice",
    "least_bank",
    "farkles",
    "rival_farkles",
    "last_turn",
    *(f"keep_{dice}" for dice in range(1, 7)),
)


class Observer:
    """Turns questions into observations and masks, and actions into moves."""

    def __init__(self, rules: Rules, players: int) -> None:
        self.rules, self.terms, self.players = rules, terms_of(rules), players
        self.size = len(FEATURES) + (players - 1 if players > 2 else 0)
        self._hands = hands_of(rules)
        self._dice, self._points, self._left = _best_keeps(rules)
        self._shown = (self._points * self.terms.step / POINTS_UNIT).astype(np.float32)

    def observe(self, questions: Questions) -> Array:
        (score, rival, farkles, rival_farkles), total, throw, others = questions
        terms = self.terms
        of_target, of_unit = terms.step / self.rules.target, terms.step / POINTS_UNIT
        least = least_bank(terms, score)
        seen = np.empty((len(total), self.size), np.float32)
        columns = score * of_target, rival * of_target, total * of_unit, self._dice[throw] / 6
        extras = np.where(least > 1, least * of_unit, 0), farkles / 2, rival_farkles / 2
        for place, column in enumerate([*columns, *extras, is_last_turn(terms, rival)]):
            seen[:, place] = column
        seen[:, len(FEATURES) - 6 : len(FEATURES)] = self._shown[throw]
        if others is not None and self.players > 2:
            seen[:, len(FEATURES) :] = others * of_target
        return seen

    def keeps(self, questions: Questions) -> tuple[Ints, Ints]:
        """Points (0 for no keep) and the hand left, by [question, number of dice kept - 1]."""
        return self._points[questions.throw], self._left[questions.throw]

    def masks(self, questions: Questions) -> Bools:
        points, left = self.keeps(questions)
        score, total = questions.situations.score[:, np.newaxis], questions.total[:, np.newaxis]
        legal = np.empty((len(points), ACTIONS), np.bool_)
        legal[:, 0::2] = points > 0
        legal[:, 1::2] = (points > 0) & may_bank(
            self.terms, self._hands, score, total + points, left
        )
        return legal

    def moves(self, questions: Questions, actions: Ints) -> Ints:
        at = questions.throw, actions >> 1
        return np.asarray(moves.pack(self._points[at], self._left[at], actions & 1))


def allowed(masks: Bools, actions: Ints) -> Bools:
    """Whether each action is in range and unmasked."""
    inside = (actions >= 0) & (actions < ACTIONS)
    return np.asarray(inside & masks[np.arange(len(actions)), actions * inside])


@lru_cache(maxsize=16)
def _best_keeps(rules: Rules) -> tuple[Ints, Ints, Ints]:
    classes = classes_of(rules, Detail.BEST_KEEPS)
    keeps, sizes = classes.keeps, np.array([len(dice) for dice in FACES])
    owner = np.repeat(np.arange(len(classes.chance)), np.diff(keeps.first))
    points, left = np.zeros((2, len(classes.chance), 6), np.int64)
    points[owner, sizes[keeps.kept] - 1] = keeps.points
    left[owner, sizes[keeps.kept] - 1] = keeps.hand
    return sizes[throws_of(rules).faces], points[classes.of_throw], left[classes.of_throw]
