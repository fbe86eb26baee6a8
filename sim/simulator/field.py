"""The bots of one run, with all that a worker needs to play any of its games."""

import threading
import uuid
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import cloudpickle
import numpy as np

from sim.base import cache
from sim.base.arrays import Array, Ints
from sim.base.progress import progress
from sim.policy.bot import Bot
from sim.policy.policy import Policy
from sim.rulebook.ruleset import Rules
from sim.simulator import stepwise
from sim.simulator.lanes import Lanes
from sim.simulator.layout import BOT_TALLY, GAME_ROW, LENGTH_BINS, Counts
from sim.simulator.stepwise import Entrant
from sim.simulator.tally import bin_shift

_DECISIONS_PER_GAME = 50


class Field:
    """Sent to another process, it takes the bots along and prepares them again there."""

    def __init__(
        self,
        bots: Sequence[Bot],
        games_by_bot: Sequence[int],
        rules: Rules,
        players: int,
        games: int,
        seed: int,
        max_turns: int,
    ) -> None:
        self.bots, self.rules, self.players = bots, rules, players
        self.games, self.seed, self.max_turns = games, seed, max_turns
        self._games_by_bot, self._no_cache = games_by_bot, cache.is_bypassed()
        self._entrants: dict[int, Entrant] = {}
        self._lock, self.stop = threading.Lock(), threading.Event()

    def prepare(self) -> None:
        with progress("preparing the bots", len(self.bots), "bots") as advance:
            for number in range(len(self.bots)):
                self.entrant(number)
                advance(1)

    def entrant(self, number: int) -> Entrant:
        bot = self.bots[number]
        if id(bot) not in self._entrants:
            with self._lock, cache.bypassed(self._no_cache):
                if id(bot) not in self._entrants:
                    decisions = self._games_by_bot[number] * _DECISIONS_PER_GAME
                    made = stepwise.entrant(bot, self.rules, self.players, decisions)
                    self._entrants[id(bot)] = made
        return self._entrants[id(bot)]

    def play(self, span: range, tables: Ints, keep_games: bool) -> tuple[Array, Ints, Array]:
        """Play a span of the run's games, which is numbered table after table.

        `tables` are those that the span touches. Returns their tallies by [table, place], the
        game lengths, and the games' rows if they are kept.
        """
        places, lengths = np.zeros(tables.shape, BOT_TALLY), np.zeros(LENGTH_BINS, np.int64)
        rows = np.zeros(len(span) * keep_games, GAME_ROW)
        lanes, shift = Lanes(self.max_turns), bin_shift(self.rules)
        for table, (bots, tally) in enumerate(zip(tables, places, strict=True), self.table(span)):
            before = table * self.games
            games = range(max(span.start - before, 0), min(span.stop - before, self.games))
            counts = Counts(tally, lengths, rows, span.start - before, shift)
            entrants = [self.entrant(bot) for bot in bots.tolist()]
            policies = [each for each in entrants if isinstance(each, Policy)]
            if len(policies) == len(entrants):
                lanes.seat(policies, counts, len(games))
                lanes.play(self.seed, table, games, self.stop.is_set)
            else:
                self._play_stepwise(entrants, table, games, counts)
        return places, lengths, rows

    def table(self, span: range) -> int:
        """The table at which a span starts."""
        return span.start // self.games

    def _play_stepwise(
        self, entrants: Sequence[Entrant], table: int, games: range, counts: Counts
    ) -> None:
        for number in games:
            if self.stop.is_set():
                return
            played = stepwise.play_game(
                entrants, self.rules, self.seed, table, number, self.max_turns
            )
            stepwise.count_game(*played, number, counts)

    @cached_property
    def _parcel(self) -> bytes:
        seating = self.bots, self._games_by_bot, self.rules, self.players
        arguments = *seating, self.games, self.seed, self.max_turns
        # The token keeps a worker from taking another run's prepared bots for this one's.
        return bytes(cloudpickle.dumps((uuid.uuid4(), arguments, self._no_cache)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self._parcel,)


@lru_cache(maxsize=1)
def _unpacked(parcel: bytes) -> Field:
    _, arguments, no_cache = cloudpickle.loads(parcel)
    with cache.bypassed(no_cache):
        return Field(*arguments)
