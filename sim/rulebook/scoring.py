"""The keeps of every throw, and the hand that each leaves, in plain Python."""

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from sim.base import parse
from sim.base.errors import InputError
from sim.rulebook.combinations import Combinations, combinations
from sim.rulebook.keys import Keys
from sim.rulebook.throws import Dice, Ending, Keep, Throw, chances, ranked

_SET = 3


class Hand(NamedTuple):
    """All that matters about the dice that are still to throw."""

    dice: int
    open_set: Dice = ()
    """Under `grow_sets`, the dice alike that were kept earlier and that these can add to."""


class Odds(NamedTuple):
    """What to expect from one throw of so many dice."""

    dice: int
    farkle: float
    wipe: float
    hot_dice: float
    mean_points: float


class Scorer:
    """Scores throws under one rule set."""

    def __init__(self, rules: Keys) -> None:
        self.rules, self.fresh = rules, Hand(rules.dice)
        self._combinations = Combinations(rules)
        self._throws: dict[tuple[Dice, Dice], Throw] = {}
        self._odds: dict[Hand, Odds] = {}

    def throw(self, dice: Dice, open_set: Dice = ()) -> Throw:
        """The throw of these sorted dice."""
        if (dice, open_set) not in self._throws:
            self._throws[dice, open_set] = self._resolve(dice, open_set)
        return self._throws[dice, open_set]

    def read(self, dice: str | Iterable[object]) -> Throw:
        """The throw of dice that a user gave."""
        faces = parse.faces(dice)
        self.require_size(len(faces))
        return self.throw(faces)

    def require_size(self, dice: int) -> None:
        if not 1 <= dice <= self.rules.dice:
            raise InputError(f"a throw has 1 to {self.rules.dice} dice, not {dice}")

    def after(self, hand: Hand, keep: Keep) -> Hand:
        """The hand that a keep leaves."""
        if not self.rules.grow_sets or keep.left == self.rules.dice:
            return Hand(keep.left)
        face = hand.open_set[0] if hand.open_set else max(keep.dice, key=keep.dice.count)
        alike = (face,) * keep.dice.count(face)
        joins = self._growth(hand.open_set, alike) if hand.open_set else len(alike) >= _SET
        return self.hand(keep.left, hand.open_set + alike * bool(joins))

    def hand(self, dice: int, open_set: Dice) -> Hand:
        """A set that none of the dice can add to is as good as closed."""
        grows = any(self._growth(open_set, open_set[:1] * (n + 1)) for n in range(dice))
        return Hand(dice, open_set * grows)

    @cached_property
    def hands(self) -> list[Hand]:
        """The plain hands from the fresh one down, and then all others that a turn can reach."""
        hands = [Hand(dice) for dice in range(self.rules.dice, 0, -1)]
        for hand in hands:  # which grows as new hands are found
            hands += dict.fromkeys(left for _, left in self.ways_on(hand) if left not in hands)
        return hands

    def throws(self, hand: Hand) -> Iterable[tuple[Throw, float]]:
        """Each with its chance."""
        return ((self.throw(dice, hand.open_set), p) for dice, p in chances(hand.dice).items())

    def ways_on(self, hand: Hand) -> Iterable[tuple[int, Hand]]:
        """The points and the next hand of every keep of every throw."""
        keeps = (keep for throw, _ in self.throws(hand) for keep in throw.keeps)
        return ((keep.points, self.after(hand, keep)) for keep in keeps)

    def odds(self, hand: Hand) -> Odds:
        if hand not in self._odds:
            throws = list(self.throws(hand))
            self._odds[hand] = Odds(
                hand.dice,
                math.fsum(p for throw, p in throws if throw.ending is Ending.FARKLE),
                math.fsum(p for throw, p in throws if throw.ending is Ending.WIPE),
                math.fsum(p for each, p in throws if any(k.dice == each.dice for k in each.keeps)),
                math.fsum(p * throw.points for throw, p in throws),
            )
        return self._odds[hand]

    def _resolve(self, dice: Dice, open_set: Dice) -> Throw:
        rules = self.rules
        if rules.six_of_a_kind_wins and dice == dice[:1] * 6:
            return Throw(dice, (), Ending.SIX_ALIKE)
        if rules.four_twos_wipe and dice.count(2) >= 4:
            return Throw(dice, (), Ending.WIPE)
        points = rules.edit_keeps and rules.edit_keeps.keeps(dice)
        if points is None:
            points = self._combinations.keeps(dice)
        if open_set:
            points = self._grown(points, dice, open_set)
        if rules.must_keep and points:
            most = max((worth, len(kept)) for kept, worth in points.items())
            points = {kept: worth for kept, worth in points.items() if (worth, len(kept)) == most}
        return Throw(dice, ranked(points, len(dice), rules.dice), None if points else Ending.FARKLE)

    def _grown(self, points: dict[Dice, int], dice: Dice, open_set: Dice) -> dict[Dice, int]:
        """Dice of the open face join the set wherever that adds something."""
        face = open_set[0]
        gains = {n: self._growth(open_set, (face,) * n) for n in range(dice.count(face) + 1)}
        rests = {(): 0} | {kept: worth for kept, worth in points.items() if face not in kept}
        return {kept: worth for kept, worth in points.items() if not gains[kept.count(face)]} | {
            tuple(sorted(rest + (face,) * count)): worth + gain
            for count, gain in gains.items()
            for rest, worth in rests.items()
            if gain
        }

    def _growth(self, open_set: Dice, more: Dice) -> int:
        best = self._combinations.best_split
        return max(0, best.get(open_set + more, 0) - best.get(open_set, 0))


@lru_cache(maxsize=16)
def scorer(rules: Keys) -> Scorer:
    return Scorer(rules)


def odds(rules: Keys) -> tuple[Odds, ...]:
    """The odds for 1 die, 2 dice and so on, with no set open."""
    return tuple(scorer(rules).odds(Hand(dice + 1)) for dice in range(rules.dice))


def scores_in(rules: Keys) -> set[int]:
    """The points of which every keep's are made up."""
    scores = {points for _, points in combinations(rules)} | {rules.no_score}
    return scores | (rules.edit_keeps.points() if rules.edit_keeps else set())


def step_of(rules: Keys) -> int:
    """The most points of which every score is a multiple."""
    lowest = rules.lowest_score if rules.farkle_penalty else 0
    return math.gcd(*scores_in(rules), rules.farkle_penalty, lowest) or 1
