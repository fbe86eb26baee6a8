"""Throws as arrays, so that no kernel needs to know what a straight is.

A *roll* is an ordered throw, numbered from `6**dice` on, in base 6. A *throw* is a sorted
one, numbered as in `THROWS`. A *class* is a set of throws that a policy cannot tell apart.
"""

import itertools
from collections.abc import Hashable, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows, frozen
from sim.model import moves
from sim.model.course import terms_of
from sim.model.scoring import Keep, Throw, chances, scorer
from sim.rulebook.ruleset import Rules

THROWS = [throw for dice in range(1, 7) for throw in chances(dice)]
THROW_NUMBER = {throw: number for number, throw in enumerate(THROWS)}
NO_BANK = -(2**30)
"""Stands for the best bankable move of a throw that has none."""


class Detail(IntEnum):
    """How much of a throw a policy looks at. Each level splits the classes of the one before."""

    BEST_KEEPS = 0
    ALL_KEEPS = 1
    FACES = 2


class Keeps(NamedTuple):
    """The keeps of all classes end to end; those of class c start at `first[c]`, best first."""

    first: Ints
    points: Ints
    left: Ints
    throw: Ints
    kept: Ints


class Classes(NamedTuple):
    """The classes of throws. Those of n dice start at `first[n]`."""

    first: Ints
    of_roll: Ints
    of_throw: Ints
    example: Ints
    chance: Floats
    ending: Ints
    best_bank: Ints
    keeps: Keeps


class Ladder(NamedTuple):
    """The keeps of all classes as a tree, so that classes share the search for their best one.

    Rung r adds `option[r]` to the options on rung `below[r]`, and class c has those on `top[c]`.
    Rung 0 is empty, and the default keep of a class is its highest. Keeps that look alike are one
    option, of which `keep` holds an example.
    """

    below: Ints
    option: Ints
    top: Ints
    keep: Ints


@cache
def throw_of_roll() -> Ints:
    throw = np.zeros(2 * 6**6, np.uint16)
    for dice in range(1, 7):
        rolls = np.sort(np.indices((6,) * dice).reshape(dice, -1), axis=0)
        # Sorted rolls, numbered in base 6, fall in the same order as `THROWS`.
        _, rank = np.unique(np.ravel_multi_index(tuple(rolls), (6,) * dice), return_inverse=True)
        throw[6**dice : 2 * 6**dice] = THROW_NUMBER[(1,) * dice] + rank
    return frozen(throw)


@lru_cache(maxsize=32)
def classes_of(rules: Rules, detail: Detail) -> Classes:
    step = terms_of(rules).step
    throws = [_seen(scorer(rules)[dice], detail) for dice in THROWS if len(dice) <= rules.dice]
    of_throw, example = number_distinct([_signature(throw, detail) for throw in throws])
    examples = [throws[number] for number in example]
    keeps = [(throw, keep) for throw in examples for keep in throw.keeps]

    def best_bank(throw: Throw) -> int:
        free = rules.hot_dice == "optional"
        legal = [keep for keep in throw.keeps if free or keep.left < rules.dice]
        return moves.pack(legal[0].points // step, legal[0].left, 1) if legal else NO_BANK

    chance = [chances(len(throw.dice))[throw.dice] for throw in throws]
    rolls = throw_of_roll()[: 2 * 6**rules.dice]
    return Classes(
        first=frozen(np.searchsorted([len(t.dice) for t in examples], range(rules.dice + 2))),
        of_roll=frozen(of_throw[rolls], np.uint16),
        of_throw=of_throw,
        example=example,
        chance=frozen(np.bincount(of_throw, chance)),
        ending=frozen([moves.OF_ENDING[throw.ending] for throw in examples], np.int32),
        best_bank=frozen([best_bank(throw) for throw in examples], np.int32),
        keeps=Keeps(
            first=frozen(np.cumsum([0] + [len(throw.keeps) for throw in examples])),
            points=frozen([keep.points // step for _, keep in keeps], np.int64),
            left=frozen([keep.left for _, keep in keeps], np.int64),
            throw=frozen([THROW_NUMBER[throw.dice] for throw, _ in keeps], np.int64),
            kept=frozen([THROW_NUMBER[keep.dice] for _, keep in keeps], np.int64),
        ),
    )


def _seen(throw: Throw, detail: Detail) -> Throw:
    """The throw without the keeps that make no difference at this detail."""
    distinct: dict[Hashable, Keep] = {}
    for keep in throw.keeps:
        distinct.setdefault((keep.left, (keep.points, keep.left), keep)[detail], keep)
    return throw._replace(keeps=tuple(distinct.values()))


def _signature(throw: Throw, detail: Detail) -> Hashable:
    if detail is Detail.FACES:
        return throw.dice
    return len(throw.dice), throw.ending, tuple((keep.points, keep.left) for keep in throw.keeps)


def number_distinct(values: Sequence[Hashable]) -> tuple[Ints, Ints]:
    """Number the values in order of appearance: each one's number, and where each is first."""
    numbers: dict[Hashable, int] = {}
    numbered = frozen([numbers.setdefault(value, len(numbers)) for value in values], np.int64)
    return numbered, frozen(np.unique(numbered, return_index=True)[1])


def ladder_of(classes: Classes, look: Ints | None = None, *, default_only: bool = False) -> Ladder:
    """Keeps look alike if they have the same points, dice left and `look`."""
    keeps = classes.keeps
    examples, option_of = distinct_rows(
        keeps.points, keeps.left, keeps.left if look is None else look
    )
    rungs: dict[tuple[int, int], int] = {(0, 0): 0}
    top = []
    for first, end in itertools.pairwise(keeps.first):
        rung = 0
        for option in option_of[first : min(end, first + 1) if default_only else end][::-1]:
            rung = rungs.setdefault((rung, option + 1), len(rungs))
        top.append(rung)
    below, option = np.array(list(rungs)).T
    columns = below, np.maximum(option - 1, 0), top, examples
    return Ladder._make(frozen(column, np.uint32) for column in columns)


def keeps_in(classes: Classes, numbers: Ints) -> tuple[Ints, Ints, Ints]:
    """All keeps of the classes asked about: the keeps, whose each is, and where each's start."""
    first = classes.keeps.first
    counts = first[numbers + 1] - first[numbers]
    starts = np.cumsum(counts) - counts
    owner = np.repeat(np.arange(len(numbers)), counts)
    return first[numbers][owner] + np.arange(len(owner)) - starts[owner], owner, starts


def first_highest(ratings: Floats, owner: Ints, starts: Ints) -> Ints:
    """In each owner's run of ratings, the first place that holds its highest."""
    is_highest = ratings == np.maximum.reduceat(ratings, starts)[owner]
    places = np.where(is_highest, np.arange(len(owner)), len(owner))
    return np.asarray(np.minimum.reduceat(places, starts))
