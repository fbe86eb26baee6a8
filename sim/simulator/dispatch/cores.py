"""Playing spans through joblib: in threads, unless `parallel_config` asks for something else."""

import itertools
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from sim.simulator.field import Field, Span

_LONG_WAVE, _SHORT_WAVE = 128, 2
"""How many spans joblib is given at a time, for each worker."""


def is_configured() -> bool:
    """Whether joblib's backend is settled, by a `parallel_config` or as this is its worker."""
    if _preference():
        return True
    threads, processes = (get_active_backend(prefer=kind)[0] for kind in ("threads", "processes"))
    return type(threads) is type(processes)


def _preference() -> str | None:
    """The kind of backend that a surrounding `parallel_config` requires or prefers, if any."""
    with joblib.parallel_config() as config:
        if config["require"] == "sharedmem":
            return "threads"
        return config["prefer"] if config["prefer"] in ("threads", "processes") else None


class _Dropped(Exception):
    """Ends joblib's results early. Closing them would warn of the tasks that are dropped."""


class Cores:
    """A run on joblib's backend."""

    games_with_players = 100
    """The most games in one span at a table with a player class."""

    def __init__(self, jobs: int | None) -> None:
        self._prefer = _preference() or "threads"
        backend, _ = get_active_backend(prefer=self._prefer)
        self._jobs, self._streams = jobs or -1, backend.supports_return_generator
        self._in_threads = getattr(backend, "uses_threads", False)
        self.workers: int = max(1, backend.effective_n_jobs(self._jobs))

    def play(self, field: Field, spans: Iterator[Span], keep_games: bool) -> Generator[Any]:
        """What `field.play` gives for each span, in order."""
        # joblib finishes tasks however slowly they are taken up, so rows come in short waves.
        # So does all that a backend hands over only at a wave's end, or checkpoints would stall.
        size = self.workers * (_LONG_WAVE if self._streams and not keep_games else _SHORT_WAVE)
        return_as = "generator" if self._streams else "list"
        play = field.play if self._in_threads else field.play_for_another
        # As arguments, large tables would be scattered by Dask, and be lost with their worker.
        calls = (joblib.delayed(partial(play, *span, keep_games))() for span in spans)
        go = joblib.Parallel(self._jobs, prefer=self._prefer, return_as=return_as, batch_size=1)
        with go:
            while wave := list(itertools.islice(calls, size)):
                results = go(wave)
                try:
                    # `yield from` would close the results before the threads are told to stop.
                    for result in results:  # noqa: UP028
                        yield result
                except BaseException:
                    field.stop.set()
                    if self._streams:
                        with suppress(_Dropped):
                            results.throw(_Dropped())
                    raise
