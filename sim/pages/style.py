"""The style of all plots. The first colours are Okabe and Ito's; lines differ in dashes too."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter, ScalarFormatter, StrMethodFormatter

from sim.base.prose import printable

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
SEQUENTIAL, DIVERGING = "cividis", "RdBu"
SIZE = (7.0, 4.2)
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#000000")
_MORE_COLOURS = ("#56B4E9", "#882255", "#999933", "#332288", "#117733", "#999999")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
_LONGEST_LABEL = 34


def styled(ax: Axes | None, title: str, x: str, y: str, *, grid: Any = "both") -> Axes:
    """The given axes, or new ones, in the shared style."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=SIZE, layout="constrained")
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", usetex=False)
    _axes_without_tex(ax)
    ax.set(xlabel=x, ylabel=y, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(axis=grid, color="#E4E4E4")
    return ax


def score_map(ax: Axes | None, title: str) -> Axes:
    """Axes for a map over the scores of two players."""
    ax = styled(ax, title, "own score", "rival's score", grid=None)
    ax.xaxis.set_major_formatter(thousands())
    ax.yaxis.set_major_formatter(thousands())
    return ax


def label(text: object, longest: int = _LONGEST_LABEL) -> str:
    """A user's text as a label, shortened in the middle and never read as mathematics."""
    plain, half = printable(str(text)).replace("\n", " "), longest // 2
    short = plain if len(plain) <= longest else f"{plain[: half - 3]}...{plain[-half:]}"
    return short.replace("$", r"\$")


def line_styles() -> Iterator[dict[str, Any]]:
    looks = zip(_COLOURS + _MORE_COLOURS, itertools.cycle(_DASHES))
    return itertools.cycle({"color": colour, "ls": dashes} for colour, dashes in looks)


def legend(ax: Axes, lines: Iterable[Any], names: Iterable[object]) -> None:
    without_tex(ax.legend(list(lines), list(map(label, names)), frameon=False, fontsize=9))


def percent() -> PercentFormatter:
    return PercentFormatter(1, is_latex=True)  # which means: never escape the sign for TeX


def thousands() -> StrMethodFormatter:
    return StrMethodFormatter("{x:,.0f}")


def colour_bar(ax: Axes, image: Any, words: str, ticks: Any, extend: str = "neither") -> None:
    bar = ax.figure.colorbar(image, ax=ax, label=words, format=ticks, extend=extend)
    bar.outline.set_visible(False)
    _axes_without_tex(bar.ax)


def without_tex(*artists: Artist) -> None:
    """Keep TeX off for these artists, whatever `text.usetex` says now or at rendering."""
    for artist in artists:
        for text in artist.findobj(Text):
            text.set_usetex(False)


def _axes_without_tex(ax: Axes) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        # Ticks that are made later copy the first.
        without_tex(axis.label, axis.get_offset_text(), *axis.majorTicks, *axis.minorTicks)
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_usetex(False)
