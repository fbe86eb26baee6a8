"""The backward pass over one turn, with sets of dice of one shape as the lanes of a vector.

It is the pass of `best_turn/backward.py`, but here the lanes differ in their chances. A *cost* is
the mean number of turns that follow this one, so a win costs nothing and less is better.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Bools, Floats, aligned, frozen
from sim.base.threads import stop_if_abandoned
from sim.kernels.jit import inline, lean_kernel
from sim.kernels.vectors import WIDTH, all_of, plus, row, set_row, times, where_greater
from sim.model.hands import FRESH
from sim.rulebook.dice import Kinds
from sim.solver.loadouts.shapes import Choices, Shape

_MOST_DETOURS = 100_000


class Lanes(NamedTuple):
    """Some sets of one shape. The last is repeated to fill the vector."""

    shape: Shape
    chance: Floats
    """By [class, lane]."""
    hot_again: Floats

    @classmethod
    def of(cls, shape: Shape, sets: list[Kinds]) -> "Lanes":
        chance = shape.chances(sets + sets[-1:] * (-len(sets) % WIDTH))
        return cls(shape, chance, chance[shape.hot_again].sum(axis=0))

    def blank(self, *rows: int) -> Floats:
        """Zeros with a last axis of lanes, each row starting on a cache line."""
        return aligned(np.dtype(float), (*rows, len(self.hot_again)))


class LaneTurn:
    """The costs within one turn, for each lane.

    `legal` says by [total, hand] what may be banked. Its last total wins, and serves all above it
    up to `room`.
    """

    def __init__(self, lanes: Lanes, legal: Bools, room: int) -> None:
        self._lanes, self._legal, self._room = lanes, frozen(legal), room
        self._after = lanes.blank(*legal.shape)
        self.roll = lanes.blank(legal.shape[1])
        """By [hand, lane]: the cost of throwing, at the total that was last looked at."""

    def cost(self, bank: Floats, endings: Floats) -> Floats:
        """Before the first throw, given the costs by [total, lane] and by [ending, lane]."""
        self.start(endings)
        _play(*self._tables(endings), bank)
        return np.array(self.roll[FRESH])

    def start(self, endings: Floats) -> None:
        """Find the costs at the top, where only dice that must be thrown on cost anything."""
        top, barred = len(self._legal) - 1, np.flatnonzero(~self._legal[-1])
        if barred.tolist() == [FRESH]:  # forced hot dice, which can only lead back to themselves
            self._after[top] = 0
            self.throw(top, endings)
            self._after[top, FRESH] = self.roll[FRESH] / np.maximum(
                1 - self._lanes.hot_again, 1e-15
            )
            return
        for _ in range(_MOST_DETOURS if len(barred) else 0):
            self.throw(top, endings)
            before, self._after[top, barred] = self._after[top, barred], self.roll[barred]
            if np.allclose(before, self.roll[barred], rtol=1e-15, atol=0):
                return

    def throw(self, total: int, endings: Floats) -> None:
        """Fill `roll`, once all higher totals are chosen for."""
        _throw(*self._tables(endings), total)

    def choose(self, total: int, bank: Floats) -> None:
        _choose(self._legal, total, bank, self.roll, self._after)

    def _tables(self, endings: Floats) -> tuple[Choices, "_Tables"]:
        stop_if_abandoned()
        shape, chance, _ = self._lanes
        own = self._room, self._legal, self._after, endings, self.roll
        return shape.choices, _Tables(chance, *own)


class _Tables(NamedTuple):
    chance: Floats
    room: int
    legal: Bools
    after: Floats
    """By [total, hand, lane]: the cost once a keep has been made."""
    endings: Floats
    roll: Floats


@lean_kernel
def _play(choices: Choices, tables: _Tables, bank: Floats) -> None:
    for total in range(len(tables.legal) - 2, -1, -1):
        _throw(choices, tables, total)
        _choose(tables.legal, total, bank[total], tables.roll, tables.after)


@lean_kernel
def _choose(legal: Bools, total: int, bank: Floats, roll: Floats, after: Floats) -> None:
    for hand in range(uint64(len(roll))):
        bar = 0.0 if legal[total, hand] else np.inf
        for lane in range(uint64(len(bank))):
            after[total, hand, lane] = _less(bank[lane] + bar, roll[hand, lane])


@lean_kernel
def _throw(choices: Choices, tables: _Tables, total: int) -> None:
    chance, room, legal, after, endings, roll = tables
    first_class, first_keep, ending, points, left = choices
    hands, rows = uint64(len(roll)), uint64(roll.shape[1] // WIDTH)
    top, now, one = uint64(len(after) - 1), uint64(total), uint64(1)
    for part in range(rows):
        for hand in range(hands):
            cost = all_of(0.0)
            for throw in range(first_class[hand], first_class[hand + one]):
                keep, end = first_keep[throw], first_keep[throw + one]
                while keep < end and now + points[keep] > uint64(room):
                    keep += one
                if keep == end:
                    least = row(endings, ending[throw] * rows + part)
                elif now + points[keep] >= top and legal[top, left[keep]]:
                    continue  # it wins, which costs nothing
                else:
                    least = all_of(np.inf)
                while keep < end:
                    place = min(now + points[keep], top) * hands + left[keep]
                    own, keep = row(after, place * rows + part), keep + one
                    least = where_greater(own, least, least, own)
                cost = plus(cost, times(row(chance, throw * rows + part), least))
            set_row(roll, hand * rows + part, cost)


@inline
def _less(one: float, other: float) -> float:
    """`min` is slower, as it minds NaN."""
    return one if one < other else other
