"""The plot of an audit."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import NullFormatter

from sim.pages import style


def losses(frame: pd.DataFrame, ax: Axes | None) -> Axes:
    """A map of the win chance lost, by own score (rows) and the rival's."""
    ax = style.score_map(ax, "Where the win chance is lost")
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
