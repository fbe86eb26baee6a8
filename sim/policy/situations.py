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
from sim.model.course import Terms, terms_of
from sim.rulebook.ruleset import Rules

OFF_GRID = 2**40


class Situations(NamedTuple):
    """Scores in steps, from the mover's side. A rival past the goal means a last turn."""

    score: Ints
    rival: Ints
    farkles: Ints
    rival_farkles: Ints

    def take(self, which: Any) -> "Situations":
        return Situations(*(column[which] for column in self))

    def aspects(self, terms: Terms) -> dict[str, Array]:
        return self._asdict() | {"entered": self.score > 0, "last_turn": self.rival >= terms.goal}

    @classmethod
    def one(cls, score: int, rival: int, farkles: int = 0, rival_farkles: int = 0) -> "Situations":
        return cls(*(np.array([value]) for value in (score, rival, farkles, rival_farkles)))

    @classmethod
    def of_game(cls, game: Game) -> "Situations":
        step, pair = terms_of(game.rules).step, (game.player, game.rival)
        return cls.one(*(game.scores[p] // step for p in pair), *(game.farkles[p] for p in pair))


EVERYTHING = frozenset(Situations._fields)
ABOUT_RIVALS = frozenset({"rival", "rival_farkles"})


class Offsets(NamedTuple):
    """A situation's number is the sum of one entry from each; the last entry serves all above."""

    score: Ints
    rival: Ints
    farkles: Ints
    rival_farkles: Ints


class Grid:
    """The situations that differ in the aspects given.

    An aspect is a field of `Situations`, or one of the coarser "entered" and "last_turn".
    """

    def __init__(self, rules: Rules, aspects: Collection[str]) -> None:
        terms = self.terms = terms_of(rules)
        axes = [_ignored()] * 4
        if "score" in aspects:
            axes[0] = _each(terms.lowest, terms.goal - 1)
        elif "entered" in aspects and terms.entry > terms.min_bank:
            axes[0] = _split(terms.lowest, 1)
        if "rival" in aspects:
            values, places = _each(terms.lowest, highest_score(rules))
            axes[1] = values, np.append(places, -1)
        elif "last_turn" in aspects and terms.final_round:
            axes[1] = _split(terms.lowest, terms.goal)
        for axis in (2, 3):
            if Situations._fields[axis] in aspects:
                axes[axis] = _each(0, terms.farkle_counts - 1)
        self.values = [values for values, _ in axes]
        self.shape = tuple(map(len, self.values))
        self.size = math.prod(self.shape)
        self.offsets = Offsets(
            *(
                frozen(np.where(places < 0, OFF_GRID, places * math.prod(self.shape[axis + 1 :])))
                for axis, (_, places) in enumerate(axes)
            )
        )

    def situations(self, numbers: Ints | None = None) -> Situations:
        """The situations with these numbers, or all of them."""
        places = np.unravel_index(np.arange(self.size) if numbers is None else numbers, self.shape)
        return Situations(*(v[place] for v, place in zip(self.values, places, strict=True)))

    def number(self, situations: Situations) -> Ints:
        """Each situation's number; `size` for one that is off the grid."""
        return np.minimum(offset_of(self.offsets, self.terms.lowest, situations), self.size)


def offset_of(offsets: Offsets, lowest: int, situations: Situations) -> Ints:
    parts = zip(offsets, situations, (lowest, lowest, 0, 0), strict=True)
    return np.asarray(sum(part.take(column - low, mode="clip") for part, column, low in parts))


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


def _ignored() -> tuple[Ints, Ints]:
    return _each(0, 0)


def _each(lowest: int, highest: int) -> tuple[Ints, Ints]:
    """An axis: its values, and the place on it of each value from the lowest on."""
    return np.arange(lowest, highest + 1), np.arange(highest + 1 - lowest)


def _split(lowest: int, border: int) -> tuple[Ints, Ints]:
    return np.array([0, border]), np.append(np.zeros(border - lowest, np.int64), 1)
