"""The solved game of one player."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base import parse
from sim.base.prose import count
from sim.bot.kinds import Bot, PolicyBot
from sim.model.situations import Situations
from sim.pages.dice import Sides
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Finding, Table
from sim.pages.report import Report, command_line
from sim.questions.solve.for_points import ForPoints
from sim.questions.solve.thresholds import MARKS, BankTotals, total_words
from sim.rulebook.dice import Loadout
from sim.solver.perfect.alone import AlonePolicy
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCORES_SHOWN = 10


class LoneSolution(ForPoints, Report):
    """The play that reaches the target in the fewest turns, and the turn that maximises points."""

    def __init__(self, policy: AlonePolicy, loadout: Loadout) -> None:
        self._policy, self._terms, self.rules = policy, policy.terms, policy.rules.with_dice()
        self._sides = Sides(loadout)
        self._scores = np.arange(self._terms.lowest, self._terms.goal)
        self.command = command_line("solve", [], self.rules, players=1, **self._sides.flags())
        self.turns = float(policy.turns[-self._terms.lowest, 0])
        """The least mean number of turns from 0 to the target."""

    @property
    def bot(self) -> Bot:
        """The bot that plays so, whatever its rivals have."""
        return PolicyBot.of("fewest-turns", "Reaches the target in the fewest turns.", self._policy)

    @cached_property
    def turns_left(self) -> pd.DataFrame:
        """The mean turns to the target from the start of a turn, by score and farkles in a row."""
        counts = pd.RangeIndex(self._terms.farkle_counts, name="farkles")
        return pd.DataFrame(self._policy.turns, self._index(), counts)

    def thresholds(self, farkles: int = 0) -> pd.DataFrame:
        """The lowest total banked, by score and dice to throw, after so many farkles in a row.

        NaN where nothing short of the target is banked. Dice that differ go by their names.
        """
        return self._bank_totals(farkles)[0]

    def _bank_totals(self, farkles: int) -> list[pd.DataFrame]:
        """Each of the two `BankTotals`, by score and dice to throw."""
        most = self._terms.farkle_counts - 1
        farkles = parse.whole(farkles, "farkles in a row towards a penalty", 0, most)
        policy, dice, parts = self._policy, self._left.hands, []
        hands = [self._left.number(hand) for hand in dice.values()]
        for batch in policy.batches(len(self._scores)):
            parts.append(BankTotals.of(policy, Situations.alone(self._scores[batch], farkles)))
        names = pd.Index(list(dice), name="dice")
        return [
            pd.DataFrame(np.concatenate(totals)[:, hands], self._index(), names)
            for totals in zip(*parts, strict=True)
        ]

    def plot_thresholds(self, ax: Axes | None = None, *, farkles: int = 0) -> Axes:
        """A line of `thresholds` for each number of dice: those likeliest to farkle."""
        from sim.questions.solve import plots

        shown = [self._left.riskiest(dice + 1) for dice in range(self.rules.dice)]
        return plots.thresholds_alone(self.thresholds(farkles)[shown], ax)

    def to_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("turns", "turn_points", "bank_at")}
        return {
            "rules": self.rules.to_dict(),
            "players": 1,
            "loadout": self._sides.flags()["loadout"],
        } | found

    def _identity(self) -> object:
        """What stands for the solution in the fingerprint of a bot that consults it."""
        return "alone", self._policy.rules

    def _index(self) -> pd.Index[int]:
        return pd.Index(self._scores * self._terms.step, name="score")

    def _page(self, *, full: bool = False) -> list[Block]:
        terms = self._terms
        shown = np.arange(0, terms.goal, -(terms.goal // -_SCORES_SHOWN)) * terms.step
        totals = [frame.loc[shown].to_numpy() for frame in self._bank_totals(0)]
        rows = [
            [
                f"{score:,}",
                f"{self.turns_left[0][score]:,.2f}",
                *map(total_words, banked, thrown),
            ]
            for score, banked, thrown in zip(shown, *totals, strict=True)
        ]
        counted = ", with no farkle counted" * (terms.farkle_counts > 1)
        dice = [n if isinstance(n, str) else count(n, "die", "dice") for n in self._left.hands]
        lines = [["score", "turns left", *dice], *rows]
        header, *body = zip(*lines, strict=True) if self._left.are_mixed else lines
        alone = f"alone with {self._sides.own}" if self._sides.own.kinds else "alone"
        return [
            Finding(
                f"With perfect play under {rules_name(self.rules)}, one player {alone} reaches "
                f"{self.rules.target:,} in {self.turns:,.4f} turns on average."
            ),
            Table(
                f"The lowest total to bank, by dice to throw{counted} ({MARKS})",
                header,
                body,
            ),
            self._points_block(),
        ]

    def _layout(self) -> layout.Layout:
        return layout.LONE_SOLUTION

    def _tables(self) -> dict[str, pd.DataFrame]:
        by_count = {n: self.thresholds(n) for n in range(self._terms.farkle_counts)}
        lowest = pd.concat(by_count, names=["farkles"]).melt(
            ignore_index=False, value_name="bank_at"
        )
        return {
            "turns": self.turns_left.melt(ignore_index=False, value_name="turns").reset_index(),
            "thresholds": lowest.astype({"bank_at": "Int64"}).swaplevel().reset_index(),
            "bank_at": self._points_table(),
        }
