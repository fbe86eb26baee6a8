"""The result of `play`: a game that people played, with their mistakes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sim.base import prose
from sim.base.prose import percent
from sim.results.advice import ESTIMATED
from sim.results.formatting import records
from sim.results.page import Block, Table
from sim.results.replay import Replay


class Slip(NamedTuple):
    turn: int
    player: str
    dice: str
    move: str
    better_move: str
    cost: float
    ci_low: float
    ci_high: float
    """Both are the cost itself if that is exact."""
    measure: str


@dataclass(frozen=True, repr=False, eq=False)
class Review(Replay):
    """A game that people played, with what their mistakes cost."""

    _slips: list[Slip]
    decisions: int
    measure: str
    """What costs are counted in: "win chance", or where that is not at hand "points", or "turns"
    for dice that hardly ever fail. If people differ in this, it is the first one's."""
    exact: bool
    """False if any decision was judged by an estimate."""

    @property
    def mistakes(self) -> pd.DataFrame:
        """One row for each mistake: turn, player, dice, move, better_move and cost.

        For an offer, `dice` describes it, and the moves are "take" and "fresh".

        Unless the review is `exact`, `ci_low` and `ci_high` are the cost's interval. If some
        mistakes are not counted in the review's `measure`, each row has its own.
        """
        mixed = any(slip.measure != self.measure for slip in self._slips)
        unused = ["ci_low", "ci_high"] * self.exact + ["measure"] * (not mixed)
        return pd.DataFrame(self._slips, columns=list(Slip._fields)).drop(columns=unused)

    def to_dict(self) -> dict[str, Any]:
        own = {"measure": self.measure, "exact": self.exact, "mistakes": records(self.mistakes)}
        return super().to_dict() | own

    def _page(self) -> list[Block]:
        estimated = not self.exact
        note = [f"{ESTIMATED} A move is a mistake only if all of its interval is a loss."]
        if not self._slips:
            perfect = f"No mistakes in {prose.count(self.decisions, 'decision')}."
            return [self._finding(), *[perfect] * bool(self.decisions), *note * estimated]
        rows = [
            [
                f"{s.turn}. {s.player}",
                s.dice,
                s.move,
                s.better_move,
                _cost_text(s.cost, s.ci_low, s.measure),
            ]
            for s in self._slips
        ]
        title = f"{prose.count(len(rows), 'mistake')} in {prose.count(self.decisions, 'decision')}"
        header = ["turn", "dice", "played", "better", "cost"]
        return [
            self._finding(),
            Table(title, header, rows, (0, 2, 3)),
            *map(self._in_all, dict.fromkeys(slip.measure for slip in self._slips)),
            *note * estimated,
        ]

    def _in_all(self, measure: str) -> str:
        slips = pd.DataFrame([slip for slip in self._slips if slip.measure == measure])
        sums = slips.groupby("player", sort=False)[["cost", "ci_low"]].sum()
        totals = ", ".join(
            f"{name} {_cost_text(cost, low, measure)}" for name, cost, low in sums.itertuples()
        )
        return f"Cost in {measure}, in all: {totals}."


def _cost_text(cost: float, low: float, measure: str) -> str:
    return worth_text(cost, measure) + f" +/- {100 * (cost - low):.2f}" * (low < cost)


def worth_text(worth: float, measure: str) -> str:
    digits = {"points": 0, "turns": 3}.get(measure)
    return percent(worth) if digits is None else f"{worth:,.{digits}f}"
