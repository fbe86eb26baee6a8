"""The turn that maximises points, as the solutions for one player and for two both give it."""

from functools import cached_property

import pandas as pd

from sim.policy.points import PointsPolicy
from sim.results.page import Table
from sim.rulebook.ruleset import Rules


class ForPoints:
    rules: Rules

    @cached_property
    def turn_points(self) -> float:
        """Points per turn in the long run, with no target in sight and `entry` off."""
        return PointsPolicy(self.rules).mean_points()

    @cached_property
    def bank_at(self) -> dict[int, int | None]:
        """The lowest total banked when playing for points, by dice to throw; None for never."""
        return PointsPolicy(self.rules).bank_at()

    def _points_block(self) -> Table:
        totals = ["never" if total is None else f"{total:,}" for total in self.bank_at.values()]
        return Table(
            f"Playing for points alone gives {self.turn_points:,.2f} a turn",
            ["dice to throw", *map(str, self.bank_at)],
            [["bank from", *totals]],
        )

    def _points_table(self) -> pd.DataFrame:
        bank_at = pd.Series(self.bank_at, dtype="Int64", name="bank_at")
        return bank_at.rename_axis("dice").reset_index()
