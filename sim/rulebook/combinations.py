"""The sets of dice that score under a rule set's keys."""

from functools import cached_property
from itertools import combinations as subsets

from sim.rulebook.dice import JOKER
from sim.rulebook.keys import ALIKE_KEYS, Alike, Keys
from sim.rulebook.throws import Dice

_FEWEST_FOR_JOKERS = 3


def alike_points(rules: Keys, size: int, face: int) -> int:
    """What three to six dice of one face score as a single combination."""
    value: Alike = getattr(rules, ALIKE_KEYS[size])
    if isinstance(value, str):
        times = 1 << (size - 3) if value == "double" else size - 2
        return times * rules.three_of_a_kind[face - 1]
    return value if isinstance(value, int) else value[face - 1]


def combinations(rules: Keys) -> list[tuple[Dice, int]]:
    """Every set of dice that scores as one, with its points."""
    faces = range(1, 7)
    pairs = [(a, b) for a in faces for b in faces if a != b]
    found: list[tuple[Dice, int]] = [
        ((1,), rules.single_one),
        ((5,), rules.single_five),
        ((1, 2, 3, 4, 5, 6), rules.straight),
        ((1, 2, 3, 4, 5), rules.low_straight),
        ((2, 3, 4, 5, 6), rules.high_straight),
        *(((f,) * size, alike_points(rules, size, f)) for size in ALIKE_KEYS for f in faces),
        *(((a, b, c) * 2, rules.three_pairs) for a, b in pairs for c in faces if a < b < c),
        *(((a,) * 4 + (b,) * 2, rules.four_and_pair) for a, b in pairs),
        *(((a,) * 3 + (b,) * 2, rules.full_house) for a, b in pairs),
        *(((a, b) * 3, rules.two_triples) for a, b in pairs if a < b),
    ]
    return [(tuple(sorted(dice)), pts) for dice, pts in found if pts and len(dice) <= rules.dice]


def _with_jokers(dice: Dice) -> set[Dice]:
    """Jokers stand in for any dice but all, in a combination of three or more."""
    sizes = range(1, len(dice)) if len(dice) >= _FEWEST_FOR_JOKERS else ()
    return {(JOKER,) * (len(dice) - size) + real for size in sizes for real in subsets(dice, size)}


class Combinations:
    """What the keys alone allow to be kept."""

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
        """The points of each keep of a throw."""
        parts = {part for size in range(len(dice)) for part in subsets(dice, size + 1)}
        points = {part: self.best_split[part] for part in parts & self.best_split.keys()}
        if not points and self._rules.no_score and len(dice) == self._rules.dice:
            return {dice: self._rules.no_score}
        return points
