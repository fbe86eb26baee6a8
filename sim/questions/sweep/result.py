"""The results of `sweep` and `tune`: the settings of a bot that were tried, and the best."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.prose import count, percent
from sim.pages.formatting import interval, records, rules_name
from sim.pages.page import Block, Finding, Table, listed
from sim.pages.report import Plot, Report
from sim.rulebook.ruleset import Rules
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Row = Any


@dataclass(repr=False, eq=False)
class SweepResult(Report):
    """The win rate of each setting at each size of table.

    `rows` has `bot`, a column for each varied parameter, `win_rate`, `ci_low`, `ci_high`,
    `too_close` (whether it cannot be told from its table's best, or ties with it), `players` and
    `exact`. A sweep `by_seat` has a row for each `seat` too.

    Against "self", `win_rate` is against a table of the best setting, and there are also
    `best_reply` (to a table of this setting), `gain` (over an even share, by that reply) and
    `stable` (whether that gain is nothing, or may be luck).
    """

    rules: Rules
    rows: pd.DataFrame
    varied: list[str]
    against: list[str] | None
    pool: list[str] | None
    """The bots from which the opponents were drawn, in place of `against`."""
    players: int | list[int]
    """The size of the table, or a list of them if there are several."""
    by_seat: bool
    games: int | None
    """The games for each simulated setting; None if all results are exact."""
    seed: int | None
    command: str
    _best: list[int]
    """The best row of each table, or of each seat there."""
    _bot: str
    """What all the settings have in common, as a name. It is empty for different bots."""

    @property
    def exact(self) -> bool:
        return self.games is None

    @property
    def best(self) -> Any:
        """The best row. For several sizes of table or seats, a frame by `players` or `seat`."""
        told_apart = {"players": isinstance(self.players, list), "seat": self.by_seat}
        if index := [name for name, is_so in told_apart.items() if is_so]:
            return self.rows.iloc[self._best].set_index(index)
        return self.rows.iloc[self._best[0]]

    def plot(self, ax: Axes | None = None) -> Axes:
        """A curve for each table or seat, a heat map for several parameters, or dots for a list.

        Curves join those of other sweeps on the same axes. A star marks the best setting, and
        rings those that cannot be told from it.
        """
        from sim.questions.sweep import plots

        against = "a table of its best" if "stable" in self.rows else self._rivals
        about = self._bot, against, rules_name(self.rules)
        tables = [
            plots.Swept(rows, best, self.varied, *about, self._how(best), self._where(best))
            for rows, best in self._by_table()
        ]
        values = tables[0].rows[self.varied]
        if not self._bot or values.empty or values.isna().any(axis=None):
            return plots.dots(tables, ax)
        return plots.curves(tables, ax) if len(self.varied) == 1 else plots.maps(tables, ax)

    def to_dict(self) -> dict[str, Any]:
        rows = records(self.rows)
        names = "exact", "against", "pool", "players", "by_seat", "games", "seed"
        about, bests = {name: getattr(self, name) for name in names}, [rows[n] for n in self._best]
        best = bests if bests[1:] else bests[0]
        return about | {"rules": self.rules.to_dict(), "rows": rows, "best": best}

    def _layout(self) -> layout.Layout:
        return layout.SWEEP

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"sweep": self.rows}

    def _plots(self) -> dict[str, Plot]:
        return {"sweep": self.plot}

    def _by_table(self) -> Iterator[tuple[pd.DataFrame, Row]]:
        """Each table's rows, and the best of them."""
        size = len(self.rows) // len(self._best)
        for table, place in enumerate(self._best):
            yield self.rows.iloc[table * size : (table + 1) * size], self.rows.iloc[place]

    @property
    def _rivals(self) -> str:
        names = ", ".join(self.pool or self.against or ())
        return f"a pool of {names}" if self.pool else names

    def _where(self, best: Row) -> str:
        """The size of a row's table in words, and its seat."""
        players = best["players"]
        return f"seat {best['seat']} of {players}" if self.by_seat else f"{players} players"

    def _how(self, best: Row) -> str:
        if best["exact"]:
            return "exact"
        games = f"{self.games:,} games each"
        if self.by_seat or self.pool:  # which are rounded up to whole rotations of the seats
            games = f"at least {games} over all seats"
        return f"{games}, with seed {self.seed}"

    def _page(self, *, full: bool = False) -> list[Block]:
        tables = list(self._by_table())
        page: list[Block] = [Finding(self._overview(tables))] if tables[1:] else []
        for rows, best in tables:
            where = f"at a table of {best['players']}, under {rules_name(self.rules)}."
            how, finding = f"{self._how(best).capitalize()}, {where}", self._finding(rows, best)
            close = list(rows["bot"][rows["too_close"]])
            page += [
                Finding(f"{self._where(best).capitalize()}: {finding}" if tables[1:] else finding),
                how,
                _settings_table(rows, best, 200 if full else 25),
                *_list_of_close(close, exact=best["exact"], most=200 if full else 10),
            ]
            if "stable" not in rows:
                page += _confidence(len(close), exact=best["exact"])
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
            doubt = f" ({'; '.join(doubts)})" if doubts else ""
            where = (
                f"in {self._where(best)}" if self.by_seat else f"at a table of {best['players']}"
            )
            return f"{best['bot']} {where}{doubt}"

        *first, last = (verdict(*table) for table in tables)
        against = "itself" if "stable" in self.rows else self._rivals
        return f"Against {against}, the best setting is {', '.join(first)} and {last}."

    def _finding(self, rows: pd.DataFrame, best: Row) -> str:
        if "stable" in rows:
            return _stability(rows, best)
        close = int(rows["too_close"].sum())
        return (
            f"{best['bot']} {'did' if close and not best['exact'] else 'is the'} best of "
            f"{count(len(rows), 'setting')}: it wins {percent(best['win_rate'])} against "
            f"{self._rivals}.{_remark_on_close(close, exact=best['exact'])}"
        )


@dataclass(repr=False, eq=False)
class Tuning(Report):
    """The best setting that `tune` found. `bot` is a name that other commands accept."""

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
    """Every setting tried, in order, starting with the bot as it was given, with its `win_rate`,
    `ci_low`, `ci_high` and `too_close`."""
    too_close: list[str]
    """The names of the other settings tried that cannot be told from the best, or tie with it."""
    command: str

    def plot_trials(self, ax: Axes | None = None) -> Axes:
        """Each trial's win rate, with a line for the best so far."""
        from sim.questions.sweep import plots

        return plots.trials(self.trials, self.exact, ax)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"rules": self.rules.to_dict(), "trials": records(self.trials)}

    def _layout(self) -> layout.Layout:
        return layout.TUNING

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"trials": self.trials}

    def _page(self, *, full: bool = False) -> list[Block]:
        start = self.trials.iloc[0]
        rows = [
            [name, f"{old:g}", f"{new:g}"]
            for (name, new), old in zip(self.parameters.items(), start, strict=False)
        ]
        rows.append(["win rate", percent(start["win_rate"]), percent(self.win_rate)])
        if not self.exact:
            before = interval(start["ci_low"], start["ci_high"])
            rows.append(["95% interval", before, interval(self.ci_low, self.ci_high)])
        how = (
            "Win rates are exact"
            if self.exact
            else f"Played again on fresh dice, it wins {interval(self.ci_low, self.ci_high)}"
        )
        return [
            Finding(
                f"{self.bot} wins {percent(self.win_rate)} against {', '.join(self.against)}."
                + _remark_on_close(len(self.too_close), exact=self.exact)
            ),
            f"The best of {count(len(self.trials), 'setting')} tried with seed {self.seed}, under "
            f"{rules_name(self.rules)}. {how}.",
            Table("Settings", ["parameter", "at the start", "tuned"], rows),
            *_list_of_close(self.too_close, exact=self.exact, most=200 if full else 10),
            *_confidence(len(self.too_close), exact=self.exact),
        ]


