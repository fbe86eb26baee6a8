"""The figures that are read from a solved game, for the results of `solve` to show.

Each is worked out when it is first wanted, as a card or a map can take longer than the solving.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from sim.base import cache, options, parse
from sim.base.arrays import Floats, Ints
from sim.base.columns import Column, broadcast, each
from sim.base.errors import InputError
from sim.base.options import Count
from sim.bot.kinds import Bot, PolicyBot
from sim.model.situations import Situations
from sim.pages.dice import DiceLeft, Left, Sides
from sim.policy.described import (
    Faces,
    checked_hand,
    checked_situation,
    checked_total,
    require_within_target,
    with_clock,
)
from sim.policy.value_policy import ValuePolicy
from sim.questions.solve.card import NO_CARD, Card
from sim.questions.solve.card_making import card_for
from sim.questions.solve.explorer import Explorer
from sim.questions.solve.for_points import ForPoints, for_points
from sim.questions.solve.thresholds import BankTotals, bank_maps, by_scores, in_turn
from sim.rulebook.ruleset import Rules
from sim.solver.perfect.optimal import OptimalPolicy, optimal_policy


class SolvedGame:
    """The best play that is known at a table of any size, for the player with `sides.own`."""

    def __init__(
        self, policy: ValuePolicy, rules: Rules, sides: Sides, players: int, jobs: int | None
    ) -> None:
        """`rules` give a report its name, as a cached policy's equal rules may have another."""
        self._policy, self._jobs, self.sides, self.players = policy, jobs, sides, players
        self._no_cache = cache.is_bypassed()
        self.rules, self.terms, self.seated = rules.with_dice(), policy.terms, policy.rules
        self.left = DiceLeft(policy.rules, sides.own)
        self.scores = np.arange(self.terms.lowest, self.terms.goal)
        """Every score short of the target, in steps."""
        self._maps: dict[object, tuple[Floats, Ints]] = {}

    def bot(self, name: str, about: str) -> Bot:
        return PolicyBot.of(name, about, self._policy)

    @cached_property
    def for_points(self) -> ForPoints:
        return for_points(self.rules, self.sides.own)

    @cached_property
    def card(self) -> Card:
        if not self.sides.are_fair:
            raise InputError(NO_CARD)
        with options.working(self._jobs, self._no_cache):
            perfect = self._policy
            if not isinstance(perfect, OptimalPolicy):
                perfect = optimal_policy(self.rules)
            return card_for(perfect, self.rules, self.players, self._jobs)

    @cached_property
    def explorer(self) -> Explorer:
        with options.working(self._jobs, self._no_cache):
            return Explorer(self._policy, self.rules, self.sides, self.players)

    def maps(
        self, dice: Left, others: int | None, seat: Count | None, round: Count | None
    ) -> list[pd.DataFrame]:
        """Both `BankTotals` by two scores. The rest have `others`, or the next player's score."""
        hand = self.left.number(self.left.read(dice))
        if self.players == 2:
            options.refuse("on a game of two", others=others)
        if others is not None:
            others = parse.whole(others, "others", self.rules.lowest_score, self.rules.target - 1)
        fixed = None if others is None else checked_situation(self.rules, 0, others).rival

        def tables(own: Any, following: Any) -> Situations:
            rest = following if fixed is None else 0 * following + fixed
            scores = np.column_stack([own, following, *[rest] * (self.players - 2)])
            return in_turn(self.rules, Situations.at(scores), seat, round)

        if (key := (others, seat, round)) not in self._maps:
            self._maps[key] = bank_maps(self._policy, tables)
        totals, points = self._maps[key]
        return [by_scores(each.copy(), points) for each in totals[..., hand].swapaxes(0, 1)]

    @cached_property
    def mapped_dice(self) -> Left:
        """The riskiest half of the dice, or fewer where those are hardly ever banked."""
        hands = [self.left.riskiest(dice) for dice in range(max(1, self.rules.dice // 2), 0, -1)]
        lowest = (self.maps(dice, None, None, None)[0] for dice in hands)
        banked = [totals.notna().to_numpy().mean() for totals in lowest]
        return hands[int(np.argmax(np.minimum(banked, 0.25)))]

    def bank_totals(self, turns: Situations) -> list[Floats]:
        """Each of the two `BankTotals` of these turns, with a column for each of `left.hands`."""
        policy = self._policy
        parts = [BankTotals.of(policy, turns.take(each)) for each in policy.batches(len(turns))]
        hands = [self.left.number(hand) for hand in self.left.hands.values()]
        return [np.concatenate(totals)[:, hands] for totals in zip(*parts, strict=True)]


class SolvedDuel(SolvedGame):
    """Perfect play for two, with its win chance from any position."""

    _policy: OptimalPolicy

    def __init__(
        self, perfect: OptimalPolicy, rules: Rules, sides: Sides, jobs: int | None
    ) -> None:
        super().__init__(perfect, rules, sides, 2, jobs)
        self.by_seat, self.residual = perfect.by_seat, perfect.residual

    def rival(self) -> SolvedDuel:
        sides = Sides(self.sides.rival, self.sides.own)
        with cache.bypassed(self._no_cache):
            return SolvedDuel(self._policy.rival, self.rules, sides, self._jobs)

    @cached_property
    def win_chances(self) -> pd.DataFrame:
        scores = self.scores
        own, rival = np.repeat(scores, len(scores)), np.tile(scores, len(scores))
        chances = self._policy.win_chances(first_turns(own, rival)).reshape(len(scores), -1)
        return by_scores(chances, scores * self.terms.step)

    @cached_property
    def fair_head_start(self) -> int:
        from_zero = self.win_chances.to_numpy()[-self.terms.lowest, -self.terms.lowest :]
        return int(abs(from_zero - 0.5).round(12).argmin()) * self.terms.step

    def win_chance(self, open_set: Faces | None, *given: Any) -> Any:
        """The chance from positions as a user gives them: numbers, or arrays that broadcast."""
        rules = self.seated
        shape, (score, rival, total, dice, farkles, rival_farkles, seat, round) = broadcast(*given)

        def hand_of(left: Left, steps: int) -> int:
            held = self.left.read(left)
            hand = checked_hand(self.rules, held.dice, open_set, steps)
            return self.left.number(hand._replace(kinds=held.kinds))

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
        chances = self._policy.worth(turns, steps.array(), each(hand_of, dice, steps).array())[1]
        return chances.reshape(shape) if shape else float(chances[0])


def first_turns(own: Ints, rival: Ints) -> Situations:
    """The first seat's turn on these scores, in the first round and with no farkle counted."""
    return Situations.of_two(own, rival, 0, 0, 1, 1)
