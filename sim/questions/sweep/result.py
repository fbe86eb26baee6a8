"""The result of trying every setting of a bot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.prose import count, percent
from sim.pages.formatting import interval, records, rules_name
from sim.pages.page import Block, Finding, Table
from sim.pages.report import Plot, Report
from sim.questions.sweep import runners_up
from sim.rulebook.ruleset import Rules
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Row = Any


@dataclass(repr=False, eq=False)
class SweepResult(Report):
    """The win rate of each setting at each size of table. `rows` has `bot`, a column for each
    varied parameter, `win_rate`, `ci_low`, `ci_high`, `too_close` (whether it cannot be told from
    its table's best, or ties with it), `players` and `exact`.

    Against "self", `win_rate` is against a table of the best setting, and there are also
    `best_reply` (to a table of this setting), `gain` (over an even share, by that reply) and
    `stable` (whether that gain is nothing, or may be luck).
    """

    rules: Rules
    rows: pd.DataFrame
    varied: list[str]
    against: list[str]
    players: int | list[int]
    """The size of the table, or a list of them if there are several."""
    games: int | None
    """The games for each simulated setting; None if all results are exact."""
    seed: int | None
    command: str
    _best: list[int]
    """The best row of each table."""
    _bot: str
    """What all the settings have in common, as a name."""

    @property
    def exact(self) -> bool:
        return self.games is None

    @property
    def best(self) -> Any:
        """The best row. For several sizes of table, a frame of each one's, by `players`."""
        if isinstance(self.players, list):
            return self.rows.iloc[self._best].set_index("players")
        return self.rows.iloc[self._best[0]]

    def plot(self, ax: Axes | None = None) -> Axes:
        """A curve for each size of table, or a heat map for several parameters.

        Curves join those of other sweeps on the same axes. A star marks the best setting, and
        rings those that cannot be told from it.
        """
        from sim.questions.sweep import plots

        against = "a table of its best" if "stable" in self.rows else ", ".join(self.against)
        about = self._bot, against, rules_name(self.rules)
        tables = [
            plots.Swept(rows, best, self.varied, *about, self._how(best))
            for rows, best in self._by_table()
        ]
        return plots.curves(tables, ax) if len(self.varied) == 1 else plots.maps(tables, ax)

    def to_dict(self) -> dict[str, Any]:
        rows, names = records(self.rows), ("exact", "against", "players", "games", "seed")
        about, bests = {name: getattr(self, name) for name in names}, [rows[n] for n in self._best]
        best = bests if isinstance(self.players, list) else bests[0]
        return about | {"rules": self.rules.to_dict(), "rows": rows, "best": best}

    def _layout(self) -> layout.Layout:
        return layout.SWEEP

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"sweep": self.rows}

    def _plots(self) -> dict[str, Plot]:
        return {"sweep": self.plot}

    def _by_table(self) -> Iterator[tuple[pd.DataFrame, Row]]:
        """Each table's rows, and the best of them."""
        for place in self._best:
            best = self.rows.iloc[place]
            yield self.rows[self.rows["players"] == best["players"]], best

    def _how(self, best: Row) -> str:
        return "exact" if best["exact"] else f"{self.games:,} games each, with seed {self.seed}"

    def _page(self, *, full: bool = False) -> list[Block]:
        tables = list(self._by_table())
        page: list[Block] = [Finding(self._overview(tables))] if tables[1:] else []
        for rows, best in tables:
            where = f"at a table of {best['players']}, under {rules_name(self.rules)}."
            how, finding = f"{self._how(best).capitalize()}, {where}", self._finding(rows, best)
            close = list(rows["bot"][rows["too_close"]])
            page += [
                Finding(f"{best['players']} players: {finding}" if tables[1:] else finding),
                how,
                _settings_table(rows, best, 200 if full else 25),
                *runners_up.listing(close, exact=best["exact"], most=200 if full else 10),
            ]
            if "stable" not in rows:
                page += runners_up.confidence(len(close), exact=best["exact"])
        return page

    def _overview(self, tables: list[tuple[pd.DataFrame, Row]]) -> str:
        def verdict(rows: pd.DataFrame, best: Row) -> str:
            doubts = []
            if "stable" in rows and not best["stable"]:
                doubts.append("not stable")
            if close := int(rows["too_close"].sum()):
                others = count(close, "other")
                doubts.append(
                    f"tied with {others}" if best["exact"] else f"too close to {others} to call"
                )
            doubt = f" ({'; '.join(doubts)})" * bool(doubts)
            return f"{best['bot']} at a table of {best['players']}{doubt}"

        *first, last = (verdict(*table) for table in tables)
        against = "itself" if "stable" in self.rows else ", ".join(self.against)
        return f"Against {against}, the best setting is {', '.join(first)} and {last}."

    def _finding(self, rows: pd.DataFrame, best: Row) -> str:
        if "stable" in rows:
            return _stability(rows, best)
        close = int(rows["too_close"].sum())
        return (
            f"{best['bot']} {'did' if close and not best['exact'] else 'is the'} best of "
            f"{count(len(rows), 'setting')}: it wins {percent(best['win_rate'])} against "
            f"{', '.join(self.against)}.{runners_up.remark(close, exact=best['exact'])}"
        )


def _stability(rows: pd.DataFrame, best: Row) -> str:
    stable = list(rows["bot"][rows["stable"]])
    if not stable:
        return (
            f"No setting stays best when everyone adopts it. {best['bot']} comes closest: "
            f"{best['best_reply']} gains {percent(best['gain'])} against it."
        )
    names = ", ".join(stable[:5]) + f" and {len(stable) - 5} more" * (len(stable) > 5)
    if best["exact"]:
        return f"{names} {'stay' if stable[1:] else 'stays'} best when everyone adopts it."
    return f"{names} may stay best when everyone adopts it: no reply gains more than luck explains."


def _settings_table(rows: pd.DataFrame, best: Row, most: int) -> Table:
    title = "Settings"
    if len(rows) > most:
        title += f", the best {most} of {len(rows):,}"
        rows = rows.nlargest(most, "win_rate")
    if "stable" in rows:
        title += f": the win rate is against {best['bot']}"
    cells = [_cells(row, is_best=place == best.name) for place, row in rows.iterrows()]
    return Table(title, list(cells[0]), [list(row.values()) for row in cells])


def _cells(row: Row, *, is_best: bool) -> dict[str, str]:
    mark = " (best)" * is_best + (" (tied)" if row["exact"] else " (too close)") * row["too_close"]
    cells = {"bot": row["bot"] + mark, "win rate": percent(row["win_rate"])}
    if not row["exact"]:
        cells["95% interval"] = interval(row["ci_low"], row["ci_high"])
    if "stable" in row:
        cells |= {"best reply": row["best_reply"], "its gain": percent(row["gain"])}
        cells["stable"] = ("yes" if row["exact"] else "maybe") if row["stable"] else "no"
    return cells