def _stability(rows: pd.DataFrame, best: Row) -> str:
    stable = list(rows["bot"][rows["stable"]])
    if not stable:
        return (
            f"No setting stays best when everyone adopts it. {best['bot']} comes closest: "
            f"{best['best_reply']} gains {percent(best['gain'])} against it."
        )
    names = ", ".join(stable[:5])
    if len(stable) > 5:
        names += f" and {len(stable) - 5} more"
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
    mark = " (best)" if is_best else ""
    if row["too_close"]:
        mark += " (tied)" if row["exact"] else " (too close)"
    cells = {"bot": row["bot"] + mark, "win rate": percent(row["win_rate"])}
    if not row["exact"]:
        cells["95% interval"] = interval(row["ci_low"], row["ci_high"])
    if "stable" in row:
        cells |= {"best reply": row["best_reply"], "its gain": percent(row["gain"])}
        cells["stable"] = ("yes" if row["exact"] else "maybe") if row["stable"] else "no"
    return cells


def _remark_on_close(settings: int, *, exact: bool) -> str:
    """A sentence to follow the finding, if some settings cannot be told from the best."""
    if not settings:
        return ""
    verb = "cannot be told from"
    if exact:
        verb = "ties with" if settings == 1 else "tie with"
    return f" {count(settings, 'other setting')} {verb} it."


def _list_of_close(names: list[str], *, exact: bool, most: int) -> list[Block]:
    shown = names[:most]
    if len(names) > most:
        shown.append(f"and {count(len(names) - most, 'other')}")
    return listed("Tied with the best" if exact else "Too close to the best to call", shown)


def _confidence(settings: int, *, exact: bool) -> list[Block]:
    """What a list of so many close settings promises, if it comes from simulation."""
    if exact or not settings:
        return []
    return [
        "With 95% confidence, the truly best of the settings tried is the winner or one of these. "
        "More --games would narrow them down."
    ]
