"""The keeps of every throw, and the hand that each leaves, in plain Python."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import combinations as subsets
from typing import Any, NamedTuple

from sim.base import parse
from sim.base.errors import InputError
from sim.rulebook.combinations import Combinations, combinations
from sim.rulebook.dice import JOKER, Kinds, Placed
from sim.rulebook.keys import CLASSIC, Keys, by_own_dice, lowest_score
from sim.rulebook.throws import Dice, Ending, Keep, Throw, chances, loaded_chances, ranked

_SET = 3
_COURSE_KEYS = {"target", "entry", "min_bank", "hot_dice", "final_round", "equal_turns", "rounds"}
_COURSE_KEYS |= {"farkle_penalty", "penalty_after", "lowest_score", "exact_target", "piggyback"}
_COURSE_KEYS |= {"may_bank"}
"""The keys that change no throw's keeps or ending."""


class Hand(NamedTuple):
    """All that matters about the dice that are still to throw."""

    dice: int
    open_set: Dice = ()
    """Under `grow_sets`, the dice alike that were kept earlier and that these can add to."""
    kinds: Kinds = ()
    """With a loadout, the kinds of the dice to throw, sorted."""
    must_roll: bool = False
    """Whether the keep that left these dice forbids a bank. They are thrown like any others."""

    def free(self) -> "Hand":
        """The same dice, after a keep that allows a bank."""
        return self._replace(must_roll=False) if self.must_roll else self


class Odds(NamedTuple):
    """What to expect from one throw of so many dice."""

    dice: int
    farkle: float
    wipe: float
    hot_dice: float
    mean_points: float


