"""The turn that maximises points, as the solutions for one player and for two both give it."""

from functools import cached_property

import pandas as pd

from sim.best_turn.cutoffs import reach
from sim.model.course import terms_of
from sim.pages.dice import DiceLeft, Left, Sides
from sim.pages.page import Block, Table
from sim.policy.points import PointsPolicy
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules

_MOST_STEPS = 20_000
"""The turn is solved up to some 400,000 steps, so a mean above this may have been cut short."""
_NEGLIGIBLE, _FURTHEST = 1e-15, 10**6
"""A turn that can go further, in steps, would take minutes to solve."""


class ForPoints:
    rules: Rules
    _sides: Sides

    @cached_property
    def turn_points(self) -> float | None:
        """Points per turn in the long run, with no target in sight and `entry` off.

        None for dice that never farkle, or so seldom that their points are past counting.
        """
        rules = self._own_rules
        if not rules.kinds:
            return self._for_points.mean_points()
        if never_fails(rules) or reach(rules, _NEGLIGIBLE) > _FURTHEST:
            return None
        points = self._for_points.mean_points()
        return None if points > _MOST_STEPS * terms_of(rules).step else points

    @cached_property
    def bank_at(self) -> dict[Left, int | None]:
        """The lowest total banked when playing for points, by dice to throw; None for never.

        Where the dice differ, the keys name those left. It is empty for points past counting.
        """
        if never_fails(self._own_rules):
            return dict.fromkeys(self._left.hands)
        if self.turn_points is None:
            return {}
        totals = self._for_points.bank_at_by_hand()
        return {name: totals[self._left.number(hand)] for name, hand in self._left.hands.items()}

    @cached_property
    def _own_rules(self) -> Rules:
        return Sides(self._sides.own).seated(self.rules.alone())

    @cached_property
    def _left(self) -> DiceLeft:
        return DiceLeft(self._own_rules, self._sides.own)

    @property
    def _for_points(self) -> PointsPolicy:
        return PointsPolicy(self._own_rules)

    def _points_words(self) -> str:
        if self.turn_points is not None:
            return f"Playing for points alone gives {self.turn_points:,.2f} a turn"
        if never_fails(self._own_rules):
            return "Points per turn are unbounded: with the right keeps, these dice never farkle"
        return "Points per turn are past counting: these dice farkle too rarely"

    def _points_block(self) -> Block:
        if self.turn_points is None:
            return f"{self._points_words()}."
        totals = list(map(self._line_words, self.bank_at.values()))
        columns = [["dice to throw", *map(str, self.bank_at)], ["bank from", *totals]]
        header, *rows = zip(*columns, strict=True) if self._left.are_mixed else columns
        return Table(self._points_words(), header, rows)

    def _line_words(self, total: int | None) -> str:
        """A total beyond the target means nothing in a game, so it is not spelt out."""
        if total is None:
            return "never"
        return f"{total:,}" if total <= self.rules.target else f"past {self.rules.target:,}"

    def _points_table(self) -> pd.DataFrame:
        bank_at = pd.Series(self.bank_at, dtype="Int64", name="bank_at")
        return bank_at.rename_axis("dice").reset_index()
