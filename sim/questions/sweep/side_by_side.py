"""Running pieces of exact work in threads, with the results and errors of one after another."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

from sim.base.limits import cores, using_cores

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(
    prepare: Callable[[T], Callable[[], R]], pieces: Iterable[T], workers: int
) -> Iterator[R]:
    """Each piece's result, in order. At most `workers` are under way, and share the allowed cores.

    Pieces are prepared in the caller's thread, so only the work itself needs to be thread-safe.
    """
    if workers < 2:
        yield from (prepare(piece)() for piece in pieces)
        return
    free, started, share = threading.Semaphore(workers), deque[Future[R]](), cores() // workers

    def run(work: Callable[[], R], result: Future[R]) -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)
        finally:
            free.release()

    try:
        for piece in pieces:
            free.acquire()
            while started and started[0].done():
                yield started.popleft().result()
            try:
                with using_cores(max(1, share)):
                    work, context = prepare(piece), copy_context()
            except Exception:
                yield from _drained(started)  # an earlier piece's error comes first
                raise
            started.append(Future())
            # As a daemon, it does not hold up the exit after Ctrl-C.
            threading.Thread(target=context.run, args=(run, work, started[-1]), daemon=True).start()
        yield from _drained(started)
    except Exception:
        wait(started)
        raise


def _drained(started: deque[Future[R]]) -> Iterator[R]:
    while started:
        yield started.popleft().result()