class Scorer:
    """Scores throws under one rule set.

    A win by six alike has no worth in points. So a scorer that is `for_points` gives that throw
    the keeps that its dice would have.
    """

    def __init__(self, rules: Keys, for_points: bool = False) -> None:
        self._for_points = for_points
        self.rules, self.fresh = rules, Hand(rules.dice, (), rules.kinds)
        self.combinations = Combinations(rules)
        scoring = tuple(getattr(rules, key) for key in CLASSIC if key not in _COURSE_KEYS)
        self._throws = _throws_met(scoring, any(kind[JOKER] for kind in rules.kinds), for_points)
        self._last_placed: tuple[Throw, Dice] = Throw((), (), None), ()
        self._odds: dict[Hand, Odds] = {}

    def throw(self, dice: Dice, open_set: Dice = ()) -> Throw:
        """The throw of these sorted dice. If they are `Placed`, so are those of its keeps."""
        if isinstance(dice, Placed):
            last, last_open = self._last_placed  # a game asks about one throw several times
            if last.dice is not dice or last_open != open_set:
                last, _ = self._last_placed = self._placed(dice, open_set), open_set
            return last
        if (throw := self._throws.get((dice, open_set))) is None:
            ending = sudden_ending(self.rules, dice)
            if self._for_points:
                ending = Ending.WIPE if _wipes(self.rules, dice) else None
            throw = self._throws[dice, open_set] = self._resolve(dice, open_set, ending)
        return throw

    def read(self, dice: str | Iterable[object]) -> Throw:
        """The throw of dice that a user gave."""
        faces = parse.faces(dice)
        self.require_size(len(faces))
        return self.throw(faces)

    def require_size(self, dice: int) -> None:
        if not 1 <= dice <= self.rules.dice:
            raise InputError(f"a throw has 1 to {self.rules.dice} dice, not {dice}")

    def after(self, hand: Hand, keep: Keep) -> Hand:
        """The hand that a keep leaves. It has kinds only if the keep's dice are `Placed`."""
        left = self._after_faces(hand, keep)
        if keep.must_roll:
            left = left._replace(must_roll=True)
        if not isinstance(keep.dice, Placed):
            return left
        return self.holding(left, _without(hand.kinds, keep.dice.kinds))

    def holding(self, hand: Hand, rest: Kinds) -> Hand:
        """The hand with these kinds of dice in it, or with all the loadout's if none are left."""
        return hand._replace(kinds=rest or self.fresh.kinds)

    def preference(self, hand: Hand) -> tuple[float, int, Kinds]:
        """A sort key for hands. Of keeps with equal points, the default leaves the first hand."""
        farkle = round(self.odds(hand).farkle, 12) if hand.kinds else 0
        return farkle, -hand.dice, hand.kinds

    def _after_faces(self, hand: Hand, keep: Keep) -> Hand:
        if not self.rules.grow_sets or keep.left == self.rules.dice:
            return Hand(keep.left)
        face = hand.open_set[0] if hand.open_set else max(keep.dice, key=keep.dice.count)
        alike = (face,) * keep.dice.count(face)
        joins = self._growth(hand.open_set, alike) if hand.open_set else len(alike) >= _SET
        return self.hand(keep.left, hand.open_set + alike if joins else hand.open_set)

    def hand(self, dice: int, open_set: Dice) -> Hand:
        """The hand of so many dice, with the set left open only if they could add to it."""
        grows = any(self._growth(open_set, open_set[:1] * (n + 1)) for n in range(dice))
        return Hand(dice, open_set if grows else ())

    @cached_property
    def hands(self) -> list[Hand]:
        """Every hand that a turn can reach: the plain ones from the fresh one down, then others."""
        if self.fresh.kinds:
            parts = (part for n in range(self.rules.dice, 0, -1) for part in self._parts(n))
            fair = scorer(self.rules.with_dice()).hands
            return [each._replace(kinds=p) for p in parts for each in fair if each.dice == len(p)]
        hands = [Hand(dice) for dice in range(self.rules.dice, 0, -1)]
        if not (self.rules.grow_sets or has_must_roll(self.rules)):
            return hands
        for hand in hands:  # which grows as new hands are found
            # Of throws that end the turn too, so that rules without six alike have the same hands.
            keeps = (k for dice in chances(hand.dice) for k in self._keeps(dice, hand.open_set))
            after = (self.after(hand, keep) for keep in keeps)
            found = (each for left in after for each in (left.free(), left))
            hands += dict.fromkeys(left for left in found if left not in hands)
        return hands

    def throws(self, hand: Hand) -> Iterable[tuple[Throw, float]]:
        """Each throw of a hand with its chance, whichever dice show its faces."""
        each = loaded_chances(hand.kinds) if hand.kinds else chances(hand.dice)
        return ((self.throw(dice, hand.open_set), chance) for dice, chance in each.items())

    def ways_on(self, hand: Hand) -> Iterable[tuple[int, Hand]]:
        """The points and the next dice of every keep of every throw, as hands that are `free`."""
        rests: dict[tuple[Dice, int, int], list[Dice]] = {}  # many throws have the same keep
        for throw, _ in self.throws(hand):
            for keep in throw.keeps:
                alike = keep.dice, keep.points, keep.left
                rests.setdefault(alike, []).append(_without(throw.dice, keep.dice))
        for (kept, points, dice_left), others in rests.items():
            left = self._after_faces(hand, Keep(kept, points, dice_left))
            if not hand.kinds:
                yield points, left
                continue
            for kinds in self._parts(hand.dice - len(kept), hand.kinds):
                can_be_picked = kept in loaded_chances(_without(hand.kinds, kinds))
                if can_be_picked and not loaded_chances(kinds).keys().isdisjoint(others):
                    yield points, self.holding(left, kinds)

    def _parts(self, size: int, kinds: Kinds = ()) -> Iterable[Kinds]:
        return dict.fromkeys(subsets(kinds or self.fresh.kinds, size))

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

    def _placed(self, dice: Placed, open_set: Dice) -> Throw:
        """A throw of loaded dice, with each keep once for every hand that it can leave."""
        shown, plain = dice.by_kind(), self.throw(tuple(dice), open_set)
        hand = Hand(len(dice), open_set, dice.kinds)
        keeps: dict[Any, Keep] = {}
        for keep in plain.keeps:
            able = [die for die in shown if die[1] in keep.dice]
            for picked in subsets(able, len(keep.dice)):
                if tuple(sorted(face for _, face, _ in picked)) == keep.dice:
                    kept = Placed.of(dice.loadout, {place: face for _, face, place in picked})
                    left = self.after(hand, keep._replace(dice=kept))
                    order = -keep.points, self.preference(left), keep.dice
                    keeps.setdefault(order, keep._replace(dice=kept))
        return Throw(dice, tuple(keeps[order] for order in sorted(keeps)), plain.ending)

    def _resolve(self, dice: Dice, open_set: Dice, ending: Ending | None) -> Throw:
        if ending:
            return Throw(dice, (), ending)
        keeps = self._keeps(dice, open_set)
        return Throw(dice, keeps, None if keeps else Ending.FARKLE)

    def _keeps(self, dice: Dice, open_set: Dice) -> tuple[Keep, ...]:
        rules = self.rules
        points = rules.edit_keeps and rules.edit_keeps.keeps(dice)
        if points is None:
            points = self.combinations.keeps(dice)
        must_roll = rules.edit_keeps.must_roll(dice) if rules.edit_keeps else set()
        if open_set:
            points = self._grown(points, dice, open_set)
            rests = {kept: tuple(die for die in kept if die != open_set[0]) for kept in points}
            grown = (kept for kept in points if self._growth(open_set, _without(kept, rests[kept])))
            must_roll |= {kept for kept in grown if rests[kept] in must_roll}
        if rules.must_keep and points:
            most = max((worth, len(kept)) for kept, worth in points.items())
            points = {kept: worth for kept, worth in points.items() if (worth, len(kept)) == most}
        return ranked(points, len(dice), rules.dice, must_roll)

    def _grown(self, points: dict[Dice, int], dice: Dice, open_set: Dice) -> dict[Dice, int]:
        """A throw's keeps and points, once dice that add to the open set have joined it."""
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
        best = self.combinations.best_split
        return max(0, best.get(open_set + more, 0) - best.get(open_set, 0))


