"""The hands that a turn can hold, and the throws of each, as numbered tables.

A *roll* is a throw with its dice in order: a hand's rolls count up in base 6. Hands and throws are
numbered as they are found here, from the fresh hand on, and nothing else may assume an order.

An offer of a hand is one more throw, of no dice and with a single roll, after all the real ones. So
it is looked up, asked about and answered as any throw is.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array, Bools, Floats, Ints, frozen
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer
from sim.rulebook.throws import Dice, Ending, Keep, Throw, chances

FRESH = 0
"""The number of the hand with which a turn starts."""

FACES = [*(dice for size in range(1, 7) for dice in chances(size)), ()]
"""Every sorted set of dice, thrown or kept."""
FACES_NUMBER = {dice: number for number, dice in enumerate(FACES)}


class Hands(NamedTuple):
    """By hand. Its rolls are numbered from `first_roll[hand]` up to the next hand's first."""

    dice: Ints
    bankable: Bools
    """Whether the hand is ever banked. If so, it always may be to reach the target."""
    allows: Bools
    """By [total, hand]: whether it may be short of the target. The last total serves all above."""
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
        scoring = scorer(rules)
        self.hand_number = {hand: number for number, hand in enumerate(scoring.hands)}
        self.each: list[Throw] = []
        self.next_hands: list[list[int]] = []
        """For each keep of each throw."""
        self.number: dict[tuple[int, Dice], int] = {}
        """By hand and dice."""
        of_roll, weights = [], list(map(_weights, scoring.hands))
        for hand in scoring.hands:
            of_roll.append(len(self.each) + _sorted_rolls(hand.dice))
            for throw, _ in scoring.throws(hand):
                self._add(hand, throw, [scoring.after(hand, keep) for keep in throw.keeps])
        self.first_offer = len(self.each)
        for hand in scoring.hands if rules.piggyback else ():
            self._add(hand, Throw((), (), None), [])
        real = np.concatenate(of_roll)
        self.of_roll = frozen(np.append(real, np.arange(self.first_offer, len(self.each))))
        self.hand = frozen([hand for hand, _ in self.number])
        self.faces = frozen([FACES_NUMBER[throw.dice] for throw in self.each])
        in_all = np.array([each.sum() for each in weights])[self.hand]
        self.chance = frozen(np.bincount(real, np.concatenate(weights), len(in_all)) / in_all)
        farkle = self.chance * [throw.ending is Ending.FARKLE for throw in self.each]
        dice = frozen([hand.dice for hand in scoring.hands])
        bankable, allows = _banking(rules, dice)
        self.hands = Hands(
            dice,
            frozen(bankable),
            frozen(allows),
            frozen([math.fsum(farkle[self.hand == number]) for number in range(len(dice))]),
            frozen(np.cumsum([0, *map(len, weights)])),
            *(frozen(column, np.uint32) for column in _aliases(weights)),
        )

    def _add(self, hand: Hand, throw: Throw, next_hands: list[Hand]) -> None:
        self.number[self.hand_number[hand], throw.dice] = len(self.each)
        self.each.append(throw)
        self.next_hands.append([self.hand_number[left] for left in next_hands])

    def number_of(self, hand: Hand, dice: Dice) -> int:
        """The throw of these dice, or with none the offer of the hand."""
        return self.number[self.hand_number[hand], dice]

    def keep_of(self, throw: int, points: int, hand: int) -> Keep:
        """The first of a throw's keeps that has these points and leaves this hand."""
        keeps = zip(self.each[throw].keeps, self.next_hands[throw], strict=True)
        return next(keep for keep, left in keeps if (keep.points, left) == (points, hand))


@lru_cache(maxsize=16)
def throws_of(rules: Rules) -> Throws:
    return Throws(rules)


def hands_of(rules: Rules) -> Hands:
    return throws_of(rules).hands


def _weights(hand: Hand) -> Array:
    """How likely each roll is, on any scale."""
    return np.ones(6**hand.dice)


def _banking(rules: Rules, dice: Ints) -> tuple[Bools, Bools]:
    """`bankable` and `allows`, for hands of so many dice."""
    rows = rules.may_bank.table if rules.may_bank else ["1"] * rules.dice
    length = max(map(len, rows))
    allows = np.array([list(row.ljust(length, row[-1])) for row in rows]).T[:, dice - 1] == "1"
    is_free = (dice < rules.dice) | (rules.hot_dice != "forced")
    return is_free | rules.exact_target, allows & is_free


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
