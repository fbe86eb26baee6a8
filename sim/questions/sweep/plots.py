"""Plots of sweeps: curves for one parameter, heat maps for more, and dots for a list of bots."""

import math
import textwrap
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator
from matplotlib.transforms import ScaledTranslation

from sim.base.prose import percent
from sim.pages import style

_STAR: dict[str, Any] = {"marker": "*", "ms": 15, "ls": "", "mec": "w", "zorder": 3}
_RING: dict[str, Any] = {"marker": "o", "ms": 8, "ls": "", "mfc": "none", "mew": 1.2}
_LONGEST_NAME, _TITLE_WIDTH, _LONGEST_TITLE_PART = 60, 62, 180
_NAMED_BOTS = 20
_LABELS_UP, _LETTERS_ACROSS = 16, 64
"""The labels and the letters that fit along the axes of a map that fills its figure."""


class Swept(NamedTuple):
    """The settings at one size of table, with the words that tell them from other sweeps'."""

    rows: pd.DataFrame
    best: Any
    varied: Sequence[str]
    bot: str
    against: str
    rules: str
    how: str
    where: str
    """The size of the table, and the seat if seats are told apart."""

    @property
    def players(self) -> int:
        return int(self.best["players"])

    @property
    def close(self) -> pd.DataFrame:
        return self.rows[self.rows["too_close"]]


class _Curve(Line2D):
    """A line that knows its sweep, so that a later one on the same axes can redo the legend."""

    swept: Swept


def curves(tables: Sequence[Swept], ax: Axes | None) -> Axes:
    """Add a curve for each table, in colours that the axes' earlier sweeps have not taken."""
    ax = style.styled(ax, "", "", "win rate")
    drawn = [line for line in ax.lines if isinstance(line, _Curve)]
    for table, look in zip(tables, islice(style.line_styles(), len(drawn), None), strict=False):
        if table.players not in {curve.swept.players for curve in drawn}:
            _even_share(ax, table.players)
        drawn.append(_curve(ax, table, look))
    shown = [curve.swept for curve in drawn]
    for curve, name in zip(drawn, _names(shown), strict=True):
        best = _best_in_words(curve.swept)
        curve.set_label(f"{name}: {best}" if name else best)
    style.styled(ax, _title(shown), _parameters(shown), "win rate")
    tried = sorted({value for table in shown for value in table.rows[table.varied[0]]})
    ax.xaxis.set_major_locator(FixedLocator(_spaced(tried)))
    ax.yaxis.set_major_formatter(style.percent())
    entries = {str(curve.get_label()): curve for curve in drawn} | _rings(shown, style.GREY)
    _legend(ax, entries, **_legend_place(ax, entries))
    return ax


def dots(tables: Sequence[Swept], ax: Axes | None) -> Axes:
    """A line for each of the best bots, with a dot and its interval for each table."""
    means = sum(table.rows["win_rate"].to_numpy() for table in tables)
    shown = pd.Series(means).nlargest(_NAMED_BOTS).index
    bots = len(tables[0].rows)
    among = f"the best {len(shown)} of {bots:,}" if bots > len(shown) else ""
    title = _title([table._replace(varied=()) for table in tables])
    ax = style.styled(ax, title, "win rate", among, grid="x")
    entries = {}
    for number, (table, name, look) in enumerate(
        zip(tables, _names(tables), style.line_styles(), strict=False)
    ):
        rows, colour = table.rows.iloc[shown], look["color"]
        offset = 0.6 * ((number + 0.5) / len(tables) - 0.5)
        y = pd.Series(range(len(rows)), rows.index) + offset
        ax.hlines(y, rows["ci_low"], rows["ci_high"], color=colour)
        dot = ax.plot(rows["win_rate"], y, "o", ms=4, color=colour)[0]
        _mark(ax, table, table.rows["win_rate"], y.reindex(table.rows.index), colour)
        best = f"best {style.label(table.best['bot'])} ({percent(table.best['win_rate'])})"
        entries[f"{name}: {best}" if name else best] = dot
    ax.set_yticks(range(len(shown)), map(style.label, tables[0].rows["bot"].iloc[shown]))
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.xaxis.set_major_formatter(style.percent())
    entries |= _rings(tables, style.GREY)
    _legend(ax, entries, **_legend_place(ax, entries))
    return ax