def has_must_roll(rules: Keys) -> bool:
    """Whether any keep forbids a bank."""
    return bool(rules.edit_keeps and rules.edit_keeps.has_must_roll)


def sudden_ending(rules: Keys, dice: Dice) -> Ending | None:
    """The win or the wipe that these dice bring before any of them can score."""
    if rules.six_of_a_kind_wins and dice == dice[:1] * 6 and dice[0] != JOKER:
        return Ending.SIX_ALIKE
    return Ending.WIPE if _wipes(rules, dice) else None


def _wipes(rules: Keys, dice: Dice) -> bool:
    return rules.four_twos_wipe and dice.count(2) >= 4


@lru_cache(maxsize=32)
def _throws_met(*scoring: object) -> dict[tuple[Dice, Dice], Throw]:
    """The throws scored so far, by dice and open set, for all rule sets that score alike."""
    return {}


@lru_cache(maxsize=2**16)
def _without(things: tuple[Any, ...], some: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(sorted((Counter(things) - Counter(some)).elements()))


@by_own_dice(maxsize=32)
def scorer(rules: Keys) -> Scorer:
    return Scorer(rules)


@by_own_dice(maxsize=8)
def points_scorer(rules: Keys) -> Scorer:
    """The scorer for turns that are played for points."""
    return Scorer(rules, for_points=True) if rules.six_of_a_kind_wins else scorer(rules)


def odds(rules: Keys) -> tuple[Odds, ...]:
    """The odds for 1 die, 2 dice and so on, with no set open."""
    return tuple(scorer(rules).odds(Hand(dice + 1)) for dice in range(rules.dice))


def scores_in(rules: Keys) -> set[int]:
    """The scores that a keep's points can be a sum of."""
    scores = {points for _, points in combinations(rules)} | {rules.no_score}
    return scores | (rules.edit_keeps.points() if rules.edit_keeps else set())


def step_of(rules: Keys) -> int:
    """The most points of which every score is a multiple."""
    return math.gcd(*scores_in(rules), rules.farkle_penalty, lowest_score(rules)) or 1
