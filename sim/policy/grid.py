"""Grids that number the situations which a policy tells apart.

A grid sees a table as a game of two: the mover against the leading rival.
"""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np

from sim.base.arrays import Array, Ints, frozen
from sim.best_turn.cutoffs import highest_score
from sim.kernels.jit import inline
from sim.model.course import Terms, higher, pick, terms_of
from sim.model.situations import Situations
from sim.rulebook.ruleset import Rules

AXES = "score", "rival", "farkles", "rival_farkles", "ends_round", "round"
EVERYTHING = frozenset(AXES)
BEYOND_THE_GRID = frozenset({"scores", "seat", "any_round", "streak"})
"""Aspects that no grid has: the scores of a larger table, and what is counted only for a bot."""
ABOUT_RIVALS = frozenset({"rival", "rival_farkles"})


def aspect_of(situations: Situations, aspect: str, terms: Terms) -> Array:
    """One of `AXES` in each situation, or one of the coarser "entered" and "last_turn"."""
    if aspect == "entered":
        return situations.score > 0
    if aspect == "last_turn":
        return situations.is_last_turn(terms)
    return np.asarray(getattr(situations, aspect))


class Grid:
    """The situations that differ in the aspects given, numbered."""

    def __init__(self, rules: Rules, aspects: Collection[str]) -> None:
        terms = self.terms = terms_of(rules)
        whole = {
            "score": (terms.lowest, terms.goal - 1),
            "rival": (terms.lowest, highest_score(rules) if "rival" in aspects else 0),
            "farkles": (0, terms.farkle_counts - 1),
            "rival_farkles": (0, terms.farkle_counts - 1),
            "ends_round": (0, int(terms.has_clock)),
            "round": (min(1, terms.rounds), terms.rounds),
        }
        coarse = {}
        if "entered" in aspects and terms.entry > terms.min_bank:
            coarse["score"] = 0, 1
        if "last_turn" in aspects and terms.has_last_turns:
            coarse["rival"] = terms.goal - 1, terms.goal
        if "last_turn" in aspects and terms.rounds:
            coarse["round"] = terms.rounds - 1, terms.rounds
        spans = [whole[axis] if axis in aspects else coarse.get(axis, (0, 0)) for axis in AXES]
        self.values = [np.arange(low, high + 1) for low, high in spans]
        self.shape = tuple(map(len, self.values))
        self.size = math.prod(self.shape)
        strides = [math.prod(self.shape[axis + 1 :]) for axis in range(len(AXES))]
        beyond = [self.size if axis == "rival" and axis in aspects else 0 for axis in AXES]
        self.axes = frozen(np.column_stack([spans, strides, beyond]))
        """By axis: its least and its most, its stride, and what is added above its most. That puts
        a rival who is past the highest score off the grid."""

    def situations(self, numbers: Ints | None = None) -> Situations:
        """The situations with these numbers, or all of them."""
        places = np.unravel_index(np.arange(self.size) if numbers is None else numbers, self.shape)
        *standings, ends_round, round = (v[at] for v, at in zip(self.values, places, strict=True))
        seat = 1 + ends_round if self.terms.has_clock else 0
        return Situations.of_two(*standings[:4], seat, round)

    def number(self, situations: Situations) -> Ints:
        """Each situation's number; `size` for one whose rival is off the grid."""
        return np.asarray(np.minimum(number_on(self.axes, situations), self.size))


def number_on(axes: Ints, situations: Situations) -> Ints:
    """Each situation's number on a grid with these axes. Off the grid, it is past the last."""
    number = np.zeros(situations.seat.shape, np.int64)
    for name, axis in zip(AXES, axes.tolist(), strict=True):
        if axis[1] > axis[0] or axis[3]:
            number += offset_on(axis, getattr(situations, name))
    return number


@inline
def offset_on(axis: Any, value: Any) -> Any:
    """What a value on one axis adds to a situation's number."""
    low, high, stride, beyond = axis[0], axis[1], axis[2], axis[3]
    return pick(value > high, (high - low) * stride + beyond, higher(value - low, 0) * stride)


@lru_cache(maxsize=64)
def grid_of(rules: Rules, aspects: frozenset[str] = EVERYTHING) -> Grid:
    return Grid(rules, aspects)
