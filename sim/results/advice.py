"""The result of `advise`: every legal move of a throw, with its win chance."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sim.base import prose
from sim.game.record import Move
from sim.model.scoring import Throw
from sim.results.formatting import ENDINGS, percent, records
from sim.results.page import Block, Finding, Result, Table

APPROXIMATE = "With more than two players, these are the chances against the leading rival alone."


class RatedMove(NamedTuple):
    move: Move
    total: int
    left: int
    worth: float


@dataclass(frozen=True, repr=False, eq=False)
class Advice(Result):
    """A throw's `moves`, best first: `keep`, `action`, `total`, `dice` to throw, `win_chance`."""

    _throw: Throw
    _rated: list[RatedMove]
    exact: bool

    @property
    def moves(self) -> pd.DataFrame:
        rows = [(m.move.keep, m.move.action, m.total, m.left, m.worth) for m in self._rated]
        return pd.DataFrame(rows, columns=["keep", "action", "total", "dice", "win_chance"])

    def to_dict(self) -> dict[str, Any]:
        ending = self._throw.ending and self._throw.ending.value
        return {"moves": records(self.moves), "exact": self.exact, "ending": ending}

    def _page(self) -> list[Block]:
        dice = prose.spell(self._throw.dice)
        if self._throw.ending:
            return [Finding(f"{dice} {ENDINGS[self._throw.ending]}. There is no move to make.")]
        best = self._rated[0]
        rows = [
            [
                str(move),
                f"{total:,}",
                "-" if move.bank else str(left),
                percent(worth),
                percent(best.worth - worth) if move != best.move else "",
            ]
            for move, total, left, worth in self._rated
        ]
        return [
            Finding(f"From {dice}, {best.move}: you then win {percent(best.worth)} of games."),
            Table("Every move", ["move", "total", "dice to throw", "win chance", "costs"], rows),
            *[APPROXIMATE] * (not self.exact),
        ]
