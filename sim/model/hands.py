"""The hands that a turn can hold, and the throws of each, as numbered tables.

A *roll* is a throw with its dice in order: a hand's rolls count up in base 6. Hands and throws are
numbered as they are found here, from the fresh hand on, and nothing else may assume an order.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array, Bools, Floats, Ints, frozen
from sim.model.scoring import Dice, Ending, Keep, Throw, chances, scorer
from sim.rulebook.ruleset import Rules

FRESH = 0
"""The number of the hand with which a turn starts."""

FACES = [dice for size in range(1, 7) for dice in chances(size)]
"""Every sorted set of dice, thrown or kept."""
FACES_NUMBER = {dice: number for number, dice in enumerate(FACES)}


@dataclass(frozen=True)
class Hand:
    """All that matters about the dice that are still to throw."""

    dice: int

    def weights(self) -> Array:
        """How likely each roll is, on any scale."""
        return np.ones(6**self.dice)

    def throw(self, rules: Rules, dice: Dice) -> Throw:
        return scorer(rules)[dice]

    def after(self, keep: Keep) -> "Hand":
        return Hand(keep.left)

    def is_bankable(self, rules: Rules) -> bool:
        return not (rules.hot_dice == "forced" and self.dice == rules.dice)


class Hands(NamedTuple):
    """By hand. Its rolls are numbered from `first_roll[hand]` up to the next hand's first."""

    dice: Ints
    bankable: Bools
    farkle_chance: Floats
    first_roll: Ints
    cut: Ints
    alias: Ints
    """By roll, for Walker's alias method: a roll that is drawn evenly gives way to its alias if
    32 more random bits exceed its cut. Both are empty if all the rolls of a hand are as likely."""

    def with_dice(self, dice: Array | int) -> Array:
        """The hand of so many dice, where nothing more is known of it."""
        return np.asarray(self.dice[FRESH] - dice)


class Throws:
    """Every throw of every hand. The arrays are by the throw's number in `each`."""

    def __init__(self, rules: Rules) -> None:
        hands = [Hand(dice) for dice in range(rules.dice, 0, -1)]
        self.each: list[Throw] = []
        self.next_hands: list[list[int]] = []
        """For each keep of each throw."""
        self.number: dict[tuple[int, Dice], int] = {}
        """By hand and dice."""
        of_roll = []
        for number, hand in enumerate(hands):  # which grows as new hands are found
            of_roll.append(len(self.each) + _sorted_rolls(hand.dice))
            for dice in chances(hand.dice):
                self.number[number, dice] = len(self.each)
                self.each.append(hand.throw(rules, dice))
                left = [hand.after(keep) for keep in self.each[-1].keeps]
                hands += [each for each in dict.fromkeys(left) if each not in hands]
                self.next_hands.append([hands.index(each) for each in left])
        weights = [hand.weights() for hand in hands]
        self.of_roll = frozen(np.concatenate(of_roll))
        self.hand = frozen([hand for hand, _ in self.number])
        self.faces = frozen([FACES_NUMBER[throw.dice] for throw in self.each])
        in_all = np.array([each.sum() for each in weights])[self.hand]
        self.chance = frozen(np.bincount(self.of_roll, np.concatenate(weights)) / in_all)
        farkle = self.chance * [throw.ending is Ending.FARKLE for throw in self.each]
        self.hands = Hands(
            frozen([hand.dice for hand in hands]),
            frozen([hand.is_bankable(rules) for hand in hands]),
            frozen([math.fsum(farkle[self.hand == number]) for number in range(len(hands))]),
            frozen(np.cumsum([0, *map(len, weights)])),
            *(frozen(column, np.uint32) for column in _aliases(weights)),
        )

    def number_of(self, dice: Dice) -> int:
        """The throw of these dice, where nothing more is known of the hand."""
        return self.number[int(self.hands.with_dice(len(dice))), dice]

    def keep_of(self, throw: int, points: int, hand: int) -> Keep:
        """The first of a throw's keeps that has these points and leaves this hand."""
        keeps = zip(self.each[throw].keeps, self.next_hands[throw], strict=True)
        return next(keep for keep, left in keeps if (keep.points, left) == (points, hand))


@lru_cache(maxsize=16)
def throws_of(rules: Rules) -> Throws:
    return Throws(rules)


def hands_of(rules: Rules) -> Hands:
    return throws_of(rules).hands


@cache
def _sorted_rolls(dice: int) -> Ints:
    """For each roll of so many dice, the place of its faces among the sorted throws."""
    rolls = np.sort(np.indices((6,) * dice).reshape(dice, -1), axis=0)
    return np.unique(np.ravel_multi_index(tuple(rolls), (6,) * dice), return_inverse=True)[1]


def _aliases(weights: list[Array]) -> tuple[Array, Array]:
    """Vose's construction: each roll that is too rare hands the rest of its share to another."""
    if not any(map(np.ptp, weights)):
        return np.empty(0), np.empty(0)
    share = np.concatenate([each / each.mean() for each in weights])
    alias, first = np.arange(len(share)), 0
    for size in map(len, weights):
        rolls, first = range(first, first + size), first + size
        rare, common = [r for r in rolls if share[r] < 1], [r for r in rolls if share[r] >= 1]
        while rare and common:
            roll = rare.pop()
            alias[roll] = common[-1]
            share[common[-1]] -= 1 - share[roll]
            if share[common[-1]] < 1:
                rare.append(common.pop())
    return np.clip(share * 2**32, 0, 2**32 - 1), alias
