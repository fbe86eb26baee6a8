"""The results of `dice`: a list of dice, or the odds of one loadout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.prose import count, percent
from sim.pages.dice import Left
from sim.pages.formatting import records, rules_name, throw_chances
from sim.pages.page import Block, Finding, Table, listed
from sim.pages.report import Report, command_line
from sim.questions.solve.for_points import ForPoints
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Odds
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CREDIT = (
    "The weights are those of the game's own item files, as extracted in "
    "github.com/treyburn/farkle. Those of mother-of-pearl come from the game's fan wiki."
)
_DOUBTS = {
    "saint-antiochus": "Some say that Saint Antiochus' die always shows a 3: type 0/0/1/0/0/0.",
    "balatros": "Some say that every face of Balatro's die is a joker: type 0/0/0/0/0/0/1.",
}
FACE_COLUMNS = ["1", "2", "3", "4", "5", "6", "joker"]


class DiceFaces(Report):
    """Dice with the chance of each face, which both results show."""

    dice: pd.DataFrame
    """Each die's `name` and `weights`, each face's chance, and that of scoring by itself."""

    def plot_faces(self, ax: Axes | None = None) -> Axes:
        """A map of each face's chance, by die."""
        from sim.questions.dice import plots

        return plots.faces(self.dice.set_index("name")[self._faces_shown()], ax)

    def _faces_shown(self) -> list[str]:
        return FACE_COLUMNS if self.dice["joker"].any() else FACE_COLUMNS[:-1]

    def _dice_records(self) -> list[dict[str, Any]]:
        return [
            {
                "name": row["name"],
                "weights": row["weights"],
                "chances": [row[face] for face in FACE_COLUMNS],
                "scores_alone": row["scores_alone"],
            }
            for row in self.dice.to_dict("records")
        ]

    def _dice_table(self) -> pd.DataFrame:
        """The dice as dice.csv has them, with the weights as a loadout takes them."""
        return self.dice.assign(weights=["/".join(map(str, each)) for each in self.dice["weights"]])

    def _faces_block(self, title: str) -> Table:
        columns = [*self._faces_shown(), "scores_alone"]
        rows = [
            [row["name"], *(percent(row[name], 1) if row[name] else "-" for name in columns)]
            for row in self.dice.to_dict("records")
        ]
        return Table(title, ["die", *columns[:-1], "scores alone"], rows)


class DiceList(DiceFaces):
    """Dice to make loadouts of. `file` is None for the known ones."""

    def __init__(
        self, dice: pd.DataFrame, titles: list[str], rules: Rules, file: str | None
    ) -> None:
        self.dice, self._titles, self.rules, self.file = dice, titles, rules, file
        self.command = command_line("dice", [file] if file else [], rules)
        self.doubts = {} if file else dict(_DOUBTS)
        """What sources differ on, by the die's name."""

    def to_dict(self) -> dict[str, Any]:
        pairs = zip(self._dice_records(), self._titles, strict=True)
        return {
            "dice": [die | {"title": title} for die, title in pairs],
            "file": self.file,
            "credit": None if self.file else _CREDIT,
            "doubts": self.doubts,
            "rules": self.rules.to_dict(),
        }

    def _layout(self) -> layout.Layout:
        return layout.DICE_LIST

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"dice": self._dice_table().assign(title=self._titles)}

    def _page(self, *, full: bool = False) -> list[Block]:
        dice = count(len(self.dice), "die", "dice")
        example = f"{self.file}:{self.dice['name'][0]}+odd" if self.file else "2xweighted+odd"
        return [
            Finding(
                f"{self.file} has {dice}."
                if self.file
                else f"These are the {dice} of Kingdom Come: Deliverance II. {_CREDIT}"
            ),
            self._faces_block(
                f"The chance of each face, and of scoring under {rules_name(self.rules)}"
            ),
            *listed("Where sources differ", list(self.doubts.values())),
            f"For the odds of a loadout, name its dice: {example}",
        ]


class LoadoutOdds(DiceFaces):
    """A loadout's dice, what one throw of them does, and what a turn is worth."""

    def __init__(
        self,
        loadout: Loadout,
        dice: pd.DataFrame,
        odds: dict[Left, Odds],
        ordinary: Sequence[Odds],
        for_points: ForPoints,
        rules: Rules,
    ) -> None:
        self.rules, self.dice, self._ordinary, self._for_points = rules, dice, ordinary, for_points
        self.turn_points, self.bank_at = for_points
        """What playing for points brings in a turn, and the totals from which it banks."""
        self.loadout = str(loadout)
        self.command = command_line("dice", [self.loadout], rules)
        first = max(odds.values(), key=lambda each: each.dice)
        self.farkle, self.hot_dice = first.farkle, first.hot_dice
        """The chances of a farkle and of hot dice in a throw of all the dice."""
        totals = pd.array([self.bank_at.get(left) for left in odds], dtype="Int64")
        self.odds = pd.DataFrame(odds.values()).assign(bank_at=totals)
        """One throw's chances and mean points, and the total to bank from, by the dice `left`."""
        self.odds.insert(0, "left", pd.Series(list(odds)))

    def plot_farkles(self, ax: Axes | None = None) -> Axes:
        """The chance of a farkle by dice thrown, beside that of ordinary dice."""
        from sim.questions.dice import plots

        return plots.farkles(self.odds, pd.DataFrame(self._ordinary), self.loadout, ax)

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
        chances = throw_chances(self.rules)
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
            f"{self._for_points.words()}.",
            self._faces_block("The chance of each face"),
            Table(
                "One throw, and the total to bank from when playing for points",
                ["dice to throw", *chances.values(), "mean points", "bank from"],
                rows,
            ),
        ]
