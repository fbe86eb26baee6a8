"""Plots of solutions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from sim.base.arrays import Bools
from sim.base.prose import count
from sim.pages import style

_NEVER = "#F3D9E8"


def thresholds(
    lowest: pd.DataFrame, thrown_on: pd.DataFrame, dice: int | str, ax: Axes | None
) -> Axes:
    """A map of totals to bank, by own score (rows) and the rival's; NaN for playing to win.

    It is hatched wherever a higher total has to be thrown on.
    """
    ax = style.score_map(ax, f"Lowest total to bank with {style.label(_left(dice))} to throw")
    legend = _totals_map(ax, lowest, _NEVER, "banks only to win")
    if (is_split := thrown_on.notna().to_numpy().T).any():
        look: dict[str, Any] = {"hatch": "/////", "edgecolor": style.ORANGE, "linewidth": 0}
        ax.add_patch(PathPatch(_cells(ax.collections[-1], is_split), facecolor="none", **look))
        legend["some higher totals are thrown on"] = Patch(facecolor="none", **look)
    _key(ax, legend)
    return ax


def throw_on(frame: pd.DataFrame, dice: int | str, ax: Axes | None) -> Axes:
    """A map of the highest total that is thrown on, though a lower one is banked."""
    ax = style.score_map(
        ax, f"Highest total to throw on all the same, with {style.label(_left(dice))}"
    )
    _key(ax, _totals_map(ax, frame, "white", "no exception to the lowest total to bank"))
    return ax


def win_chances(frame: pd.DataFrame, ax: Axes | None) -> Axes:
    """A map of the mover's win chance, laid out like `thresholds`."""
    ax = style.score_map(ax, "Chance of winning, at the start of a turn")
    chances = frame.to_numpy().T
    image = ax.pcolormesh(frame.index, frame.columns, chances, cmap=style.DIVERGING, vmin=0, vmax=1)
    style.colour_bar(ax, image, "win chance", style.percent())
    return ax


def titled(ax: Axes, more: str) -> Axes:
    """Add to a plot's title."""
    for place in "left", "center":
        if title := ax.get_title(place):
            ax.set_title(title + more, loc=place)
    return ax


def _totals_map(ax: Axes, frame: pd.DataFrame, blank: str, blank_means: str) -> dict[str, Patch]:
    """Colour the map by its totals. Returns what the key has to explain."""
    totals = frame.to_numpy().T
    finite = totals[np.isfinite(totals)]
    low, high = np.quantile(finite, [0, 0.97]) if len(finite) else (0, 1)
    colours = colormaps[style.SEQUENTIAL].with_extremes(bad=blank)
    image = ax.pcolormesh(frame.index, frame.columns, totals, cmap=colours, vmin=low, vmax=high)
    if len(finite):
        style.colour_bar(ax, image, "points", style.thousands(), extend="max")
    return {blank_means: Patch(color=blank, ec=style.GREY)} if np.isnan(totals).any() else {}


def _cells(mesh: Any, chosen: Bools) -> Path:
    """Some cells of a map as one outline. Hatching each by itself would take seconds."""
    at = np.asarray(mesh.get_coordinates())
    corners = np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=2)
    return Path.make_compound_path_from_polys(corners[chosen])


def _key(ax: Axes, patches: dict[str, Patch]) -> None:
    if patches:
        style.without_tex(ax.legend(patches.values(), patches.keys(), loc="lower left", fontsize=9))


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


def _left(dice: int | str) -> str:
    return dice if isinstance(dice, str) else count(int(dice), "die", "dice")
