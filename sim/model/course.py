"""The rules that are not about scoring dice, as the whole numbers that kernels work in."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Ints
from sim.rulebook.combinations import combinations
from sim.rulebook.keys import FARKLES_FOR_PENALTY
from sim.rulebook.ruleset import Rules, least_bank

NEVER = 2**40
"""A total that no turn reaches."""


class Terms(NamedTuple):
    """Scores are in steps: every score that can occur is a multiple of `step` points."""

    step: int
    dice: int
    goal: int
    lowest: int
    entry: int
    min_bank: int
    penalty: int
    farkle_counts: int
    forced_hot_dice: bool
    final_round: bool

    def least_bank(self, score: Any) -> Ints:
        """The least total that may be banked."""
        return np.where(score <= 0, self.entry, self.min_bank)

    def after_farkle(self, score: Ints, farkles: Ints) -> tuple[Ints, Ints]:
        """The score and the farkle count after one more farkle."""
        count = (farkles + 1) % self.farkle_counts
        return np.maximum(score - self.penalty * (count == 0), self.lowest), count

    def useful_bank(self, score: Any, rival: Any) -> Ints:
        """The least total that may be banked and is no certain loss."""
        to_lead = np.where(rival >= self.goal, rival - score + 1, 0)
        return np.maximum(self.least_bank(score), to_lead)

    def winning_bank(self, score: Any, rival: Any) -> Ints:
        """The least total whose banking wins a two-player game at once."""
        if self.final_round:
            return np.where(rival >= self.goal, self.useful_bank(score, rival), NEVER)
        return np.asarray(np.maximum(self.least_bank(score), self.goal - score))


@lru_cache(maxsize=64)
def terms_of(rules: Rules) -> Terms:
    lowest = rules.lowest_score if rules.farkle_penalty else 0
    scores = [points for _, points in combinations(rules)]
    step = math.gcd(*scores, rules.no_score, rules.farkle_penalty, lowest)

    def steps(points: int) -> int:
        return max(1, math.ceil(points / step))

    return Terms(
        step=step,
        dice=rules.dice,
        goal=steps(rules.target),
        lowest=lowest // step,
        entry=steps(least_bank(rules, 0)),
        min_bank=steps(rules.min_bank),
        penalty=rules.farkle_penalty // step,
        farkle_counts=FARKLES_FOR_PENALTY if rules.farkle_penalty else 1,
        forced_hot_dice=rules.hot_dice == "forced",
        final_round=rules.final_round,
    )
