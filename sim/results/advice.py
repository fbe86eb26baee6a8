"""The result of `advise`: every legal move of a throw, with its win chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sim.base import prose
from sim.base.prose import percent
from sim.game.record import Move
from sim.results.formatting import ENDINGS, interval, records
from sim.results.page import Block, Finding, Result, Table
from sim.rulebook.throws import Throw

ESTIMATED = (
    "These are estimates with 95% intervals, from games in which everyone plays on as all-rivals."
)
_RANKING = "The moves share those games, so their order and costs are surer than their chances."


class RatedMove(NamedTuple):
    move: Move
    total: int
    left: int
    worth: float
    interval: Sequence[float] = ()
    """Only an estimate has the two intervals."""
    cost_interval: Sequence[float] = ()

    def is_estimate(self) -> bool:
        return len(set(self.interval)) > 1

    def chance_text(self) -> str:
        """Only a bank can be certain. Floats may lose a throw's last risk, or its last hope."""
        may_be_certain = self.move.bank and not self.is_estimate()
        return percent(self.worth if may_be_certain else _uncertain(self.worth))

    def interval_text(self) -> str:
        return interval(*map(_uncertain, self.interval)) if self.is_estimate() else "exact"

    def caveat(self) -> str:
        return f" (an estimate: {self.interval_text()})" * self.is_estimate()


def _uncertain(chance: float) -> float:
    return min(max(chance, math.ulp(0)), math.nextafter(1, 0))


@dataclass(frozen=True, repr=False, eq=False)
class Advice(Result):
    """A throw's `moves`, best first: `keep`, `action`, `total`, `dice` to throw, `win_chance`.

    `value` is the win chance too. Unless it is `exact`, `ci_low` and `ci_high` are its interval.
    """

    _throw: Throw
    _rated: list[RatedMove]

    @property
    def exact(self) -> bool:
        return not any(each.interval for each in self._rated)

    @property
    def moves(self) -> pd.DataFrame:
        rows = [
            (m.move.keep, m.move.action, m.total, m.left, m.worth, m.worth, *m.interval)
            for m in self._rated
        ]
        columns = ["keep", "action", "total", "dice", "win_chance", "value"]
        return pd.DataFrame(rows, columns=columns + ["ci_low", "ci_high"] * (not self.exact))

    def to_dict(self) -> dict[str, Any]:
        ending = self._throw.ending and self._throw.ending.value
        return {"moves": records(self.moves), "exact": self.exact, "ending": ending}

    def _page(self) -> list[Block]:
        dice = prose.spell(self._throw.dice)
        if self._throw.ending:
            return [Finding(f"{dice} {ENDINGS[self._throw.ending]}. There is no move to make.")]
        best, estimated = self._rated[0], not self.exact
        rows = [
            [
                str(each.move),
                f"{each.total:,}",
                "-" if each.move.bank else str(each.left),
                each.chance_text(),
                *[each.interval_text()] * estimated,
                percent(best.worth - each.worth) if each is not best else "",
            ]
            for each in self._rated
        ]
        chance = best.chance_text()
        header = ["move", "total", "dice to throw", "win chance", *["95% interval"] * estimated]
        return [
            Finding(f"From {dice}, {best.move}: you then win {chance} of games{best.caveat()}."),
            Table("Every move", [*header, "costs"], rows),
            *[f"{ESTIMATED} {_RANKING}"] * estimated,
        ]