def trials(tried: pd.DataFrame, exact: bool, ax: Axes | None) -> Axes:
    """The win rate of each trial of `tune`, in order."""
    title = "Exact win rates of the trials" if exact else "The trials, with 95% intervals"
    ax = style.styled(ax, title, "trial", "win rate", grid="y")
    numbers, rates = range(1, len(tried) + 1), tried["win_rate"]
    ax.vlines(numbers, tried["ci_low"], tried["ci_high"], color=style.BLUE, lw=0.8)
    each = ax.plot(numbers, rates, "o", ms=3, color=style.BLUE)[0]
    best = ax.step(numbers, rates.cummax(), where="post", color=style.ORANGE)[0]
    style.legend(ax, [each, best], ["a setting", "the best so far"])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(style.percent())
    return ax


def _parameters(tables: Sequence[Swept]) -> str:
    return ", ".join(dict.fromkeys(style.label(table.varied[0]) for table in tables))


def _title(tables: Sequence[Swept]) -> str:
    """A title that says what some sweeps have in common. The legend or the panels have the rest."""
    bot, against, players, rules = (
        words[0] if len(set(words)) == 1 else "" for words in _aspects(tables)
    )
    subject = f"Win rate of {bot}" if bot else "Win rate"
    lines = [f"{subject} {against}", ", ".join(filter(None, [players, rules]))]
    if rest := tables[0].varied[2:]:
        lines.append(f"each cell at its best value of {', '.join(rest)}")
    short = (style.label(line, _LONGEST_TITLE_PART) for line in lines)
    return "\n".join(part for line in short for part in textwrap.wrap(line, _TITLE_WIDTH))


def _letters(values: Sequence[float]) -> int:
    """The room that a label for any of these values needs, with a gap."""
    return max(len(f"{value:.10g}") for value in values) + 2


def _spaced(values: Sequence[float]) -> list[float]:
    """Those of some rising values that lie far enough apart to label a curve's axis."""
    gap, kept = (values[-1] - values[0]) * _letters(values) / _LETTERS_ACROSS, [values[0]]
    for value in values[1:]:
        if value - kept[-1] >= gap:
            kept.append(value)
    return kept


def _curve(ax: Axes, table: Swept, look: dict[str, Any]) -> _Curve:
    x, colour = table.varied[0], look["color"]
    rows = table.rows.sort_values(x)
    curve = _Curve(rows[x].to_numpy(), rows["win_rate"].to_numpy(), marker="o", ms=3, **look)
    curve.swept = table
    ax.add_line(curve)
    ax.fill_between(rows[x], rows["ci_low"], rows["ci_high"], color=colour, alpha=0.2, lw=0)
    _mark(ax, table, rows[x], rows["win_rate"], colour)
    return curve


def _mark(ax: Axes, table: Swept, x: "pd.Series[Any]", y: "pd.Series[Any]", colour: str) -> None:
    """Draw the star and the rings. `x` and `y` say where each of the table's rows is."""
    if len(close := table.close.index):
        ax.plot(x[close], y[close], color=colour, **_RING)
    ax.plot(x[table.best.name], y[table.best.name], color=colour, **_STAR)


def _even_share(ax: Axes, players: int) -> None:
    ax.axhline(1 / players, color=style.GREY, lw=0.8, ls=(0, (2, 2)))
    words: dict[str, Any] = {"va": "center", "fontsize": 8, "color": style.GREY, "usetex": False}
    ax.text(
        1.01, 1 / players, f"even share of {players}", transform=ax.get_yaxis_transform(), **words
    )


def _legend_place(ax: Axes, entries: Collection[str]) -> dict[str, Any]:
    """Where the legend goes: under the axes, if the figure will make room there."""
    if ax.figure.get_layout_engine() is None:
        return {}
    below = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    columns = 2 if max(map(len, entries)) < 45 else 1
    return {
        "loc": "upper left",
        "bbox_to_anchor": (0, 0),
        "bbox_transform": below,
        "ncols": columns,
    }


def _aspects(tables: Sequence[Swept]) -> list[list[str]]:
    """The bot, the opponents, the size of table and the rules, each in words for every sweep."""
    return [
        [table.bot for table in tables],
        [f"against {table.against}" for table in tables],
        [table.where for table in tables],
        [table.rules for table in tables],
    ]


def _names(tables: Sequence[Swept]) -> list[str]:
    """What tells each of these sweeps from the others."""
    aspects = _aspects(tables)
    last_resorts = [[table.how for table in tables], [f"#{n + 1}" for n in range(len(tables))]]
    names: list[list[str]] = [[] for _ in tables]
    for words in aspects + last_resorts:
        if len(set(words)) > 1 and (words in aspects or len(set(map(str, names))) < len(names)):
            for name, word in zip(names, words, strict=True):
                name.append(style.label(word, _LONGEST_NAME))
    return [", ".join(name) for name in names]


