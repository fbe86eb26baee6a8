"""The solved game of one player: for the fewest turns, or under `rounds` for making it in time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base import parse
from sim.base.arrays import Floats
from sim.base.options import Count
from sim.base.prose import count, percent
from sim.bot.kinds import Bot
from sim.model.situations import Situations
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Finding, Table
from sim.questions.solve.figures import SolvedGame
from sim.questions.solve.result import AnySolution
from sim.questions.solve.thresholds import MARKS, in_turn, total_words
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCORES_SHOWN = 10


class _Alone(AnySolution):
    """What both solutions for one player show."""

    def thresholds(self, farkles: int = 0, *, round: Count | None = None) -> pd.DataFrame:
        """The lowest total banked, by score and dice to throw, after so many farkles in a row.

        NaN where nothing short of the target is banked. Dice that differ go by their names. Under
        `rounds`, it is for the first round unless one is given.
        """
        return self._bank_totals(farkles, round)[0]

    def _bank_totals(self, farkles: int, round: Count | None) -> list[pd.DataFrame]:
        """Each of the two `BankTotals`, by score and dice to throw."""
        solved = self._solved
        most = solved.terms.farkle_counts - 1
        farkles = parse.whole(farkles, "farkles in a row towards a penalty", 0, most)
        turns = in_turn(self.rules, Situations.alone(solved.scores, farkles), None, round)
        names = pd.Index(list(solved.left.hands), name="dice")
        return [pd.DataFrame(totals, self._index(), names) for totals in solved.bank_totals(turns)]

    def plot_thresholds(
        self, ax: Axes | None = None, *, farkles: int = 0, round: Count | None = None
    ) -> Axes:
        """A line of `thresholds` for each number of dice: those likeliest to farkle."""
        from sim.questions.solve import plots

        shown = [self._solved.left.riskiest(dice + 1) for dice in range(self.rules.dice)]
        ax = plots.thresholds_alone(self.thresholds(farkles, round=round)[shown], ax)
        return plots.titled(ax, f", in round {round or 1}" if self.rules.rounds else "")

    def to_dict(self) -> dict[str, Any]:
        about = {
            "rules": self.rules.to_dict(),
            "players": 1,
            "loadout": self._sides.flags()["loadout"],
        }
        return about | {"turn_points": self.turn_points, "bank_at": self.bank_at}

    def _identity(self) -> object:
        """What stands for the solution in the fingerprint of a bot that consults it."""
        return "alone", self._solved.seated

    def _index(self) -> pd.Index[int]:
        return pd.Index(self._solved.scores * self._solved.terms.step, name="score")

    def _blocks(self, finding: str, heading: str, by_score: pd.Series[str]) -> list[Block]:
        """The page, with a column under this heading beside the totals to bank."""
        terms, left = self._solved.terms, self._solved.left
        shown = np.arange(0, terms.goal, -(terms.goal // -_SCORES_SHOWN)) * terms.step
        totals = [frame.loc[shown].to_numpy() for frame in self._bank_totals(0, None)]
        rows = [
            [f"{score:,}", by_score[score], *map(total_words, banked, thrown)]
            for score, banked, thrown in zip(shown, *totals, strict=True)
        ]
        title = "The lowest total to bank" + (" in round 1" if terms.rounds else "")
        title += ", by dice to throw" + (
            ", with no farkle counted" if terms.farkle_counts > 1 else ""
        )
        dice = [n if isinstance(n, str) else count(n, "die", "dice") for n in left.hands]
        lines = [["score", heading, *dice], *rows]
        header, *body = zip(*lines, strict=True) if left.are_mixed else lines
        alone = f"alone with {self._sides.own}" if self._sides.own.kinds else "alone"
        return [
            Finding(
                f"With perfect play under {rules_name(self.rules)}, one player {alone} reaches "
                f"{self.rules.target:,} {finding}."
            ),
            Table(f"{title} ({MARKS})", header, body),
            self._solved.for_points.block(self.rules.target),
        ]

    def _thresholds_table(self, round: int | None) -> pd.DataFrame:
        by_count = {
            n: self.thresholds(n, round=round) for n in range(self._solved.terms.farkle_counts)
        }
        lowest = pd.concat(by_count, names=["farkles"]).melt(
            ignore_index=False, value_name="bank_at"
        )
        return lowest.astype({"bank_at": "Int64"}).swaplevel().reset_index()


class LoneSolution(_Alone):
    """The play that reaches the target in the fewest turns."""

    def __init__(self, solved: SolvedGame, turns_left: Floats) -> None:
        super().__init__(solved)
        counts = pd.RangeIndex(solved.terms.farkle_counts, name="farkles")
        self.turns_left = pd.DataFrame(turns_left, self._index(), counts)
        """The mean turns to the target from the start of a turn, by score and farkles in a row."""
        self.turns = float(self.turns_left[0][0])
        """The least mean number of turns from 0 to the target."""

    @property
    def bot(self) -> Bot:
        """The bot that plays so, whatever its rivals have."""
        return self._solved.bot("fewest-turns", "Reaches the target in the fewest turns.")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"turns": self.turns}

    def _page(self, *, full: bool = False) -> list[Block]:
        left = self.turns_left[0].map("{:,.2f}".format)
        return self._blocks(f"in {self.turns:,.4f} turns on average", "turns left", left)

    def _layout(self) -> layout.Layout:
        return layout.LONE_SOLUTION

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {
            "turns": self.turns_left.melt(ignore_index=False, value_name="turns").reset_index(),
            "thresholds": self._thresholds_table(None),
            "bank_at": self._solved.for_points.table(),
        }


class TimedSolution(_Alone):
    """The play with the best chance of reaching the target within `rounds`."""

    def __init__(self, solved: SolvedGame, by_round: list[Floats]) -> None:
        super().__init__(solved)
        rounds = pd.RangeIndex(1, self.rules.rounds + 1, name="round")
        self.chances = pd.DataFrame(np.transpose(by_round), self._index(), rounds)
        """The chance of making it, by the score that a round starts on with no farkle counted."""
        self.reach = float(self.chances[1][0])
        """The best chance of reaching the target in time."""

    @property
    def bot(self) -> Bot:
        """The bot that plays so, whatever its rivals have."""
        return self._solved.bot("in-time", "Reaches the target in time most often.")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"reach": self.reach}

    def _page(self, *, full: bool = False) -> list[Block]:
        within = f"within {count(self.rules.rounds, 'round')} in {percent(self.reach, 4)} of games"
        return self._blocks(within, "chance", self.chances[1].map(percent))

    def _layout(self) -> layout.Layout:
        return layout.TIMED_SOLUTION

    def _tables(self) -> dict[str, pd.DataFrame]:
        by_round = {n: self._thresholds_table(n) for n in range(1, self.rules.rounds + 1)}
        return {
            "chances": self.chances.melt(ignore_index=False, value_name="reach").reset_index(),
            "thresholds": pd.concat(by_round, names=["round"]).reset_index(level=0),
            "bank_at": self._solved.for_points.table(),
        }
