"""How to play at a table of three or more."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base import parse
from sim.base.errors import InputError
from sim.base.options import Count
from sim.base.prose import percent
from sim.model.situations import Situations
from sim.pages.dice import DiceLeft, Left, Sides, dice_name
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Finding
from sim.pages.report import Plot, Report, command_line
from sim.policy.described import checked_situation
from sim.policy.value_policy import TablePolicy
from sim.questions.solve.card import NO_CARD, Card
from sim.questions.solve.explorer import Explorer
from sim.questions.solve.thresholds import BankMaps, clock_words, in_turn
from sim.rulebook.ruleset import Rules
from sim.solver.perfect.optimal import ThreePolicy, optimal_policy
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TableSolution(Report):
    """Perfect play for three, or else the play of `all-rivals`."""

    def __init__(
        self, policy: TablePolicy, rules: Rules, sides: Sides, players: int, jobs: int | None
    ) -> None:
        self._policy, self._jobs, self._sides, self.players = policy, jobs, sides, players
        self.rules, self._left = rules.with_dice(), DiceLeft(rules, sides.own)
        self.command = command_line("solve", [], self.rules, players=players, **sides.flags())
        self._maps: dict[object, BankMaps] = {}
        self.by_seat: list[float] | None = None
        """If the game is solved, the win chance from each seat of the player with `loadout`."""
        self.residual: float | None = None
        """The most that a mover could gain anywhere by playing one turn otherwise."""
        if isinstance(policy, ThreePolicy):
            self.by_seat, self.residual = policy.by_seat, policy.residual

    @cached_property
    def card(self) -> Card:
        """A way to play at this table that fits on one page, with its simulated win rate."""
        if not self._sides.are_fair:
            raise InputError(NO_CARD)
        return Card(optimal_policy(self.rules), self.rules, self.players, self._jobs)

    @cached_property
    def explorer(self) -> Explorer:
        """A page in which to move your score and that of level rivals, and see what to bank."""
        return Explorer(self._policy, self.rules, self._sides, self.players)

    def thresholds(
        self,
        dice: Left = 3,
        others: int | None = None,
        *,
        seat: Count | None = None,
        round: Count | None = None,
    ) -> pd.DataFrame:
        """The lowest total banked with so many dice to throw, by own score and the next player's.

        The rest of the table has `others` points each, or else as many as the next player. NaN is
        where nothing short of a win is banked. Not every higher total is: see `throw_on`.
        """
        return self._maps_for(others, seat, round).lowest(self._hand(dice))

    def throw_on(
        self,
        dice: Left = 3,
        others: int | None = None,
        *,
        seat: Count | None = None,
        round: Count | None = None,
    ) -> pd.DataFrame:
        """The highest total that is thrown on although it is above `thresholds`; NaN if none is."""
        return self._maps_for(others, seat, round).thrown_on(self._hand(dice))

    def plot_thresholds(self, ax: Axes | None = None, *, dice: Left | None = None) -> Axes:
        """A map of `thresholds` against level rivals, by default with half the dice to throw."""
        from sim.questions.solve import plots

        dice = self._dice_named(dice)
        ax = plots.thresholds(self.thresholds(dice), self.throw_on(dice), dice, ax)
        return self._with_rivals_named(ax)

    def plot_throw_on(self, ax: Axes | None = None, *, dice: Left | None = None) -> Axes:
        """A map of `throw_on`, laid out like `plot_thresholds`."""
        from sim.questions.solve import plots

        dice = self._dice_named(dice)
        return self._with_rivals_named(plots.throw_on(self.throw_on(dice), dice, ax))

    def _with_rivals_named(self, ax: Axes) -> Axes:
        from sim.questions.solve import plots

        ax.set_ylabel(f"score of each of {self.players - 1} rivals")
        return plots.titled(ax, clock_words(self.rules, 1, 1))

    def _dice_named(self, dice: Left | None) -> Left:
        half = self._left.riskiest(max(1, self.rules.dice // 2))
        return half if dice is None else self._left.name(self._left.read(dice))

    def _hand(self, dice: Left) -> int:
        return self._left.number(self._left.read(dice))

    def _maps_for(self, others: int | None, seat: Count | None, round: Count | None) -> BankMaps:
        if others is not None:
            others = parse.whole(others, "others", self.rules.lowest_score, self.rules.target - 1)
        fixed = None if others is None else checked_situation(self.rules, 0, others).rival

        def tables(own: Any, following: Any) -> Situations:
            rest = following if fixed is None else 0 * following + fixed
            scores = np.column_stack([own, following, *[rest] * (self.players - 2)])
            return in_turn(self.rules, Situations.at(scores), seat, round)

        if (key := (others, seat, round)) not in self._maps:
            self._maps[key] = BankMaps(self._policy, tables)
        return self._maps[key]

    def to_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("players", "by_seat", "residual")}
        loadouts = {} if self._sides.are_fair else self._sides.flags()
        card = {} if self.by_seat else {"card": self.card.to_dict()}
        return {"rules": self.rules.to_dict()} | found | card | loadouts

    def _page(self, *, full: bool = False) -> list[Block]:
        name = rules_name(self.rules)
        if self.by_seat is None:
            unsolved = (
                f"The game of {self.players} is not solved under {name}, so what follows is "
                "fitted to all-rivals and is not perfect play."
            )
            return [Finding(unsolved), *([] if full else self.card._page())]
        seats = "{}, {} and {}".format(*(percent(chance, 3) for chance in self.by_seat))
        who = f"three players in their order win {seats}"
        if not self._sides.are_fair:
            own, rivals = map(dice_name, self._sides)
            who = (
                f"a player with {own} wins {seats} from the three seats, against two with {rivals}"
            )
        return [
            Finding(f"With perfect play under {name}, {who}."),
            "Each plays for their own chance. The most that a mover could gain anywhere by "
            f"playing one turn otherwise is {self.residual:.0e} of a win.",
        ]

    def _sheet(self) -> list[Block]:
        return self.card._page() if self._sides.are_fair else []

    def _documents(self) -> dict[str, bytes]:
        card = {"card.pdf": self.card._pdf()} if self._sides.are_fair else {}
        return card | {"explorer.html": self.explorer.html.encode(errors="backslashreplace")}

    def _plots(self) -> dict[str, Plot]:
        plots = super()._plots()
        if self.throw_on(self._dice_named(None)).isna().to_numpy().all():
            del plots["throw_on"]
        return plots

    def _layout(self) -> layout.Layout:
        return layout.TABLE_SOLUTION if self._sides.are_fair else layout.LOADED_TABLE_SOLUTION

    def _tables(self) -> dict[str, pd.DataFrame]:
        if self._sides.are_fair:
            return {"card": self.card._table()}
        return {"by_seat": pd.DataFrame({"seat": [1, 2, 3], "win_chance": self.by_seat})}
