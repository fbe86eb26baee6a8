"""What recorded decisions lose against perfect play, and the mistakes among them."""

import numpy as np

from sim.base.arrays import Array, Floats, Ints, distinct_rows, record
from sim.model import moves
from sim.model.classes import first_highest
from sim.model.hands import throws_of
from sim.policy.policy import Questions
from sim.policy.value_policy import ValuePolicy

_ROUNDING = 1e-12
"""A smaller gap counts towards the total, but is not listed as a mistake."""


def no_mistakes(players: int, size: int = 0) -> Array:
    """Blank records with the fields of an exact audit's mistakes, and all the scores in steps."""
    whole = [(name, "i8") for name in ("made", "better", "total", "throw")]
    costs = [(name, "f8") for name in ("loss", "often", "gap")]
    return np.zeros(size, record([*whole, *costs, ("scores", "i8", (players,))]))


def weighed(perfect: ValuePolicy, questions: Questions, made: Ints) -> tuple[Floats, Array]:
    """The win chance that each of these packed moves loses, and those that are mistakes."""
    is_offer = questions.throw >= throws_of(perfect.rules).first_offer
    scores = questions.situations.scores
    found = no_mistakes(scores.shape[1], len(made))
    for which, compare in (~is_offer, _beside_best_moves), (is_offer, _beside_best_answers):
        if which.any():
            compared = compare(perfect, questions.take(which), made[which])
            found["made"][which], found["better"][which], found["gap"][which] = compared
    found["loss"], found["often"] = found["gap"], 1
    found["scores"], found["total"], found["throw"] = scores, questions.total, questions.throw
    return found["gap"], found[found["gap"] > _ROUNDING]


def _beside_best_answers(
    perfect: ValuePolicy, offers: Questions, made: Ints
) -> tuple[Ints, Ints, Floats]:
    total, hand, takes = (
        offers.total,
        throws_of(perfect.rules).hand[offers.throw],
        made == moves.TAKE,
    )
    taken, fresh = perfect.worth_of_offers(offers.situations, total, hand)
    gap = np.maximum(taken, fresh) - np.where(takes, taken, fresh)
    return moves.pack_answer(total, hand, takes), moves.pack_answer(total, hand, taken > fresh), gap


def _beside_best_moves(
    perfect: ValuePolicy, questions: Questions, made: Ints
) -> tuple[Ints, Ints, Floats]:
    """The moves made and the best ones, as a mistake holds them, and the gaps between them."""
    keeps, owner, starts = questions.keeps(perfect.terms, perfect.classes)
    points, left, banks = moves.unpack(made)
    # The moves made go after all the keeps, so that each turn is solved only once.
    asked = np.concatenate([owner, np.arange(len(made))])
    total = questions.total[asked] + np.concatenate([perfect.classes.keeps.points[keeps], points])
    hand = np.concatenate([perfect.classes.keeps.hand[keeps], left])
    bank, roll = perfect.worth(questions.situations.take(asked), total, hand)
    higher, own = np.maximum(bank, roll), slice(len(owner), None)
    best = first_highest(higher[: len(owner)], owner, starts)
    # A bank that is a certain loss has the worth of a barred one, but some bots do make it.
    gap = higher[best] - np.where(banks, np.maximum(bank[own], 0), roll[own])
    better = moves.pack(total[best], hand[best], bank[best] >= roll[best])
    return moves.pack(total[own], left, banks), better, gap


def grouped(mistakes: Array) -> Array:
    """One record for each move made for each better move, at its widest gap. Costliest first."""
    mistakes = mistakes[np.argsort(-mistakes["gap"], kind="stable")]
    first, which = distinct_rows(mistakes["made"], mistakes["better"])
    groups = mistakes[first]
    for name in ("loss", "often"):
        groups[name] = np.bincount(which, mistakes[name])
    return groups[np.argsort(-groups["loss"], kind="stable")]
