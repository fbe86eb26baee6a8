"""What a learning agent can do: numbered actions, their masks and their moves.

Each keep of a throw has a *slot*, with two actions: to roll on, and to bank. The first six slots
hold the best legal keep of 1 to 6 dice. Some rules need slots for the next best ones too. If there
are offers, the last two actions answer them.
"""

from collections import Counter
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numba import uint64

from sim.base.arrays import Bools, Ints, frozen
from sim.kernels.jit import lean_kernel
from sim.model import moves
from sim.model.classes import Detail, classes_of, finest_needed
from sim.model.course import Terms, least_bank, may_bank, terms_of
from sim.model.hands import Hands, throws_of
from sim.model.keeps import FACES
from sim.policy.policy import Questions
from sim.rulebook.ruleset import Rules

BEST_SLOTS = 6
_ANSWERS = {"take": moves.TAKE, "decline": moves.DECLINE}


def agents_detail(rules: Rules) -> Detail:
    """Which keeps an agent chooses among. A bank of fewer points can make a poorer offer."""
    return Detail.ALL_KEEPS if terms_of(rules).has_offers else finest_needed(rules)


class Actions:
    """An agent's numbered actions under one rule set."""

    def __init__(self, rules: Rules) -> None:
        self.terms, self.detail = terms_of(rules), agents_detail(rules)
        self._classes = classes_of(rules, self.detail)
        self._first_offer = throws_of(rules).first_offer
        self._ranked = _ranked_keeps(rules)
        has_slot = self._ranked[0].any(axis=0).T
        has_slot[0] = True
        self._rank, self._size = np.nonzero(has_slot)
        self._in_slots = frozen(self._ranked[:, :, self._size, self._rank])
        places = zip((self._size + 1).tolist(), self._rank.tolist(), strict=True)
        self.slot_of = {place: slot for slot, place in enumerate(places)}
        """Each slot by the number of dice kept and the keep's rank among those, from 0."""
        self.slots = tuple(
            f"keep_{size}_choice_{rank + 1}" if rank else f"keep_{size}"
            for size, rank in self.slot_of
        )
        self.take = 2 * len(self.slots)
        """The action that takes an offer, if there are any. The next one declines."""
        self.names = tuple(f"{slot}_{then}" for slot in self.slots for then in ("roll", "bank"))
        if self.terms.has_offers:
            self.names += tuple(_ANSWERS)

    def __len__(self) -> int:
        return len(self.names)

    def is_offer(self, questions: Questions) -> Bools:
        return questions.throw >= self._first_offer

    def keeps(self, questions: Questions) -> tuple[Ints, Ints]:
        """Each keep's points (0 for no keep) and the hand that it leaves, by [question, slot]."""
        rows, (points, left) = self.rows_of_keeps(questions)
        return points[rows], left[rows]

    def rows_of_keeps(self, questions: Questions) -> tuple[Ints, Ints]:
        """`keeps` without a copy for each question: their rows, and the two tables."""
        rows = self._classes.of_throw[questions.throw].astype(np.int64, copy=False)
        if not self.terms.exact:
            return rows, self._in_slots
        # Keeps that go past the target give way to the next best, in a row of their own.
        room = questions.room_left(self.terms)
        near = np.flatnonzero(self._in_slots[0].max(axis=1)[rows] > room)
        too_high = (self._ranked[0, rows[near]] > room[near, None, None]).sum(axis=2)
        rank = np.minimum(self._rank + too_high[:, self._size], self._ranked.shape[3] - 1)
        fitting = self._ranked[:, rows[near, None], self._size, rank]
        rows[near] = self._in_slots.shape[1] + np.arange(len(near))
        return rows, frozen(np.concatenate([self._in_slots, fitting], axis=1))

    def masks(self, questions: Questions) -> Bools:
        rows, keeps = self.rows_of_keeps(questions)
        legal = np.empty((len(rows), len(self)), np.bool_)
        score, total = frozen(questions.situations.score), frozen(questions.total)
        _mask_keeps(self.terms, self._classes.hands, keeps, rows, score, total, legal)
        if self.terms.has_offers:
            legal[:, self.take :] = self.is_offer(questions)[:, np.newaxis]
        return legal

    def moves(self, questions: Questions, actions: Ints) -> Ints:
        """The packed moves of legal actions."""
        rows, (points, left) = self.rows_of_keeps(questions)
        at = rows * len(self.slots) + np.minimum(actions >> 1, len(self.slots) - 1)
        packed = np.asarray(moves.pack(points, left, 0).take(at) | (actions & 1) * moves.STOP)
        if self.terms.has_offers:
            packed[actions == self.take], packed[actions > self.take] = _ANSWERS.values()
        return packed


@lean_kernel
def _mask_keeps(
    terms: Terms, hands: Hands, keeps: Ints, rows: Ints, score: Ints, total: Ints, legal: Bools
) -> None:
    """Say for each question and slot whether it may be thrown on, and whether it may be banked."""
    for question in range(len(rows)):
        row, own, so_far = uint64(rows[question]), score[question], total[question]
        least = least_bank(terms, own)
        for slot in range(uint64(keeps.shape[2])):
            points, left = keeps[0, row, slot], uint64(keeps[1, row, slot])
            banks = (so_far + points >= least) & hands.bankable[left]
            if terms.near_goal_differs:  # otherwise `may_bank` says the same, but more slowly
                banks = may_bank(terms, hands, own, so_far + points, left)
            legal[question, slot + slot] = points > 0
            legal[question, slot + slot + uint64(1)] = (points > 0) & banks


def allowed(masks: Bools, actions: Ints) -> Bools:
    """Whether each action is in range and unmasked."""
    inside = (actions >= 0) & (actions < masks.shape[1])
    return np.asarray(
        inside & masks.take(np.arange(0, masks.size, masks.shape[1]) + actions * inside)
    )


@lru_cache(maxsize=16)
def _ranked_keeps(rules: Rules) -> Ints:
    """The points and the hand left of every keep, ranked among those of as many dice.

    They are by [points or hand left, class, number of dice - 1, rank]. The last rank is empty.
    """
    keeps = classes_of(rules, agents_detail(rules)).keeps
    places = []
    for number, (first, end) in enumerate(pairwise(keeps.first)):
        seen: Counter[int] = Counter()
        for size in (len(FACES[kept]) - 1 for kept in keeps.kept[first:end]):
            places.append((number, size, seen[size]))
            seen[size] += 1
    numbers, sizes, ranks = np.transpose(places)
    ranked = np.zeros((2, len(keeps.first) - 1, BEST_SLOTS, ranks.max() + 2), np.int64)
    ranked[:, numbers, sizes, ranks] = keeps.points, keeps.hand
    return frozen(ranked)
