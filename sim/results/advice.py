"""The result of `advise`: every legal move, with what it is worth for some goal."""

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
from sim.rulebook.throws import Dice, Throw
from sim.solver.goals import Goal

ESTIMATED = (
    "These are estimates with 95% intervals, from games in which everyone plays on as all-rivals."
)
_RANKING = "The moves share those games, so their order and costs are surer than their chances."
_NOTES = {
    "points": "Points are the mean change in your score by this turn, played for that alone and "
    "with no target or rival in sight.",
    "turns": "Turns are those of perfect play alone, whatever any rival has.",
    "reach": "The turn is played for that alone, with no target or rival in sight.",
}


class RatedMove(NamedTuple):
    keep: Dice
    """Empty where no dice are showing."""
    action: str
    total: int
    left: int
    worth: float
    interval: Sequence[float] = ()
    """Only an estimate has the two intervals."""
    cost_interval: Sequence[float] = ()

    @property
    def banks(self) -> bool:
        return self.action == "bank"

    @property
    def move(self) -> Move:
        return Move(self.keep, self.banks)

    def __str__(self) -> str:
        return str(self.move) if self.keep else self.action

    def is_estimate(self) -> bool:
        return len(set(self.interval)) > 1

    def chance_text(self) -> str:
        """Only a bank can be certain. Floats may lose a throw's last risk, or its last hope."""
        may_be_certain = self.banks and not self.is_estimate()
        return percent(self.worth if may_be_certain else _uncertain(self.worth))

    def interval_text(self) -> str:
        return interval(*map(_uncertain, self.interval)) if self.is_estimate() else "exact"

    def caveat(self) -> str:
        return f" (an estimate: {self.interval_text()})" * self.is_estimate()


def _uncertain(chance: float) -> float:
    return min(max(chance, math.ulp(0)), math.nextafter(1, 0))


@dataclass(frozen=True, repr=False, eq=False)
class Advice(Result):
    """The `moves`, best first: `keep`, `action`, `total`, `dice` to throw and `value`.

    `value` is in the goal's unit; for winning it is also `win_chance`. Unless it is `exact`,
    `ci_low` and `ci_high` are its interval.
    """

    _throw: Throw | None
    _rated: list[RatedMove]
    _goal: Goal

    @property
    def goal(self) -> str:
        return str(self._goal)

    @property
    def exact(self) -> bool:
        return not any(each.interval for each in self._rated)

    @property
    def moves(self) -> pd.DataFrame:
        rows = [
            (m.keep, m.action, m.total, m.left, m.worth, m.worth, *m.interval) for m in self._rated
        ]
        columns = ["keep", "action", "total", "dice", "win_chance", "value"]
        moves = pd.DataFrame(rows, columns=columns + ["ci_low", "ci_high"] * (not self.exact))
        return moves if self._goal.name == "win" else moves.drop(columns="win_chance")

    def to_dict(self) -> dict[str, Any]:
        ending = self._throw.ending.value if self._throw and self._throw.ending else None
        moves = records(self.moves)
        return {"goal": self.goal, "moves": moves, "exact": self.exact, "ending": ending}

    def _page(self) -> list[Block]:
        if self._throw and self._throw.ending:
            dice, ending = prose.spell(self._throw.dice), ENDINGS[self._throw.ending]
            return [Finding(f"{dice} {ending}. There is no move to make.")]
        best, estimated = self._rated[0], not self.exact
        rows = [
            [
                str(each),
                f"{each.total:,}",
                "-" if each.banks else str(each.left),
                self._value_text(each),
                *[each.interval_text()] * estimated,
                self._amount(abs(best.worth - each.worth)) if each is not best else "",
            ]
            for each in self._rated
        ]
        unit, outlook = self._words(self._value_text(best))
        header = ["move", "total", "dice to throw", unit, *["95% interval"] * estimated, "costs"]
        note = f"{ESTIMATED} {_RANKING}" if estimated else _NOTES.get(self._goal.name)
        return [
            Finding(f"{self._position()}, {best}: {outlook}{best.caveat()}."),
            Table("Every move", header, rows),
            *([note] if note else []),
        ]

    def _position(self) -> str:
        if self._throw:
            return f"From {prose.spell(self._throw.dice)}"
        move = self._rated[0]
        return f"On {move.total:,} with {prose.count(move.left, 'die', 'dice')} to throw"

    def _words(self, value: str) -> tuple[str, str]:
        """The heading of the values, and what one of them means."""
        name, points = self._goal
        if name == "win":
            return "win chance", f"you then win {value} of games"
        if name == "points":
            return "expected points", f"the turn is then worth {value} points on average"
        if name == "turns":
            return "turns", f"you then reach the target in {value} turns on average, with this one"
        return f"chance of {points:,}", f"you then bank {points:,} or more in {value} of such turns"

    def _value_text(self, move: RatedMove) -> str:
        is_chance = self._goal.name in ("win", "reach")
        return move.chance_text() if is_chance else self._amount(move.worth)

    def _amount(self, value: float) -> str:
        digits = {"points": 2, "turns": 3}.get(self._goal.name)
        return percent(value) if digits is None else f"{value:,.{digits}f}"
