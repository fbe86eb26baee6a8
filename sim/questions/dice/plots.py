"""Plots of loaded dice."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sim.pages import style

_MOST_DICE, _MOST_WITH_FIGURES = 50, 10


def faces(chances: pd.DataFrame, ax: Axes | None) -> Axes:
    """A map of chances by die (rows) and face."""
    part = f", for the first {_MOST_DICE} dice" if len(chances) > _MOST_DICE else ""
    ax = style.styled(ax, f"The chance of each face{part}", "", "face", grid=None)
    names, shown = chances.index[:_MOST_DICE], chances.to_numpy()[:_MOST_DICE].T
    image = ax.imshow(shown, cmap="Blues", vmin=0, aspect="auto", origin="lower")
    style.colour_bar(ax, image, "chance", style.percent())
    ax.set_yticks(range(len(shown)), list(chances.columns))
    labels = [style.label(name) for name in names]
    if len(names) > _MOST_WITH_FIGURES:
        ax.set_xticks(range(len(names)), labels, rotation=90, fontsize=7)
        return ax
    ax.set_xticks(range(len(names)), labels, rotation=25, ha="right", rotation_mode="anchor")
    for (face, die), chance in np.ndenumerate(shown):
        colour = "white" if chance > 0.6 * shown.max() else "black"
        ax.text(die, face, f"{chance:.1%}", ha="center", va="center", color=colour, usetex=False)
    return ax


def farkles(own: pd.DataFrame, ordinary: pd.DataFrame, name: str, ax: Axes | None) -> Axes:
    """Plot each hand's chance of a farkle. Both frames have `dice` and `farkle`."""
    title = "The chance of a farkle, for each choice of dice"
    ax = style.styled(ax, title, "dice thrown", "chance", grid="y")
    line = ax.plot(ordinary["dice"], ordinary["farkle"], ls="--", color=style.GREY)
    dots = ax.plot(own["dice"], own["farkle"], "o", color=style.BLUE, alpha=0.7, clip_on=False)
    style.legend(ax, [*dots, *line], [name, "ordinary dice"])
    ax.set(xticks=list(ordinary["dice"]), ylim=(0, None))
    ax.yaxis.set_major_formatter(style.percent())
    return ax
