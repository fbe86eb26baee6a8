"""The odds of one loadout."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.prose import percent
from sim.pages.formatting import records, rules_name
from sim.pages.page import Block, Finding, Table
from sim.pages.report import Report, command_line
from sim.pages.sides import Sides
from sim.questions.dice.faces import DiceFaces
from sim.questions.solve.for_points import ForPoints
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import odds, scorer
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LoadoutOdds(DiceFaces, ForPoints, Report):
    """A loadout's dice, what one throw of them does, and what a turn is worth."""

    def __init__(self, loadout: Loadout, rules: Rules) -> None:
        self.rules, self._sides, self._dice = rules, Sides(loadout), loadout.filled(rules.dice)
        self.loadout = str(loadout)
        self.command = command_line("dice", [self.loadout], rules)
        scoring = scorer(self._own_rules)
        first = scoring.odds(scoring.fresh)
        self.farkle, self.hot_dice = first.farkle, first.hot_dice
        """The chances of a throw of all the dice."""

    @cached_property
    def odds(self) -> pd.DataFrame:
        """One throw's chances and mean points, and the total to bank from, by the dice `left`."""
        hands = self._left.hands
        frame = pd.DataFrame(map(scorer(self._own_rules).odds, hands.values()))
        frame.insert(0, "left", pd.Series(list(hands)))
        return frame.assign(bank_at=pd.array(list(map(self.bank_at.get, hands)), dtype="Int64"))

    def plot_farkles(self, ax: Axes | None = None) -> Axes:
        """The chance of a farkle by dice thrown, beside that of ordinary dice."""
        from sim.questions.dice import plots

        return plots.farkles(self.odds, pd.DataFrame(odds(self.rules)), self.loadout, ax)

    def to_dict(self) -> dict[str, Any]:
        names = "loadout", "farkle", "hot_dice", "turn_points"
        return {name: getattr(self, name) for name in names} | {
            "dice": self._dice_records(),
            "odds": records(self.odds),
            "rules": self.rules.to_dict(),
        }

    def _layout(self) -> layout.Layout:
        return layout.LOADOUT_ODDS

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"dice": self._dice_table(), "odds": self.odds}

    def _page(self, *, full: bool = False) -> list[Block]:
        chances = ["farkle", *["wipe"] * self.rules.four_twos_wipe, "hot_dice"]
        header = ["dice to throw", *(name.replace("_", " ") for name in chances)]
        never = "never" if self.bank_at else "-"
        rows = [
            [
                str(row["left"]),
                *(percent(row[name]) for name in chances),
                f"{row['mean_points']:,.1f}",
                never if pd.isna(row["bank_at"]) else f"{row['bank_at']:,}",
            ]
            for row in self.odds.to_dict("records")
        ]
        return [
            Finding(
                f"Under {rules_name(self.rules)}, a first throw with {self.loadout} farkles "
                f"{percent(self.farkle)} of the time, and gives hot dice {percent(self.hot_dice)}."
            ),
            f"{self._points_words()}.",
            self._faces_block("The chance of each face"),
            Table(
                "One throw, and the total to bank from when playing for points",
                [*header, "mean points", "bank from"],
                rows,
            ),
        ]
