"""The result of `turns`: what a bot's single turns score."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base.prose import count, percent
from sim.pages.formatting import records, rules_name
from sim.pages.page import Block, Finding, Result, Table
from sim.pages.statistics import Z95
from sim.rulebook.ruleset import Rules

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAND_STARTS = np.array([0, 0.5, 1, 2, 4, 8])
"""The histogram is summed up in bands that start at these multiples of a round number."""


@dataclass(frozen=True, repr=False, eq=False)
class TurnsResult(Result):
    """What single turns score. `histogram` has the `share` of turns for each number of `points`."""

    bot: str
    rules: Rules
    turns: int | None
    """How many turns were played; None for an exact result."""
    seed: int | None
    farkle_rate: float
    histogram: pd.DataFrame

    @property
    def mean(self) -> float:
        return float(self.histogram["points"] @ self.histogram["share"])

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval."""
        variance = (self.histogram["points"] - self.mean) ** 2 @ self.histogram["share"]
        return float(Z95 * np.sqrt(variance / self.turns)) if self.turns else 0.0

    def plot_turn_scores(self, ax: Axes | None = None) -> Axes:
        from sim.questions.tournament import plots

        return plots.turn_scores(self.histogram.set_index("points")["share"].to_frame(self.bot), ax)

    def to_dict(self) -> dict[str, Any]:
        names = "bot", "turns", "seed", "mean", "margin", "farkle_rate"
        figures = {name: getattr(self, name) for name in names}
        return figures | {"rules": self.rules.to_dict(), "histogram": records(self.histogram)}

    def _page(self) -> list[Block]:
        points, shares = self.histogram["points"], self.histogram["share"]
        unit = max(2.0, float(f"{self.mean:.0e}"))
        starts = [0, 1, *(int(start) for start in unit * _BAND_STARTS[1:] if start > 1)]
        rows = []
        for low, high in zip(starts, [*starts[1:], np.inf], strict=True):
            share = shares[(points >= low) & (points < high)].sum()
            band = f"{low:,} or more" if high == np.inf else f"{low:,} to {high - 1:,}"
            rows.append([band if low else "0", percent(share, 1), "#" * round(40 * share)])
        margin = f" (give or take {self.margin:.1f})" if self.turns else ""
        how = f"{count(self.turns, 'turn')} with seed {self.seed}" if self.turns else "Exact"
        return [
            Finding(
                f"{self.bot} scores {self.mean:,.1f} points a turn{margin}, and farkles in "
                f"{percent(self.farkle_rate, 1)} of its turns."
            ),
            f"{how}, under {rules_name(self.rules)}.",
            Table("Points banked", ["points", "turns", ""], rows, (0, 2)),
        ]
