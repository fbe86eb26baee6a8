"""The throws of one hand and all their keeps, as arrays.

`Scorer` says which faces may be kept. Here that is spread over every way to pick dice that show
them, in bulk: six different dice have some 50,000 throws.
"""

from functools import cache, reduce
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.model.moves import OF_ENDING
from sim.rulebook.dice import FAIR, JOKER, Kinds, faces_of
from sim.rulebook.scoring import Hand, Scorer
from sim.rulebook.throws import chances

FACES = [dice for size in range(1, 7) for dice in chances(size)]
"""Every sorted set of dice, thrown or kept."""
FACES += [()] + [
    (JOKER, *rest) for size in range(6) for rest in combinations_with_replacement(range(7), size)
]
FACES_NUMBER = {dice: number for number, dice in enumerate(FACES)}

_BASE = 7
"""A set of dice has a code: its count of each face, as the digits of a number."""


class HandThrows(NamedTuple):
    """All but `of_roll` are by throw. Throws differ in what each kind of die shows."""

    of_roll: Ints
    shown: Ints
    """By [throw, die], for the dice in the order of their kinds."""
    faces: Ints
    chance: Floats
    ending: Ints


class HandKeeps(NamedTuple):
    """By keep, throw after throw and with the default first."""

    throw: Ints
    points: Ints
    hand: Ints
    kept: Ints


def kinds_in(hand: Hand) -> Kinds:
    return hand.kinds or (FAIR,) * hand.dice


def throws_in(scoring: Scorer, hand: Hand) -> HandThrows:
    of_roll, shown, chance = _throws(kinds_in(hand))
    faces, ending = _number_of_code()[(_BASE**shown).sum(axis=1)], np.zeros(len(FACES), np.int64)
    for throw, _ in scoring.throws(hand):
        ending[FACES_NUMBER[throw.dice]] = OF_ENDING[throw.ending]
    return HandThrows(of_roll, shown, faces, chance, ending[faces])


def keeps_of(
    scoring: Scorer, hand: Hand, throws: HandThrows, numbers: dict[Hand, int], ranks: Ints
) -> HandKeeps:
    """`numbers` are those of all hands, and `ranks` say which of them it is better to leave."""
    listed = [(throw.dice, keep) for throw, _ in scoring.throws(hand) for keep in throw.keeps]
    distinct, row_of_throw = np.unique(throws.faces, return_inverse=True)
    thrown = np.array([FACES_NUMBER[dice] for dice, _ in listed], np.int64)
    kept = np.array([FACES_NUMBER[each.dice] for _, each in listed], np.int64)
    place = np.full((len(distinct), len(FACES)), -1, np.int32)
    place[np.searchsorted(distinct, thrown), kept] = np.arange(len(listed))

    picks = np.indices((2,) * hand.dice).reshape(hand.dice, -1).T[1:]
    found = place[row_of_throw[:, np.newaxis], _number_of_code()[_BASE**throws.shown @ picks.T]]
    # Of dice that are alike and show the same, only the first are ever picked.
    kinds = kinds_in(hand)
    alike = np.array([kinds[n] == kinds[n + 1] for n in range(hand.dice - 1)], bool)
    twins = alike & (np.diff(throws.shown) == 0)
    throw, pick = np.nonzero((found >= 0) & ~(twins @ (np.diff(picks) > 0).T))
    keep = found[throw, pick]

    # The hand that a keep leaves depends on that keep, and not on the rest of the throw.
    own = 2 * kept + [each.must_roll for _, each in listed]
    _, first, same_faces = np.unique(own, return_index=True, return_inverse=True)
    after = [scoring.after(hand, listed[place][1]) for place in first.tolist()]
    left = np.zeros(len(keep), np.int64)
    ways = {each: number for number, each in enumerate(dict.fromkeys(after))}
    way = np.array([ways[each] for each in after], np.int64)[same_faces[keep]]
    cases, case = np.unique(way * len(picks) + pick, return_inverse=True)
    for number, (which, picked) in enumerate(zip(*divmod(cases, len(picks)), strict=True)):
        rest = tuple(
            kind for kind, gone in zip(hand.kinds, picks[picked], strict=False) if not gone
        )
        left[number] = numbers[scoring.holding(list(ways)[which], rest)]
    left, points = left[case], np.array([each.points for _, each in listed], np.int64)[keep]
    order = np.lexsort((_rank_of_faces()[kept[keep]], ranks[left], -points, throw))
    return HandKeeps(throw[order], points[order], left[order], kept[keep][order])


def _throws(kinds: Kinds) -> tuple[Ints, Ints, Floats]:
    """The throw of each roll, and each throw's faces and chance."""
    return _fair_throws(len(kinds)) if set(kinds) == {FAIR} else _loaded_throws(kinds)


@cache
def _fair_throws(dice: int) -> tuple[Ints, Ints, Floats]:
    return _loaded_throws((FAIR,) * dice)


def _loaded_throws(kinds: Kinds) -> tuple[Ints, Ints, Floats]:
    grids = np.meshgrid(*map(faces_of, kinds), indexing="ij")
    rolls = np.stack(grids, axis=-1).reshape(-1, len(kinds))
    for kind in set(kinds):
        dice = [die for die, own in enumerate(kinds) if own == kind]
        rolls[:, dice] = np.sort(rolls[:, dice], axis=1)
    code = np.ravel_multi_index(tuple(rolls.T), (_BASE,) * len(kinds))
    _, first, of_roll = np.unique(code, return_index=True, return_inverse=True)
    weights = reduce(np.kron, (np.array([w / max(kind) for w in kind if w]) for kind in kinds))
    return of_roll, rolls[first], np.bincount(of_roll, weights) / weights.sum()


@cache
def _number_of_code() -> Ints:
    numbers = np.zeros(_BASE**_BASE, np.int16)
    numbers[[sum(_BASE**face for face in dice) for dice in FACES]] = np.arange(len(FACES))
    return numbers


@cache
def _rank_of_faces() -> Ints:
    return np.argsort(sorted(range(len(FACES)), key=FACES.__getitem__))
