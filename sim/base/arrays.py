"""Names for the arrays that the stages pass around."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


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
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns if len(key) else ():
        lowest = int(column.min())
        span = int(column.max()) - lowest + 1
        if (int(key.max()) + 1) * span >= 2**62:
            key = np.unique(key, return_inverse=True)[1]
        key = key * span + (column.astype(np.int64) - lowest)
    _, first, which = np.unique(key, return_index=True, return_inverse=True)
    return first, which
