"""The results of grading bots: their turns, a table's exact chances, and a search for settings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base.prose import count
from sim.results.basics import rules_name
from sim.results.page import Block, Finding, Result, Table, interval, percent
from sim.results.report import records
from sim.results.statistics import Z95
from sim.rulebook.ruleset import Rules

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAND_STARTS = np.array([0, 0.5, 1, 2, 4, 8])
"""The histogram is summed up in bands that start at these multiples of a round number."""


@dataclass(frozen=True, repr=False, eq=False)
class TurnsResult(Result):
    """What single turns score. `histogram` has the `share` of turns for each number of `points`."""

    bot: str
    rules: Rules
    turns: int | None
    """None for an exact result."""
    seed: int | None
    farkle_rate: float
    histogram: pd.DataFrame

    @property
    def mean(self) -> float:
        return float(self.histogram["points"] @ self.histogram["share"])

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval."""
        variance = (self.histogram["points"] - self.mean) ** 2 @ self.histogram["share"]
        return float(Z95 * np.sqrt(variance / self.turns)) if self.turns else 0.0

    def plot_turn_scores(self, ax: Axes | None = None) -> Axes:
        from sim.plots import tournament as plots

        return plots.turn_scores(self.histogram.set_index("points")["share"].to_frame(self.bot), ax)

    def to_dict(self) -> dict[str, Any]:
        names = "bot", "turns", "seed", "mean", "margin", "farkle_rate"
        figures = {name: getattr(self, name) for name in names}
        return figures | {"rules": self.rules.to_dict(), "histogram": records(self.histogram)}

    def _page(self) -> list[Block]:
        points, shares = self.histogram["points"], self.histogram["share"]
        unit = max(2.0, float(f"{self.mean:.0e}"))
        starts = [0, 1, *(int(start) for start in unit * _BAND_STARTS[1:] if start > 1)]
        rows = []
        for low, high in zip(starts, [*starts[1:], np.inf], strict=True):
            share = shares[(points >= low) & (points < high)].sum()
            band = f"{low:,} or more" if high == np.inf else f"{low:,} to {high - 1:,}"
            rows.append([band if low else "0", percent(share, 1), "#" * round(40 * share)])
        margin = f" (give or take {self.margin:.1f})" if self.turns else ""
        how = f"{count(self.turns, 'turn')} with seed {self.seed}" if self.turns else "Exact"
        return [
            Finding(
                f"{self.bot} scores {self.mean:,.1f} points a turn{margin}, and farkles in "
                f"{percent(self.farkle_rate, 1)} of its turns."
            ),
            f"{how}, under {rules_name(self.rules)}.",
            Table("Points banked", ["points", "turns", ""], rows, (0, 2)),
        ]


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    """Exact chances at one table. `results` has `bot`, `win_rate` and `by_seat`, as given."""

    rules: Rules
    results: pd.DataFrame

    @property
    def unfinished(self) -> float:
        """The chance that the game never ends."""
        rest = 1 - float(self.results["win_rate"].sum())
        return rest if rest > 1e-9 else 0.0

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": self.rules.to_dict(),
            "results": records(self.results),
            "unfinished": self.unfinished,
        }

    def _page(self) -> list[Block]:
        entries = self.results.to_dict("records")
        best = max(entries, key=lambda entry: round(entry["win_rate"], 10))
        rows = [
            [e["bot"], *(percent(rate, 4) for rate in [e["win_rate"], *e["by_seat"]])]
            for e in entries
        ]
        header = ["bot", "win rate", *(f"seat {n}" for n in range(1, len(rows) + 1))]
        endless = f" {percent(self.unfinished, 4)} of games never end." * bool(self.unfinished)
        return [
            Finding(f"{best['bot']} wins {percent(best['win_rate'], 4)} of games.{endless}"),
            Table(f"Exact win chances under {rules_name(self.rules)}", header, rows),
        ]


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Result):
    """The best setting found. `bot` is a name that other commands accept."""

    bot: str
    parameters: dict[str, Any]
    win_rate: float
    ci_low: float
    ci_high: float
    exact: bool
    against: list[str]
    rules: Rules
    seed: int
    trials: pd.DataFrame
    """Every setting tried, in order, starting with the bot as it was given."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"rules": self.rules.to_dict(), "trials": records(self.trials)}

    def _page(self) -> list[Block]:
        start = self.trials.iloc[0]
        rows = [[name, f"{start[name]:g}", f"{new:g}"] for name, new in self.parameters.items()]
        rows.append(["win rate", percent(start["win_rate"]), percent(self.win_rate)])
        how = (
            "Win rates are exact"
            if self.exact
            else f"Played again on fresh dice, it wins {interval(self.ci_low, self.ci_high)}"
        )
        return [
            Finding(f"{self.bot} wins {percent(self.win_rate)} against {', '.join(self.against)}."),
            f"The best of {count(len(self.trials), 'setting')} tried with seed {self.seed}, under "
            f"{rules_name(self.rules)}. {how}.",
            Table("Settings", ["parameter", "at the start", "tuned"], rows),
        ]
