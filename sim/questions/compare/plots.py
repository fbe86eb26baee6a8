"""Plots of rule sets side by side."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sim.pages import style

_CURVES = 6
_SHOWN_SHARE = 0.995
_ROWS_OF_FULL_SIZE = 12


def figure(
    values: pd.DataFrame,
    title: str,
    meaning: str,
    is_rate: bool,
    even: float | None,
    ax: Axes | None,
) -> Axes:
    """Plot one figure of every rule set. `values` has it and its two bounds, by their names."""
    ax = style.styled(ax, f"{title}, with 95% intervals", textwrap.fill(meaning, 50), "", grid="x")
    (value, low, high), places = values.to_numpy(float).T, np.arange(len(values))
    bounded, margins = np.isfinite(high), abs(np.array([low, high]) - value)
    look: dict[str, Any] = {"color": style.BLUE, "ms": 5}
    ax.errorbar(
        value[bounded], places[bounded], xerr=margins[:, bounded], fmt="o", capsize=4, **look
    )
    if (at_least := np.isinf(high)).any():
        arrows = ax.plot(value[at_least], places[at_least], ">", color=style.ORANGE)
        style.legend(ax, arrows, ["at least: games were stopped"])
    size = max(3, 9 * min(1, 2 * _ROWS_OF_FULL_SIZE / len(values)))
    for place in places[np.isnan(value)]:
        ax.text(
            0.01,
            place,
            " no figure",
            transform=ax.get_yaxis_transform(),
            va="center",
            size=size,
            usetex=False,
        )
    if even is not None:
        ax.axvline(even, color=style.GREY, ls=":")
        foot = ("data", "axes fraction")
        ax.annotate(" even share", (even, 0.01), xycoords=foot, color=style.GREY, usetex=False)
    else:  # or a difference of nothing would fill the plot
        ax.set_xlim(0, 1.08 * np.nanmax([*value, *high[bounded], 0.01]))
    between = "\n" if len(values) <= _ROWS_OF_FULL_SIZE else " "
    ax.set_yticks(places, [between.join(_lines(name)) for name in values.index], fontsize=size)
    ax.set_ylim(1.04 * len(values) - 0.4, -0.6)
    if is_rate:
        ax.xaxis.set_major_formatter(style.percent())
    return ax


def game_lengths(
    lengths: pd.DataFrame, unfinished: Mapping[str, int], players: int, ax: Axes | None
) -> Axes:
    """Plot the share of games over by rounds, which hide the zigzag of who moved last."""
    names = list(unfinished)[:_CURVES]
    title = "When a game is over"
    if len(unfinished) > _CURVES:
        title += f" (the first {_CURVES})"
    ax = style.styled(ax, title, "rounds", "share of games that are over")
    lines, widest = [], 1
    for name, look in zip(names, style.line_styles(), strict=False):
        turns, games = lengths.loc[lengths["rules"] == name, ["turns", "games"]].to_numpy().T
        by_round = np.bincount(-(turns // -players), games)
        by_round[-1] -= unfinished[name]
        over = by_round.cumsum() / games.sum()
        lines += ax.plot(over, **look)
        widest = max(widest, min(len(over) - 1, int(np.searchsorted(over, _SHOWN_SHARE))))
    style.legend(ax, lines, names)
    for text, name in zip(ax.get_legend().get_texts(), names, strict=True):  # type: ignore[union-attr]
        text.set_text("\n".join(_lines(name)))
    ax.set(xlim=(0, widest), ylim=(0, 1.02))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(style.percent())
    return ax


def _lines(name: str) -> list[str]:
    """A name wrapped into lines, since cutting it could drop the one key that sets it apart."""
    lines = textwrap.wrap(name.replace("=[", "= ["), 34, break_on_hyphens=False)
    return list(map(style.label, lines))
