"""Playing spans with player classes, which hold Python's lock and so need a process for each core.

A run starts in this process, and moves to workers once they are ready, if it is long enough. At
the first span that a worker gives up on, it comes back for good. So what players keep, print or
raise is just as if all games had been played here, in order.
"""

import itertools
import pickle
import queue
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import joblib
import psutil

from sim.base import container
from sim.base.progress import announce, notice, restart_estimates
from sim.simulator.dispatch import worker
from sim.simulator.dispatch.worker import Answer, Unfit, Worker
from sim.simulator.field import Field, Span
from sim.simulator.tally import SpanCounts
from sim.usercode.libraries import is_library

T = TypeVar("T")
_SPAN_SECONDS, _TRIAL_SECONDS = 0.2, 0.3
_SECONDS_FOR_A_WORKER = 1.5
"""The least work that repays starting one."""
_MOST_CHECKING = 0.05


class Processes:
    def __init__(self, jobs: int | None, games: int) -> None:
        self.workers, self._games_left = jobs or int(joblib.cpu_count()), games
        self.games_with_players, self._seconds_left = 1, 0.0
        self._untold: Unfit | None = None

    def play(self, field: Field, spans: Iterator[Span], keep_games: bool) -> Generator[SpanCounts]:
        """What `field.play` gives for each span, in order."""
        started, taken = time.monotonic(), deque[Span]()
        for span in spans:
            yield self._here(field, span, keep_games)
            if time.monotonic() - started >= _TRIAL_SECONDS and (count := self._useful()) > 1:
                try:
                    yield from self._spread(field, spans, keep_games, count, taken)
                except Unfit as reason:
                    self._untold = reason
                break
        for span in itertools.chain(taken, spans):
            yield self._here(field, span, keep_games)

    def _useful(self) -> int:
        """How many workers would pay, and fit in memory if each grows as large as this process."""
        count = min(self.workers, int(self._seconds_left / _SECONDS_FOR_A_WORKER))
        if count < 2:
            return count
        free = min(psutil.virtual_memory().available, container.memory_left())
        return min(count, int(free // psutil.Process().memory_info().rss))

    def _here(self, field: Field, span: Span, keep_games: bool) -> SpanCounts:
        started = time.monotonic()
        counts = field.play(*span, keep_games)
        if self._untold:  # only now, as an error would have said more
            notice(f"playing on one core, because {self._untold}")
            self._untold = None
        self._pace(field, span, Answer(counts, time.monotonic() - started, 0))
        return counts

    def _spread(
        self, field: Field, spans: Iterator[Span], keep_games: bool, count: int, taken: deque[Span]
    ) -> Iterator[SpanCounts]:
        """Play the rest with so many workers. `taken` has the spans that they have yet to do."""
        if any(is_library(each._function) for each in field.player_classes):
            raise Unfit("there is no telling what an installed player class keeps between games")
        started = time.monotonic()
        _packed(worker.state, field)  # the first pickle leaves marks on classes
        if time.monotonic() - started > _MOST_CHECKING * self._seconds_left + _SPAN_SECONDS:
            return  # the players have more data than is worth sending
        greeting, state = _packed(worker.greeting, field), _packed(worker.state, field)
        with _workers(count) as (threads, workers):
            greeted = [threads.submit(each.ask, greeting) for each in workers]
            while wait(greeted, 0).not_done:
                if (span := next(spans, None)) is None:
                    return
                yield self._here(field, span, keep_games)
                if _packed(worker.state, field) != state:
                    raise Unfit(worker.KEEPS_STATE)
            idle, flying = queue.SimpleQueue[Worker](), deque[Future[Answer]]()
            for each, ready in zip(workers, greeted, strict=True):
                ready.result()
                idle.put(each)
            restart_estimates()
            announce(f"on {count} cores from now on, playing", self._seconds_left / count)
            while True:
                for span in itertools.islice(spans, 2 * count - len(flying)):
                    taken.append(span)
                    flying.append(threads.submit(_ask, idle, pickle.dumps((*span, keep_games))))
                if not flying:
                    return
                answer = flying.popleft().result()
                self._pace(field, taken.popleft(), answer)
                yield answer.counts

    def _pace(self, field: Field, span: Span, answer: Answer) -> None:
        """Cut spans short enough for progress and checkpoints, however slow a player is."""
        _, games, tables = span
        each, self._games_left = (
            max(answer.seconds, 1e-6) / len(games),
            self._games_left - len(games),
        )
        self._seconds_left = each * self._games_left
        if field.has_player_class[tables].any():
            fitting = max(_SPAN_SECONDS, answer.seconds_checking / _MOST_CHECKING) / each
            self.games_with_players = max(1, min(int(fitting), 4 * self.games_with_players))


def _packed(pack: Callable[[Field], T], field: Field) -> T:
    try:
        return pack(field)
    except Exception:
        raise Unfit(worker.CANNOT_BE_SENT) from None


@contextmanager
def _workers(count: int) -> Iterator[tuple[ThreadPoolExecutor, list[Worker]]]:
    """Workers, with a thread to wait on each. None of them outlives the block."""
    workers: list[Worker] = []
    threads = ThreadPoolExecutor(count)
    try:
        try:
            workers.extend(Worker() for _ in range(count))
        except OSError as error:
            raise Unfit(f"no process can be started: {error}") from None
        yield threads, workers
    finally:
        for each in workers:
            each.kill()
        threads.shutdown(cancel_futures=True)
        for each in workers:
            each.close()


def _ask(idle: "queue.SimpleQueue[Worker]", task: bytes) -> Answer:
    free = idle.get()
    try:
        answer: Answer = free.ask(task)
        return answer
    finally:
        idle.put(free)
