"""Scoring arrays of throws."""

from functools import lru_cache

import numpy as np
from numba import uint64

from sim.base.arrays import Array, Ints, frozen
from sim.base.errors import InputError
from sim.kernels.jit import lean_kernel
from sim.model.hands import throws_of
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer


def score_throws(throws: Array, rules: Rules) -> Ints:
    """The best score of each throw, whose dice lie along the last axis."""
    scorer(rules).require_size(throws.shape[-1])
    if throws.dtype.kind == "f" and (abs(throws) < 2**31).all() and not (throws % 1).any():
        throws = throws.astype(np.int64)
    if throws.dtype.kind not in "iu":
        raise InputError(f"dice must be whole numbers, not {throws.dtype}")
    rows = frozen(throws.reshape(-1, throws.shape[-1]), throws.dtype.newbyteorder("="))
    points = np.empty(len(rows), np.int64)
    bad = _score(rows, _points_of_roll(rules, rows.shape[1]), points)
    if bad >= 0:
        raise InputError(f"a die must be from 1 to 6, but row {bad} is {rows[bad].tolist()}")
    return points.reshape(throws.shape[:-1])


@lru_cache(maxsize=16)
def _points_of_roll(rules: Rules, dice: int) -> Ints:
    throws = throws_of(rules)
    first, end = throws.hands.first_roll[throws.hands.with_dice(dice) + np.arange(2)]
    points = np.zeros(len(throws.hand), np.int32)
    np.maximum.at(points, throws.keeps.throw, throws.keeps.points)
    return frozen(points[throws.of_roll[first:end]])


@lean_kernel
def _score(throws: Ints, points_of_roll: Ints, points: Ints) -> int:
    """Fill in each throw's points, and return the first row with an impossible die, or -1."""
    for row in range(uint64(len(throws))):
        roll, impossible = uint64(0), False
        for die in range(uint64(throws.shape[1])):
            face = uint64(throws[row, die]) - uint64(1)
            roll, impossible = roll * uint64(6) + face, impossible | (face > uint64(5))
        if impossible:
            return int(np.int64(row))
        points[row] = points_of_roll[roll]
    return -1
