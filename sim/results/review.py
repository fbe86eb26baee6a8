"""The result of `play`: a game that people played, with their mistakes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sim.base import prose
from sim.results.advice import APPROXIMATE
from sim.results.formatting import percent, records
from sim.results.page import Block, Table
from sim.results.replay import Replay


class Slip(NamedTuple):
    turn: int
    player: str
    dice: str
    move: str
    better_move: str
    cost: float


@dataclass(frozen=True, repr=False, eq=False)
class Review(Replay):
    """A game that people played, with what their mistakes cost."""

    _slips: list[Slip]
    decisions: int
    measure: str
    """What costs are counted in: "win chance", or "points" for rules that are slow to solve."""

    @property
    def mistakes(self) -> pd.DataFrame:
        """One row for each mistake: turn, player, dice, move, better_move and cost."""
        return pd.DataFrame(self._slips, columns=list(Slip._fields))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"measure": self.measure, "mistakes": records(self.mistakes)}

    def _page(self) -> list[Block]:
        if not self._slips:
            perfect = f"No mistakes in {prose.count(self.decisions, 'decision')}."
            return [self._finding(), *[perfect] * bool(self.decisions)]
        costs = self.mistakes.groupby("player", sort=False)["cost"].sum()
        totals = ", ".join(
            f"{name} {worth_text(cost, self.measure)}" for name, cost in costs.items()
        )
        rows = [
            [
                f"{s.turn}. {s.player}",
                s.dice,
                s.move,
                s.better_move,
                worth_text(s.cost, self.measure),
            ]
            for s in self._slips
        ]
        title = f"{prose.count(len(rows), 'mistake')} in {prose.count(self.decisions, 'decision')}"
        return [
            self._finding(),
            Table(title, ["turn", "dice", "played", "better", "cost"], rows, (0, 2, 3)),
            f"Cost in {self.measure}, in all: {totals}.",
            *[APPROXIMATE] * (self.game.players > 2 and self.measure != "points"),
        ]


def worth_text(worth: float, measure: str) -> str:
    return f"{worth:,.0f}" if measure == "points" else percent(worth)
