"""Spreading a run's games over cores or a cluster, through joblib."""

import itertools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import joblib

from sim.base import extras
from sim.base.arrays import Array, Ints
from sim.base.errors import RunError
from sim.base.progress import progress
from sim.policy.policy import Policy
from sim.simulator.field import Field
from sim.simulator.tally import Tally

_SEATS_PER_SPAN = 400_000
"""About a tenth of a second's work, counted in seats at a tabulated game."""
_COST_OF_ASKING, _COST_OF_A_PLAYER, _COST_OF_A_TABLE = 10, 4_000, 1_000
_SPANS_PER_WAVE = 128
_CONNECT_SECONDS = 10


class Played(NamedTuple):
    span: range
    rows: Array


def run(
    field: Field, tally: Tally, jobs: int | None, *, done: int = 0, keep_games: bool = False
) -> Iterator[Played]:
    """Play the games from `done` on into `tally`. Yields in order, each time that it is whole."""
    total = field.games * len(tally.tables)
    workers = max(1, joblib.effective_n_jobs(jobs or -1))
    spans = _spans(field, tally.tables, done, (total - done) // (4 * workers))
    # joblib finishes tasks however slowly they are taken up, so rows come in short waves.
    wave_size = workers * (2 if keep_games else _SPANS_PER_WAVE)
    parallel = joblib.Parallel(jobs or -1, prefer="threads", return_as="generator", batch_size=1)
    with progress("playing", total, "games") as advance, parallel:
        advance(done)
        while wave := list(itertools.islice(spans, wave_size)):
            results = parallel(
                joblib.delayed(_play)(field, span, _touched(field, tally, span), keep_games)
                for span in wave
            )
            try:
                for (places, lengths, rows), span in zip(results, wave, strict=True):
                    tally.add(field.table(span), places, lengths)
                    advance(len(span))
                    yield Played(span, rows)
            except BaseException:
                field.stop.set()
                with warnings.catch_warnings(action="ignore"):  # about the tasks that are dropped
                    results.close()
                raise


def _play(field: Field, span: range, tables: Ints, keep_games: bool) -> tuple[Array, Ints, Array]:
    return field.play(span, tables, keep_games)


def _touched(field: Field, tally: Tally, span: range) -> Ints:
    return tally.tables[field.table(span) : (span.stop - 1) // field.games + 1]


def _spans(field: Field, tables: Ints, done: int, fair_share: int) -> Iterator[range]:
    """Cut the run into pieces of similar work. The cuts have no effect on the results."""
    entrants = map(field.entrant, range(len(field.bots)))
    costs = [
        (1 if each.playbook.width else _COST_OF_ASKING) if isinstance(each, Policy) else None
        for each in entrants
    ]
    total, longest = field.games * len(tables), max(fair_share, 10_000)
    while done < total:
        stop, budget = done, _SEATS_PER_SPAN
        while budget > 0 and stop < min(total, done + longest):
            table, played = divmod(stop, field.games)
            cost = sum(costs[bot] or _COST_OF_A_PLAYER for bot in tables[table].tolist())
            games = min(field.games - played, done + longest - stop, budget // cost + 1)
            stop, budget = stop + games, budget - games * cost - _COST_OF_A_TABLE * field.players
        yield range(done, stop)
        done = stop


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work to the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield
        return
    extras.require("dask", "--scheduler")
    from distributed import Client, KilledWorker

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    try:
        with client, joblib.parallel_config(backend="dask", wait_for_workers_timeout=60):
            yield
    except (KilledWorker, TimeoutError) as error:
        raise RunError(f"the cluster at {scheduler} failed: {error}") from None
