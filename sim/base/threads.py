"""Exact work on all cores. It is cut up so that no result depends on how many there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import islice
from threading import Event
from typing import TypeVar

from sim.base.limits import cores

T = TypeVar("T")
R = TypeVar("R")

_AHEAD_PER_CORE = 2
_abandoned = ContextVar[Event | None]("abandoned", default=None)
"""In a helper thread: whether its caller has stopped waiting."""


class _HandBack(BaseException):
    """Ends a task in a helper thread, and leaves it to the caller."""


def in_order(task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with helper threads that work a little ahead. The calling thread works too."""
    items = list(items)
    if len(items) < 2 or _abandoned.get() or (count := cores()) < 2:
        yield from map(task, items)
        return
    helpers, abandoned = _helpers(count - 1), Event()

    def help_with(item: T) -> R:
        _abandoned.set(abandoned)
        return task(item)

    offered = ((item, helpers.submit(copy_context().run, help_with, item)) for item in items[1:])
    waiting = deque(islice(offered, _AHEAD_PER_CORE * count))
    try:
        yield task(items[0])
        while waiting:
            waiting.extend(islice(offered, 1))
            yield _first_result(task, waiting)
    finally:
        abandoned.set()
        for _, future in waiting:
            future.cancel()


def require_caller() -> None:
    """Start this task again in the calling thread, if it is in another.

    So a user's code is only ever run by one thread, where Ctrl-C and time limits reach it.
    """
    if _abandoned.get():
        raise _HandBack


def stop_if_abandoned() -> None:
    """A long task calls this now and then, so that it does not outlast Ctrl-C."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise _HandBack


def _first_result(task: Callable[[T], R], waiting: deque[tuple[T, Future[R]]]) -> R:
    """Until it is there, take on the tasks that no helper has started."""
    for place, (item, future) in enumerate(list(waiting)):
        if waiting[0][1].done():
            break
        if future.cancel():
            waiting[place] = item, Future()
            waiting[place][1].set_result(task(item))
    item, future = waiting.popleft()
    with suppress(_HandBack):
        return future.result()
    return task(item)


@cache
def _helpers(count: int) -> ThreadPoolExecutor:
    """They are kept, since a solver comes back to them every millisecond."""
    return ThreadPoolExecutor(count, "dice10000")


if hasattr(os, "register_at_fork"):  # the child would have the pools, but none of their threads
    os.register_at_fork(after_in_child=_helpers.cache_clear)
