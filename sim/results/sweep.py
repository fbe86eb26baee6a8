"""The result of trying every setting of a bot."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.prose import count, percent
from sim.results.formatting import interval, records, rules_name
from sim.results.page import Block, Finding, Table, listed
from sim.results.report import Plot, Report
from sim.rulebook.ruleset import Rules
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False, eq=False)
class SweepResult(Report):
    """The win rate of each setting. `rows` has `bot`, a column for each varied parameter,
    `win_rate`, `ci_low`, `ci_high` and `too_close` (whether it cannot be told from the best).

    Against "self", `win_rate` is against a table of the best setting, and there are also
    `best_reply` (to a table of this setting), `gain` (over an even share, by that reply) and
    `stable`.
    """

    rules: Rules
    rows: pd.DataFrame
    varied: list[str]
    against: list[str]
    players: int
    games: int | None
    """The games for each setting; None if the results are exact."""
    seed: int | None
    command: str
    _best: int

    @property
    def exact(self) -> bool:
        return self.games is None

    @property
    def best(self) -> pd.Series[Any]:
        """The best row."""
        return self.rows.iloc[self._best]

    def plot(self, ax: Axes | None = None) -> Axes:
        """A curve, or a heat map for several parameters, with the best setting marked."""
        from sim.plots import analysis

        return analysis.sweep(self.rows, self.varied, self.best, ax)

    def to_dict(self) -> dict[str, Any]:
        rows, names = records(self.rows), ("exact", "against", "players", "games", "seed")
        about = {name: getattr(self, name) for name in names}
        return about | {"rules": self.rules.to_dict(), "rows": rows, "best": rows[self._best]}

    def _layout(self) -> layout.Layout:
        return layout.SWEEP

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"sweep": self.rows}

    def _plots(self) -> dict[str, Plot]:
        return {"sweep": self.plot}

    def _page(self, *, full: bool = False) -> list[Block]:
        rows, title, most = self.rows, "Settings", 200 if full else 25
        if len(rows) > most:
            rows = rows.nlargest(most, "win_rate")
            title += f", the best {most} of {len(self.rows):,}"
        if "stable" in rows:
            title += f": the win rate is against {self.best['bot']}"
        cells = [self._cells(row) for row in rows.to_dict("records")]
        how = "Exact" if self.exact else f"{self.games:,} games each, with seed {self.seed}"
        close = list(self.rows["bot"][self.rows["too_close"]])
        close[10:] = [f"and {count(len(close) - 10, 'other')}"] * (len(close) > 10)
        return [
            Finding(self._finding()),
            f"{how}, at a table of {self.players}, under {rules_name(self.rules)}.",
            Table(title, list(cells[0]), [list(row.values()) for row in cells]),
            *listed("Too close to the best to call", close),
        ]

    def _cells(self, row: dict[Any, Any]) -> dict[str, str]:
        cells = {"bot": row["bot"] + " (best)" * (row["bot"] == self.best["bot"])}
        cells["win rate"] = percent(row["win_rate"])
        if not self.exact:
            cells["95% interval"] = interval(row["ci_low"], row["ci_high"])
        if "stable" in row:
            cells |= {"best reply": row["best_reply"], "its gain": percent(row["gain"])}
        return cells

    def _finding(self) -> str:
        best = self.best
        if "stable" not in self.rows:
            return (
                f"{best['bot']} is the best of {count(len(self.rows), 'setting')}: it wins "
                f"{percent(best['win_rate'])} against {', '.join(self.against)}."
            )
        stable = list(self.rows["bot"][self.rows["stable"]])
        if stable:
            names = ", ".join(stable[:5]) + f" and {len(stable) - 5} more" * (len(stable) > 5)
            return (
                f"{names} {'stays' if len(stable) == 1 else 'stay'} best when everyone adopts it."
            )
        return (
            f"No setting stays best when everyone adopts it. {best['bot']} comes closest: "
            f"{best['best_reply']} gains {percent(best['gain'])} against it."
        )
