"""Playing spans with player classes, which hold Python's lock and so need a process for each core.

A run starts in this process, and moves to workers once they are ready, if it is long enough. At
the first span that a worker gives up on, it comes back for good. So what players keep, print or
raise is just as if all games had been played here, in order.
"""

import itertools
import multiprocessing
import os
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from typing import Any

import psutil
from joblib.externals import loky

from sim.base.limits import cores_present, memory_free
from sim.base.progress import change_of_pace, notice
from sim.simulator.dispatch import worker
from sim.simulator.dispatch.worker import PlayedSpan, Unfit
from sim.simulator.field import Field, Span
from sim.simulator.tally import SpanCounts
from sim.usercode.libraries import is_library

_SPAN_SECONDS, _TRIAL_SECONDS = 0.2, 0.3
_SECONDS_FOR_A_WORKER = 1.5
"""The least work that repays starting a worker."""
_MOST_CHECKING = 0.05
"""The largest share of the time that may go into checking the players' state."""
_THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


class Processes:
    """A run with player classes: in this process at first, and then in loky's workers."""

    def __init__(self, jobs: int | None, games: int) -> None:
        self.workers, self._games_left = jobs or cores_present(), games
        self.games_with_players, self._seconds_left = 1, 0.0
        self._untold: str | None = None
        """Why the run has come back to this process, until the user has been told."""

    def play(self, field: Field, spans: Iterator[Span], keep_games: bool) -> Generator[SpanCounts]:
        """What `field.play` gives for each span, in order."""
        started, taken = time.monotonic(), deque[Span]()
        for span in spans:
            yield self._here(field, span, keep_games)
            if time.monotonic() - started >= _TRIAL_SECONDS and (count := self._useful()) > 1:
                try:
                    yield from self._spread(field, spans, keep_games, count, taken)
                except Unfit as reason:
                    self._untold = str(reason)
                except loky.BrokenProcessPool:
                    self._untold = "another process has died"
                break
        for span in itertools.chain(taken, spans):
            yield self._here(field, span, keep_games)

    def _useful(self) -> int:
        """How many workers would pay, and fit in memory if each grows as large as this process."""
        count = min(self.workers, int(self._seconds_left / _SECONDS_FOR_A_WORKER))
        if count < 2:
            return count
        return min(count, int(memory_free() // psutil.Process().memory_info().rss))

    def _here(self, field: Field, span: Span, keep_games: bool) -> SpanCounts:
        started = time.monotonic()
        counts = field.play(*span, keep_games)
        if self._untold:  # only now, as an error would have said more
            notice(f"playing on one core, because {self._untold}")
            self._untold = None
        self._pace(field, span, PlayedSpan(counts, time.monotonic() - started, 0))
        return counts

    def _spread(
        self, field: Field, spans: Iterator[Span], keep_games: bool, count: int, taken: deque[Span]
    ) -> Iterator[SpanCounts]:
        """Play the rest with so many workers. `taken` has the spans that they have yet to do."""
        if any(is_library(each._function) for each in field.player_classes):
            raise Unfit("there is no telling what an installed player class keeps between games")
        try:
            started = time.monotonic()
            field.players_state()  # the first pickle leaves marks on classes
            if time.monotonic() - started > _MOST_CHECKING * self._seconds_left + _SPAN_SECONDS:
                return  # the players have more data than is worth sending
            greeting, state = worker.greeting(field), field.players_state()
        except Exception:
            raise Unfit(worker.CANNOT_BE_SENT) from None
        with _workers(count, greeting) as (pool, ready):
            while wait([ready], 0).not_done:
                if (span := next(spans, None)) is None:
                    return
                yield self._here(field, span, keep_games)
                if not _has_state(field, state):
                    raise Unfit(worker.KEEPS_STATE)
            ready.result()
            change_of_pace()
            flying = deque[Future[PlayedSpan]]()
            while True:
                for span in itertools.islice(spans, 2 * count - len(flying)):
                    taken.append(span)
                    flying.append(pool.submit(worker.play, span, keep_games))
                if not flying:
                    return
                played = flying.popleft().result()
                self._pace(field, taken.popleft(), played)
                yield played.counts

    def _pace(self, field: Field, span: Span, played: PlayedSpan) -> None:
        """Cut spans short enough for progress and checkpoints, however slow a player is."""
        _, games, tables = span
        seconds_a_game = max(played.seconds, 1e-6) / len(games)
        self._games_left -= len(games)
        self._seconds_left = seconds_a_game * self._games_left
        if field.has_player_class[tables].any():
            fitting = max(_SPAN_SECONDS, played.seconds_checking / _MOST_CHECKING) / seconds_a_game
            self.games_with_players = max(1, min(int(fitting), 4 * self.games_with_players))


def _has_state(field: Field, state: object) -> bool:
    """Whether the players still hold just what they did."""
    try:
        return field.players_state() == state
    except Exception:  # they have come to hold something that has no pickle
        return False


@contextmanager
def _workers(count: int, greeting: bytes) -> Iterator[tuple[Any, Future[None]]]:
    """A pool whose workers end with the block, and a future for the first of them to be ready."""
    settings = {name: os.environ.get(name, "1") for name in _THREAD_LIMITS}
    settings |= {"DICE10000_PROGRESS": "0", "PYTHONOPTIMIZE": str(sys.flags.optimize)}
    with ExitStack() as afterwards:
        try:
            lifeline, _ = map(afterwards.enter_context, multiprocessing.Pipe(duplex=False))
            with _safe_path():
                pool = loky.ProcessPoolExecutor(
                    count, initializer=worker.start, initargs=(greeting, lifeline), env=settings
                )
                afterwards.callback(pool.shutdown, kill_workers=True)
                ready = pool.submit(worker.report_ready)
        except Exception as error:  # a daemon process may have no children, for one
            raise Unfit(f"no process can be started: {error}") from None
        yield pool, ready


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keep a user's `random.py` in the current folder from the Pythons that start in this block.

    loky's `env` would not reach the processes that track its semaphores.
    """
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop("PYTHONSAFEPATH", None)
