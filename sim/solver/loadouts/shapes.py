"""One table of throws for all sets of a shape, with each set's chances as data.

The keeps of a throw depend on its faces and not on their weights. So the model's classes for
stand-in dice, which can show every face, hold for any dice that are alike where those are.
"""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sim.base.arrays import Floats, Ints, aligned, frozen
from sim.model.classes import NO_BANK, classes_of, finest_needed
from sim.model.hands import FRESH, throws_of
from sim.model.moves import ASK, FARKLE, THROWN_ENDINGS
from sim.rulebook.dice import JOKER, Kind, Kinds, faces_of
from sim.rulebook.ruleset import Rules, StandInRules
from sim.rulebook.scoring import scorer
from sim.solver.loadouts.owned import shares


class Choices(NamedTuple):
    """The classes of each hand and the keeps of each class, with the most points first."""

    first_class: Ints
    first_keep: Ints
    ending: Ints
    """By class: which of `THROWN_ENDINGS` it is if it has no keep, or none that fits."""
    points: Ints
    left: Ints


def stand_ins(dice: Kinds) -> dict[Kind, Kind]:
    """The die that stands in for each kind in a set."""
    counts = Counter(dice)
    kinds = sorted(counts, key=lambda kind: (kind[JOKER] > 0, counts[kind]))
    return {kind: (int(kind[JOKER] > 0), 2 + n, 1, 1, 1, 1, 1) for n, kind in enumerate(kinds)}


def shape_of(dice: Kinds) -> Kinds:
    """The stand-ins for a set. They say how many dice are alike, and which have a joker."""
    return tuple(sorted(map(stand_ins(dice).__getitem__, dice)))


class Shape:
    def __init__(self, rules: Rules, shape: Kinds) -> None:
        seat = StandInRules.of(rules, shape)
        classes = classes_of(seat, finest_needed(rules))
        endings = np.where(classes.ending == ASK, FARKLE, classes.ending)
        self.choices = Choices(
            frozen(classes.first, np.uint64),
            frozen(classes.keeps.first, np.uint64),
            frozen([THROWN_ENDINGS.index(ending) for ending in endings], np.uint64),
            frozen(classes.keeps.points, np.uint64),
            frozen(classes.keeps.hand, np.uint64),
        )
        fair = throws_of(rules).hand_number
        self.fair_hand = np.array([fair[hand._replace(kinds=())] for hand in scorer(seat).hands])
        """By hand: the one of as many ordinary dice, which may be banked whenever it may."""
        self.can_end = np.isin(THROWN_ENDINGS, endings)
        """Which of `THROWN_ENDINGS` the rules have."""
        only_hot = (classes.ending == ASK) & (classes.best_bank == NO_BANK)
        self.hot_again = np.flatnonzero(only_hot[: classes.first[FRESH + 1]])
        """The classes of the fresh hand whose every keep is forced hot dice."""
        self._kinds = [hand.kinds for hand in scorer(seat).hands]
        self._rolls_of_class = []
        for hand, first in enumerate(classes.first[:-1]):
            of_roll = classes.of_roll[slice(*classes.hands.first_roll[hand : hand + 2])] - first
            ones = np.ones(len(of_roll)), (of_roll, np.arange(len(of_roll)))
            self._rolls_of_class.append(sparse.csr_array(ones))

    def chances(self, sets: list[Kinds]) -> Floats:
        """By [class, set]."""
        real = [{stand_in: kind for kind, stand_in in stand_ins(dice).items()} for dice in sets]
        of_die = {
            stand_in: np.transpose([shares(own[stand_in]) for own in real])[faces_of(stand_in)]
            for stand_in in real[0]
        }

        @cache
        def of_rolls(kinds: Kinds) -> Floats:
            if not kinds:
                return np.ones((1, len(sets)))
            before = of_rolls(kinds[:-1])[:, np.newaxis]
            return np.reshape(before * of_die[kinds[-1]], (-1, len(sets)))

        hands = zip(self._rolls_of_class, self._kinds, strict=True)
        thrown = sum(rolls.shape[0] for rolls in self._rolls_of_class)  # offers have classes too
        chances = aligned(np.dtype(float), (thrown, len(sets)))
        np.concatenate([rolls @ of_rolls(kinds) for rolls, kinds in hands], out=chances)
        of_rolls.cache_clear()  # it refers to itself, and so would wait for the garbage collector
        return frozen(chances)
