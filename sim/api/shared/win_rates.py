"""The win rate of one bot at a table of opponents, for sweeps and tuning."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice

import numpy as np

from sim.api.shared import options
from sim.api.shared.exact_chances import ExactPolicies, NotExact, exact_chances
from sim.api.shared.options import Count
from sim.base.arrays import Floats
from sim.base.errors import InputError
from sim.base.progress import notice
from sim.base.prose import count
from sim.bot.kinds import Bot
from sim.results.statistics import wilson
from sim.roster import naming
from sim.rulebook.ruleset import Rules
from sim.simulator import simulation

DEFAULT_GAMES = 100_000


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
            raise InputError(
                f"a table of {self.players} has room for {count(self.players - 1, 'opponent')}, "
                f"not {len(bots)}" + "; raise --players" * bool(bots)
            )
        return list(islice(cycle(bots), self.players - 1))

    def exact_rate(self, bot: Bot, opponents: Sequence[Bot]) -> float | None:
        """The bot's exact win rate. If there is none, the judge simulates from now on."""
        try:
            chances = exact_chances(self._policies.at([bot, *opponents]))
        except NotExact as why:
            self.exact = False
            notice(f"simulating {self._games:,} games a setting: {why.reason}")
            return None
        self._opponents.update(opponents)
        if bot not in self._opponents:
            self._policies.forget(bot)
        return float(chances[0].mean())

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

    def mention_unused_games(self) -> None:
        if self.exact and self._asked_for_games:
            notice("the answer is exact, so --games was not needed; add --simulate to play them")
