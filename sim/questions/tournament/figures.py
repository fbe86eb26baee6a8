"""A tournament's standings and other figures, worked out from its counts."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from sim.base.arrays import Array, Floats, Ints
from sim.base.errors import Failure, InputError
from sim.base.limits import MAX_GAMES_IN_MEMORY
from sim.game.dice import seating
from sim.model.course import terms_of
from sim.pages.statistics import Ratings, wilson
from sim.questions.tournament import population
from sim.simulator.tally import Tally, bin_shift
from sim.storage.tournament_setup import Setup

_EXACT_GAMES = 1e9
"""How many games an exact chance weighs as in the ratings, which leaves the prior no say."""


class TournamentFigures:
    """A tournament's figures. Every frame lists the bots by rating, best first."""

    def __init__(
        self, setup: Setup, tally: Tally, games: Callable[[], pd.DataFrame] | None = None
    ) -> None:
        self._setup, self._tally, self._game_rows = setup, tally, games
        self.rules, self.command = setup.rules, setup.command
        self.seed: int | None = setup.seed
        self.players: int = setup.players
        self.left_out: list[Failure] = setup.left_out
        self.exact: bool = setup.games is None
        self._per_table = setup.games or 1
        self.games: int | None = None if self.exact else self._per_table * len(tally.tables)
        """The number of games in all; None for an exact result."""
        missing = self._per_table * len(tally.tables) - tally.wins.sum().item()
        self.unfinished: float = (
            max(0.0, round(missing / len(tally.tables), 9)) if self.exact else missing
        )
        """The number of unfinished games; for an exact result, the chance of an endless game."""

    @cached_property
    def standings(self) -> pd.DataFrame:
        """One row for each bot: bot, games, wins, win_rate, ci_low, ci_high and rating.

        With starting scores there is `start` too, and the figures are of each bot with its start.
        """
        games, wins = self._tally.seat_games.sum(axis=1), self._tally.seat_wins.sum(axis=1)
        return self._by_bot(
            **self._rates(wins, games),
            rating=self._ratings.elo,
            **({"start": np.array(self._setup.scores)} if self._setup.scores else {}),
        )

    @cached_property
    def head_to_head(self) -> pd.DataFrame:
        """The row's win rate in the games at which the column's bot sat too; NaN if none."""
        return self._matrix(len(self._order))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """`head_to_head` with its intervals, as a row for each bot and each opponent that it met.

        The columns are bot, opponent, win_rate, ci_low, ci_high, games and wins.
        """
        return self._pairs(len(self._order))

    @cached_property
    def by_table(self) -> pd.DataFrame:
        """Each bot's results at each table, from each seat that it had there.

        The columns are table, bot, seat, games, wins, win_rate, ci_low and ci_high. A run from
        before format 3 did not count by seat, so it has one row for all seats, with `seat` missing.
        """
        tally = self._tally
        if tally.wins_by_seat.size > MAX_GAMES_IN_MEMORY:
            raise InputError(
                f"by_table would have {tally.wins_by_seat.size:,} rows, and the limit is "
                f"{MAX_GAMES_IN_MEMORY:,}"
            )
        has_seats = tally.wins_by_seat.size > 0
        wins = tally.wins_by_seat if has_seats else tally.wins[:, :, np.newaxis]
        games = self._games_by_seat() if has_seats else np.full(wins.shape, self._per_table)
        cells = table, place, seat = np.nonzero(games)
        rank = np.argsort(self._order)[tally.tables[table, place]]
        frame = pd.DataFrame(
            {
                "table": table + 1,
                "bot": np.array(self._names, object)[rank],
                "seat": seat + 1 if has_seats else pd.array([None] * len(seat), "Int64"),
                **self._rates(wins[cells].astype(tally.wins.dtype), games[cells]),
            }
        )
        return frame.iloc[np.lexsort((rank, table))].reset_index(drop=True)

    @cached_property
    def equilibrium(self) -> pd.Series[float]:
        """Each bot's share in a mixture that no bot in the field beats, by these win rates."""
        if not self._is_round_robin:
            raise InputError(
                "an equilibrium needs a duel of every pair of bots; play the tournament without "
                "--players and --tables"
            )
        shares = population.equilibrium(self.head_to_head.to_numpy())
        return pd.Series(shares, self.head_to_head.index, name="share")

    @cached_property
    def equilibrium_bound(self) -> float:
        """The most that any bot wins against `equilibrium`, by the upper ends of the intervals."""
        shares, highest = self.equilibrium, self._matrix(len(self._order), "ci_high").fillna(0.5)
        return float((highest.to_numpy() @ shares.to_numpy()).max())

    @cached_property
    def cycles(self) -> list[tuple[str, str, str]]:
        """The triples of bots that beat each other in a circle, beyond their intervals."""
        return self._cycles(len(self._order))

    @cached_property
    def seats(self) -> pd.DataFrame:
        """Each bot's win rate from each seat."""
        rates = self._tally.seat_wins / np.where(
            self._tally.seat_games, self._tally.seat_games, np.nan
        )
        return self._by_bot(**{f"seat_{n}": rate for n, rate in enumerate(rates.T, 1)})

    @cached_property
    def by_seat(self) -> list[float]:
        """The share of all games that each seat won."""
        return list(
            (self._tally.seat_wins.sum(axis=0) / self._tally.seat_games.sum(axis=0)).tolist()
        )

    @cached_property
    def turn_stats(self) -> pd.DataFrame:
        """Each bot's turns, points_per_turn, farkle_rate, wipe_rate and throws_per_turn."""
        tally = self._sampled()
        turns = np.where(tally.turns, tally.turns, np.nan)
        return self._by_bot(
            turns=tally.turns,
            points_per_turn=tally.steps / turns * terms_of(self.rules).step,
            farkle_rate=tally.farkles / turns,
            wipe_rate=tally.wipes / turns,
            throws_per_turn=tally.throws / turns,
        )

    @cached_property
    def turn_scores(self) -> pd.DataFrame:
        """Turns by the points that they banked, with a column for each bot."""
        counts = self._sampled().turn_scores[self._order].T
        counts = counts[: np.flatnonzero(counts.any(axis=1))[-1] + 1]
        points = np.arange(len(counts)) * (terms_of(self.rules).step << bin_shift(self.rules))
        return pd.DataFrame(counts, pd.Index(points, name="points"), self._names)

    @cached_property
    def game_lengths(self) -> pd.Series[int]:
        """Games by their number of turns, all players' together. 1,000 stands for more too."""
        games = pd.Series(self._sampled().lengths, name="games").rename_axis("turns")
        return games[games > 0]

    @property
    def mean_turns(self) -> float:
        return int(self._sampled().turns.sum()) / (self.games or 1)

    @cached_property
    def too_close(self) -> list[tuple[str, str]]:
        """Neighbours in the standings whose order the games do not settle, at 95%."""
        if self.exact:
            return []
        close = self._ratings.too_close(self._order[:-1], self._order[1:])
        return [(self._names[rank], self._names[rank + 1]) for rank in np.flatnonzero(close)]

    @cached_property
    def _ratings(self) -> Ratings:
        wins = self._tally.wins * (_EXACT_GAMES if self.exact else 1)
        return Ratings(self._tally.tables, wins, len(self._setup.bots))

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(-self._ratings.elo.round(6), kind="stable")

    @cached_property
    def _names(self) -> list[str]:
        return [self._setup.bots[number].bot for number in self._order]

    @property
    def _is_handicapped(self) -> bool:
        return len(set(self._setup.scores or ())) > 1

    @cached_property
    def _labels(self) -> list[str]:
        """The names, each with its starting score if those differ."""
        if not self._is_handicapped:
            return self._names
        starts = zip(self._names, self.standings["start"], strict=True)
        return [f"{name} (from {start:,})" for name, start in starts]

    def _by_bot(self, **columns: Array) -> pd.DataFrame:
        return pd.DataFrame({"bot": self._names} | {n: c[self._order] for n, c in columns.items()})

    def _sampled(self) -> Tally:
        if self.exact:
            raise InputError("an exact tournament plays no games, so it has no figures on turns")
        return self._tally

    @cached_property
    def _is_round_robin(self) -> bool:
        """Whether every pair of bots has had a duel."""
        duels = math.comb(len(self._setup.bots), 2)
        return self.players == 2 and len(np.unique(self._tally.tables, axis=0)) == duels

    def _rates(self, wins: Array, games: Array) -> dict[str, Array]:
        """The columns games, wins, win_rate, ci_low and ci_high. Exact ones lack the first two."""
        rates = wins / games
        low, high = (rates, rates) if self.exact else wilson(wins, games)
        if self.exact:
            wins = games = np.full(len(games), np.nan)
        return {"games": games, "wins": wins, "win_rate": rates, "ci_low": low, "ci_high": high}

    def _games_by_seat(self) -> Ints | Floats:
        """The games by [table, place, seat]: whole rotations, and those of the one begun."""
        shape, players = self._tally.wins_by_seat.shape, self.players
        if self.exact:
            return np.full(shape, 1 / players)
        rotations, begun = divmod(self._per_table, players)
        games, seats = np.full(shape, rotations), np.arange(players)
        for game in range(self._per_table - begun, self._per_table):
            places = [seating(self.seed or 0, table, game, players) for table in range(len(games))]
            games[np.arange(len(games))[:, np.newaxis], places, seats] += 1
        return games

    def _groups(self) -> int:
        """How many groups the tables split the bots into, where none meets a bot of another."""
        if self._setup.tables is None:
            return 1
        from scipy.sparse import coo_array, csgraph

        tables, bots = self._tally.tables, len(self._order)
        neighbours = tables[:, :-1].ravel(), tables[:, 1:].ravel()
        meetings = coo_array((np.ones(len(neighbours[0])), neighbours), (bots, bots))
        return int(csgraph.connected_components(meetings, directed=False)[0])

    def _pairs(self, best: int) -> pd.DataFrame:
        """The rows of `pairs` among the best so many bots."""
        from scipy.sparse import csr_array

        ranks = np.argsort(self._order)[self._tally.tables]
        cells = table, _ = np.nonzero(ranks < best)
        shape = len(ranks), min(best, len(self._order))
        sat, won = (
            csr_array((by_place[cells], (table, ranks[cells])), shape)
            for by_place in (np.ones(ranks.shape, np.int64), self._tally.wins)
        )
        met = (sat.T @ sat).tocsr().sorted_indices().tocoo()
        bot, opponent, tables = (each[met.row != met.col] for each in (met.row, met.col, met.data))
        wins = (won.T @ sat).tocsr().sorted_indices()[bot, opponent] if len(bot) else tables
        names = np.array(self._names, object)
        rates = self._rates(wins, tables * self._per_table)
        frame = pd.DataFrame({"bot": names[bot], "opponent": names[opponent]} | rates)
        return frame[["bot", "opponent", "win_rate", "ci_low", "ci_high", "games", "wins"]]

    def _matrix(self, best: int, column: str = "win_rate") -> pd.DataFrame:
        """A column of `pairs` by bot and opponent, among the best so many bots."""
        names, pairs = pd.Index(self._names[:best], name="bot"), self._pairs(best)
        cells = np.full((len(names), len(names)), np.nan)
        bot, opponent = (names.get_indexer(pd.Index(pairs[side])) for side in ("bot", "opponent"))
        cells[bot, opponent] = pairs[column]
        return pd.DataFrame(cells, names, names.rename("opponent"))

    def _cycles(self, best: int) -> list[tuple[str, str, str]]:
        return population.cycles(self._pairs(best), self._names[:best])
