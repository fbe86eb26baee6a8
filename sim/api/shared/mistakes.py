"""What recorded decisions lose against perfect play, and the mistakes among them."""

from typing import Any

import numpy as np

from sim.base.arrays import Array, Floats, Ints, distinct_rows, record
from sim.model import moves
from sim.model.classes import first_highest, keeps_in
from sim.policy.policy import Questions
from sim.policy.table_policy import Tables
from sim.policy.value_policy import ChoosingByValue

_ROUNDING = 1e-12
"""A smaller gap counts towards the total, but is not listed as a mistake."""


def no_mistakes(players: int, size: int = 0) -> Array:
    """Blank records with the fields of an exact audit's mistakes, and all the scores in steps."""
    whole = [(name, "i8") for name in ("made", "better", "total", "throw")]
    costs = [(name, "f8") for name in ("loss", "often", "gap")]
    return np.zeros(size, record([*whole, *costs, ("scores", "i8", (players,))]))


def weighed(
    perfect: ChoosingByValue[Any], questions: Questions, made: Ints
) -> tuple[Floats, Array]:
    """The win chance that each of these packed moves loses, and those that are mistakes."""
    scores, before, throw = Tables.of(questions).scores, questions.total, questions.throw
    keeps, owner, starts = keeps_in(perfect.classes, throw)
    points, left, banks = moves.unpack(made)
    # The moves made go after all the keeps, so that each turn is solved only once.
    asked = np.concatenate([owner, np.arange(len(made))])
    total = before[asked] + np.concatenate([perfect.classes.keeps.points[keeps], points])
    hand = np.concatenate([perfect.classes.keeps.hand[keeps], left])
    bank, roll = perfect.worth(perfect.seen_in(questions).take(asked), total, hand)
    higher, own = np.maximum(bank, roll), slice(len(owner), None)
    best = first_highest(higher[: len(owner)], owner, starts)
    # A bank that is a certain loss has the worth of a barred one, but some bots do make it.
    gap = higher[best] - np.where(banks, np.maximum(bank[own], 0), roll[own])
    found = no_mistakes(scores.shape[1], len(made))
    found["made"] = moves.pack(total[own], left, banks)
    found["better"] = moves.pack(total[best], hand[best], bank[best] >= roll[best])
    found["loss"], found["often"], found["gap"] = gap, 1, gap
    found["scores"], found["total"], found["throw"] = scores, before, throw
    return gap, found[gap > _ROUNDING]


def grouped(mistakes: Array) -> Array:
    """One record for each move made for each better move, at its widest gap. Costliest first."""
    mistakes = mistakes[np.argsort(-mistakes["gap"], kind="stable")]
    first, which = distinct_rows(mistakes["made"], mistakes["better"])
    groups = mistakes[first]
    for name in ("loss", "often"):
        groups[name] = np.bincount(which, mistakes[name])
    return groups[np.argsort(-groups["loss"], kind="stable")]
