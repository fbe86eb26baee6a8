"""Names for the arrays that the stages pass around."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

_SLOTS_PER_ROW = 8


def frozen(values: Any, dtype: Any = None) -> Array:
    """A contiguous read-only array. numba compiles anew for writable ones, so tables never are."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def record(fields: list[Any]) -> np.dtype[Any]:
    """A structured type whose fields are attributes in plain Python, as they are in kernels."""
    return np.dtype((np.record, np.dtype(fields, align=True)))


def aligned(kind: np.dtype[Any], shape: tuple[int, ...] = (1,)) -> Array:
    """Zeros that start on a cache line: a vector that straddles two is slow."""
    size = kind.itemsize * math.prod(shape)
    space = np.zeros(size + 64, np.uint8)
    return space[-space.ctypes.data % 64 :][:size].view(kind).reshape(shape)


def distinct_rows(*columns: Array) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, and for every row which of those it equals."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    if not len(key):
        return key, key.copy()
    for column in columns:
        lowest = int(column.min())
        span = int(column.max()) - lowest + 1
        if size * span >= 2**62:
            found, key = np.unique(key, return_inverse=True)
            size = len(found)
        if span > 1:
            key *= span
            key += column.astype(np.int64, copy=False) - lowest
            size *= span
    if size <= _SLOTS_PER_ROW * len(key):
        return _distinct_below(key, size)
    _, first, which = np.unique(key, return_index=True, return_inverse=True)
    return first, which


def _distinct_below(key: Ints, size: int) -> tuple[Ints, Ints]:
    """The first places and the inverse that `np.unique` gives, by slots in place of sorting."""
    slots = np.full(size, len(key))
    np.minimum.at(slots, key, np.arange(len(key)))
    taken = np.flatnonzero(slots < len(key))
    first, slots[taken] = slots[taken], np.arange(len(taken))
    return first, slots[key]


def spread(sizes: Ints, which: Ints) -> tuple[Ints, Ints]:
    """Give each row the items of one of some lists of these sizes, which stand end to end.

    Returns the row and the item of every such pair, row after row.
    """
    return runs((np.cumsum(sizes) - sizes)[which], sizes[which])


def runs(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Count on from each start, so many times. Returns each number's run, and the number."""
    run = np.repeat(np.arange(len(starts)), counts)
    return run, np.arange(len(run)) + (starts - (np.cumsum(counts) - counts))[run]
