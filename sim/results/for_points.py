"""The turn that maximises points, as the solutions for one player and for two both give it."""

from functools import cached_property

import pandas as pd

from sim.policy.points import PointsPolicy
from sim.results.dice_left import DiceLeft, Left
from sim.results.page import Block, Table
from sim.results.sides import Sides
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules

UNBOUNDED = "Points per turn are unbounded: with the right keeps, these dice never farkle."


class ForPoints:
    rules: Rules
    _sides: Sides

    @cached_property
    def turn_points(self) -> float | None:
        """Points per turn in the long run, with no target in sight and `entry` off.

        None for dice that never farkle, whose points have no bound.
        """
        return None if never_fails(self._own_rules) else self._for_points.mean_points()

    @cached_property
    def bank_at(self) -> dict[Left, int | None]:
        """The lowest total banked when playing for points, by dice to throw; None for never.

        Where the dice differ, the keys name those that are left.
        """
        if never_fails(self._own_rules):
            return dict.fromkeys(self._left.hands)
        totals = self._for_points.bank_at_by_hand()
        return {name: totals[self._left.number(hand)] for name, hand in self._left.hands.items()}

    @cached_property
    def _own_rules(self) -> Rules:
        return Sides(self._sides.own).seated(self.rules)

    @cached_property
    def _left(self) -> DiceLeft:
        return DiceLeft(self._own_rules, self._sides.own)

    @property
    def _for_points(self) -> PointsPolicy:
        return PointsPolicy(self._own_rules)

    def _points_block(self) -> Block:
        if self.turn_points is None:
            return UNBOUNDED
        title = f"Playing for points alone gives {self.turn_points:,.2f} a turn"
        totals = ["never" if total is None else f"{total:,}" for total in self.bank_at.values()]
        columns = [["dice to throw", *map(str, self.bank_at)], ["bank from", *totals]]
        header, *rows = zip(*columns, strict=True) if self._left.are_mixed else columns
        return Table(title, header, rows)

    def _points_table(self) -> pd.DataFrame:
        bank_at = pd.Series(self.bank_at, dtype="Int64", name="bank_at")
        return bank_at.rename_axis("dice").reset_index()
