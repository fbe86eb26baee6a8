"""Cutting a run's games into spans, and adding up their results in order."""

import itertools
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from sim.base.arrays import Array, Ints
from sim.base.progress import progress
from sim.policy.policy import Policy
from sim.simulator.dispatch.cluster import Cluster, connect
from sim.simulator.dispatch.cores import Cores
from sim.simulator.field import Field
from sim.simulator.tally import Tally

_SEATS_PER_SPAN = 400_000
"""About a tenth of a second's work, counted in seats at a tabulated game."""
_COST_OF_ASKING, _COST_OF_A_PLAYER, _COST_OF_A_TABLE = 10, 4_000, 1_000
_scheduler = ContextVar[str | None]("scheduler", default=None)


class Played(NamedTuple):
    span: range
    rows: Array


def run(
    field: Field,
    tally: Tally,
    jobs: int | None,
    *,
    done: int = 0,
    until: int | None = None,
    keep_games: bool = False,
) -> Iterator[Played]:
    """Play the games from `done` on into `tally`. Yields in order, each time that it is whole."""
    total, scheduler = field.games * len(tally.tables) if until is None else until, _scheduler.get()
    venue = Cores(jobs) if scheduler is None else Cluster(scheduler, jobs)
    fair_share = (total - done) // (4 * venue.workers)
    spans, ahead = itertools.tee(_spans(field, tally.tables, done, total, fair_share))
    results = venue.play(field, ((s, _touched(field, tally, s)) for s in ahead), keep_games)
    with progress("playing", total, "games") as advance, closing(results):
        advance(done)
        for counts, span in zip(results, spans, strict=True):
            tally.add(field.table(span), counts)
            advance(len(span))
            yield Played(span, counts.rows)


def _touched(field: Field, tally: Tally, span: range) -> Ints:
    return tally.tables[field.table(span) : (span.stop - 1) // field.games + 1]


def _spans(field: Field, tables: Ints, done: int, total: int, fair_share: int) -> Iterator[range]:
    """Cut the run into pieces of similar work. The cuts have no effect on the results."""
    entrants = (field.every_entrant(number)[0] for number in field.bots)
    costs = [
        (1 if each.playbook.width else _COST_OF_ASKING) if isinstance(each, Policy) else None
        for each in entrants
    ]
    longest = max(fair_share, 10_000)
    while done < total:
        stop, budget = done, _SEATS_PER_SPAN
        while budget > 0 and stop < min(total, done + longest):
            table, played = divmod(stop, field.games)
            cost = sum(costs[bot] or _COST_OF_A_PLAYER for bot in tables[table].tolist())
            games = min(field.games - played, min(total, done + longest) - stop, budget // cost + 1)
            stop, budget = stop + games, budget - games * cost - _COST_OF_A_TABLE * field.players
        yield range(done, stop)
        done = stop


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Play the runs inside this block on the Dask cluster at this address, if there is one."""
    if scheduler is not None:
        with connect(scheduler):  # a wrong address should not cost any work or any files
            pass
    token = _scheduler.set(scheduler)
    try:
        yield
    finally:
        _scheduler.reset(token)
