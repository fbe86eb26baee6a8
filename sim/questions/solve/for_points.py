"""The turn that maximises points, as solutions and the odds of a loadout show it."""

from typing import NamedTuple

import pandas as pd

from sim.best_turn.cutoffs import reach
from sim.model.course import terms_of
from sim.pages.dice import DiceLeft, Left, Sides
from sim.pages.page import Block, Table
from sim.policy.points import PointsPolicy
from sim.rulebook.dice import Loadout
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules

_MOST_STEPS = 20_000
"""The turn is solved up to some 400,000 steps, so a mean above this may have been cut short."""
_NEGLIGIBLE, _FURTHEST = 1e-15, 10**6
"""A turn that can go further, in steps, would take minutes to solve."""


class ForPoints(NamedTuple):
    """What playing for points alone brings in a turn, and where it banks."""

    turn_points: float | None
    bank_at: dict[Left, int | None]

    def words(self) -> str:
        if self.turn_points is not None:
            return f"Playing for points alone gives {self.turn_points:,.2f} a turn"
        if self.bank_at:
            return "Points per turn are unbounded: with the right keeps, these dice never farkle"
        return "Points per turn are past counting: these dice farkle too rarely"

    def block(self, target: int) -> Block:
        if self.turn_points is None:
            return f"{self.words()}."
        totals = [_line_words(total, target) for total in self.bank_at.values()]
        columns = [["dice to throw", *map(str, self.bank_at)], ["bank from", *totals]]
        are_named = any(isinstance(left, str) for left in self.bank_at)
        header, *rows = zip(*columns, strict=True) if are_named else columns
        return Table(self.words(), header, rows)

    def table(self) -> pd.DataFrame:
        bank_at = pd.Series(self.bank_at, dtype="Int64", name="bank_at")
        return bank_at.rename_axis("dice").reset_index()


def for_points(rules: Rules, loadout: Loadout) -> ForPoints:
    """Solve the turn for one player with these dice."""
    rules = Sides(loadout).seated(rules.alone())
    left = DiceLeft(rules, loadout)
    if never_fails(rules):
        return ForPoints(None, dict.fromkeys(left.hands))
    if rules.kinds and reach(rules, _NEGLIGIBLE) > _FURTHEST:
        return ForPoints(None, {})
    policy = PointsPolicy(rules)
    points = policy.mean_points()
    if rules.kinds and points > _MOST_STEPS * terms_of(rules).step:
        return ForPoints(None, {})
    totals = policy.bank_at_by_hand()
    return ForPoints(points, {name: totals[left.number(hand)] for name, hand in left.hands.items()})


def _line_words(total: int | None, target: int) -> str:
    """A total to bank from. One beyond the target means nothing in a game, so it is left vague."""
    if total is None:
        return "never"
    return f"{total:,}" if total <= target else f"past {target:,}"
