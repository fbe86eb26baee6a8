"""The result of `tournament`: its figures, with their plots and files."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base import extras
from sim.base.errors import InputError
from sim.base.files import PathLike, as_path, write_arrays
from sim.pages.formatting import records
from sim.pages.page import Block
from sim.pages.report import Report
from sim.questions.tournament.figures import TournamentFigures
from sim.questions.tournament.page import COMPARED_BOTS, page
from sim.storage import claiming, layout
from sim.storage.kept_games import write_games

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLOTTED_LINES = 6
_MOST_ROWS_BY_TABLE = 100_000
"""More are left out of JSON and of the saved tables."""


class TournamentResult(TournamentFigures, Report):
    """The figures, plots and report of a tournament. Frames list the bots best first."""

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
        with claiming.staging(as_path(out), self._layout(), force=force) as stage:
            write_games(stage, 0, self.game_rows)
            return self._write(stage)

    def plot_standings(self, ax: Axes | None = None) -> Axes:
        from sim.questions.tournament import plots

        return plots.standings(
            self.standings.assign(bot=self._labels), self.players, self.exact, ax
        )

    def plot_head_to_head(self, ax: Axes | None = None) -> Axes:
        """A map of the win rates among the best 200 bots."""
        from sim.questions.tournament import plots

        matrix = self._matrix(COMPARED_BOTS)
        return plots.head_to_head(matrix.set_axis(self._labels[: len(matrix)]), self.players, ax)

    def plot_turn_scores(self, ax: Axes | None = None) -> Axes:
        """Curves of what a turn scores, for the best six bots."""
        counts = self.turn_scores.iloc[:, :_PLOTTED_LINES]
        from sim.questions.tournament import plots

        return plots.turn_scores(counts / counts.sum(), ax)

    def plot_game_lengths(self, ax: Axes | None = None) -> Axes:
        from sim.questions.tournament import plots

        return plots.game_lengths(self.game_lengths, self.players, len(self._tally.lengths) - 1, ax)

    def to_dict(self) -> dict[str, Any]:
        is_solved = self._is_round_robin
        return {
            "seed": self.seed,
            "rules": self.rules.to_dict(),
            "exact": self.exact,
            "players": self.players,
            "tables": len(self._tally.tables),
            "games": self.games,
            "precision": self._setup.precision,
            "unfinished": self.unfinished,
            "standings": records(self.standings),
            "too_close": self.too_close,
            "head_to_head": records(self._pairs(COMPARED_BOTS)),
            "cycles": self._cycles(COMPARED_BOTS),
            "equilibrium": self.equilibrium.to_dict() if is_solved else None,
            "equilibrium_bound": self.equilibrium_bound if is_solved else None,
            "by_table": records(self.by_table) if self._lists_tables else None,
            "by_seat": self.by_seat,
            "turn_stats": None if self.exact else records(self.turn_stats),
            "mean_turns": None if self.exact else self.mean_turns,
            "left_out": [failure._asdict() for failure in self.left_out],
            "command": self.command,
        }

    @property
    def _lists_tables(self) -> bool:
        return self._tally.wins.size * self.players <= _MOST_ROWS_BY_TABLE

    def _page(self, *, full: bool = False) -> list[Block]:
        return page(self, rows=200 if full else 20)

    def _layout(self) -> layout.Layout:
        kind = layout.EXACT_TOURNAMENT if self.exact else layout.TOURNAMENT
        return kind._replace(games=self._game_rows is not None)

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {"standings": self.standings, "seats": self.seats}
        tables["head_to_head"] = self._pairs(1000)
        if self._lists_tables:
            tables["by_table"] = self.by_table
        if not self.exact:
            scores = self.turn_scores.rename_axis(columns="bot").T.stack().rename("turns")  # type: ignore[call-overload]
            tables["turn_stats"] = self.turn_stats
            tables["game_lengths"] = self.game_lengths.reset_index()
            tables["turn_scores"] = scores[scores > 0].reset_index()
        return tables

    def _manifest(self, out: Path) -> dict[str, Any]:
        write_arrays(out / layout.COUNTS, self._tally._asdict(), compress=True)
        kept = layout.game_parts(out) if self._game_rows else []
        parts = [part.relative_to(out).as_posix() for part in kept]
        return self._setup.to_dict(out) | {"files": [layout.COUNTS, *parts]}
