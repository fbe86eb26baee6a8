"""Classes of throws: those of one hand that a policy cannot tell apart, with their keeps."""

from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, distinct_rows, frozen, runs
from sim.model import moves
from sim.model.course import terms_of
from sim.model.hands import Hands, Throws, throws_of
from sim.rulebook.keys import by_own_dice
from sim.rulebook.ruleset import Rules

NO_BANK = -(2**40)
"""Stands for the best bankable move of a throw that has none."""


class Detail(IntEnum):
    """How much of a throw a policy looks at. Each level splits the classes of the one before."""

    BEST_KEEPS = 0
    """Only the most points that leave each hand."""
    ALL_KEEPS = 1
    ALL_MOVES = 2
    """Also how many keeps come to the same, as a move that is drawn by chance depends on that."""
    FACES = 3


class Keeps(NamedTuple):
    """The keeps of all classes end to end; those of class c start at `first[c]`, best first."""

    first: Ints
    points: Ints
    hand: Ints
    """The hand that the keep leaves."""
    thrown: Ints
    kept: Ints
    """These two are places in `FACES`."""


class Classes(NamedTuple):
    """The classes of throws. Those of a hand start at `first[hand]`.

    `example`, `chance`, `ending` and `best_bank` are indexed by class. `example` is one throw of
    the class. Offers have a class for each hand, from `first[-1]` on.
    """

    hands: Hands
    first: Ints
    of_roll: Ints
    of_throw: Ints
    example: Ints
    chance: Floats
    ending: Ints
    best_bank: Ints
    keeps: Keeps
    fitting: Ints
    """Under an exact target, `best_bank` among the keeps that fit, or `FARKLE` if none does.

    It is by [`row_of_room[the most points that fit]`, class], and otherwise empty."""
    row_of_room: Ints


@by_own_dice(maxsize=32)
def classes_of(rules: Rules, detail: Detail, for_points: bool = False) -> Classes:
    if rules.exact_target and detail < Detail.ALL_KEEPS:  # even the least keep matters there
        return classes_of(rules, Detail.ALL_KEEPS, for_points)
    throws = throws_of(rules, True) if for_points else throws_of(rules)
    throw, points, hand, kept = throws.keeps
    looks = (hand,), (hand, points), (hand, kept), (hand, kept)
    seen = np.sort(distinct_rows(throw, *looks[detail])[0])
    of_throw: Ints = np.arange(len(throws.hand))
    if detail < Detail.FACES:
        of_throw = _alike(throws, throw[seen], moves.pack(points[seen], hand[seen], 0))
    example = np.unique(of_throw, return_index=True)[1]
    seen = seen[example[of_throw[throw[seen]]] == throw[seen]]
    keeps = Keeps(
        first=frozen(np.searchsorted(throw[seen], np.append(example, len(of_throw)))),
        points=frozen(points[seen] // terms_of(rules).step),
        hand=frozen(hand[seen]),
        thrown=frozen(throws.faces[throw[seen]], np.int64),
        kept=frozen(kept[seen]),
    )
    rooms = np.union1d(0, keeps.points).tolist() if rules.exact_target else []
    bankable, stuck = (
        throws.hands.bankable[keeps.hand],
        np.where(np.diff(keeps.first), moves.FARKLE, NO_BANK),
    )
    fitting = [_first_bank(keeps, keeps.points <= room, stuck) for room in rooms]
    real = throws.hand[example[example < throws.first_offer]]
    return Classes(
        hands=throws.hands,
        first=frozen(np.searchsorted(real, range(len(throws.hands.dice) + 1))),
        of_roll=frozen(of_throw[throws.of_roll], np.uint32),
        of_throw=frozen(of_throw),
        example=frozen(example),
        chance=frozen(np.bincount(of_throw, throws.chance)),
        ending=frozen(throws.ending[example], np.int32),
        best_bank=frozen(_first_bank(keeps, bankable, np.full(len(example), NO_BANK))),
        keeps=keeps,
        fitting=frozen(np.reshape(fitting, (-1, len(example))), np.int64),
        row_of_room=frozen(np.searchsorted(rooms, range(max(rooms, default=0) + 1), "right") - 1),
    )


def _alike(throws: Throws, owner: Ints, keeps: Ints) -> Ints:
    """Each throw's class: those of one hand with the same ending and keeps, as first met."""
    ends = (np.searchsorted(owner, range(len(throws.hand) + 1)) * keeps.itemsize).tolist()
    numbers: dict[object, int] = {}
    packed, cases = keeps.tobytes(), zip(throws.hand.tolist(), throws.ending.tolist(), strict=True)
    looks = zip(cases, (packed[first:end] for first, end in pairwise(ends)), strict=True)
    return np.array([numbers.setdefault(look, len(numbers)) for look in looks])


def _first_bank(keeps: Keeps, is_open: Bools, otherwise: Ints) -> Ints:
    """For each class, the move that banks the first of these keeps."""
    chosen = np.flatnonzero(is_open)
    numbers, first = np.unique(np.searchsorted(keeps.first, chosen, "right") - 1, return_index=True)
    banks = otherwise.astype(np.int64)
    banks[numbers] = moves.pack(keeps.points[chosen[first]], keeps.hand[chosen[first]], moves.STOP)
    return banks


def keeps_in(classes: Classes, throws: Ints, room: Ints | None = None) -> tuple[Ints, Ints, Ints]:
    """The indices of these throws' keeps, each keep's throw, and each throw's first offset.

    `room` has the most points that fit after each throw, and must leave it some keep.
    """
    first, numbers = classes.keeps.first, classes.of_throw[throws]
    counts = first[numbers + 1] - first[numbers]
    owner, keeps = runs(first[numbers], counts)
    if room is None or not classes.fitting.size:
        return keeps, owner, np.cumsum(counts) - counts
    fits = classes.keeps.points[keeps] <= room[owner]
    return keeps[fits], owner[fits], np.searchsorted(owner[fits], np.arange(len(numbers)))


def finest_needed(rules: Rules) -> Detail:
    """For the best play of one turn. These rules can make fewer points with a hand better."""
    return Detail.ALL_KEEPS if terms_of(rules).near_goal_differs else Detail.BEST_KEEPS


def first_highest(ratings: Floats, owner: Ints, starts: Ints) -> Ints:
    """In each owner's run of ratings, the first place that holds its highest."""
    is_highest = ratings == np.maximum.reduceat(ratings, starts)[owner]
    places = np.where(is_highest, np.arange(len(owner)), len(owner))
    return np.asarray(np.minimum.reduceat(places, starts))