def _best_in_words(table: Swept) -> str:
    values = ", ".join(f"{style.label(name)} {table.best[name]:g}" for name in table.varied)
    return f"best {values} ({percent(table.best['win_rate'])})"


def _rings(tables: Sequence[Swept], colour: str) -> dict[str, Line2D]:
    """The legend's entry for the rings, if there are any."""
    kinds = {bool(table.best["exact"]) for table in tables if len(table.close)}
    words = " or ".join("tied with" if exact else "cannot be told from" for exact in sorted(kinds))
    return {f"{words} the best": Line2D([], [], color=colour, **_RING)} if kinds else {}


def _legend(ax: Axes, entries: dict[str, Line2D], **place: Any) -> None:
    box = ax.legend(entries.values(), entries.keys(), fontsize=9, edgecolor="none", **place)
    style.without_tex(box)


def maps(tables: Sequence[Swept], ax: Axes | None) -> Axes:
    """A map of the first two parameters, with the rest at their best, for each table."""
    x, y = map(style.label, tables[0].varied[:2])
    ax = style.styled(ax, _title(tables), x, y, grid=None)
    star, rings = Line2D([], [], c=style.ORANGE, **_STAR), _rings(tables, style.ORANGE)
    if len(tables) == 1:
        style.colour_bar(ax, _map(ax, tables[0], 1, None, 1), "win rate", style.percent())
        entries = {_best_in_words(tables[0]): star} | rings
        _legend(ax, entries, **_legend_place(ax, entries))
        return ax
    # Tables differ more than settings do, so each is shown as a share of its own highest rate.
    highest = [table.rows["win_rate"].max() or 1 for table in tables]
    scale = Normalize()
    images = [
        _map(panel, table, top, scale, len(tables))
        for panel, table, top in zip(_panels(ax, tables), tables, highest, strict=True)
    ]
    scale.vmin, scale.vmax = min(image.get_array().min() for image in images), 1
    style.colour_bar(ax, images[0], "share of the table's highest win rate", style.percent())
    entries = {"best": star} | rings
    place = _legend_place(ax, entries) or {"loc": "upper left", "bbox_to_anchor": (0, -0.04)}
    _legend(ax, entries, **place)
    return ax


def _map(ax: Axes, table: Swept, unit: float, scale: Normalize | None, panels: int) -> Any:
    """Draw one cell, all of one size, for each pair of values that were tried."""
    x, y = table.varied[:2]
    rates = table.rows.pivot_table("win_rate", y, x, aggfunc="max") / unit
    across, up = sorted(set(table.rows[x])), sorted(set(table.rows[y]))
    _mark(ax, table, table.rows[x].map(across.index), table.rows[y].map(up.index), style.ORANGE)
    rows, columns = _grid(panels)
    _name_cells(ax.xaxis, across, _LETTERS_ACROSS / columns // _letters(across))
    _name_cells(ax.yaxis, up, _LABELS_UP // rows)
    cells = range(len(across)), range(len(up))
    return ax.pcolormesh(*cells, rates, cmap=style.SEQUENTIAL, norm=scale)


def _name_cells(axis: Axis, values: Sequence[float], most: float) -> None:
    """Label the cells along an axis with their values: every one, or as many as fit."""
    every = math.ceil(len(values) / max(most, 2))
    axis.set_ticks(range(0, len(values), every), [f"{value:.10g}" for value in values[::every]])


def _grid(panels: int) -> tuple[int, int]:
    """How many rows and columns so many panels stand in."""
    down = min(math.ceil(panels / 3), 3)
    return down, math.ceil(panels / down)


def _panels(ax: Axes, tables: Sequence[Swept]) -> list[Axes]:
    """Small axes inside these, one for each table. The outer ones keep their labels alone."""
    down, across = _grid(len(tables))
    ax.set(xticks=[], yticks=[], frame_on=False)
    panels = []
    for number, table in enumerate(tables):
        row, column = divmod(number, across)
        left, width = 0.08 + 0.92 * column / across, 0.92 / across - 0.02
        bottom, height = 1 - 0.94 * (row + 1) / down, 0.94 / down - 0.08
        panel = style.styled(ax.inset_axes((left, bottom, width, height)), "", "", "", grid=None)
        title = f"{table.where}: {percent(table.best['win_rate'])}"
        panel.set_title(title, fontsize=9, pad=3, usetex=False)
        panel.tick_params(labelsize=8, labelleft=not column)
        panel.tick_params(labelbottom=number + across >= len(tables))
        panels.append(panel)
    return panels
