"""What stays the same throughout a turn, and grids that number its possible values."""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.base import parse
from sim.base.arrays import Array, Ints, frozen
from sim.base.errors import InputError
from sim.base.limits import MAX_POINTS
from sim.best_turn.cutoffs import highest_score, reach
from sim.game.game import Game
from sim.kernels.jit import inline
from sim.model.course import Terms, higher, is_last_turn, pick, terms_of
from sim.rulebook.ruleset import Rules


class Situations(NamedTuple):
    """Scores in steps, from the mover's side. A rival past the goal means a last turn."""

    score: Ints
    rival: Ints
    farkles: Ints
    rival_farkles: Ints

    def take(self, which: Any) -> "Situations":
        return Situations(*(column[which] for column in self))

    def aspects(self, terms: Terms) -> dict[str, Array]:
        last = is_last_turn(terms, self.rival)
        return self._asdict() | {"entered": self.score > 0, "last_turn": last}

    @classmethod
    def one(cls, score: int, rival: int, farkles: int = 0, rival_farkles: int = 0) -> "Situations":
        return cls(*(np.array([value]) for value in (score, rival, farkles, rival_farkles)))

    @classmethod
    def of_game(cls, game: Game) -> "Situations":
        step, pair = terms_of(game.rules).step, (game.player, game.rival)
        return cls.one(*(game.scores[p] // step for p in pair), *(game.farkles[p] for p in pair))


EVERYTHING = frozenset(Situations._fields)
ABOUT_RIVALS = frozenset({"rival", "rival_farkles"})


class Grid:
    """The situations that differ in the aspects given, numbered.

    An aspect is a field of `Situations`, or one of the coarser "entered" and "last_turn".
    """

    def __init__(self, rules: Rules, aspects: Collection[str]) -> None:
        terms = self.terms = terms_of(rules)
        spans = [(0, 0)] * 4
        if "score" in aspects:
            spans[0] = terms.lowest, terms.goal - 1
        elif "entered" in aspects and terms.entry > terms.min_bank:
            spans[0] = 0, 1
        if "rival" in aspects:
            spans[1] = terms.lowest, highest_score(rules)
        elif "last_turn" in aspects and terms.final_round:
            spans[1] = terms.goal - 1, terms.goal
        for axis in (2, 3):
            if Situations._fields[axis] in aspects:
                spans[axis] = 0, terms.farkle_counts - 1
        self.values = [np.arange(low, high + 1) for low, high in spans]
        self.shape = tuple(map(len, self.values))
        self.size = math.prod(self.shape)
        strides = [math.prod(self.shape[axis + 1 :]) for axis in range(4)]
        beyond = [0, self.size * ("rival" in aspects), 0, 0]
        self.axes = frozen(np.column_stack([spans, strides, beyond]))
        """Per field: min, max, stride, and an offset added above max. The rival's offset, if its
        score is an aspect, puts the number off the grid; the others are 0."""

    def situations(self, numbers: Ints | None = None) -> Situations:
        """The situations with these numbers, or all of them."""
        places = np.unravel_index(np.arange(self.size) if numbers is None else numbers, self.shape)
        return Situations(*(v[place] for v, place in zip(self.values, places, strict=True)))

    def number(self, situations: Situations) -> Ints:
        """Each situation's number; `size` for one whose rival is off the grid."""
        return np.asarray(np.minimum(number_on(self.axes, situations), self.size))


@inline
def number_on(axes: Any, situation: Any) -> Any:
    """A situation's number on a grid with these axes. Off the grid, it is past the last."""
    score, rival, farkles, rival_farkles = situation
    scores = offset_on(axes[0], score) + offset_on(axes[1], rival)
    return scores + offset_on(axes[2], farkles) + offset_on(axes[3], rival_farkles)


@inline
def offset_on(axis: Any, value: Any) -> Any:
    low, high, stride, beyond = axis[0], axis[1], axis[2], axis[3]
    return pick(value > high, (high - low) * stride + beyond, higher(value - low, 0) * stride)


@lru_cache(maxsize=64)
def grid_of(rules: Rules, aspects: frozenset[str] = EVERYTHING) -> Grid:
    return Grid(rules, aspects)


def checked_situation(
    rules: Rules, score: object, rival: object, farkles: object = 0, rival_farkles: object = 0
) -> Situations:
    """The situation that a user described in points."""
    terms = terms_of(rules)
    least, most = terms.lowest * terms.step, rules.target - 1
    rival_most = 100 * MAX_POINTS if rules.final_round else most
    counts = (
        parse.whole(count, "farkles in a row towards a penalty", 0, terms.farkle_counts - 1)
        for count in (farkles, rival_farkles)
    )
    return Situations.one(
        _in_steps(terms, score, "the mover's score", least, most),
        min(_in_steps(terms, rival, "a rival's score", least, rival_most), _hopeless(rules)),
        *counts,
    )


def checked_total(rules: Rules, total: object) -> int:
    return _in_steps(terms_of(rules), total, "the turn's total", 0, MAX_POINTS)


def _hopeless(rules: Rules) -> int:
    """A rival's score that no last turn can be expected ever to pass."""
    return terms_of(rules).goal + (reach(rules, 1e-15) if rules.final_round else 0)


def _in_steps(terms: Terms, value: object, name: str, least: int, most: int) -> int:
    steps, rest = divmod(parse.whole(value, name, least, most), terms.step)
    if rest:
        raise InputError(f"{name} cannot be {value}: these rules score in steps of {terms.step}")
    return steps
