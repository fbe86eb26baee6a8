"""The keeps of every throw, in plain Python."""

import math
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from functools import cache, lru_cache
from itertools import combinations as subsets
from itertools import combinations_with_replacement
from typing import NamedTuple

from sim.base import parse
from sim.base.errors import InputError
from sim.rulebook.combinations import combinations
from sim.rulebook.ruleset import Rules

Dice = tuple[int, ...]


class Ending(Enum):
    """How a throw can end a turn with no move to make."""

    FARKLE = "farkle"
    WIPE = "wipe"
    SIX_ALIKE = "six alike"


class Keep(NamedTuple):
    """Dice to set aside, their points, and how many dice would be thrown next."""

    dice: Dice
    points: int
    left: int


class Throw(NamedTuple):
    """A throw with either its keeps, the default one first, or the way it ends the turn."""

    dice: Dice
    keeps: tuple[Keep, ...]
    ending: Ending | None

    @property
    def points(self) -> int:
        return self.keeps[0].points if self.keeps else 0


class Odds(NamedTuple):
    """What to expect from one throw of so many dice."""

    dice: int
    farkle: float
    wipe: float
    hot_dice: float
    mean_points: float


class Scorer:
    """Scores throws under one rule set."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._best_split = _best_splits(rules)
        self._throws: dict[Dice, Throw] = {}

    def __getitem__(self, dice: Dice) -> Throw:
        """The throw of these sorted dice."""
        if dice not in self._throws:
            self._throws[dice] = self._resolve(dice)
        return self._throws[dice]

    def read(self, dice: str | Iterable[object]) -> Throw:
        """The throw of dice that a user gave."""
        faces = parse.faces(dice)
        self.require_size(len(faces))
        return self[faces]

    def require_size(self, dice: int) -> None:
        if not 1 <= dice <= self.rules.dice:
            raise InputError(f"a throw has 1 to {self.rules.dice} dice, not {dice}")

    def _resolve(self, dice: Dice) -> Throw:
        rules, thrown = self.rules, len(dice)
        if rules.six_of_a_kind_wins and dice == dice[:1] * 6:
            return Throw(dice, (), Ending.SIX_ALIKE)
        if rules.four_twos_wipe and dice.count(2) >= 4:
            return Throw(dice, (), Ending.WIPE)
        parts = {part for size in range(thrown) for part in subsets(dice, size + 1)}
        keeps = [
            Keep(part, self._best_split[part], thrown - len(part) or rules.dice)
            for part in parts & self._best_split.keys()
        ]
        if not keeps and rules.no_score and thrown == rules.dice:
            keeps = [Keep(dice, rules.no_score, rules.dice)]
        keeps.sort(key=lambda keep: (-keep.points, -keep.left, keep.dice))
        return Throw(dice, tuple(keeps), None if keeps else Ending.FARKLE)


def _best_splits(rules: Rules) -> dict[Dice, int]:
    """For each set of dice in which every die scores, the points of its best split."""
    scoring = combinations(rules)
    best: dict[Dice, int] = {(): 0}
    for size in range(rules.dice):
        for dice in [dice for dice in best if len(dice) == size]:
            for more, points in scoring:
                if size + len(more) <= rules.dice:
                    both = tuple(sorted(dice + more))
                    best[both] = max(best.get(both, 0), best[dice] + points)
    return best


@lru_cache(maxsize=16)
def scorer(rules: Rules) -> Scorer:
    return Scorer(rules)


@cache
def chances(dice: int) -> dict[Dice, float]:
    """Every sorted throw of so many dice, with its chance."""
    return {
        throw: math.factorial(dice)
        // math.prod(map(math.factorial, Counter(throw).values()))
        / 6**dice
        for throw in combinations_with_replacement(range(1, 7), dice)
    }


@lru_cache(maxsize=16)
def odds(rules: Rules) -> tuple[Odds, ...]:
    """The odds for 1 die, 2 dice and so on."""

    def odds_of(dice: int) -> Odds:
        throws = [(scorer(rules)[faces], chance) for faces, chance in chances(dice).items()]
        return Odds(
            dice,
            math.fsum(p for throw, p in throws if throw.ending is Ending.FARKLE),
            math.fsum(p for throw, p in throws if throw.ending is Ending.WIPE),
            math.fsum(p for throw, p in throws if any(k.dice == throw.dice for k in throw.keeps)),
            math.fsum(p * throw.points for throw, p in throws),
        )

    return tuple(odds_of(dice) for dice in range(1, rules.dice + 1))
