"""Exact work on all cores. It is cut up so that no result depends on how many there are.

The calling thread works too, and takes back any job that no helper has begun. So nobody waits for
a job that is only queued, and a job may itself call `in_order`. joblib's `Parallel` would not do
here: it looks for results every 10 ms, and a solver comes back every millisecond.
"""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import chain, count, islice
from threading import Event, Thread
from typing import Any, TypeVar

from sim.base.limits import cores

T = TypeVar("T")
R = TypeVar("R")

_AHEAD_PER_CORE, _SECONDS_BETWEEN_LOOKS = 2, 0.1
_abandoned = ContextVar[Event | None]("abandoned", default=None)
"""In a helper thread, an event that is set once its caller has stopped waiting."""


class _HandBack(BaseException):
    """Ends a job in a helper thread, and leaves it to the caller."""


def in_order(task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with helper threads that work a little ahead.

    Only the calling thread reads `items`, so a generator of them need not be thread-safe.
    """
    stop_if_abandoned()
    jobs = _jobs(task, items)
    first = list(islice(jobs, 2))
    if len(first) < 2 or (threads := cores()) < 2:
        for job in chain(first, jobs):
            yield job()
    else:
        start = _helpers(threads - 1).submit
        yield from _shared_out(chain(first, jobs), start, _AHEAD_PER_CORE * threads)


def together(own: Callable[[], T], other: Callable[[], R]) -> tuple[T, R]:
    """Like `own(), other()`, for two jobs that cannot keep all cores busy by themselves.

    `other` gets a thread of its own, and both may use `in_order`.
    """
    if _abandoned.get() or cores() < 2:
        return own(), other()
    one_done = Event()

    def run(job: Callable[[], Any]) -> Any:
        try:
            return job()
        finally:
            one_done.set()

    # numba, pandas and matplotlib all use `catch_warnings`. Where two threads do, the last to leave
    # puts back what the other had set, which would silence the process's warnings for good.
    with warnings.catch_warnings():
        try:
            _helpers(cores() - 1).submit(one_done.wait)  # `other` has this helper's core until then
            first, second = _shared_out(_jobs(run, [own, other]), lambda job: started(job)[1], 1)
        finally:
            one_done.set()
    return first, second


def started(job: Callable[[], R]) -> tuple[Thread, Future[R]]:
    """Start a job in a thread of its own, which does not hold up the exit as a pool's would."""
    result = Future[R]()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(job())
        except BaseException as error:
            result.set_exception(error)

    thread = Thread(target=copy_context().run, args=[run], daemon=True)
    thread.start()
    return thread, result


def require_caller() -> None:
    """Start this job again in the calling thread, if it is in a helper.

    So a user's code is only ever run by one thread, where Ctrl-C and time limits reach it.
    """
    if _abandoned.get():
        raise _HandBack


def stop_if_abandoned() -> None:
    """End this job if its caller has stopped waiting. A long job calls this now and then."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise _HandBack


def _jobs(task: Callable[[T], R], items: Iterable[T]) -> Iterator[Callable[[], R]]:
    """A job for each item. An error in reading them is a last job, so that it comes in its turn."""
    try:
        for item in items:
            yield partial(task, item)
    except Exception as error:
        failed = Future[R]()
        failed.set_exception(error)
        yield failed.result


def _shared_out(
    jobs: Iterator[Callable[[], R]], start: Callable[[Callable[[], R]], Future[R]], ahead: int
) -> Iterator[R]:
    """The jobs' results in order. All but the first are offered to helpers, through `start`."""
    abandoned, numbers, offered = Event(), count(), deque[tuple[int, Future[R]]]()
    # Helpers get jobs by number, or a cancelled one would keep its data in a busy pool's queue.
    by_number: dict[int, Callable[[], R]] = {}

    def help_with(number: int) -> R:
        _abandoned.set(abandoned)
        return by_number[number]()

    def offer(most: int) -> None:
        for job in islice(jobs, most):
            by_number[number := next(numbers)] = job
            offered.append((number, start(partial(copy_context().run, help_with, number))))

    try:
        own = next(jobs)
        offer(ahead)
        yield own()
        while offered:
            stop_if_abandoned()
            offer(1)
            _work_until_first_is_done(offered, by_number)
            number, future = offered.popleft()
            job = by_number.pop(number)
            yield job() if isinstance(future.exception(), _HandBack) else future.result()
    finally:
        abandoned.set()
        by_number.clear()
        for _, future in offered:
            future.cancel()


def _work_until_first_is_done(
    offered: deque[tuple[int, Future[R]]], by_number: dict[int, Callable[[], R]]
) -> None:
    """Do the jobs that no helper has begun, and then wait for the first of all."""
    for place, (number, future) in enumerate(list(offered)):
        if offered[0][1].done():
            return
        if future.cancel():
            result = Future[R]()
            offered[place] = number, result
            try:
                result.set_result(by_number[number]())
            except Exception as error:  # an earlier job's error comes first
                result.set_exception(error)
                break
    while not offered[0][1].done():
        stop_if_abandoned()
        with suppress(TimeoutError):  # on Windows, Ctrl-C does not end an endless wait
            offered[0][1].exception(_SECONDS_BETWEEN_LOOKS)


@cache
def _helpers(threads: int) -> ThreadPoolExecutor:
    """A pool of so many threads, which is kept for the next call."""
    return ThreadPoolExecutor(threads, "dice10000")


if hasattr(os, "register_at_fork"):  # the child would have the pools, but none of their threads
    os.register_at_fork(after_in_child=_helpers.cache_clear)
