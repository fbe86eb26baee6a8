"""Cutting a run's games into spans, and adding up their results in order."""

import itertools
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar

from sim.base.arrays import Array, Ints
from sim.base.progress import progress
from sim.policy.policy import Policy
from sim.simulator.dispatch.cluster import Cluster, connect
from sim.simulator.dispatch.cores import Cores, is_configured
from sim.simulator.dispatch.processes import Processes
from sim.simulator.field import Field
from sim.simulator.schedule import Round
from sim.simulator.stepwise import Entrant
from sim.simulator.tally import Tally

_SEATS_PER_SPAN = 400_000
"""The work in a span, as seats at tabulated games. It takes about a tenth of a second."""
_COST_OF_ASKING, _COST_OF_A_TABLE = 10, 1_000
_scheduler = ContextVar[str | None]("scheduler", default=None)

Venue = Cores | Processes | Cluster


def run(
    field: Field,
    tally: Tally,
    jobs: int | None,
    *,
    round_: Round | None = None,
    done: int = 0,
    until: int | None = None,
    expected: int = 0,
    keep_games: bool = False,
) -> Iterator[tuple[range, Array]]:
    """Play the games from `done` on into `tally`, and yield each span with its kept games.

    Spans come in order, so at each yield the tally holds just the games up to the span's end.
    `expected` is about how many the run will have, if further rounds may follow.
    """
    round_ = round_ or field.one_round
    games = range(done, round_.stop if until is None else until)
    venue = _venue(field, jobs, len(games))
    spans, ahead = itertools.tee(_spans(field, tally.tables, round_, games, venue))
    tasks = ((round_, span, tally.tables[round_.tables_of(span)]) for span in ahead)
    results = venue.play(field, tasks, keep_games)
    with progress("playing", max(games.stop, expected), "games") as advance, closing(results):
        advance(done)
        for counts, span in zip(results, spans, strict=True):
            tally.add(round_.tables_of(span).start, counts)
            advance(len(span))
            yield span, counts.rows


def _venue(field: Field, jobs: int | None, games: int) -> Venue:
    if (scheduler := _scheduler.get()) is not None:
        return Cluster(scheduler, jobs)
    return Processes(jobs, games) if field.player_classes and not is_configured() else Cores(jobs)


def _spans(
    field: Field, tables: Ints, round_: Round, games: range, venue: Venue
) -> Iterator[range]:
    """Cut the games into pieces of similar work. The cuts have no effect on the results."""
    entrants = (field.every_entrant(number)[0] for number in field.bots)
    costs = list(map(_cost_of_a_seat, entrants))
    done, longest = games.start, max(len(games) // (4 * venue.workers), 10_000)
    while done < games.stop:
        stop, end, budget = done, min(games.stop, done + longest), _SEATS_PER_SPAN
        while budget > 0 and stop < end:
            table, played = round_.locate(stop)
            seats = [costs[bot] for bot in tables[table].tolist()]
            cost = sum(seats) if all(seats) else _SEATS_PER_SPAN // venue.games_with_players + 1
            more = min(round_.games - played, end - stop, budget // cost + 1)
            stop, budget = stop + more, budget - more * cost - _COST_OF_A_TABLE * field.players
        yield range(done, stop)
        done = stop


def _cost_of_a_seat(entrant: Entrant) -> int:
    """What a bot adds to a game's work; 0 for a player class, whose pace the venue sets."""
    if not isinstance(entrant, Policy):
        return 0
    return 1 if entrant.playbook.width else _COST_OF_ASKING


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
