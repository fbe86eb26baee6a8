"""Plots of a tournament."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from sim.base.prose import percent
from sim.pages import style

_NAMED_BOTS = 20
_NUMBERED_CELLS = 10
_SHOWN_SHARE = 0.995


def standings(frame: pd.DataFrame, players: int, exact: bool, ax: Axes | None) -> Axes:
    title = "Exact win rates" if exact else "Win rates, with 95% intervals"
    named = len(frame) <= _NAMED_BOTS
    ax = style.styled(ax, title, "share of games won", "" if named else "rank", grid="x")
    rank, rate = np.arange(1, len(frame) + 1), frame["win_rate"].to_numpy()
    spread = abs(frame[["ci_low", "ci_high"]].to_numpy().T - rate)
    look = {"ms": 5, "capsize": 4} if named else {"ms": 2, "elinewidth": 0.5}
    ax.errorbar(rate, rank, xerr=None if exact else spread, fmt="o", color=style.BLUE, **look)
    ax.axvline(1 / players, color=style.GREY, ls=":")
    foot = ("data", "axes fraction")
    ax.annotate(" even share", (1 / players, 0.01), xycoords=foot, color=style.GREY, usetex=False)
    if named:
        ax.set_yticks(rank, map(style.label, frame["bot"]))
        for place, value, high in zip(rank, rate, frame["ci_high"], strict=True):
            beside: dict[str, Any] = {"xytext": (8, 0), "textcoords": "offset points"}
            ax.annotate(percent(value, 1), (high, place), va="center", usetex=False, **beside)
    ax.margins(x=0.15)
    ax.set_ylim(len(frame) + 0.7 + len(frame) / 50, 0.4 - len(frame) / 50)
    ax.xaxis.set_major_formatter(style.percent())
    return ax


def head_to_head(matrix: pd.DataFrame, players: int, ax: Axes | None) -> Axes:
    bots, even, rates = len(matrix), 1 / players, matrix.to_numpy()
    named = bots <= _NAMED_BOTS
    x, y = ("opponent, by rank", "" if named else "bot, by rank")
    ax = style.styled(ax, "Head to head", x, y, grid=None)
    spread = max(float(np.nanmax(abs(rates - even), initial=0)), 0.01)
    extent = (0.5, bots + 0.5, bots + 0.5, 0.5)
    limits: dict[str, Any] = {"vmin": even - spread, "vmax": even + spread}
    image = ax.imshow(rates, style.DIVERGING, extent=extent, aspect="auto", **limits)
    ax.set_facecolor("#D8D8D8")
    style.colour_bar(ax, image, "win rate of the row's bot", style.percent())
    if named:
        ranks = range(1, bots + 1)
        ax.set_xticks(ranks)
        ax.set_yticks(ranks, [f"{style.label(b)}  {n}" for n, b in enumerate(matrix.index, 1)])
    if bots > _NUMBERED_CELLS:
        return ax
    for row, column in np.argwhere(np.isfinite(rates)):
        rate = rates[row, column]
        ink = "white" if abs(rate - even) > 0.6 * spread else "black"
        look: dict[str, Any] = {"ha": "center", "va": "center", "color": ink, "fontsize": 9}
        ax.text(column + 1, row + 1, percent(rate, 1).removesuffix("%"), usetex=False, **look)
    return ax


def turn_scores(shares: pd.DataFrame, ax: Axes | None) -> Axes:
    """A curve for each column of `shares`, which is a bot's share of turns by points."""
    ax = style.styled(ax, "What a turn scores", "points", "share of turns scoring at least that")
    at_least = shares.iloc[::-1].cumsum().iloc[::-1].iloc[1:]
    common = at_least[(at_least > 0.01).any(axis=1).to_numpy() | (np.arange(len(at_least)) < 2)]
    lines = [
        ax.step(common.index, common.iloc[:, place], where="pre", **look)[0]
        for place, look in zip(range(shares.shape[1]), style.line_styles(), strict=False)
    ]
    style.legend(ax, lines, shares.columns)
    ax.set(xlim=(0, None), ylim=(0, None))
    ax.xaxis.set_major_formatter(style.thousands())
    ax.yaxis.set_major_formatter(style.percent())
    return ax


def game_lengths(games: "pd.Series[int]", players: int, longest: int, ax: Axes | None) -> Axes:
    """Games by turns, drawn in rounds, which hides the zigzag of who moved last.

    The count at `longest` turns holds all longer games too.
    """
    ax = style.styled(ax, "How long a game lasts", "rounds", "share of games", grid="y")
    shares = games.groupby(-(games.index.to_numpy() // -players)).sum() / games.sum()
    shown = shares[shares.cumsum().shift(fill_value=0) < _SHOWN_SHARE]
    if (beyond := games.get(longest, 0) / games.sum()) > 1 - _SHOWN_SHARE:
        words = f"Not shown: {percent(beyond, 1)} last {shown.index[-1]:,} rounds or more."
        ax.text(0.98, 0.95, words, ha="right", va="top", transform=ax.transAxes, usetex=False)
        shown = shown.iloc[:-1]
    ax.bar(shown.index, shown, 0.85, color=style.BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:.0f}"))
    ax.yaxis.set_major_formatter(style.percent())
    return ax
