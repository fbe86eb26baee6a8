"""The known dice, or those in a user's file."""

from typing import Any

import pandas as pd

from sim.base.prose import count
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Finding, listed
from sim.pages.report import Report, command_line
from sim.questions.dice.faces import DiceFaces
from sim.rulebook.dice_file import Listed
from sim.rulebook.ruleset import Rules
from sim.storage import layout

_CREDIT = (
    "The weights are those of the game's own item files, as extracted in "
    "github.com/treyburn/farkle. Those of mother-of-pearl come from the game's fan wiki."
)
_DOUBTS = {
    "saint-antiochus": "Some say that Saint Antiochus' die always shows a 3: type 0/0/1/0/0/0.",
    "balatros": "Some say that every face of Balatro's die is a joker: type 0/0/0/0/0/0/1.",
}


class DiceList(DiceFaces, Report):
    """Dice to make loadouts of. `file` is None for the known ones."""

    def __init__(self, dice: list[Listed], rules: Rules, file: str | None = None) -> None:
        self._dice, self._titles = [each.die for each in dice], [each.title for each in dice]
        self.rules, self.file = rules, file
        self.command = command_line("dice", [file] if file else [], rules)
        self.doubts = {} if file else dict(_DOUBTS)
        """By name, the dice on which sources differ."""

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
        dice = count(len(self._dice), "die", "dice")
        example = f"{self.file}:{self._dice[0].name}+odd" if self.file else "2xweighted+odd"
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
