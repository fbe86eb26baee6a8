"""The dice that a player owns, and the sets that can be picked from them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from sim.rulebook.dice import FAIR, Die, Kind, Kinds, Loadout


class Owned:
    """A set is the sorted kinds of all its dice. Ordinary dice are always at hand."""

    def __init__(self, dice: Iterable[Die], size: int) -> None:
        self.size, self.ordinary = size, (FAIR,) * size
        self._dice = [die for die in dice if die.kind != FAIR]
        counts = Counter(die.kind for die in self._dice) + Counter(self.ordinary)
        self.counts = {kind: min(counts[kind], size) for kind in sorted(counts)}

    @property
    def sets(self) -> int:
        ways = [1] + [0] * self.size
        for most in self.counts.values():
            ways = [sum(ways[max(0, size - most) : size + 1]) for size in range(len(ways))]
        return ways[-1]

    def every_set(self) -> Iterator[Kinds]:
        kinds = list(self.counts)

        def completed(picked: Kinds, first: int) -> Iterator[Kinds]:
            if len(picked) == self.size:
                yield picked
                return
            for place, kind in enumerate(kinds[first:], first):
                if picked.count(kind) < self.counts[kind]:
                    yield from completed((*picked, kind), place)

        return completed((), 0)

    def only(self, kind: Kind) -> Kinds:
        """All the dice of one kind, among ordinary ones."""
        return tuple(sorted(((kind,) * self.counts[kind] + self.ordinary)[: self.size]))

    def around(self, kind: Kind) -> Kinds:
        """The dice most like this one. Dice that favour the same faces make sets of a kind."""

        def distance(other: Kind) -> float:
            return math.dist(shares(kind), shares(other))

        nearest = sorted(Counter(self.counts).elements(), key=distance)
        return tuple(sorted(nearest[: self.size]))

    def swaps(self, dice: Kinds) -> list[Kinds]:
        """The sets that swap one of these dice, or several alike, for others that are alike."""
        found = []
        for out, held in Counter(dice).items():
            first = dice.index(out)
            for kind, owned in self.counts.items():
                for count in range(1, min(held, owned - dice.count(kind)) + 1):
                    rest = dice[:first] + dice[first + count :]
                    found.append(tuple(sorted(rest + (kind,) * count)))
        return [each for each in found if each != dice]

    def named(self, dice: Kinds) -> Loadout:
        """By the names that the owner gave, and in their order. Ordinary dice go unsaid."""
        wanted, picked = Counter(dice), []
        for die in self._dice:
            if wanted[die.kind]:
                wanted[die.kind] -= 1
                picked.append(die)
        return Loadout(sorted(picked, key=picked.index))


def shares(kind: Kind) -> list[float]:
    """The chance of each face, from the joker up."""
    return [weight / sum(kind) for weight in kind]
