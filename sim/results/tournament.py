"""A tournament's results as DataFrames and plots."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base import extras
from sim.base.arrays import Array, Ints
from sim.base.errors import Failure, InputError
from sim.base.files import PathLike, as_path, write_arrays
from sim.model.course import terms_of
from sim.results import tournament_page
from sim.results.page import Block
from sim.results.report import Plot, Report, records
from sim.results.statistics import Ratings, wilson
from sim.simulator.tally import Tally, bin_shift
from sim.storage import claiming, layout
from sim.storage.kept_games import write_games
from sim.storage.tournament_setup import Setup

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EXACT_GAMES = 1e9
"""Exact chances weigh as this many games in the ratings, which leaves the prior no say."""
_PLOTTED_LINES = 6
_PLOTTED_MATRIX = 200


class TournamentResult(Report):
    """Every frame lists the bots by rating, best first."""

    _KIND = "tournament"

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
        """In all; None for an exact result."""
        missing = self._per_table * len(tally.tables) - tally.wins.sum().item()
        self.unfinished: float = (
            max(0.0, round(missing / len(tally.tables), 9)) if self.exact else missing
        )
        """A number of games; for an exact result, the chance that a game never ends."""

    @cached_property
    def standings(self) -> pd.DataFrame:
        """bot, games, wins, win_rate, ci_low, ci_high and rating."""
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
        """turns, points_per_turn, farkle_rate, wipe_rate and throws_per_turn."""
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
        close = self._ratings.too_close(self._order[:-1], self._order[1:]) & (not self.exact)
        return [(self._names[rank], self._names[rank + 1]) for rank in np.flatnonzero(close)]

    @cached_property
    def game_rows(self) -> pd.DataFrame:
        """One row for each game, if the tournament was played with `keep_games`."""
        if self._game_rows is None:
            raise InputError("single games were not kept; play the tournament with keep_games=True")
        return self._game_rows()

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write what `--out` writes, with the games if they were kept."""
        if self._game_rows is None:
            return super().save(out, force=force)
        extras.require("parquet", "saving the kept games")
        path = as_path(out)
        with claiming.holding(path):
            games = self.game_rows  # read first, as they may lie in the folder that is replaced
            claiming.claim(path, self._layout(), force=force)
            write_games(path, 0, games)
            return self._write(path)

    def plot_standings(self, ax: Axes | None = None) -> Axes:
        from sim.plots import tournament as plots

        return plots.standings(self.standings, self.players, self.exact, ax)

    def plot_head_to_head(self, ax: Axes | None = None) -> Axes:
        """Of the best 200."""
        from sim.plots import tournament as plots

        return plots.head_to_head(self._matrix(_PLOTTED_MATRIX), self.players, ax)

    def plot_turn_scores(self, ax: Axes | None = None) -> Axes:
        """Of the best six."""
        counts = self.turn_scores.iloc[:, :_PLOTTED_LINES]
        from sim.plots import tournament as plots

        return plots.turn_scores(counts / counts.sum(), ax)

    def plot_game_lengths(self, ax: Axes | None = None) -> Axes:
        from sim.plots import tournament as plots

        return plots.game_lengths(self.game_lengths, self.players, len(self._tally.lengths) - 1, ax)

    def to_dict(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "rules": self.rules.to_dict(),
            "exact": self.exact,
            "players": self.players,
            "tables": len(self._tally.tables),
            "games": self.games,
            "unfinished": self.unfinished,
            "standings": records(self.standings),
            "too_close": self.too_close,
            "head_to_head": records(self._pairs(_PLOTTED_MATRIX)),
            "by_seat": self.by_seat,
            "turn_stats": None if self.exact else records(self.turn_stats),
            "mean_turns": None if self.exact else self.mean_turns,
            "left_out": [failure._asdict() for failure in self.left_out],
            "command": self.command,
        }

    def _page(self) -> list[Block]:
        return tournament_page.page(self, rows=20)

    def _full_page(self) -> list[Block]:
        return tournament_page.page(self, rows=200)

    def _plots(self) -> dict[str, Plot]:
        names = ["standings", "head_to_head", "turn_scores", "game_lengths"]
        return {name: getattr(self, f"plot_{name}") for name in names[: 2 if self.exact else 4]}

    def _layout(self) -> layout.Layout:
        kind = layout.EXACT_TOURNAMENT if self.exact else layout.TOURNAMENT
        return kind._replace(games=self._game_rows is not None)

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {"standings": self.standings, "seats": self.seats}
        tables["head_to_head"] = self._pairs(1000)
        if not self.exact:
            scores = self.turn_scores.rename_axis(columns="bot").T.stack().rename("turns")  # type: ignore[call-overload]
            tables["turn_stats"], tables["game_lengths"] = (
                self.turn_stats,
                self.game_lengths.reset_index(),
            )
            tables["turn_scores"] = scores[scores > 0].reset_index()
        return tables

    def _manifest(self, out: Path) -> dict[str, Any]:
        write_arrays(out / layout.COUNTS, self._tally._asdict(), compress=True)
        kept = layout.game_parts(out) if self._game_rows else []
        parts = [part.relative_to(out).as_posix() for part in kept]
        return self._setup.to_dict(out) | {"files": [layout.COUNTS, *parts]}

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
