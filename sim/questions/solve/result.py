"""What all results of `solve` show: the turn for points, and at a table the maps and the card."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sim.base.options import Count
from sim.pages.dice import Left
from sim.pages.page import Block
from sim.pages.report import Plot, Report, command_line
from sim.questions.solve.card import Card
from sim.questions.solve.explorer import Explorer
from sim.questions.solve.figures import SolvedGame
from sim.questions.solve.thresholds import clock_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class AnySolution(Report):
    """A solved game of any size. With loaded dice, it is for the player who has `loadout`."""

    def __init__(self, solved: SolvedGame) -> None:
        self._solved, self._sides = solved, solved.sides
        self.rules, self.players = solved.rules, solved.players
        players = None if self.players == 2 else self.players
        self.command = command_line("solve", [], self.rules, players=players, **self._sides.flags())

    @property
    def turn_points(self) -> float | None:
        """Points per turn in the long run, with no target in sight and `entry` off.

        None for dice that never farkle, or so seldom that their points are past counting.
        """
        return self._solved.for_points.turn_points

    @property
    def bank_at(self) -> dict[Left, int | None]:
        """The lowest total banked when playing for points, by dice to throw; None for never.

        Where the dice differ, the keys name those left. It is empty for points past counting.
        """
        return self._solved.for_points.bank_at


class SolutionWithRivals(AnySolution):
    """A solved game of two or more, with its card, its explorer and its maps."""

    @property
    def card(self) -> Card:
        """A way to play at this table that fits on one page, with its win rate."""
        return self._solved.card

    @property
    def explorer(self) -> Explorer:
        """A page in which to move your score and your rivals', and see which totals to bank."""
        return self._solved.explorer

    def thresholds(
        self,
        dice: Left = 3,
        others: int | None = None,
        *,
        seat: Count | None = None,
        round: Count | None = None,
    ) -> pd.DataFrame:
        """The lowest total banked with so many dice to throw, by own score and the next player's.

        NaN where nothing short of a win is banked. Not every higher total is banked too: see
        `throw_on`. At most 250 scores are listed on each side. Any further players have `others`
        points each, or else as many as the next player. Where the seat and the round matter, they
        are the first unless they are given.
        """
        return self._solved.maps(dice, others, seat, round)[0]

    def throw_on(
        self,
        dice: Left = 3,
        others: int | None = None,
        *,
        seat: Count | None = None,
        round: Count | None = None,
    ) -> pd.DataFrame:
        """The highest total that is thrown on although it is above `thresholds`; NaN if none is."""
        return self._solved.maps(dice, others, seat, round)[1]

    def plot_thresholds(
        self,
        ax: Axes | None = None,
        *,
        dice: Left | None = None,
        seat: Count | None = None,
        round: Count | None = None,
    ) -> Axes:
        """A map of `thresholds`, by default with the riskiest half of the dice to throw."""
        from sim.questions.solve import plots

        dice = self._dice_named(dice)
        lowest = self.thresholds(dice, seat=seat, round=round)
        thrown_on = self.throw_on(dice, seat=seat, round=round)
        return self._labelled(plots.thresholds(lowest, thrown_on, dice, ax), seat, round)

    def plot_throw_on(
        self,
        ax: Axes | None = None,
        *,
        dice: Left | None = None,
        seat: Count | None = None,
        round: Count | None = None,
    ) -> Axes:
        """A map of `throw_on`, by default for the same dice as `plot_thresholds`."""
        from sim.questions.solve import plots

        dice = self._dice_named(dice)
        ax = plots.throw_on(self.throw_on(dice, seat=seat, round=round), dice, ax)
        return self._labelled(ax, seat, round)

    def _dice_named(self, dice: Left | None) -> Left:
        left = self._solved.left
        return self._solved.mapped_dice if dice is None else left.name(left.read(dice))

    def _labelled(self, ax: Axes, seat: Count | None, round: Count | None) -> Axes:
        from sim.questions.solve import plots

        if self.players > 2:
            ax.set_ylabel(f"score of each of {self.players - 1} rivals")
        return plots.titled(ax, clock_words(self.rules, seat, round))

    def _sheet(self) -> list[Block]:
        return self.card._page() if self._sides.are_fair else []

    def _documents(self) -> dict[str, bytes]:
        card = {"card.pdf": self.card._pdf()} if self._sides.are_fair else {}
        return card | {"explorer.html": self.explorer.html.encode(errors="backslashreplace")}

    def _plots(self) -> dict[str, Plot]:
        """Those maps that have something to show."""
        plots = super()._plots()
        if self.thresholds(self._solved.mapped_dice).isna().to_numpy().all():
            del plots["thresholds"]
        if self.throw_on(self._solved.mapped_dice).isna().to_numpy().all():
            del plots["throw_on"]
        return plots
