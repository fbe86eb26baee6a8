"""A solved rule set."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base import parse
from sim.base.prose import percent
from sim.bot.kinds import Bot, PolicyBot
from sim.model.hands import throws_of
from sim.policy.described import Faces, checked_hand, require_within_target
from sim.policy.situations import Situations, checked_situation, checked_total, grid_of
from sim.results.card import Card
from sim.results.for_points import ForPoints
from sim.results.formatting import rules_name
from sim.results.page import Block, Finding
from sim.results.report import Report, command_line
from sim.results.thresholds import by_scores, lowest_banks
from sim.rulebook.ruleset import Rules
from sim.solver.duel.optimal import OptimalPolicy
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Solution(ForPoints, Report):
    """Perfect two-player play, and the turn that maximises points."""

    def __init__(self, perfect: OptimalPolicy, rules: Rules | None = None) -> None:
        """`rules` give the report its name, as a cached policy's equal rules may have another."""
        self._perfect, self._terms = perfect, perfect.terms
        self.rules = rules or perfect.rules
        self.command = command_line("solve", [], self.rules)
        self.first_player_win: float = float(self.win_chances.loc[0, 0])  # type: ignore[arg-type]
        self.residual: float = perfect.residual
        """The largest change that the solver's last step made to any win chance."""

    @cached_property
    def win_chances(self) -> pd.DataFrame:
        """The mover's win chance at the start of a turn, by own score and the rival's."""
        scores = np.arange(self._terms.lowest, self._terms.goal)
        after = self._perfect.after.fresh.reshape(grid_of(self.rules).shape)[:, : len(scores), 0, 0]
        return by_scores(1 - after, scores * self._terms.step)

    @cached_property
    def fair_head_start(self) -> int:
        """The second player's starting score that brings the game nearest to even."""
        from_zero = self.win_chances.to_numpy()[-self._terms.lowest, -self._terms.lowest :]
        return int(abs(from_zero - 0.5).argmin()) * self._terms.step

    @property
    def bot(self) -> Bot:
        """The bot that plays perfectly."""
        return PolicyBot.of("optimal", "Plays perfectly against a perfect opponent.", self._perfect)

    @cached_property
    def card(self) -> Card:
        """A way to play that fits on one page, with its exact win chance."""
        return Card(self._perfect, self.rules)

    def win_chance(
        self,
        score: int = 0,
        rival: int = 0,
        total: int = 0,
        dice: int | None = None,
        farkles: int = 0,
        rival_farkles: int = 0,
        open_set: Faces | None = None,
    ) -> float:
        """The win chance of a player who is about to throw so many dice (all, by default).

        `open_set`, under `grow_sets`, is the kept set that they can add to, such as "444".
        """
        situation = checked_situation(self.rules, score, rival, farkles, rival_farkles)
        dice = parse.whole(self.rules.dice if dice is None else dice, "dice", 1, self.rules.dice)
        steps = checked_total(self.rules, total)
        if not self.rules.piggyback:  # an offer can be of any size
            require_within_target(self.rules, situation.score[0], steps)
        hand = throws_of(self.rules).hand_number[checked_hand(self.rules, dice, open_set, steps)]
        return float(self._perfect.worth(situation, np.array([steps]), np.array([hand]))[1][0])

    def thresholds(self, dice: int = 3) -> pd.DataFrame:
        """The lowest total banked with so many dice to throw, by own score and the rival's.

        NaN where nothing short of a win is banked. At most 250 scores are listed on each side.
        """
        dice = parse.whole(dice, "dice", 1, self.rules.dice)
        return lowest_banks(self._perfect, dice, lambda s, r: Situations(s, r, 0 * s, 0 * s))

    def plot_thresholds(self, ax: Axes | None = None, *, dice: int | None = None) -> Axes:
        """A map of `thresholds`, by default with half the dice to throw."""
        from sim.plots import analysis

        dice = self.rules.dice // 2 if dice is None else dice
        return analysis.thresholds(self.thresholds(dice), dice, ax)

    def to_dict(self) -> dict[str, Any]:
        names = "first_player_win", "fair_head_start", "turn_points", "bank_at", "residual"
        return {"rules": self.rules.to_dict()} | {name: getattr(self, name) for name in names}

    def _identity(self) -> object:
        """What stands for the solution in the fingerprint of a bot that consults it."""
        return self.rules

    def _page(self, *, full: bool = False) -> list[Block]:
        start = self.fair_head_start
        return [
            Finding(
                f"With perfect play under {rules_name(self.rules)}, the first of two players wins "
                f"{percent(self.first_player_win, 4)} of games."
            ),
            f"The fairest head start for the second player is {start:,} points, which leaves the "
            f"first {percent(self.win_chance(0, start))}. The solver's residual is "
            f"{self.residual:.0e}.",
            self._points_block(),
        ]

    def _sheet(self) -> list[Block]:
        return self.card._page()

    def _layout(self) -> layout.Layout:
        return layout.SOLUTION

    def _tables(self) -> dict[str, pd.DataFrame]:
        chances = self.win_chances.melt(ignore_index=False, value_name="win_chance")
        return {
            "bank_at": self._points_table(),
            "win_chances": chances.reset_index(),
            "card": self.card.bank_at.reset_index(),
        }
