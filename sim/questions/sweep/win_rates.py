"""The win rate of one bot at a table of opponents, for sweeps and tuning."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from sim.base import options
from sim.base.arrays import Array, Floats
from sim.base.errors import InputError, NotExact
from sim.base.limits import cores, memory_free, using_cores
from sim.base.options import Count
from sim.base.progress import counted, notice
from sim.base.prose import count
from sim.base.threads import in_order
from sim.bot.kinds import Bot
from sim.pages.statistics import wilson
from sim.policy.policy import Policy
from sim.questions.sweep.near_best import too_close
from sim.roster import naming
from sim.rulebook.ruleset import Rules
from sim.simulator import simulation
from sim.solver.matches.exact_chances import ExactPolicies, exact_chances

DEFAULT_GAMES = 100_000
_RATE_COLUMNS = {"win_rate", "ci_low", "ci_high", "too_close"}


def column_name(parameter: str, taken: Iterable[str] = ()) -> str:
    """A parameter's name in a frame, which gives way to the frame's own columns."""
    return f"{parameter}_" if parameter in _RATE_COLUMNS.union(taken) else parameter


class Rates(NamedTuple):
    """Win rates, and the number of games that each is as sure as. That is None for exact ones."""

    rates: Floats
    games: Floats | int | None

    def intervals(self) -> tuple[Floats, Floats]:
        if self.games is None:
            return self.rates, self.rates
        return wilson(self.rates * self.games, self.games)

    def columns(self, best: int) -> dict[str, Array]:
        """Each rate with its interval, and whether it is too close to the best to call."""
        rates, (low, high) = self.rates, self.intervals()
        close = too_close(rates, rates[best], self.games) & (np.arange(len(rates)) != best)
        return {"win_rate": rates, "ci_low": low, "ci_high": high, "too_close": close}


class Judge:
    """Finds win rates: exactly until a table has no exact answer, and then by simulation.

    A table's rates are a row: one for each seat if they are asked `by_seat`, or else one for all.
    """

    def __init__(
        self,
        rules: Rules,
        players: Count,
        games: Count | None,
        simulate: bool,
        jobs: Count | None,
        by_seat: bool = False,
    ) -> None:
        self.rules, self.players, self.exact = rules, options.players(players), not simulate
        self._asked_for_games, self.jobs = games is not None, options.jobs(jobs)
        self._games = DEFAULT_GAMES if games is None else options.games(games)
        self._policies, self._opponents = ExactPolicies(rules), set[Bot]()
        self.by_seat = by_seat
        self._latest: Bot | None = None

    @property
    def games(self) -> int | None:
        return None if self.exact else self._games

    def opponents(self, resolver: naming.Resolver, against: Iterable[naming.BotLike]) -> list[Bot]:
        """The opponents, repeated to fill the table."""
        bots = resolver.bots(against)
        if not 0 < len(bots) < self.players:
            room, remedy = count(self.players - 1, "opponent"), "; raise --players" if bots else ""
            raise InputError(
                f"a table of {self.players} has room for {room}, not {len(bots)}{remedy}"
            )
        return list(islice(cycle(bots), self.players - 1))

    def rates(self, tables: Sequence[Sequence[Bot]], seed: int) -> tuple[Floats, int | None]:
        """The first bot's win rates at each table, and the games behind each if they are played."""
        rates = self.all_exact_rates(tables)
        return (rates, None) if self.exact else self.sampled_rates(tables, seed)

    def all_exact_rates(self, tables: Sequence[Sequence[Bot]]) -> Floats:
        """The rows of `exact_rates` as one array, with their progress shown."""
        task = f"evaluating tables of {self.players}"
        return np.array(list(counted(task, self.exact_rates(tables), "tables", len(tables))))

    def exact_rates(self, tables: Sequence[Sequence[Bot]]) -> Iterator[Floats]:
        """The first bot's exact win rates at each table, as far as there are any.

        From a table that has none, the judge simulates.
        """
        if not self.exact:
            return
        # The first table works out what the others share, such as the opponents' turns.
        alone = 0 if self._opponents else 1
        self._opponents.update(bot for table in tables for bot in table[1:])
        try:
            for some in tables[:alone], tables[alone:]:
                for chances in self._evaluated(some):
                    yield chances if self.by_seat else chances.mean(keepdims=True)
        except NotExact as why:
            self.simulate_because(why.reason)

    def simulate_because(self, reason: str) -> None:
        if self.exact:
            self.exact = False
            notice(f"simulating {self._games:,} games a setting: {reason}")

    def _evaluated(self, tables: Sequence[Sequence[Bot]]) -> Iterator[Floats]:
        """The first bot's chances by seat at each table. Only this thread prepares the bots."""
        prepared = map(self._prepared, tables)
        if (at_once := self._tables_at_once()) < 2:
            yield from map(_first_chances, prepared)
        else:
            with using_cores(None if len(tables) <= at_once else min(at_once, cores())):
                yield from in_order(_first_chances, prepared)

    def _prepared(self, table: Sequence[Bot]) -> list[Policy]:
        """A table's policies. A setting's is kept only for as long as its tables follow on."""
        if self._latest and self._latest is not table[0] and self._latest not in self._opponents:
            self._policies.forget(self._latest)
        self._latest = table[0]
        return self._policies.at(table)

    def _tables_at_once(self) -> int:
        """How many tables can be evaluated side by side in the memory that is free."""
        from sim.solver.board import board_of

        if self.players > 2:  # a race is mostly Python, which threads only slow down
            return 1
        # A match holds under a byte for each state, but for the worth of its offers.
        return int(
            memory_free() // (board_of(self.rules).states * (8 if self.rules.piggyback else 1))
        )

    def sampled_rates(
        self, tables: Sequence[Sequence[Bot]], seed: int, sharing: int = 1
    ) -> tuple[Floats, int]:
        """The first bot's win rates at each table, and the games behind each.

        Where so many tables are `sharing` a setting's games, or seats are told apart, every table
        plays whole rotations of the seats.
        """
        games = self._games
        if self.by_seat or sharing > 1:
            games = math.ceil(games / (sharing * self.players)) * self.players
        # A bot that sits twice at a table needs an entry for each place.
        entries = list({(bot, place): 0 for table in tables for place, bot in enumerate(table)})
        number = {entry: place for place, entry in enumerate(entries)}
        seats = np.array([[number[bot, place] for place, bot in enumerate(t)] for t in tables])
        bots = [bot for bot, _ in entries]
        tally = simulation.simulate(bots, seats, self.rules, games, seed, self.jobs)
        if self.by_seat:
            return tally.wins_by_seat[:, 0] / (games // self.players), games // self.players
        return tally.wins[:, :1] / games, games

    def mention_unused_games(self) -> None:
        if self.exact and self._asked_for_games:
            notice("the answer is exact, so --games was not needed; add --simulate to play them")


def _first_chances(policies: list[Policy]) -> Floats:
    return np.asarray(exact_chances(policies)[0])
