"""A tournament's standings and other figures, worked out from its counts."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from sim.base.arrays import Array, Ints
from sim.base.errors import Failure, InputError
from sim.base.progress import waiting
from sim.model.course import terms_of
from sim.pages.statistics import Ratings, wilson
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
        low, high = (wins / games,) * 2 if self.exact else wilson(wins, games)
        unplayed = np.full(len(games), np.nan)
        return self._by_bot(
            games=unplayed if self.exact else games,
            wins=unplayed if self.exact else wins,
            win_rate=wins / games,
            ci_low=low,
            ci_high=high,
            rating=self._ratings.elo,
            **({"start": np.array(self._setup.scores)} if self._setup.scores else {}),
        )

    @cached_property
    def head_to_head(self) -> pd.DataFrame:
        """The row's win rate in the games at which the column's bot sat too; NaN if none."""
        return self._matrix(len(self._order))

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
        with waiting("fitting the ratings"):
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

    def _matrix(self, best: int) -> pd.DataFrame:
        size = min(best, len(self._order))
        ranks = np.minimum(np.argsort(self._order), size)[self._tally.tables]
        wins, met = np.zeros((2, size + 1, size + 1))
        for place in range(self.players):
            np.add.at(wins, (ranks[:, [place]], ranks), self._tally.wins[:, [place]])
            np.add.at(met, (ranks[:, [place]], ranks), self._per_table)
        np.fill_diagonal(met, 0)
        met[met == 0] = np.nan
        names = pd.Index(self._names[:size], name="bot")
        return pd.DataFrame((wins / met)[:size, :size], names, names.rename("opponent"))

    def _pairs(self, best: int) -> pd.DataFrame:
        return self._matrix(best).stack().dropna().rename("win_rate").reset_index()  # type: ignore[call-overload]
