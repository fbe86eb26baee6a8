"""The results of `solve` at a table: for two players, and for more."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base.prose import percent
from sim.base.threads import together
from sim.bot.kinds import Bot
from sim.pages.dice import dice_name
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Finding, Table
from sim.pages.report import Pictures
from sim.questions.solve.card import NO_CARD
from sim.questions.solve.figures import SolvedDuel, SolvedGame, first_turns
from sim.questions.solve.result import SolutionWithRivals
from sim.questions.solve.thresholds import MARKS, total_words
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NEARLY_EVEN = 0.02
"""A head start is called fair only if it brings the win chance this near to a half."""


class Solution(SolutionWithRivals):
    """Perfect play for two. With loaded dice, `rival` is the same match from the other side."""

    _solved: SolvedDuel

    def __init__(self, solved: SolvedDuel) -> None:
        super().__init__(solved)
        self.first_player_win: float = solved.by_seat[0]
        self.second_player_win: float = solved.by_seat[1]
        """The chance of the same dice when they move second."""
        self.win_rate: float = (self.first_player_win + self.second_player_win) / 2
        """With seats balanced."""
        self.residual: float = solved.residual
        """The largest change that the solver's last step made to any win chance."""

    @cached_property
    def rival(self) -> Solution:
        """The same match, for the player who has `rival_loadout`."""
        return Solution(self._solved.rival())

    @property
    def win_chances(self) -> pd.DataFrame:
        """The mover's win chance at the start of a turn, by own score and the rival's.

        Where the seat and the round matter, they are the first.
        """
        return self._solved.win_chances

    @property
    def fair_head_start(self) -> int:
        """The starting score of a rival who moves second that brings the game nearest to even."""
        return self._solved.fair_head_start

    @property
    def bot(self) -> Bot:
        """The bot that plays perfectly."""
        return self._solved.bot("optimal", "Plays perfectly against a perfect opponent.")

    def win_chance(
        self,
        score: Any = 0,
        rival: Any = 0,
        total: Any = 0,
        dice: Any = None,
        farkles: Any = 0,
        rival_farkles: Any = 0,
        open_set: Any = None,
        *,
        seat: Any = None,
        round: Any = None,
    ) -> Any:
        """The win chance of a player who is about to throw so many dice (all, by default).

        Where the dice differ, `dice` names those that are left, such as "weighted+2xordinary".
        `open_set`, under `grow_sets`, is the kept set that they can add to, such as "444".
        `seat` and `round` are required where the rules make them matter. All but `open_set` may be
        arrays that broadcast together, and the answer is then an array too.
        """
        dice = self.rules.dice if dice is None else dice
        position = score, rival, total, dice, farkles, rival_farkles, seat, round
        return self._solved.win_chance(open_set, *position)

    def plot_win_chances(self, ax: Axes | None = None) -> Axes:
        """A map of `win_chances`."""
        from sim.questions.solve import plots

        return self._labelled(plots.win_chances(self.win_chances, ax), 1, 1)

    def to_dict(self) -> dict[str, Any]:
        names = "first_player_win", "fair_head_start", "turn_points", "bank_at", "residual"
        found = {name: getattr(self, name) for name in (*names, "second_player_win", "win_rate")}
        return {"rules": self.rules.to_dict()} | found | self._sides.flags()

    def _identity(self) -> object:
        """What stands for the solution in the fingerprint of a bot that consults it."""
        return self._solved.seated

    def _page(self, *, full: bool = False) -> list[Block]:
        blocks: list[Block] = [
            Finding(f"With perfect play under {rules_name(self.rules)}, {self._who_wins()}."),
            f"{self._head_start()} The solver's residual is {self.residual:.0e}.",
        ]
        for_points = self._solved.for_points.block(self.rules.target)
        if self._sides.are_fair:
            return [*blocks, for_points]
        blocks += [self._to_win_block(), for_points]
        return [*blocks, f"{NO_CARD.capitalize()}."] if full else blocks

    def _who_wins(self) -> str:
        first = percent(self.first_player_win, 4)
        if self._sides.are_fair:
            return f"the first of two players wins {first} of games"
        own, rival = map(dice_name, self._sides)
        return (
            f"a player with {own} wins {percent(self.win_rate, 4)} of games against {rival}: "
            f"{first} moving first, and {percent(self.second_player_win, 4)} moving second"
        )

    def _head_start(self) -> str:
        """What a head start for the weaker side can do, when the stronger moves first."""
        stronger = self if self.win_rate >= 0.5 - 1e-9 else self.rival
        start = stronger.fair_head_start
        chance, who = float(stronger.win_chances[start][0]), "the second player"
        if self._sides.own.kinds != self._sides.rival.kinds:
            who = f"{dice_name(stronger._sides.rival)}, moving second,"
        leaves = f"{start:,} points, which leaves the first {percent(chance)}"
        if abs(chance - 0.5) > _NEARLY_EVEN:
            return f"No head start for {who} makes the game even. The nearest is {leaves}."
        return f"The fairest head start for {who} is {leaves}."

    def _to_win_block(self) -> Block:
        """Where to bank at a few pairs of scores, for dice that have no card."""
        step, half = self._solved.terms.step, self._solved.terms.goal // 2
        own, rival = np.array([(0, 0), (half, 0), (half, half), (0, half)]).T
        lowest, thrown_on = self._solved.bank_totals(first_turns(own, rival))
        by_hand = zip(self._solved.left.hands, lowest.T, thrown_on.T, strict=True)
        rows = [[str(name), *map(total_words, *totals)] for name, *totals in by_hand]
        return Table(
            f"To win, the lowest total to bank, by own score and the rival's ({MARKS})",
            [
                "dice to throw",
                *(f"{a * step:,} v {b * step:,}" for a, b in zip(own, rival, strict=True)),
            ],
            rows,
        )

    def _layout(self) -> layout.Layout:
        return layout.SOLUTION if self._sides.are_fair else layout.LOADED_SOLUTION

    def _contents(self) -> tuple[dict[str, pd.DataFrame], Pictures]:
        """The tables and the pictures at once: drawing is plain Python, and the card is kernels."""
        pictures, tables = together(self._pictures, self._tables)
        return tables, pictures

    def _tables(self) -> dict[str, pd.DataFrame]:
        chances = self.win_chances.melt(ignore_index=False, value_name="win_chance").reset_index()
        card = {"card": self.card._table()} if self._sides.are_fair else {}
        return {"bank_at": self._solved.for_points.table(), "win_chances": chances} | card


class TableSolution(SolutionWithRivals):
    """Perfect play for three, or else the play of `all-rivals`."""

    def __init__(
        self, solved: SolvedGame, by_seat: list[float] | None = None, residual: float | None = None
    ) -> None:
        super().__init__(solved)
        self.by_seat = by_seat
        """If the game is solved, the win chance from each seat of the player with `loadout`."""
        self.residual = residual
        """The most that a mover could gain anywhere by playing one turn otherwise."""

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

    def _layout(self) -> layout.Layout:
        return layout.TABLE_SOLUTION if self._sides.are_fair else layout.LOADED_TABLE_SOLUTION

    def _tables(self) -> dict[str, pd.DataFrame]:
        if self._sides.are_fair:
            return {"card": self.card._table()}
        return {"by_seat": pd.DataFrame({"seat": [1, 2, 3], "win_chance": self.by_seat})}
