"""Playing spans on a Dask cluster. joblib's backend for it waits for ever on a failed task."""

import asyncio
import itertools
import logging
import math
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle

from sim.base import extras, own_code
from sim.base.errors import InputError, RunError
from sim.base.progress import notice
from sim.base.version import __version__
from sim.simulator.field import Field, Span

_CONNECT_SECONDS, _ANSWER_SECONDS, _SECONDS_BETWEEN_LOOKS = 10, 30, 0.5
_SECONDS_FOR_A_FIRST_WORKER, _SECONDS_FOR_A_NEW_WORKER = 60, 20
_TASKS_PER_THREAD = 3
_GONE = "its scheduler no longer answers"


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address."""
    extras.require("dask", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with _silenced("distributed.client"), _silenced("distributed.batched"), client:
        yield client


@contextmanager
def _silenced(logger: str) -> Iterator[None]:
    """Drop a logger's records, as those of a broken-off run would bury our own message."""

    def never(record: logging.LogRecord) -> bool:
        return False

    logging.getLogger(logger).addFilter(never)
    try:
        yield
    finally:
        logging.getLogger(logger).removeFilter(never)


class Cluster:
    """One run on a cluster. It has its own client, as closing that drops all the run's tasks."""

    games_with_players = 200
    """The most games in one span at a table with a player class."""

    def __init__(self, address: str, jobs: int | None) -> None:
        self._address, self._jobs = address, jobs
        with connect(address) as client:
            self._threads, _ = self._capacity(client)
        self.workers = max(1, min(self._threads, jobs or self._threads))
        self._looked, self._empty_since = -math.inf, math.inf
        self._patience = _SECONDS_FOR_A_NEW_WORKER if self._threads else _SECONDS_FOR_A_FIRST_WORKER

    def play(self, field: Field, spans: Iterator[Span], keep_games: bool) -> Generator[Any]:
        """What `field.play` gives for each span, in order."""
        with connect(self._address) as client:
            try:
                yield from self._results(client, field, spans, keep_games)
            except (InputError, RunError):
                raise
            except Exception as error:
                raise self._failure(_cause(error, client)) from error

    def _results(
        self, client: Any, field: Field, spans: Iterator[Span], keep_games: bool
    ) -> Iterator[Any]:
        import dask

        # The scheduler makes a task's result again if its worker dies, but not scattered data. So
        # Dask is kept from warning that what is large should be scattered.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
            parcel = client.submit(bytes, cloudpickle.dumps(field), pure=False)
        play, flying = _task(), deque[Future[Any]]()
        while True:
            most = min(self._jobs or math.inf, _TASKS_PER_THREAD * max(1, self._threads))
            for span in itertools.islice(spans, max(0, int(most) - len(flying))):
                task = client.submit(play, parcel, pickle.dumps((*span, keep_games)), pure=False)
                # A timeout on `task.result` would break off a slow download each time.
                fetch = client.gather(task, asynchronous=True)
                flying.append(asyncio.run_coroutine_threadsafe(fetch, client.loop.asyncio_loop))
            if not flying:
                return
            if wait([flying[0]], _SECONDS_BETWEEN_LOOKS).done:
                self._empty_since = math.inf  # a paused worker still finishes what it has begun
                yield flying.popleft().result()
            self._watch(client)

    def _watch(self, client: Any) -> None:
        """Follow the cluster's size. Dask itself would wait for ever for a worker."""
        now = time.monotonic()
        if now < self._looked + _SECONDS_BETWEEN_LOOKS:
            return
        self._looked, (self._threads, paused) = now, self._capacity(client)
        lack = "only paused workers" if paused else "no workers"
        if self._threads:
            self._empty_since, self._patience = math.inf, _SECONDS_FOR_A_NEW_WORKER
        elif self._empty_since == math.inf:
            self._empty_since = now
            notice(f"the cluster has {lack}; waiting up to {self._patience} seconds for one to run")
        elif now > self._empty_since + self._patience:
            why = "; Dask pauses workers that are short of memory" if paused else ""
            raise self._failure(f"it has had {lack} for {self._patience} seconds{why}")

    def _capacity(self, client: Any) -> tuple[int, int]:
        """The threads that can take a task, and those of paused workers, which cannot."""
        if client.status == "running":
            with suppress(OSError):
                running, every = (
                    sum(client.sync(count, callback_timeout=_ANSWER_SECONDS).values())
                    for count in (client.scheduler.ncores_running, client.scheduler.ncores)
                )
                return running, every - running
        raise self._failure(_GONE)

    def _failure(self, cause: str) -> RunError:
        return RunError(
            f"the cluster at {self._address} failed: {cause}\n"
            "If the run has --out, repeat the command with --resume once that is mended."
        )


def _cause(error: Exception, client: Any) -> str:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    # A download, which goes through the scheduler, may notice before the client does.
    if client.status != "running" or isinstance(error, CommClosedError):
        return _GONE
    if isinstance(error, KilledWorker):
        return "its workers keep dying; a bot may crash them, or they may be short of memory"
    if isinstance(error, CancelledError):
        return "its scheduler dropped the run's tasks"
    return str(error) if type(error) is ImportError else f"{type(error).__name__}: {error}"


def _task() -> Callable[[bytes, bytes], object]:
    """The function that a worker runs for a span, given the pickled field and arguments.

    It is nested, and so is sent by value: the scheduler and the worker may lack this package.
    Every task checks, because workers may join at any time.
    """
    # Clones at different commits share a version number, and may not play alike.
    wanted, digest = __version__, own_code.digest()

    def play_span(field: bytes, arguments: bytes) -> object:
        from distributed import get_worker

        def unfit(problem: str) -> ImportError:
            return ImportError(f"the worker at {get_worker().address} {problem}")

        try:
            from sim.base.version import __version__ as found
        except ImportError:
            raise unfit(f"lacks dice10000; install {wanted} there") from None
        if found != wanted:
            raise unfit(f"has dice10000 {found}; install {wanted} there")
        try:
            from sim.base import own_code

            is_same = own_code.digest() == digest
        except ImportError:
            is_same = False
        if not is_same:
            raise unfit(f"has other code as dice10000 {found}; install the same copy there")
        return pickle.loads(field).play_for_another(*pickle.loads(arguments))

    return play_span
