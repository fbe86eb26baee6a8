"""Play that is the likelier to make a move, the more that move is worth."""

import copy
from typing import Self

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.kernels.jit import kernel
from sim.model import moves
from sim.model.classes import Detail
from sim.model.hands import FRESH, throws_of
from sim.model.situations import Situations
from sim.policy.chance import Mix
from sim.policy.policy import Policy, Questions
from sim.policy.value_policy import GridPolicy


class SoftmaxPolicy(Policy):
    """Makes each legal move with a chance in proportion to exp(its win chance / temperature)."""

    assisted = sees_past_top = False
    wavers = True

    def __init__(self, perfect: GridPolicy, temperature: float) -> None:
        super().__init__("softmax", perfect.rules, Detail.ALL_MOVES)
        self._perfect, self._temperature = copy.copy(perfect), temperature

    def prepare(self, decisions: float) -> None:
        self._perfect.remember(decisions)

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        return self._perfect.kinds(situations)

    def ready_for(self, situations: Situations) -> Self:
        ready = copy.copy(self)
        ready._perfect = self._perfect.ready_for(situations)
        return ready

    def ratings_in(self, situations: Situations) -> Floats:
        bank, roll = self._perfect.values(situations)
        return np.asarray(np.stack([roll, np.maximum(bank, 0)], axis=-1) / self._temperature)

    def mix(self, questions: Questions) -> Mix:
        legal, counts = self.legal_moves(questions)
        owner = np.repeat(np.arange(len(counts)), counts)
        points, hand, banks = moves.unpack(legal)
        total = questions.total[owner] + points
        if self.terms.has_offers:
            offered = throws_of(self.rules).hand[questions.throw[owner]]
            hand = np.select([legal == moves.TAKE, legal == moves.DECLINE], [offered, FRESH], hand)
            total[legal == moves.DECLINE] = 0
        recalled = self._perfect.recalled(questions.situations, owner, total, hand)
        bank, roll = recalled or self._perfect.worth(questions.situations.take(owner), total, hand)
        weights = np.exp(_below_the_best(counts, banks, bank, roll) / self._temperature)
        return Mix(owner, legal, weights / np.bincount(owner, weights).take(owner))

    def _identity(self) -> object:
        return "softmax", self.rules, self._temperature


@kernel
def _below_the_best(counts: Ints, banks: Ints, bank: Floats, roll: Floats) -> Floats:
    """Each move's worth less that of the best, where the questions have so many moves each."""
    worth, start = np.empty(len(banks)), 0
    for count in counts:
        best = -np.inf
        for move in range(start, start + count):
            # A legal bank that is a certain loss is barred to perfect play, and worth 0 here.
            banked, thrown_on = max(bank[move], 0.0), roll[move]
            worth[move] = banked if banks[move] else thrown_on
            best = max(best, worth[move])
        for move in range(start, start + count):
            worth[move] -= best
        start += count
    return worth
