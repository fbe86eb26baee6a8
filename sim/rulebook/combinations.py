"""The sets of dice that score under a rule set's keys."""

import math
from collections.abc import Container
from functools import cache, cached_property
from itertools import combinations as subsets

from sim.rulebook.dice import JOKER
from sim.rulebook.keys import ALIKE_KEYS, COMBINATION_KEYS, Alike, Keys
from sim.rulebook.throws import Dice, chances

_FEWEST_FOR_JOKERS = 3


def _alike_points(rules: Keys, size: int, face: int) -> int:
    """What three to six dice of one face score as a single combination."""
    value: Alike = getattr(rules, ALIKE_KEYS[size])
    if isinstance(value, str):
        times = 1 << (size - 3) if value == "double" else size - 2
        return times * rules.three_of_a_kind[face - 1]
    return value if isinstance(value, int) else value[face - 1]


def by_key(rules: Keys) -> dict[str, dict[Dice, int]]:
    """For each key that scores, the sorted dice that it scores in this game, with their points."""
    faces = range(1, 7)
    pairs = [(a, b) for a in faces for b in faces if a != b]
    sets: dict[str, list[Dice]] = {
        "single_one": [(1,)],
        "single_five": [(5,)],
        "straight": [(1, 2, 3, 4, 5, 6)],
        "low_straight": [(1, 2, 3, 4, 5)],
        "high_straight": [(2, 3, 4, 5, 6)],
        **{key: [(face,) * size for face in faces] for size, key in ALIKE_KEYS.items()},
        "three_pairs": [three * 2 for three in subsets(faces, 3)],
        "four_and_pair": [(a,) * 4 + (b,) * 2 for a, b in pairs],
        "full_house": [(a,) * 3 + (b,) * 2 for a, b in pairs],
        "two_triples": [two * 3 for two in subsets(faces, 2)],
    }

    def points(key: str, dice: Dice) -> int:
        if len(dice) > rules.dice:
            return 0
        is_alike = key in ALIKE_KEYS.values()
        return _alike_points(rules, len(dice), dice[0]) if is_alike else getattr(rules, key)

    return {
        key: {tuple(sorted(dice)): worth for dice in each if (worth := points(key, dice))}
        for key, each in sets.items()
    }


def combinations(rules: Keys) -> list[tuple[Dice, int]]:
    """Every set of dice that scores as one, with its points."""
    return [each for scored in by_key(rules).values() for each in scored.items()]


def chances_by_key(rules: Keys) -> dict[str, list[float]]:
    """For each combination in play, the chance that a throw of 1, 2, ... fair dice holds it."""

    def chance(sets: Container[Dice], size: int, dice: int) -> float:
        throws = chances(dice).items()
        return math.fsum(p for each, p in throws if any(s in sets for s in subsets(each, size)))

    scored, counts = by_key(rules), range(1, rules.dice + 1)
    found = {
        key: [chance(scored[key], len(min(scored[key])), dice) for dice in counts]
        for key in COMBINATION_KEYS
        if scored[key]
    }
    if rules.no_score:
        scoring = Combinations(rules)
        throws = chances(rules.dice).items()
        bare = (
            p for each, p in throws if not scoring.keeps(each).keys() <= scoring.best_split.keys()
        )
        found["no_score"] = [0.0] * (rules.dice - 1) + [math.fsum(bare)]
    return found


def _with_jokers(dice: Dice) -> set[Dice]:
    """The ways to make a combination of three or more with jokers for some dice, but not all."""
    sizes = range(1, len(dice)) if len(dice) >= _FEWEST_FOR_JOKERS else ()
    return {(JOKER,) * (len(dice) - size) + real for size in sizes for real in subsets(dice, size)}


@cache
def _parts(dice: Dice) -> tuple[Dice, ...]:
    """Every way to take one or more of some sorted dice."""
    return tuple({part for size in range(len(dice)) for part in subsets(dice, size + 1)})


class Combinations:
    """The combinations that a rule set's keys score, before `edit_keeps` or any open set."""

    def __init__(self, rules: Keys) -> None:
        self._rules, self.each = rules, combinations(rules)
        if any(kind[JOKER] for kind in rules.kinds):
            self.each += [(dice, pts) for real, pts in self.each for dice in _with_jokers(real)]

    @cached_property
    def best_split(self) -> dict[Dice, int]:
        """For each set of dice in which every die scores, the points of its best split."""
        best: dict[Dice, int] = {(): 0}
        for size in range(self._rules.dice):
            for dice in [dice for dice in best if len(dice) == size]:
                for more, points in self.each:
                    if size + len(more) <= self._rules.dice:
                        both = tuple(sorted(dice + more))
                        best[both] = max(best.get(both, 0), best[dice] + points)
        return best

    def keeps(self, dice: Dice) -> dict[Dice, int]:
        """Each keep of a throw, with its points."""
        best = self.best_split
        points = {part: best[part] for part in _parts(dice) if part in best}
        if not points and self._rules.no_score and len(dice) == self._rules.dice:
            return {dice: self._rules.no_score}
        return points
