"""Dice with the chance of each face, as both results of `dice` give them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.prose import percent
from sim.pages.page import Table
from sim.rulebook.dice import Die
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FACES = ["1", "2", "3", "4", "5", "6", "joker"]


class DiceFaces:
    rules: Rules
    _dice: Sequence[Die]

    @cached_property
    def dice(self) -> pd.DataFrame:
        """Each die's `name` and `weights`, each face's chance, and that of scoring by itself."""
        weights = [list(die.weights) for die in self._dice]
        chances = pd.DataFrame([[w / sum(each) for w in each] for each in weights], columns=_FACES)
        scoring = [str(face) for face in range(1, 7) if scorer(self.rules).throw((face,)).keeps]
        named = pd.DataFrame({"name": [die.name for die in self._dice], "weights": weights})
        return named.join(chances).assign(scores_alone=chances[scoring].sum(axis=1))

    def plot_faces(self, ax: Axes | None = None) -> Axes:
        """A map of each face's chance, by die."""
        from sim.questions.dice import plots

        return plots.faces(self.dice.set_index("name")[self._faces_shown()], ax)

    def _faces_shown(self) -> list[str]:
        return _FACES if self.dice["joker"].any() else _FACES[:-1]

    def _dice_records(self) -> list[dict[str, Any]]:
        return [
            {
                "name": row["name"],
                "weights": row["weights"],
                "chances": [row[face] for face in _FACES],
                "scores_alone": row["scores_alone"],
            }
            for row in self.dice.to_dict("records")
        ]

    def _dice_table(self) -> pd.DataFrame:
        """With the weights as a loadout takes them."""
        return self.dice.assign(weights=["/".join(map(str, die.weights)) for die in self._dice])

    def _faces_block(self, title: str) -> Table:
        columns = [*self._faces_shown(), "scores_alone"]
        rows = [
            [row["name"], *(percent(row[name], 1) if row[name] else "-" for name in columns)]
            for row in self.dice.to_dict("records")
        ]
        return Table(title, ["die", *columns[:-1], "scores alone"], rows)
