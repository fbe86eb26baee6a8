"""A queue of numbered shares of work, from which kernels in several threads help themselves.

A thread that sleeps can take a millisecond to wake, on a virtual machine, and so can one that waits
for the GIL. Work that meets more often than that has to stay inside its kernels.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types

from sim.base.arrays import Ints
from sim.base.threads import in_order, stop_if_abandoned
from sim.kernels.jit import DISABLED, inline, write_in_place

NONE_LEFT, NONE_OPEN = -1, -2
_TAKEN, _FINISHED, _OPEN, _END = range(4)
_PATIENCE, _SECONDS_ASLEEP = 2_000_000, 1e-4
"""So many looks take a millisecond or two. After that, whoever is awaited may need this core."""


def work_through(shares: int, first_open: int, workers: Sequence[Callable[[Ints], int]]) -> None:
    """Each worker gets the queue, and works until `take` has no share. It returns that answer."""
    queue = np.array([0, 0, first_open, shares], np.int64)

    def keep_at(worker: Callable[[Ints], int]) -> None:
        try:
            while worker(queue) == NONE_OPEN:
                stop_if_abandoned()
                time.sleep(_SECONDS_ASLEEP)
        finally:
            queue[_END] = 0  # after an error, nobody is left waiting for its share

    list(in_order(keep_at, workers[:1] if DISABLED else workers))  # plain Python has no atomic swap


@inline
def take(queue: Ints) -> int:
    """The next share, once it is open. Nobody is counted on who holds none."""
    for _ in range(_PATIENCE):
        share = _read(queue, _TAKEN)
        if share >= _read(queue, _END):
            return NONE_LEFT
        if share < _read(queue, _OPEN) and _swap(queue, _TAKEN, share, share + 1):
            return share
    return NONE_OPEN


@inline
def finish(queue: Ints) -> bool:
    """Count a share as done. Returns whether it was the last of those that are open."""
    while True:
        done, opened = _read(queue, _FINISHED), _read(queue, _OPEN)
        if _swap(queue, _FINISHED, done, done + 1):
            return done + 1 == opened


@inline
def open_up_to(queue: Ints, end: int) -> None:
    """For whoever finished last."""
    _swap(queue, _OPEN, _read(queue, _OPEN), end)


def _read(queue: Ints, place: int) -> int:
    return int(queue[place])


def _swap(queue: Ints, place: int, expected: int, new: int) -> bool:
    """Write a number, unless another thread has been there first."""
    if is_unchanged := bool(queue[place] == expected):
        queue[place] = new
    return is_unchanged


def _address(context: Any, code: Any, kinds: Any, queue: Any, place: Any) -> Any:
    return code.gep(context.make_array(kinds[0])(context, code, queue).data, [place])


def _atomic_read(context: Any, code: Any, kinds: Any, *where: Any) -> Any:
    return code.load_atomic(_address(context, code, kinds, *where), "seq_cst", 8)


def _atomic_swap(context: Any, code: Any, kinds: Any, queue: Any, place: Any, *both: Any) -> Any:
    swapped = code.cmpxchg(_address(context, code, kinds, queue, place), *both, "seq_cst")
    return code.extract_value(swapped, 1)


write_in_place(_read, _atomic_read, types.int64)
write_in_place(_swap, _atomic_swap, types.boolean)
