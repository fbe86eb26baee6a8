"""A solved rule set."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.base.arrays import Ints
from sim.base.columns import Column, broadcast, each
from sim.base.errors import InputError
from sim.base.options import Count
from sim.base.prose import percent
from sim.base.threads import together
from sim.bot.kinds import Bot, PolicyBot
from sim.model.situations import Situations
from sim.pages.dice import Left, Sides, dice_name
from sim.pages.formatting import rules_name
from sim.pages.page import Block, Finding, Table
from sim.pages.report import Pictures, Plot, Report, command_line
from sim.policy.described import (
    Faces,
    checked_hand,
    checked_situation,
    checked_total,
    require_within_target,
    with_clock,
)
from sim.questions.solve.card import NO_CARD, Card
from sim.questions.solve.explorer import Explorer
from sim.questions.solve.for_points import ForPoints
from sim.questions.solve.thresholds import (
    MARKS,
    BankMaps,
    BankTotals,
    by_scores,
    clock_words,
    in_turn,
    total_words,
)
from sim.rulebook.ruleset import Rules
from sim.solver.perfect.optimal import OptimalPolicy
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_NEARLY_EVEN = 0.02
"""A head start is called fair only if it brings the win chance this near to a half."""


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
        self._maps: dict[object, BankMaps] = {}
        self.command = command_line("solve", [], self.rules, **self._sides.flags())
        self.first_player_win: float = perfect.by_seat[0]
        self.second_player_win: float = perfect.by_seat[1]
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
        """The mover's win chance at the start of a turn, by own score and the rival's.

        Where the seat and the round matter, they are the first.
        """
        scores = np.arange(self._terms.lowest, self._terms.goal)
        own, rival = np.repeat(scores, len(scores)), np.tile(scores, len(scores))
        chances = self._perfect.win_chances(_first_turns(own, rival)).reshape(len(scores), -1)
        return by_scores(chances, scores * self._terms.step)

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
            raise InputError(NO_CARD)
        return Card(self._perfect, self.rules)

    @cached_property
    def explorer(self) -> Explorer:
        """A page in which to move the two scores, and see which totals to bank."""
        return Explorer(self._perfect, self.rules, self._sides, 2)

    def win_chance(
        self,
        score: Any = 0,
        rival: Any = 0,
        total: Any = 0,
        dice: Any = None,
        farkles: Any = 0,
        rival_farkles: Any = 0,
        open_set: Faces | None = None,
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
        rules, dice = self._perfect.rules, self.rules.dice if dice is None else dice
        given = score, rival, total, dice, farkles, rival_farkles, seat, round
        shape, (score, rival, total, dice, farkles, rival_farkles, seat, round) = broadcast(*given)

        def hand_of(left: Left, steps: int) -> int:
            held = self._left.read(left)
            hand = checked_hand(self.rules, held.dice, open_set, steps)
            return self._left.number(hand._replace(kinds=held.kinds))

        def numbers(find: Callable[..., Situations], name: str, *columns: Column) -> Ints:
            return each(lambda *cells: getattr(find(*cells), name)[0], *columns).array()

        checked, opening = partial(checked_situation, rules), Situations.of_two(0, 0)
        turns = Situations.of_two(
            numbers(lambda own: checked(own, 0), "score", score),
            numbers(lambda other: checked(0, other), "rival", rival),
            *(numbers(partial(checked, 0, 0), "farkles", n) for n in (farkles, rival_farkles)),
            *(
                numbers(partial(with_clock, rules, opening), n, seat, round)
                for n in ("seat", "round")
            ),
        )
        steps = each(partial(checked_total, rules), total)
        if rules.exact_target and not rules.piggyback:  # an offer can be of any size
            each(partial(require_within_target, rules), Column.of_numbers(turns.score), steps)
        chances = self._perfect.worth(turns, steps.array(), each(hand_of, dice, steps).array())[1]
        return chances.reshape(shape) if shape else float(chances[0])

    def thresholds(
        self, dice: Left = 3, *, seat: Count | None = None, round: Count | None = None
    ) -> pd.DataFrame:
        """The lowest total banked with so many dice to throw, by own score and the rival's.

        NaN where nothing short of a win is banked. At most 250 scores are listed on each side.
        Not every higher total is banked too: see `throw_on`. Where the seat and the round matter,
        they are the first unless they are given.
        """
        return self._maps_at(seat, round).lowest(self._left.number(self._left.read(dice)))

    def throw_on(
        self, dice: Left = 3, *, seat: Count | None = None, round: Count | None = None
    ) -> pd.DataFrame:
        """The highest total that is thrown on although it is above `thresholds`; NaN if none is."""
        return self._maps_at(seat, round).thrown_on(self._left.number(self._left.read(dice)))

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

        dice, clock = self._dice_named(dice), {"seat": seat, "round": round}
        ax = plots.thresholds(
            self.thresholds(dice, **clock), self.throw_on(dice, **clock), dice, ax
        )
        return plots.titled(ax, clock_words(self.rules, seat, round))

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
        return plots.titled(ax, clock_words(self.rules, seat, round))

    def plot_win_chances(self, ax: Axes | None = None) -> Axes:
        """A map of `win_chances`."""
        from sim.questions.solve import plots

        return plots.titled(plots.win_chances(self.win_chances, ax), clock_words(self.rules, 1, 1))

    def _maps_at(self, seat: Count | None, round: Count | None) -> BankMaps:
        def turns(own: Ints, rival: Ints) -> Situations:
            return in_turn(self.rules, Situations.of_two(own, rival), seat, round)

        if (seat, round) not in self._maps:
            self._maps[seat, round] = BankMaps(self._perfect, turns)
        return self._maps[seat, round]

    @cached_property
    def _mapped_dice(self) -> Left:
        """The riskiest half of the dice, or fewer where those are hardly ever banked."""
        hands = [self._left.riskiest(dice) for dice in range(max(1, self.rules.dice // 2), 0, -1)]
        banked = [self.thresholds(hand).notna().to_numpy().mean() for hand in hands]
        return hands[int(np.argmax(np.minimum(banked, 0.25)))]

    def _dice_named(self, dice: Left | None) -> Left:
        return self._mapped_dice if dice is None else self._left.name(self._left.read(dice))

    def to_dict(self) -> dict[str, Any]:
        names = "first_player_win", "fair_head_start", "turn_points", "bank_at", "residual"
        found = {name: getattr(self, name) for name in (*names, "second_player_win", "win_rate")}
        return {"rules": self.rules.to_dict()} | found | self._sides.flags()

    def _identity(self) -> object:
        """What stands for the solution in the fingerprint of a bot that consults it."""
        return self._perfect.rules

    def _page(self, *, full: bool = False) -> list[Block]:
        blocks: list[Block] = [
            Finding(f"With perfect play under {rules_name(self.rules)}, {self._who_wins()}."),
            f"{self._head_start()} The solver's residual is {self.residual:.0e}.",
        ]
        if self._sides.are_fair:
            return [*blocks, self._points_block()]
        blocks += [self._to_win_block(), self._points_block()]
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
        step, half = self._terms.step, self._terms.goal // 2
        own, rival = np.array([(0, 0), (half, 0), (half, half), (0, half)]).T
        lowest, thrown_on = BankTotals.of(self._perfect, _first_turns(own, rival))
        rows = []
        for name, hand in self._left.hands.items():
            at = np.s_[:, self._left.number(hand)]
            rows.append([str(name), *map(total_words, lowest[at], thrown_on[at])])
        return Table(
            f"To win, the lowest total to bank, by own score and the rival's ({MARKS})",
            [
                "dice to throw",
                *(f"{a * step:,} v {b * step:,}" for a, b in zip(own, rival, strict=True)),
            ],
            rows,
        )

    def _sheet(self) -> list[Block]:
        return self.card._page() if self._sides.are_fair else []

    def _documents(self) -> dict[str, bytes]:
        card = {"card.pdf": self.card._pdf()} if self._sides.are_fair else {}
        return card | {"explorer.html": self.explorer.html.encode(errors="backslashreplace")}

    def _plots(self) -> dict[str, Plot]:
        """Those maps that have something to show."""
        plots = super()._plots()
        if self.thresholds(self._mapped_dice).isna().to_numpy().all():
            del plots["thresholds"]
        if self.throw_on(self._mapped_dice).isna().to_numpy().all():
            del plots["throw_on"]
        return plots

    def _layout(self) -> layout.Layout:
        return layout.SOLUTION if self._sides.are_fair else layout.LOADED_SOLUTION

    def _contents(self) -> tuple[dict[str, pd.DataFrame], Pictures]:
        """Drawing is plain Python, and the card is mostly kernels."""
        pictures, tables = together(self._pictures, self._tables)
        return tables, pictures

    def _tables(self) -> dict[str, pd.DataFrame]:
        chances = self.win_chances.melt(ignore_index=False, value_name="win_chance")
        card = {"card": self.card._table()} if self._sides.are_fair else {}
        return {"bank_at": self._points_table(), "win_chances": chances.reset_index()} | card


def _first_turns(own: Ints, rival: Ints) -> Situations:
    """The first seat's turn on these scores, in the first round and with no farkle counted."""
    return Situations.of_two(own, rival, 0, 0, 1, 1)
