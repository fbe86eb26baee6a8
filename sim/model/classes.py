"""Classes of throws: those of one hand that a policy cannot tell apart, with their keeps."""

from collections.abc import Hashable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.model import moves
from sim.model.course import terms_of
from sim.model.hands import FACES_NUMBER, Hands, throws_of
from sim.rulebook.ruleset import Rules

NO_BANK = -(2**40)
"""Stands for the best bankable move of a throw that has none."""


class Detail(IntEnum):
    """How much of a throw a policy looks at. Each level splits the classes of the one before."""

    BEST_KEEPS = 0
    """Only the most points that leave each hand."""
    ALL_KEEPS = 1
    FACES = 2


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


@lru_cache(maxsize=32)
def classes_of(rules: Rules, detail: Detail) -> Classes:
    step, throws = terms_of(rules).step, throws_of(rules)
    if rules.exact_target and detail < Detail.ALL_KEEPS:  # even the least keep matters there
        return classes_of(rules, Detail.ALL_KEEPS)
    numbers: dict[Hashable, int] = {}
    example: list[int] = []
    of_throw, keeps = [], []
    for number, throw in enumerate(throws.each):
        seen: dict[Hashable, tuple[int, ...]] = {}
        for keep, hand in zip(throw.keeps, throws.next_hands[number], strict=True):
            row = keep.points // step, hand, throws.faces[number], FACES_NUMBER[keep.dice]
            seen.setdefault((hand, row[:2], row)[detail], row)
        look = [row[:2] for row in seen.values()] if detail < Detail.FACES else [number]
        of_throw.append(
            numbers.setdefault((throws.hand[number], throw.ending, *look), len(numbers))
        )
        if len(numbers) > len(example):
            example.append(number)
            keeps.append(list(seen.values()))

    def best_bank(rows: list[tuple[int, ...]]) -> int:
        banks = (moves.pack(row[0], row[1], 1) for row in rows if throws.hands.bankable[row[1]])
        return int(next(banks, NO_BANK))

    def fitting(rows: list[tuple[int, ...]], room: int) -> int:
        fits = [row for row in rows if row[0] <= room]
        return moves.FARKLE if rows and not fits else best_bank(fits)

    columns = np.array([row for rows in keeps for row in rows], np.int64).T
    rooms = np.union1d(0, columns[0]).tolist() if rules.exact_target else []
    real = throws.hand[[number for number in example if number < throws.first_offer]]
    return Classes(
        hands=throws.hands,
        first=frozen(np.searchsorted(real, range(len(throws.hands.dice) + 1))),
        of_roll=frozen(np.array(of_throw)[throws.of_roll], np.uint32),
        of_throw=frozen(of_throw),
        example=frozen(example),
        chance=frozen(np.bincount(of_throw, throws.chance)),
        ending=frozen([moves.OF_ENDING[throws.each[n].ending] for n in example], np.int32),
        best_bank=frozen(list(map(best_bank, keeps))),
        keeps=Keeps(frozen(np.cumsum([0, *map(len, keeps)])), *map(frozen, columns)),
        fitting=frozen(
            np.reshape([fitting(rows, r) for r in rooms for rows in keeps], (-1, len(keeps))),
            np.int64,
        ),
        row_of_room=frozen(np.searchsorted(rooms, range(max(rooms, default=0) + 1), "right") - 1),
    )


def keeps_in(classes: Classes, throws: Ints, room: Ints | None = None) -> tuple[Ints, Ints, Ints]:
    """The indices of these throws' keeps, each keep's throw, and each throw's first offset.

    `room` has the most points that fit after each throw, and must leave it some keep.
    """
    first, numbers = classes.keeps.first, classes.of_throw[throws]
    counts = first[numbers + 1] - first[numbers]
    starts = np.cumsum(counts) - counts
    owner = np.repeat(np.arange(len(numbers)), counts)
    keeps = first[numbers][owner] + np.arange(len(owner)) - starts[owner]
    if room is None or not classes.fitting.size:
        return keeps, owner, starts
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
