"""Plots of solutions and audits."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch
from matplotlib.ticker import NullFormatter

from sim.base.prose import count
from sim.plots import style

_NEVER = "#F3D9E8"


def thresholds(frame: pd.DataFrame, dice: int | str, ax: Axes | None) -> Axes:
    """A map of totals to bank, by own score (rows) and the rival's; NaN for playing to win."""
    ax = _score_map(ax, f"Lowest total to bank with {style.label(_left(dice))} to throw")
    totals = frame.to_numpy().T
    finite = totals[np.isfinite(totals)]
    low, high = np.quantile(finite, [0, 0.97]) if len(finite) else (0, 1)
    colours = colormaps[style.SEQUENTIAL].with_extremes(bad=_NEVER)
    image = ax.pcolormesh(frame.index, frame.columns, totals, cmap=colours, vmin=low, vmax=high)
    if len(finite):
        style.colour_bar(ax, image, "points", style.thousands(), extend="max")
    if np.isnan(totals).any():
        patch = Patch(color=_NEVER, ec=style.GREY)
        style.without_tex(ax.legend([patch], ["banks only to win"], loc="lower right"))
    return ax


def thresholds_alone(frame: pd.DataFrame, ax: Axes | None) -> Axes:
    """Totals to bank by score (rows), a line for each number of dice; NaN for playing to finish."""
    ax = style.styled(ax, "Lowest total to bank short of the target", "score", "points")
    banked = frame.dropna(axis="columns", how="all")
    if banked.empty:
        ax.text(0.5, 0.5, "banks only to finish", ha="center", transform=ax.transAxes, usetex=False)
        return ax
    lines = [
        ax.plot(banked.index, banked[dice], drawstyle="steps-post", **look)[0]
        for dice, look in zip(banked.columns, style.line_styles(), strict=False)
    ]
    style.legend(ax, lines, [f"{_left(dice)} to throw" for dice in banked.columns])
    ax.set(xlim=(frame.index[0], frame.index[-1]), ylim=(0, None))
    ax.xaxis.set_major_formatter(style.thousands())
    ax.yaxis.set_major_formatter(style.thousands())
    return ax


def losses(frame: pd.DataFrame, ax: Axes | None) -> Axes:
    """A map of the win chance lost, laid out like `thresholds`."""
    ax = _score_map(ax, "Where the win chance is lost")
    lost = frame.to_numpy().T
    if lost.max() < 1e-10:
        ax.text(0.5, 0.5, "nowhere", ha="center", transform=ax.transAxes, usetex=False)
        return ax
    scale = LogNorm(lost.max() / 300, lost.max(), clip=True)
    shown = np.maximum(lost, 1e-300)
    image = ax.pcolormesh(frame.index, frame.columns, shown, cmap="Blues", norm=scale)
    style.colour_bar(ax, image, "win chance lost per game", lambda x, _: f"{100 * x:g}%", "min")
    image.colorbar.ax.yaxis.set_minor_formatter(NullFormatter())  # type: ignore[union-attr]
    return ax


def _left(dice: int | str) -> str:
    return dice if isinstance(dice, str) else count(int(dice), "die", "dice")


def _score_map(ax: Axes | None, title: str) -> Axes:
    ax = style.styled(ax, title, "own score", "rival's score", grid=None)
    ax.xaxis.set_major_formatter(style.thousands())
    ax.yaxis.set_major_formatter(style.thousands())
    return ax
