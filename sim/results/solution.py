"""A solved rule set."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.base.prose import percent
from sim.base.threads import together
from sim.bot.kinds import Bot, PolicyBot
from sim.policy.described import Faces, checked_hand, require_within_target
from sim.policy.situations import Situations, checked_situation, checked_total, grid_of
from sim.results.card import Card
from sim.results.dice_left import Left
from sim.results.for_points import ForPoints
from sim.results.formatting import rules_name
from sim.results.page import Block, Finding
from sim.results.report import Pictures, Report, command_line
from sim.results.sides import Sides, dice_name
from sim.results.thresholds import by_scores, lowest_banks
from sim.rulebook.ruleset import Rules
from sim.solver.duel.match import opening
from sim.solver.duel.optimal import OptimalPolicy
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_NO_CARD = "the printed card is for fair dice on both sides, so there is none for this match"


class Solution(ForPoints, Report):
    """Perfect two-player play, and the turn that maximises points.

    With loaded dice, all of it is for the player who has `loadout`, and `rival` is the other side.
    """

    def __init__(
        self, perfect: OptimalPolicy, rules: Rules | None = None, sides: Sides | None = None
    ) -> None:
        """`rules` give the report its name, as a cached policy's equal rules may have another."""
        self._perfect, self._terms = perfect, perfect.terms
        self.rules, self._sides = (
            (rules or perfect.rules).with_dice(),
            sides or Sides.of(perfect.rules),
        )
        self.command = command_line("solve", [], self.rules, **self._sides.flags())
        start = opening(perfect.rules)
        self.first_player_win: float = float(1 - perfect.rival.after.fresh[start])
        self.second_player_win: float = float(perfect.after.fresh[start])
        """The chance of the same dice when they move second."""
        self.win_rate: float = (self.first_player_win + self.second_player_win) / 2
        """With seats balanced."""
        self.residual: float = perfect.residual
        """The largest change that the solver's last step made to any win chance."""

    @cached_property
    def rival(self) -> Solution:
        """The same match, for the player who has `rival_loadout`."""
        return Solution(self._perfect.rival, self.rules, Sides(self._sides.rival, self._sides.own))

    @cached_property
    def win_chances(self) -> pd.DataFrame:
        """The mover's win chance at the start of a turn, by own score and the rival's."""
        scores = np.arange(self._terms.lowest, self._terms.goal)
        rivals = self._perfect.rival.after.fresh.reshape(grid_of(self._perfect.rules).shape)
        return by_scores(1 - rivals[:, : len(scores), 0, 0], scores * self._terms.step)

    @cached_property
    def fair_head_start(self) -> int:
        """The starting score of a rival who moves second that brings the game nearest to even."""
        from_zero = self.win_chances.to_numpy()[-self._terms.lowest, -self._terms.lowest :]
        return int(abs(from_zero - 0.5).round(12).argmin()) * self._terms.step

    @property
    def bot(self) -> Bot:
        """The bot that plays perfectly."""
        return PolicyBot.of("optimal", "Plays perfectly against a perfect opponent.", self._perfect)

    @cached_property
    def card(self) -> Card:
        """A way to play that fits on one page, with its exact win chance."""
        if not self._sides.are_fair:
            raise InputError(_NO_CARD)
        return Card(self._perfect, self.rules)

    def win_chance(
        self,
        score: int = 0,
        rival: int = 0,
        total: int = 0,
        dice: Left | None = None,
        farkles: int = 0,
        rival_farkles: int = 0,
        open_set: Faces | None = None,
    ) -> float:
        """The win chance of a player who is about to throw so many dice (all, by default).

        Where the dice differ, `dice` names those that are left, such as "weighted+2xordinary".
        `open_set`, under `grow_sets`, is the kept set that they can add to, such as "444".
        """
        situation = checked_situation(self._perfect.rules, score, rival, farkles, rival_farkles)
        left = self._left.read(self.rules.dice if dice is None else dice)
        steps = checked_total(self.rules, total)
        if not self.rules.piggyback:  # an offer can be of any size
            require_within_target(self.rules, situation.score[0], steps)
        hand = self._left.number(
            checked_hand(self.rules, left.dice, open_set, steps)._replace(kinds=left.kinds)
        )
        return float(self._perfect.worth(situation, np.array([steps]), np.array([hand]))[1][0])

    def thresholds(self, dice: Left = 3) -> pd.DataFrame:
        """The lowest total banked with so many dice to throw, by own score and the rival's.

        NaN where nothing short of a win is banked. At most 250 scores are listed on each side.
        """
        hand = self._left.number(self._left.read(dice))
        return lowest_banks(self._perfect, hand, lambda s, r: Situations(s, r, 0 * s, 0 * s))

    def plot_thresholds(self, ax: Axes | None = None, *, dice: Left | None = None) -> Axes:
        """A map of `thresholds`, by default with the riskiest half of the dice to throw."""
        from sim.plots import analysis

        dice = self._left.riskiest(self.rules.dice // 2) if dice is None else dice
        name = self._left.name(self._left.read(dice))
        return analysis.thresholds(self.thresholds(dice), name, ax)

    def to_dict(self) -> dict[str, Any]:
        names = "first_player_win", "fair_head_start", "turn_points", "bank_at", "residual"
        found = {name: getattr(self, name) for name in (*names, "second_player_win", "win_rate")}
        return {"rules": self.rules.to_dict()} | found | self._sides.flags()

    def _identity(self) -> object:
        """What stands for the solution in the fingerprint of a bot that consults it."""
        return self._perfect.rules

    def _page(self, *, full: bool = False) -> list[Block]:
        if not self._sides.are_fair:
            return self._loaded_page(full)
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

    def _loaded_page(self, full: bool) -> list[Block]:
        (own, rival), start = map(dice_name, self._sides), self.fair_head_start
        head_start = (
            f"The fairest head start for a rival who moves second is {start:,} points, which "
            f"leaves the first player {percent(self.win_chance(0, start))}. "
        )
        return [
            Finding(
                f"With perfect play under {rules_name(self.rules)}, a player with {own} wins "
                f"{percent(self.win_rate, 4)} of games against {rival}: "
                f"{percent(self.first_player_win, 4)} moving first, and "
                f"{percent(self.second_player_win, 4)} moving second."
            ),
            head_start * bool(start) + f"The solver's residual is {self.residual:.0e}.",
            self._points_block(),
            *[f"{_NO_CARD.capitalize()}."] * full,
        ]

    def _sheet(self) -> list[Block]:
        return self.card._page() if self._sides.are_fair else []

    def _layout(self) -> layout.Layout:
        return layout.SOLUTION if self._sides.are_fair else layout.LOADED_SOLUTION

    def _contents(self) -> tuple[dict[str, pd.DataFrame], Pictures]:
        """Drawing is plain Python, and the card is mostly kernels."""
        pictures, tables = together(self._pictures, self._tables)
        return tables, pictures

    def _tables(self) -> dict[str, pd.DataFrame]:
        chances = self.win_chances.melt(ignore_index=False, value_name="win_chance")
        card = {"card": self.card.bank_at.reset_index()} if self._sides.are_fair else {}
        return {"bank_at": self._points_table(), "win_chances": chances.reset_index()} | card
