"""The result of `compare`: rule sets side by side."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base import parse
from sim.pages.formatting import records
from sim.pages.page import Block
from sim.pages.report import Plot, Report
from sim.questions.compare.figures import FIGURES, ComparisonFigures
from sim.questions.compare.page import figures_shown, finding, page
from sim.rulebook.ruleset import Rules
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Comparison(ComparisonFigures, Report):
    """The figures of each rule set in `rows`, and their `differences` from the first."""

    exact = False
    """Games are always played. `wait_exact` and `differences` say which figures are exact."""

    @property
    def rules(self) -> Rules:  # type: ignore[override]
        """The first rule set, with which the others are compared."""
        return next(iter(self.rule_sets.values()))

    def plot(self, figure: str = "turns", ax: Axes | None = None) -> Axes:
        """One figure of every rule set, with its interval."""
        from sim.questions.compare import plots

        figure = parse.choose(figure, FIGURES, "figure")
        words, even = FIGURES[figure], figure in ("first_seat", "skill")
        values = self.rows.set_index("rules")[[figure, f"{figure}_low", f"{figure}_high"]]
        share = 1 / self.players if even else None
        return plots.figure(values, words.title, words.meaning, words.is_rate, share, ax)

    def plot_game_lengths(self, ax: Axes | None = None) -> Axes:
        """The share of games that are over after so many rounds, for the first six rule sets."""
        from sim.questions.compare import plots

        cut = {name: each.unfinished["turns"] for name, each in self._measured.items()}
        return plots.game_lengths(self.game_lengths, cut, self.players, ax)

    def to_dict(self) -> dict[str, Any]:
        about = {name: getattr(self, name) for name in ("exact", "bot", "players", "seed")}
        frames = {"rows": self.rows, "differences": self.differences}
        return about | {
            "max_turns": self.max_turns,
            **{n: records(f.replace([math.inf, -math.inf], math.nan)) for n, f in frames.items()},
            "finding": finding(self),
            "rule_sets": {name: rules.to_dict() for name, rules in self.rule_sets.items()},
            "left_out": self.left_out,
        }

    def _layout(self) -> layout.Layout:
        return layout.COMPARISON

    def _tables(self) -> dict[str, pd.DataFrame]:
        lengths = self.game_lengths
        return {"comparison": self.rows, "differences": self.differences, "game_lengths": lengths}

    def _plots(self) -> dict[str, Plot]:
        shown = figures_shown(self)
        plots: dict[str, Plot] = {figure: partial(self.plot, figure) for figure in shown}
        return plots | {"game_lengths": self.plot_game_lengths}

    def _page(self, *, full: bool = False) -> list[Block]:
        return page(self, full=full)
