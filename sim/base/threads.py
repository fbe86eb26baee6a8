"""Exact work on all cores. It is cut up so that no result depends on how many there are."""

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import islice
from threading import Event, Thread
from typing import TypeVar

from sim.base.limits import cores

T = TypeVar("T")
R = TypeVar("R")

_AHEAD_PER_CORE = 2
_SWITCH_SECONDS, _SECONDS_BETWEEN_LOOKS = 1e-4, 0.1
_abandoned = ContextVar[Event | None]("abandoned", default=None)
"""In any thread but the caller's: whether that has stopped waiting."""
_is_helper = ContextVar("is_helper", default=False)
_has_company = ContextVar("has_company", default=False)
"""On both sides of `together`."""


class _HandBack(BaseException):
    """Ends a task in a helper thread, and leaves it to the caller."""


def in_order(task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with helper threads that work a little ahead. The calling thread works too."""
    stop_if_abandoned()
    items = list(items)
    if len(items) < 2 or _is_helper.get() or (count := cores()) < 2:
        yield from map(task, items)
        return
    helpers, abandoned = _helpers(count - 1), Event()

    # A cancelled task stays in a busy pool's queue, so it must not keep its data alive.
    work = dict(enumerate(partial(task, item) for item in items))

    def help_with(place: int) -> R:
        _abandoned.set(abandoned)
        _is_helper.set(True)
        return work[place]()

    offered = (
        (item, helpers.submit(copy_context().run, help_with, place))
        for place, item in enumerate(items[1:], 1)
    )
    waiting = deque(islice(offered, _AHEAD_PER_CORE * count))
    try:
        yield task(items[0])
        while waiting:
            stop_if_abandoned()
            waiting.extend(islice(offered, 1))
            yield _first_result(task, waiting)
    finally:
        abandoned.set()
        work.clear()
        for _, future in waiting:
            future.cancel()


def together(own: Callable[[], T], other: Callable[[], R]) -> tuple[T, R]:
    """Like `own(), other()`, for two jobs that cannot keep all cores busy by themselves.

    `other` gets a thread of its own, and both may use `in_order`.
    """
    if _abandoned.get() or _has_company.get() or cores() < 2:
        return own(), other()
    # numba, pandas and matplotlib all use `catch_warnings`. Where two threads do, the last to leave
    # puts back what the other had set, which would silence the process's warnings for good.
    with warnings.catch_warnings():
        return _in_two_threads(own, other)


def _in_two_threads(own: Callable[[], T], other: Callable[[], R]) -> tuple[T, R]:
    abandoned, one_done, result = Event(), Event(), Future[R]()

    def run() -> None:
        _abandoned.set(abandoned)
        try:
            result.set_result(other())
        except BaseException as error:
            result.set_exception(error)
        finally:
            one_done.set()

    token = _has_company.set(True)
    try:
        _helpers(cores() - 1).submit(one_done.wait)  # one helper's core is taken until then
        with _quick_switching():
            # As a daemon, it does not hold up the exit after Ctrl-C.
            Thread(target=copy_context().run, args=[run], daemon=True).start()
            first = own()
        one_done.set()
        while wait([result], _SECONDS_BETWEEN_LOOKS).not_done:
            pass  # on Windows, Ctrl-C does not end an endless wait
        with suppress(_HandBack):
            return first, result.result()
        return first, other()
    finally:
        abandoned.set()
        one_done.set()
        _has_company.reset(token)


@contextmanager
def _quick_switching() -> Iterator[None]:
    """Or busy Python would keep the other thread waiting for 5 ms after each of its kernels."""
    if (usual := sys.getswitchinterval()) < 2 * _SWITCH_SECONDS:  # whoever did that will undo it
        yield
        return
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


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
