"""The win rate of one bot at a table of opponents, for sweeps and tuning."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

import numpy as np

from sim.base import options
from sim.base.arrays import Array, Floats
from sim.base.errors import InputError
from sim.base.limits import cores, memory_free, using_cores
from sim.base.options import Count
from sim.base.progress import notice
from sim.base.prose import count
from sim.base.threads import in_order
from sim.bot.kinds import Bot
from sim.pages.statistics import wilson
from sim.policy.policy import Policy
from sim.questions.sweep.near_best import too_close
from sim.roster import naming
from sim.rulebook.ruleset import Rules
from sim.simulator import simulation
from sim.solver.exactness import NotExact
from sim.solver.matches.exact_chances import ExactPolicies, exact_chances

DEFAULT_GAMES = 100_000
_RATE_COLUMNS = {"win_rate", "ci_low", "ci_high", "too_close"}


def column_name(parameter: str, taken: Iterable[str] = ()) -> str:
    """A parameter's name in a frame, which gives way to the frame's own columns."""
    return f"{parameter}_" if parameter in _RATE_COLUMNS.union(taken) else parameter


class Judge:
    """Finds win rates: exactly until a table has no exact answer, and then by simulation."""

    def __init__(
        self, rules: Rules, players: Count, games: Count | None, simulate: bool, jobs: Count | None
    ) -> None:
        self.rules, self.players, self.exact = rules, options.players(players), not simulate
        self._asked_for_games, self.jobs = games is not None, options.jobs(jobs)
        self._games = DEFAULT_GAMES if games is None else options.games(games)
        self._policies, self._opponents = ExactPolicies(rules), set[Bot]()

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

    def exact_rates(self, tables: Sequence[Sequence[Bot]]) -> Iterator[float]:
        """The first bot's exact win rate at each table, as far as there is one.

        From a table that has none, the judge simulates.
        """
        if not self.exact:
            return
        # The first table works out what the others share, such as the opponents' turns.
        alone = 0 if self._opponents else 1
        self._opponents.update(bot for table in tables for bot in table[1:])
        try:
            for some in tables[:alone], tables[alone:]:
                yield from self._evaluated(some)
        except NotExact as why:
            self.exact = False
            notice(f"simulating {self._games:,} games a setting: {why.reason}")

    def _evaluated(self, tables: Sequence[Sequence[Bot]]) -> Iterator[float]:
        """The first bot's exact win rate at each table. Only this thread prepares the bots."""
        prepared = map(self._prepared, tables)
        if (at_once := self._tables_at_once()) < 2:
            yield from map(_first_win_rate, prepared)
        else:
            with using_cores(None if len(tables) <= at_once else min(at_once, cores())):
                yield from in_order(_first_win_rate, prepared)

    def _prepared(self, table: Sequence[Bot]) -> list[Policy]:
        policies = self._policies.at(table)
        if table[0] not in self._opponents:
            self._policies.forget(table[0])
        return policies

    def _tables_at_once(self) -> int:
        """How many tables can be evaluated side by side in the memory that is free."""
        from sim.solver.board import board_of

        if self.players > 2:  # a race is mostly Python, which threads only slow down
            return 1
        # A match holds under a byte for each state, but for the worth of its offers.
        return int(
            memory_free() // (board_of(self.rules).states * (8 if self.rules.piggyback else 1))
        )

    def sampled_rates(self, tables: Sequence[Sequence[Bot]], seed: int) -> Floats:
        """The win rate of the first bot at each table."""
        # A bot that sits twice at a table needs an entry for each place.
        entries = list({(bot, place): 0 for table in tables for place, bot in enumerate(table)})
        number = {entry: place for place, entry in enumerate(entries)}
        seats = np.array([[number[bot, place] for place, bot in enumerate(t)] for t in tables])
        bots = [bot for bot, _ in entries]
        tally = simulation.simulate(bots, seats, self.rules, self._games, seed, self.jobs)
        return np.asarray(tally.wins[:, 0] / self._games)

    def intervals(self, rates: Floats) -> tuple[Floats, Floats]:
        return (rates, rates) if self.exact else wilson(rates * self._games, self._games)

    def rate_columns(self, rates: Floats, best: int) -> dict[str, Array]:
        """Each rate with its interval, and whether it is too close to the best to call."""
        low, high = self.intervals(rates)
        close = too_close(rates, rates[best], self.games) & (np.arange(len(rates)) != best)
        return {"win_rate": rates, "ci_low": low, "ci_high": high, "too_close": close}

    def mention_unused_games(self) -> None:
        if self.exact and self._asked_for_games:
            notice("the answer is exact, so --games was not needed; add --simulate to play them")


def _first_win_rate(policies: list[Policy]) -> float:
    return float(exact_chances(policies)[0].mean())
