"""A playbook's rows of moves, each stored once."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Ints
from sim.kernels.jit import inline, lean_kernel

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_MOST_BUCKETS = 2**20


class RowPool(NamedTuple):
    """A hash table. Rows with the same bucket are linked, and row 0 ends a list.

    Whoever fills it counts the rows in use, and writes a new one just after those.
    """

    moves: Ints
    hashes: Ints
    earlier: Ints
    buckets: Ints
    weights: Ints

    @classmethod
    def starting_with(cls, first: Ints, most_rows: int) -> "RowPool":
        return cls(
            first[np.newaxis].copy(),
            np.zeros(1, np.uint64),
            np.zeros(1, np.uint32),
            np.zeros(min(1 << (most_rows // 8).bit_length(), _MOST_BUCKETS), np.uint32),
            np.cumprod(np.full(len(first), _HASH_FACTOR)),
        )

    def with_room(self, used: int, more: int) -> "RowPool":
        if used + more <= len(self.moves):
            return self
        size, grown = 1 << (used + more).bit_length(), []
        for old in self.moves, self.hashes, self.earlier:
            grown.append(np.empty((size, *old.shape[1:]), old.dtype))
            grown[-1][:used] = old[:used]
        return RowPool._make([*grown, self.buckets, self.weights])


@lean_kernel
def add_rows(moves: Ints, places: Ints, pool: RowPool, used: int) -> int:
    """Note where each row of another pool comes to stand. Returns this pool's new size."""
    places[0] = 0
    for other in range(uint64(1), uint64(len(places))):
        for number in range(uint64(moves.shape[1])):
            pool.moves[uint64(used), number] = moves[other, number]
        places[other] = place = place_of(used, pool)
        used += place == used
    return used


@inline
def place_of(new: int, pool: RowPool) -> int:
    """Where an equal row already stands, or else this row's own place, now entered in the pool."""
    digest = uint64(0)
    for number in range(uint64(len(pool.weights))):
        digest += uint64(pool.moves[uint64(new), number]) * pool.weights[number]
    bucket = np.int64(digest >> uint64(32)) & len(pool.buckets) - 1
    other = pool.buckets[bucket]
    while other:
        if pool.hashes[other] == digest:
            differences = 0
            for number in range(uint64(len(pool.weights))):
                differences |= pool.moves[other, number] ^ pool.moves[uint64(new), number]
            if not differences:
                return int(other)
        other = pool.earlier[other]
    pool.hashes[new], pool.earlier[new], pool.buckets[bucket] = digest, pool.buckets[bucket], new
    return new
